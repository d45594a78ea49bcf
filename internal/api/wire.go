package api

import (
	"time"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/leads/lead"
)

// reply is a handler's output when it has only a body.
type reply[T any] struct{ Body T }

// A Lead is one person, as the API shows them. A field that is not known yet is null.
type Lead struct {
	ID             string    `json:"id"`
	Name           *string   `json:"name"`
	Phone          *string   `json:"phone" doc:"The first entry of phones, or null."`
	Email          *string   `json:"email" doc:"The first entry of emails, or null."`
	Phones         []string  `json:"phones" nullable:"false" maxItems:"5" doc:"The lead's own phones, in E.164 format, such as +50688880000."`
	Emails         []string  `json:"emails" nullable:"false" maxItems:"5" doc:"The lead's own emails, in lower case."`
	SharedContacts []string  `json:"shared_contacts" nullable:"false" maxItems:"5" doc:"Phones and emails that this person uses but that belong to another lead, such as a family's phone."`
	MergedIDs      []string  `json:"merged_ids" nullable:"false" doc:"The ids of the leads that were merged into this one."`
	Source         string    `json:"source" doc:"The source of the first event, unless it was corrected."`
	CreatedAt      time.Time `json:"created_at"`
	FirstSeenAt    time.Time `json:"first_seen_at" doc:"When the lead's earliest activity occurred."`
	UpdatedAt      time.Time `json:"updated_at" doc:"When a field of the lead last changed."`
}

// WireLead returns a lead as the API shows it.
func WireLead(l lead.Lead) Lead {
	lead := Lead{
		ID:             l.ID,
		Phones:         append([]string{}, l.Phones...),
		Emails:         append([]string{}, l.Emails...),
		SharedContacts: append([]string{}, l.Shared...),
		MergedIDs:      append([]string{}, l.Merged...),
		Source:         l.Source,
		CreatedAt:      l.CreatedAt,
		UpdatedAt:      l.UpdatedAt,
		FirstSeenAt:    l.FirstSeen(),
	}
	if l.Name != "" {
		lead.Name = &l.Name
	}
	if len(l.Phones) > 0 {
		lead.Phone = &l.Phones[0]
	}
	if len(l.Emails) > 0 {
		lead.Email = &l.Emails[0]
	}
	return lead
}

// A Person is how a caller describes someone.
type Person struct {
	Name   string   `json:"name,omitempty" doc:"At most 300 characters."`
	Phone  string   `json:"phone,omitempty" doc:"A phone in any common format. Without a country code, the agency's country is assumed."`
	Email  string   `json:"email,omitempty" doc:"An email address. Upper and lower case count as the same."`
	Phones []string `json:"phones,omitempty" doc:"Up to 10 further phones."`
	Emails []string `json:"emails,omitempty" doc:"Up to 10 further emails."`
}

// An Event is something that a person did.
type Event struct {
	Source     string            `json:"source" doc:"Where the event comes from, such as your website or a portal. At most 200 characters."`
	Type       string            `json:"type"`
	Person     Person            `json:"person" doc:"A phone or an email is required."`
	Message    string            `json:"message,omitempty"`
	OccurredAt string            `json:"occurred_at,omitempty" doc:"When the event happened, in RFC 3339, such as 2024-03-15T09:30:00-06:00. The default is now."`
	Metadata   map[string]string `json:"metadata,omitempty" doc:"Your own data about the event. Numbers and booleans are stored as text."`
	ExternalID string            `json:"external_id,omitempty" doc:"The event's id in your system. An event with the same source and external_id is stored only once, however much later it is sent again. At most 255 characters."`
	ImportID   string            `json:"import_id,omitempty" doc:"Marks the event as part of an import of past data. At most 100 characters."`
}

// TransformSchema lists the types of event in the OpenAPI document.
func (Event) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	return withEnum(schema, "type", lead.EventTypes())
}

