package api

import (
	"time"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/webhooks"
)

// These are the examples in the OpenAPI document. They are values of the wire types, so their fields cannot go stale.

const (
	exampleKeyID  = "key_01JGXQ2M7C4E8H1K5N9R3T6W0Y"
	exampleCursor = "b3BhcXVlLWN1cnNvcg"
)

var (
	exampleTime = time.Date(2025, time.January, 7, 15, 30, 0, 0, time.UTC)

	exampleEvent = Event{
		Source:     "website",
		Type:       "inquiry",
		Person:     Person{Name: "Luis Mora", Phone: "8888 0000", Email: "luis@example.com"},
		Message:    "Is the house in Escazú still for sale?",
		Metadata:   map[string]string{"listing": "CR-1042"},
		ExternalID: "form-20417",
	}
	exampleLead = WireLead(lead.Lead{
		ID:          "lead_01JGZ4W8T3B5D7F9H2K4M6P8RS",
		Name:        "Luis Mora",
		Phones:      []string{"+50688880000"},
		Emails:      []string{"luis@example.com"},
		Source:      "website",
		CreatedAt:   exampleTime,
		FirstSeenAt: exampleTime,
		UpdatedAt:   exampleTime,
	})
	exampleOtherLead = WireLead(lead.Lead{
		ID:          "lead_01JGZ5C1N8Q2S4V6X9Z3A5C7EG",
		Name:        "Ana Mora",
		Emails:      []string{"ana@example.com"},
		Shared:      []string{"+50688880000"},
		Source:      "website",
		CreatedAt:   exampleTime,
		FirstSeenAt: exampleTime,
		UpdatedAt:   exampleTime,
	})
	exampleActivity = Activity{
		ID:         "act_01JGZ4W8T3C6E8G1J3N5Q7T9VW",
		LeadID:     exampleLead.ID,
		Type:       exampleEvent.Type,
		Source:     exampleEvent.Source,
		Person:     &exampleEvent.Person,
		Message:    exampleEvent.Message,
		Metadata:   exampleEvent.Metadata,
		KeyID:      exampleKeyID,
		ExternalID: exampleEvent.ExternalID,
		OccurredAt: exampleTime,
		CreatedAt:  exampleTime,
	}
	exampleNote = Activity{
		ID:         "act_01JGZ6H4R9T2W5Y8A1D3F6J9MP",
		LeadID:     exampleLead.ID,
		Type:       lead.TypeNote,
		Text:       "Called back. He will visit on Saturday.",
		KeyID:      exampleKeyID,
		OccurredAt: exampleTime,
		CreatedAt:  exampleTime,
	}
	exampleIngested = Ingested{Lead: exampleLead, Activity: exampleActivity, PossibleDuplicates: []string{}}
	exampleAccepted = Accepted{Activity: AcceptedActivity{ID: exampleActivity.ID}}

	exampleDuplicate = Duplicate{
		ID:      "dup_5f1c9a7e3b2d48f6a0c4e8b1d7f39a62",
		Contact: "+50688880000",
		Leads:   []Lead{exampleLead, exampleOtherLead},
	}
	exampleErasedID = ErasedID{
		Hash:   "20b07ef0b51f1accbe645eeb9a4bb5bffea31669f6976094a440392881ea7c57",
		IDHash: "9d70b6532a925a3e0795f057ad2d105f98433b2f836e0bc8561a57fb0cbff202",
	}
	exampleChanges = Changes{
		Data: []Change{{
			ID:        "chg_000000000001",
			Type:      "lead.created",
			LeadID:    exampleLead.ID,
			CreatedAt: exampleTime,
			KeyID:     exampleKeyID,
			Lead:      &exampleLead,
		}},
		NextCursor: exampleCursor,
	}
	exampleWebhook = Webhook{
		ID:        "wh_01JGZ3A6D9G2K5N8Q1T4W7Z0BC",
		URL:       "https://crm.example.com/hooks/leads",
		Types:     []string{"lead.created", "lead.updated"},
		Enabled:   true,
		Status:    webhooks.Active,
		Cursor:    exampleCursor,
		CreatedAt: exampleTime,
	}
	exampleMe = Me{
		Agency: Agency{
			ID:        "agency_01JGXQ2M7B3D6G9J2M5P8S1V4X",
			Name:      "Casas del Valle",
			Country:   "CR",
			CreatedAt: exampleTime,
		},
		Key: Key{ID: exampleKeyID, Name: "website", Scope: "full"},
		Policies: []Policy{
			{Name: "burst", Budget: GeneralBudget, Quota: 10, WindowSeconds: 1},
			{Name: "minute", Budget: GeneralBudget, Quota: 300, WindowSeconds: 60},
			{Name: "ingest", Budget: IngestBudget, Quota: 60, WindowSeconds: 60},
		},
	}
)

func exampleWebhookWithSecret() Webhook {
	webhook := exampleWebhook
	webhook.Secret = "whsec_ZXhhbXBsZSBzZWNyZXQsIG5vdCBhIHJlYWwgb25lISE="
	return webhook
}

// pageOf returns an example of a list with one item.
func pageOf[T any](item T) List[T] { return List[T]{Data: []T{item}} }
