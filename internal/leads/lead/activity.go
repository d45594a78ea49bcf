package lead

import "time"

// A Person is how a caller describes someone.
type Person struct {
	Name, Phone, Email string
	// Phones and Emails are the person's further contacts.
	Phones, Emails []string
}

// TypeNote is the type of an activity that is a note. Every other activity is an ingested event.
const TypeNote = "note"

// An Activity is an ingested event or a note.
type Activity struct {
	ID, LeadID, Type, Source string
	// Person is the person as the caller sent them. A note has none.
	Person                *Person
	Message, Text         string
	Metadata              map[string]string
	OccurredAt, CreatedAt time.Time
	// KeyID is the API key that made the activity, if that is known.
	KeyID string
	// ExternalID is the event's id in its source, if the caller sent one.
	ExternalID string
	// ImportID names the import that the event was part of, if any.
	ImportID string

	// Record identifies the stored response to the request that made the activity, if there is one.
	Record string
	// IDOnlyRecord is set in place of Record if that response has only the activity's id. See [Request.IDOnlyRecord].
	IDOnlyRecord string
	// Revision is the revision that the lead had before the activity. It orders the activity among the lead's corrections
	// and merges, whatever the clocks say.
	Revision int
	// LeftOut names the fields of Person whose contacts the lead did not take.
	LeftOut []string
}

// movedTo returns the activity as one of the first activities of a new lead. All of its contacts count there.
func (a Activity) movedTo(leadID string) Activity {
	a.LeadID = leadID
	a.Revision = 0
	a.LeftOut = nil
	return a
}

func (a Activity) feedEntry(entryType string) FeedEntry {
	return FeedEntry{Type: entryType, LeadID: a.LeadID, ActivityID: a.ID, ImportID: a.ImportID}
}
