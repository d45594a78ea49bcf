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

// A Person is who an [Event] is about. At least one phone or email is required.
type Person struct {
	Name  string `json:"name,omitempty"`
	Phone string `json:"phone,omitempty"`
	Email string `json:"email,omitempty"`
	// Phones and Emails are additional contacts, up to [MaxFurtherContacts] of each.
	Phones []string `json:"phones,omitempty"`
	Emails []string `json:"emails,omitempty"`
}

// An Event is something that a person did, such as asking about a property. [Client.Ingest] records it.
// Source, Type and Person are required.
type Event struct {
	Source     string            `json:"source"`
	Type       EventType         `json:"type"`
	Person     Person            `json:"person"`
	Message    string            `json:"message,omitempty"`
	OccurredAt time.Time         `json:"occurred_at,omitzero"`
	Metadata   map[string]string `json:"metadata,omitempty"`
	// ExternalID is the event's id in its Source. The API records an event with this id only once, however much later
	// and under whichever API key it is sent again.
	ExternalID string `json:"external_id,omitempty"`
	// ImportID marks the event as part of an import of historical data.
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
	// Phones and Emails are all the contacts that the lead owns, starting with Phone and Email.
	Phones    []string  `json:"phones"`
	Emails    []string  `json:"emails"`
	UpdatedAt time.Time `json:"updated_at"`
	// FirstSeenAt is when its earliest activity occurred.
	FirstSeenAt time.Time `json:"first_seen_at"`
	// SharedContacts are the person's phones and emails that another lead owns, such as a family's landline.
	SharedContacts []string `json:"shared_contacts"`
	// MergedIDs are the ids of the leads that were merged into this one.
	MergedIDs []string `json:"merged_ids"`
}

// A Correction is a change to a lead. It replaces the fields that are not nil. An empty value removes the old one.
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
	// The time ranges exclude their ends.
	CreatedAfter, CreatedBefore     time.Time
	FirstSeenAfter, FirstSeenBefore time.Time
	// Name selects the leads whose name has all of these words, ignoring their order, case and accents.
	Name         string
	UpdatedAfter time.Time
	// Phone or Email selects all the leads that own or share it.
	Phone, Email string
}

// An Activity is one entry in a lead's history: an event as it was sent, or a note, which has a Text.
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
	// Imported selects the activities with an ImportID if it is true, and those without one if it is false.
	Imported *bool
	// The time range excludes its ends.
	OccurredAfter, OccurredBefore time.Time
}

// Ingested is the result of [Client.Ingest].
type Ingested struct {
	Lead     Lead     `json:"lead"`
	Activity Activity `json:"activity"`
	// PossibleDuplicates are the ids of other leads that have one of the event's contacts.
	PossibleDuplicates []string `json:"possible_duplicates"`
	// Ignored are the contacts that were not added to the lead, and why. The activity still has them.
	Ignored []FieldError `json:"ignored,omitempty"`
	// Repeated reports that an event with this ExternalID was already recorded. Activity is that earlier event.
	Repeated bool `json:"repeated,omitempty"`
	// Accepted reports that the API key has the ingest scope. The response then has only Activity.ID.
	Accepted bool `json:"-"`
	// Created reports that the person was not a lead before.
	Created bool `json:"-"`
	// Replayed reports that this is the stored response of an earlier request with the same Idempotency-Key. If
	// Attempts is 1, that request was made by an earlier call.
	Replayed bool `json:"-"`
	// Attempts counts this call's requests that may have reached the API's handler.
	Attempts int `json:"-"`
}

// Me is the caller's agency, API key and rate limits.
type Me struct {
	Agency   Agency   `json:"agency"`
	Key      Key      `json:"key"`
	Policies []Policy `json:"policies"`
}

// An Agency is a customer of the API. It has its own API keys, leads and rate limits.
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
	// Scope is "full", "read" or "ingest". Source, if set, is the only source that the key may send.
	Scope  string `json:"scope"`
	Source string `json:"source"`
}

// A Policy is a rate limit: Quota requests in each window. Its Budget is "ingest" if it counts ingests, and "general"
// if it counts all other requests.
type Policy struct {
	Name          string `json:"name"`
	Budget        string `json:"budget"`
	Quota         int    `json:"quota"`
	WindowSeconds int    `json:"window_seconds"`
}

// A Page is one page of a list. NextCursor is empty on the last page.
type Page[T any] struct {
	Data       []T    `json:"data"`
	NextCursor string `json:"next_cursor"`
}

// PageOptions select a page. The zero value is the first 25 items.
type PageOptions struct {
	Limit  int
	Cursor string
}
