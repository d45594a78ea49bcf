package item

import (
	"time"

	"letsrealty.io/api/internal/leads/lead"
)

// An Activity is a [lead.Activity] as it is stored. A merge does not move it, so LeadID can be an absorbed lead's id.
type Activity struct {
	ID           string            `dynamodbav:"id"`
	LeadID       string            `dynamodbav:"lead_id"`
	Type         string            `dynamodbav:"type"`
	Source       string            `dynamodbav:"source,omitempty"`
	Person       *person           `dynamodbav:"person,omitempty"`
	Message      string            `dynamodbav:"message,omitempty"`
	Text         string            `dynamodbav:"text,omitempty"`
	Metadata     map[string]string `dynamodbav:"metadata,omitempty"`
	OccurredAt   time.Time         `dynamodbav:"occurred_at"`
	CreatedAt    time.Time         `dynamodbav:"created_at"`
	KeyID        string            `dynamodbav:"key_id,omitempty"`
	ExternalID   string            `dynamodbav:"external_id,omitempty"`
	ImportID     string            `dynamodbav:"import_id,omitempty"`
	Record       string            `dynamodbav:"record,omitempty"`
	IDOnlyRecord string            `dynamodbav:"id_record,omitempty"`
	Revision     int               `dynamodbav:"revision,omitempty"`
	LeftOut      []string          `dynamodbav:"left_out,omitempty"`
}

type person struct {
	Name   string   `dynamodbav:"name,omitempty"`
	Phone  string   `dynamodbav:"phone,omitempty"`
	Email  string   `dynamodbav:"email,omitempty"`
	Phones []string `dynamodbav:"phones,omitempty"`
	Emails []string `dynamodbav:"emails,omitempty"`
}

// ActivitiesPrefix begins the sort key of every activity.
const ActivitiesPrefix = "activity#"

// ActivityKey returns an activity's sort key. Given only the start of an id, it returns a prefix of the lead's keys.
func ActivityKey(leadID, activityID string) string {
	return ActivitiesPrefix + leadID + "#" + activityID
}

// FromActivity returns the item that stores an activity.
func FromActivity(a lead.Activity) Activity {
	return Activity{
		ID:           a.ID,
		LeadID:       a.LeadID,
		Type:         a.Type,
		Source:       a.Source,
		Person:       (*person)(a.Person),
		Message:      a.Message,
		Text:         a.Text,
		Metadata:     a.Metadata,
		OccurredAt:   a.OccurredAt,
		CreatedAt:    a.CreatedAt,
		KeyID:        a.KeyID,
		ExternalID:   a.ExternalID,
		ImportID:     a.ImportID,
		Record:       a.Record,
		IDOnlyRecord: a.IDOnlyRecord,
		Revision:     a.Revision,
		LeftOut:      a.LeftOut,
	}
}

// Value returns the activity that the item stores, with the given lead id. Callers are shown the id of the lead that
// has the activity now, which after a merge differs from the stored id.
func (i Activity) Value(leadID string) lead.Activity {
	return lead.Activity{
		ID:           i.ID,
		LeadID:       leadID,
		Type:         i.Type,
		Source:       i.Source,
		Person:       (*lead.Person)(i.Person),
		Message:      i.Message,
		Text:         i.Text,
		Metadata:     i.Metadata,
		OccurredAt:   i.OccurredAt,
		CreatedAt:    i.CreatedAt,
		KeyID:        i.KeyID,
		ExternalID:   i.ExternalID,
		ImportID:     i.ImportID,
		Record:       i.Record,
		IDOnlyRecord: i.IDOnlyRecord,
		Revision:     i.Revision,
		LeftOut:      i.LeftOut,
	}
}
