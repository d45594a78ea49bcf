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

// MovedTo returns the activity as one of a new lead's first, with all its contacts counting.
func (a Activity) MovedTo(leadID string) Activity {
	a.LeadID, a.Revision, a.LeftOut = leadID, 0, nil
	return a
}
