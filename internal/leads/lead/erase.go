package lead

import "time"

// A Receipt is all that remains of an erased lead besides its id: when it was erased, and with which API key.
type Receipt struct {
	At    time.Time
	KeyID string
}

// An Erasure is the part of a [Change] that erases a person.
type Erasure struct {
	Receipt
	// LeadIDs has the erased lead's id, and then the ids that it had absorbed.
	LeadIDs []string
}

// Erase decides that the lead is deleted. Its activities can be too many for one change, so they are deleted
// afterwards.
func (l Lead) Erase(r Request, receipt Receipt) Change {
	return Change{
		Request: r,
		Leads:   []Edit{{Before: l}},
		Feed:    []FeedEntry{{Type: LeadErased, LeadID: l.ID}},
		Erasure: &Erasure{Receipt: receipt, LeadIDs: l.IDs()},
	}
}