func (e Event) toDomain() lead.Event {
	return lead.Event{
		Source: e.Source, Type: e.Type, Person: lead.Person(e.Person),
		Message: e.Message, OccurredAt: e.OccurredAt, Metadata: e.Metadata, ExternalID: e.ExternalID, ImportID: e.ImportID,
	}
}

// An Activity is an ingested event or a note.
type Activity struct {
	ID         string            `json:"id"`
	LeadID     string            `json:"lead_id"`
	Type       string            `json:"type" doc:"The event's type, or note."`
	Source     string            `json:"source,omitempty"`
	Person     *Person           `json:"person,omitempty" doc:"The person exactly as the event described them."`
	Message    string            `json:"message,omitempty"`
	Text       string            `json:"text,omitempty" doc:"A note's text."`
	Metadata   map[string]string `json:"metadata,omitempty"`
	KeyID      string            `json:"key_id,omitempty" doc:"The API key that created the activity, if that is known."`
	ExternalID string            `json:"external_id,omitempty"`
	ImportID   string            `json:"import_id,omitempty"`
	OccurredAt time.Time         `json:"occurred_at" doc:"When the activity happened, in UTC. It equals created_at unless the event gave a time."`
	CreatedAt  time.Time         `json:"created_at"`
}

// TransformSchema lists the types of activity in the OpenAPI document.
func (Activity) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	return withEnum(schema, "type", append(lead.EventTypes(), lead.TypeNote))
}

// WireActivity returns an activity as the API shows it.
func WireActivity(a lead.Activity) Activity {
	return Activity{
		ID: a.ID, LeadID: a.LeadID, Type: a.Type, Source: a.Source, Person: (*Person)(a.Person),
		Message: a.Message, Text: a.Text, Metadata: a.Metadata, OccurredAt: a.OccurredAt, CreatedAt: a.CreatedAt,
		KeyID: a.KeyID, ExternalID: a.ExternalID, ImportID: a.ImportID,
	}
}

// Ingested is the response to an ingest.
type Ingested struct {
	Lead               Lead         `json:"lead"`
	Activity           Activity     `json:"activity"`
	PossibleDuplicates []string     `json:"possible_duplicates" nullable:"false" doc:"The ids of other leads that have one of the event's phones or emails."`
	Ignored            []FieldError `json:"ignored,omitempty" doc:"The phones and emails that were not added to the lead, each with the reason."`
	Repeated           bool         `json:"repeated,omitempty" doc:"True if this external_id was sent before. Nothing was written, and activity is the one that was stored then."`
}

// Accepted is the response to an ingest by a key with the ingest scope. It reveals nothing about the person.
type Accepted struct {
	Activity AcceptedActivity `json:"activity"`
}

// AcceptedActivity identifies an accepted event.
type AcceptedActivity struct {
	ID string `json:"id"`
}

func wireIngested(result lead.Ingested) Ingested {
	out := Ingested{
		Lead: WireLead(result.Lead), Activity: WireActivity(result.Activity),
		PossibleDuplicates: append([]string{}, result.PossibleDuplicates...), Repeated: result.Repeated,
	}
	for _, fault := range result.Ignored {
		out.Ignored = append(out.Ignored, FieldError(fault))
	}
	return out
}

// Note is the request body that adds a note.
type Note struct {
	Text string `json:"text"`
}

// A Correction is the request body of a PATCH. Each field replaces the lead's value. Null or blank removes a value.
type Correction struct {
	Name           *string   `json:"name,omitempty" nullable:"true"`
	Source         *string   `json:"source,omitempty"`
	Phone          *string   `json:"phone,omitempty" nullable:"true" doc:"Replaces the first phone."`
	Email          *string   `json:"email,omitempty" nullable:"true" doc:"Replaces the first email."`
	Phones         *[]string `json:"phones,omitempty" doc:"Replaces all the phones, with up to 5."`
	Emails         *[]string `json:"emails,omitempty" doc:"Replaces all the emails, with up to 5."`
	SharedContacts *[]string `json:"shared_contacts,omitempty" doc:"Replaces all the shared contacts, with up to 5."`
}

