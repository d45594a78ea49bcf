package api

import (
	"time"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads"
)

// reply is a handler's output when it has only a body.
type reply[T any] struct{ Body T }

// A Lead is one person. A field that is not known yet is null.
type Lead struct {
	ID        string    `json:"id"`
	Name      *string   `json:"name"`
	Phone     *string   `json:"phone" doc:"In E.164."`
	Email     *string   `json:"email" doc:"In lower case."`
	Source    string    `json:"source" doc:"The source of the first event."`
	CreatedAt time.Time `json:"created_at"`
}

func wireLead(l leads.Lead) Lead { return Lead(l) }

// A Person is how a caller describes someone.
type Person struct {
	Name  string `json:"name,omitempty" doc:"At most 300 characters."`
	Phone string `json:"phone,omitempty" doc:"Read in the agency's country unless it names its own."`
	Email string `json:"email,omitempty" doc:"Matched whatever its case or Unicode form."`
}

// An Event is something that a person did.
type Event struct {
	Source     string            `json:"source" doc:"Where the event comes from. At most 200 characters."`
	Type       string            `json:"type"`
	Person     Person            `json:"person" doc:"A phone or an email is required."`
	Message    string            `json:"message,omitempty"`
	OccurredAt string            `json:"occurred_at,omitempty" doc:"RFC 3339, such as 2024-03-15T09:30:00-06:00."`
	Metadata   map[string]string `json:"metadata,omitempty"`
}

// TransformSchema lists the types of event in the document.
func (Event) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	return withEnum(schema, "type", leads.EventTypes())
}

func (e Event) toDomain() leads.Event {
	return leads.Event{
		Source: e.Source, Type: e.Type, Person: leads.Person(e.Person),
		Message: e.Message, OccurredAt: e.OccurredAt, Metadata: e.Metadata,
	}
}

// An Activity is an ingested event or a note.
type Activity struct {
	ID         string            `json:"id"`
	LeadID     string            `json:"lead_id"`
	Type       string            `json:"type" doc:"The event's type, or note."`
	Source     string            `json:"source,omitempty"`
	Person     *Person           `json:"person,omitempty" doc:"As it was sent."`
	Message    string            `json:"message,omitempty"`
	Text       string            `json:"text,omitempty" doc:"A note's text."`
	Metadata   map[string]string `json:"metadata,omitempty"`
	OccurredAt time.Time         `json:"occurred_at" doc:"In UTC. The same as created_at unless the event said otherwise."`
	CreatedAt  time.Time         `json:"created_at"`
}

// TransformSchema lists the types of activity in the document.
func (Activity) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	return withEnum(schema, "type", append(leads.EventTypes(), leads.TypeNote))
}

func wireActivity(a leads.Activity) Activity {
	return Activity{
		ID: a.ID, LeadID: a.LeadID, Type: a.Type, Source: a.Source, Person: (*Person)(a.Person),
		Message: a.Message, Text: a.Text, Metadata: a.Metadata, OccurredAt: a.OccurredAt, CreatedAt: a.CreatedAt,
	}
}

// Ingested is the result of an event.
type Ingested struct {
	Lead     Lead     `json:"lead"`
	Activity Activity `json:"activity"`
}

// Note is the body that adds a note.
type Note struct {
	Text string `json:"text"`
}
