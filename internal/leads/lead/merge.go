package lead

import (
	"cmp"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/each"
)

// MaxMerged is the most leads that one lead can absorb, counting the leads that those had absorbed. A merge redirects
// all of their ids in one transaction.
const MaxMerged = 50

// An Absorbed is what remains of a lead after a merge, so that the merge can be undone.
type Absorbed struct {
	ID string
	// By is the lead that absorbed this lead, and MergedAt is the revision which By had before the merge.
	By       string
	MergedAt int
	// Revision and Corrections are those that the absorbed lead had.
	Revision    int
	Corrections []CorrectedValue
	// Contacts are the absorbed lead's contacts, in their order.
	Contacts []HeldContact
}

// A HeldContact says how an absorbed lead had a contact.
type HeldContact struct {
	Value  string
	Shared bool
	// Place is the contact's position among the survivor's shared contacts before the merge, counting from 1. It is 0 if
	// the survivor did not share the contact.
	Place int
}

// Absorb decides that the lead absorbs another lead. It keeps its own values, and gains the other's contacts. Absorb
// fails with [ErrTooManyContacts] or [ErrTooManyMerges].
func (l Lead) Absorb(r Request, other Lead) (Change, error) {
	after := l
	after.absorbNames(other)
	after.Source = cmp.Or(after.Source, other.Source)
	after.see(other.FirstSeenAt)

	// If a restore caught a merge half way, the survivor can list the other's ids already.
	isOthers := func(id string) bool { return slices.Contains(other.IDs(), id) }
	after.Merged = slices.DeleteFunc(slices.Clone(l.Merged), isOthers)
	after.Merged = append(after.Merged, other.IDs()...)
	if len(after.Merged) > MaxMerged {
		return Change{}, ErrTooManyMerges
	}
	for _, c := range other.Contacts() {
		fits := true
		switch {
		// Two stored leads can own one phone under two spellings.
		case other.owns(c) && !after.owns(c):
			fits = after.own(c)
		case !after.has(c):
			fits = after.share(c)
		}
		if !fits {
			return Change{}, ErrTooManyContacts
		}
	}

	survivor := r.Revise(l, after)
	return Change{
		Request:  r,
		Leads:    []Edit{survivor, {Before: other}},
		Absorbed: []Absorbed{other.absorbedBy(l)},
		Feed: []FeedEntry{
			{Type: LeadMerged, LeadID: other.ID, MergedInto: l.ID},
			{Type: LeadUpdated, LeadID: l.ID},
		},
		Result: *survivor.After,
	}, nil
}

func (l Lead) absorbedBy(survivor Lead) Absorbed {
	held := each.Map(l.Contacts(), func(c contact.Contact) HeldContact {
		return HeldContact{Value: c.Value, Shared: l.shares(c), Place: slices.IndexFunc(survivor.Shared, c.Is) + 1}
	})
	return Absorbed{
		ID:          l.ID,
		By:          survivor.ID,
		MergedAt:    survivor.Revision,
		Revision:    l.Revision,
		Corrections: l.Corrections,
		Contacts:    held,
	}
}

func (l *Lead) absorbNames(other Lead) {
	names := match.Combine(l.Names(), other.Names())
	l.Name = cmp.Or(l.Name, other.Name)
	l.setNames(names)
}
