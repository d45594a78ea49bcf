package lead

import "time"

// A Person is how a caller describes someone.
type Person struct {
	Name, Phone, Email string
	// Phones and Emails are further ones.
	Phones, Emails []string
}

// TypeNote is the type of an activity that is a note and not an ingested event.
const TypeNote = "note"

// An Activity is an ingested event or a note.
type Activity struct {
	ID, LeadID, Type, Source string
	// Person is as it was sent. A note has none.
	Person                *Person
	Message, Text         string
	Metadata              map[string]string
	OccurredAt, CreatedAt time.Time
	// KeyID is the API key that made it, if that is known.
	KeyID string
	// ExternalID is its id in its source, if it was given one.
	ExternalID string
	// ImportID names the historical load that it was part of, if any.
	ImportID string

	// Record names the kept response that shows it, if there is one.
	Record string
	// Revision is the one that its lead had before it. That puts it in order with corrections and merges, whatever
	// the clocks say.
	Revision int
	// LeftOut names the fields whose contacts the lead did not take.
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
