package client

import "time"

// An EventType says what a person did.
type EventType string

// The types of an [Event].
const (
	Registration EventType = "registration"
	Inquiry      EventType = "inquiry"
	PropertyView EventType = "property_view"
	VisitRequest EventType = "visit_request"
	Call         EventType = "call"
	Other        EventType = "other"
)

// Note is the type of an [Activity] made by [Client.AddNote]. No event can have it.
const Note EventType = "note"

// A Person needs a phone or an email.
type Person struct {
	Name  string `json:"name,omitempty"`
	Phone string `json:"phone,omitempty"`
	Email string `json:"email,omitempty"`
	// Phones and Emails are further ones, up to [MaxFurtherContacts] of each.
	Phones []string `json:"phones,omitempty"`
	Emails []string `json:"emails,omitempty"`
}

// An Event is what [Client.Ingest] records. Source, Type and Person are required.
type Event struct {
	Source     string            `json:"source"`
	Type       EventType         `json:"type"`
	Person     Person            `json:"person"`
	Message    string            `json:"message,omitempty"`
	OccurredAt time.Time         `json:"occurred_at,omitzero"`
	Metadata   map[string]string `json:"metadata,omitempty"`
	// ExternalID is the event's id in its Source. It has effect once, for ever and under any key.
	ExternalID string `json:"external_id,omitempty"`
	// ImportID marks the event as part of a historical load.
	ImportID string `json:"import_id,omitempty"`
}

// A Lead is one person. Fields that are not known are empty.
type Lead struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Phone     string    `json:"phone"`
	Email     string    `json:"email"`
	Source    string    `json:"source"`
	CreatedAt time.Time `json:"created_at"`
	// Phones and Emails are all of them, starting with Phone and Email.
	Phones    []string  `json:"phones"`
	Emails    []string  `json:"emails"`
	UpdatedAt time.Time `json:"updated_at"`
	// FirstSeenAt is when its earliest activity occurred.
	FirstSeenAt time.Time `json:"first_seen_at"`
	// SharedContacts are the phones and emails that the lead has, but does not own.
	SharedContacts []string `json:"shared_contacts"`
	// MergedIDs are the leads that this one has absorbed.
	MergedIDs []string `json:"merged_ids"`
}

// A Correction replaces the fields that are not nil. An empty value removes the old one.
type Correction struct {
	Name   *string `json:"name,omitempty"`
	Source *string `json:"source,omitempty"`
	// Phone and Email replace only the first of their list.
	Phone          *string   `json:"phone,omitempty"`
	Email          *string   `json:"email,omitempty"`
	Phones         *[]string `json:"phones,omitempty"`
	Emails         *[]string `json:"emails,omitempty"`
	SharedContacts *[]string `json:"shared_contacts,omitempty"`
}

// A LeadFilter selects leads. Its zero value selects all of them.
type LeadFilter struct {
	Source string
	// Neither bound is included.
	CreatedAfter, CreatedBefore     time.Time
	FirstSeenAfter, FirstSeenBefore time.Time
	// Name selects the leads whose name has all of its words, whatever their order, case and accents.
	Name         string
	UpdatedAfter time.Time
	// Phone or Email selects all the leads that own or share it.
	Phone, Email string
}

// An Activity is an ingested event, with its person as sent, or a note, with its Text.
type Activity struct {
	Event
	ID     string `json:"id"`
	LeadID string `json:"lead_id"`
	// KeyID is the API key that made it, where that is known.
	KeyID     string    `json:"key_id,omitempty"`
	Text      string    `json:"text,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// An ActivityFilter selects activities. Its zero value selects all of them.
type ActivityFilter struct {
	Source, KeyID, ImportID string
	// Imported selects those that have an ImportID, or those that have none.
	Imported *bool
	// Neither bound is included.
	OccurredAfter, OccurredBefore time.Time
}

// Ingested is the result of [Client.Ingest].
type Ingested struct {
	Lead     Lead     `json:"lead"`
	Activity Activity `json:"activity"`
	// PossibleDuplicates are the ids of other leads that have one of the event's contacts.
	PossibleDuplicates []string `json:"possible_duplicates"`
	// Ignored are the contacts that the lead could not take. The activity still has them.
	Ignored []FieldError `json:"ignored,omitempty"`
	// Repeated tells that the ExternalID had had its effect, and Activity is the stored one.
	Repeated bool `json:"repeated,omitempty"`
	// Accepted tells that the key has the scope ingest, and so learns only the activity's ID.
	Accepted bool `json:"-"`
	// Created tells that the person was not a lead before.
	Created bool `json:"-"`
	// Replayed tells that an earlier request with the same key did the work. If
	// Attempts is 1, that request was not one of this call's.
	Replayed bool `json:"-"`
	// Attempts counts this call's requests that may have reached the API's handler.
	Attempts int `json:"-"`
}

// Me describes the caller.
type Me struct {
	Agency   Agency   `json:"agency"`
	Key      Key      `json:"key"`
	Policies []Policy `json:"policies"`
}

// An Agency owns keys, leads and quota.
type Agency struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Country   string    `json:"country"`
	CreatedAt time.Time `json:"created_at"`
}

// A Key is an API key, without its secret.
type Key struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Scope is "full", "read" or "ingest". Source is the only one that the key may write, if it is tied to one.
	Scope  string `json:"scope"`
	Source string `json:"source"`
}

// A Policy is a rate limit of the "general" or the "ingest" budget.
type Policy struct {
	Name          string `json:"name"`
	Budget        string `json:"budget"`
	Quota         int    `json:"quota"`
	WindowSeconds int    `json:"window_seconds"`
}

// A Page is part of a list, newest first. NextCursor is empty on the last.
type Page[T any] struct {
	Data       []T    `json:"data"`
	NextCursor string `json:"next_cursor"`
}

// PageOptions select a page. The zero value is the first 25 items.
type PageOptions struct {
	Limit  int
	Cursor string
}