// Merge is the request body that merges two leads.
type Merge struct {
	LeadID string `json:"lead_id" doc:"The lead to merge into the lead in the path."`
}

// Split is the request body that undoes a wrong match or merge. It has either activity_ids or lead_id.
type Split struct {
	ActivityIDs []string  `json:"activity_ids,omitempty" doc:"Up to 25 activities to move to a new lead. Send either this or lead_id."`
	LeadID      string    `json:"lead_id,omitempty" doc:"An id from merged_ids. That lead is restored, with its activities."`
	Name        *string   `json:"name,omitempty" doc:"The new lead's name. By default it comes from the moved activities."`
	Phones      *[]string `json:"phones,omitempty" doc:"The new lead's phones. By default they come from the moved activities."`
	Emails      *[]string `json:"emails,omitempty" doc:"The new lead's emails. By default they come from the moved activities."`
}

// A Duplicate is a contact that several leads have.
type Duplicate struct {
	ID      string `json:"id"`
	Contact string `json:"contact" doc:"The phone or email that the leads have in common."`
	Leads   []Lead `json:"leads" nullable:"false" doc:"The lead that owns the contact, followed by the leads that share it."`
	Likely  bool   `json:"likely" doc:"True if some of the leads may be the same person. False if all their names differ."`
}

func wireDuplicate(d lead.Duplicate) Duplicate {
	duplicate := Duplicate{ID: d.ID, Contact: d.Contact, Likely: d.IsLikely()}
	for _, l := range d.Leads {
		duplicate.Leads = append(duplicate.Leads, WireLead(l))
	}
	return duplicate
}

// A Change is one entry of the feed.
type Change struct {
	ID         string    `json:"id"`
	Type       string    `json:"type"`
	LeadID     string    `json:"lead_id" doc:"The lead that changed. For lead.merged, the lead that was merged into another."`
	ActivityID string    `json:"activity_id,omitempty" doc:"The activity, for activity.created and activity.retracted."`
	MergedInto string    `json:"merged_into,omitempty" doc:"For lead.merged, the lead that lead_id was merged into. If the merge has been undone, it may be the lead that has those activities now."`
	CreatedAt  time.Time `json:"created_at"`
	KeyID      string    `json:"key_id,omitempty" doc:"The API key that made the change, if that is known."`
	ImportID   string    `json:"import_id,omitempty" doc:"The import_id of the event that caused the change."`
	Lead       *Lead     `json:"lead,omitempty" doc:"The lead as it is now. After a merge, this is the lead that lead_id was merged into. Absent if the lead has been erased."`
	Activity   *Activity `json:"activity,omitempty" doc:"The activity, for activity.created. Absent if it has since been deleted or moved to another lead."`
}

// TransformSchema lists the types of change in the OpenAPI document.
func (Change) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	return withEnum(schema, "type", feed.Types())
}

func wireChange(c feed.Change) Change {
	change := Change{
		ID:         c.ID,
		Type:       c.Type,
		LeadID:     c.LeadID,
		MergedInto: c.MergedInto,
		CreatedAt:  c.At,
		KeyID:      c.KeyID,
		ImportID:   c.ImportID,
		ActivityID: c.ActivityID,
	}
	if c.Lead != nil {
		change.Lead = new(WireLead(*c.Lead))
	}
	if c.Activity != nil {
		change.Activity = new(WireActivity(*c.Activity))
	}
	return change
}

// Changes is one page of the feed, oldest first.
type Changes struct {
	Data       []Change `json:"data" nullable:"false"`
	NextCursor string   `json:"next_cursor" doc:"Send this as cursor to get the next changes, now or later. It is never null."`
	HasMore    bool     `json:"has_more" doc:"True if there are more changes to read now."`
}

// An ErasedID has the hashes of the external id of an imported event whose person has been erased.
type ErasedID struct {
	Hash   string `json:"hash" doc:"The SHA-256, in hexadecimal, of the event's source, a line feed and its external_id."`
	IDHash string `json:"id_hash" doc:"The SHA-256, in hexadecimal, of a line feed and the external_id, without the source."`
}
