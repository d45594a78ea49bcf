package lead

import (
	"cmp"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/each"
)

// MaxMerged is the most leads that one can absorb, counting those that they had absorbed. A merge redirects all
// of their ids in one transaction.
const MaxMerged = 50

// An Absorbed is what a lead keeps through a merge, so that it can come back.
type Absorbed struct {
	// By is the lead that absorbed it, and MergedAt the revision which that lead had before.
	ID, By   string
	MergedAt int
	// Revision and Corrections are its own.
	Revision    int
	Corrections []CorrectedValue
	// Contacts are in the order in which it had them.
	Contacts []HeldContact
}

// A HeldContact says how an absorbed lead had a contact.
type HeldContact struct {
	Value  string
	Shared bool
	// Place is where the survivor had it among its shared contacts, from 1, or 0.
	Place int
}

// Absorb returns the lead after it has absorbed another. It fails with ErrTooManyContacts or ErrTooManyMerges.
func (l Lead) Absorb(other Lead) (Lead, Absorbed, error) {
	absorbed := Absorbed{
		ID: other.ID, By: l.ID, MergedAt: l.Revision, Revision: other.Revision, Corrections: other.Corrections,
		Contacts: each.Map(other.Contacts(), func(c contact.Contact) HeldContact {
			return HeldContact{Value: c.Value, Shared: other.shares(c), Place: slices.IndexFunc(l.Shared, c.Is) + 1}
		}),
	}
	l.absorbNames(other)
	l.Source = cmp.Or(l.Source, other.Source)
	l.see(other.FirstSeenAt)
	// After half a merge has been restored, the survivor can list the other already.
	isOthers := func(id string) bool { return slices.Contains(other.IDs(), id) }
	if l.Merged = slices.Concat(
		slices.DeleteFunc(slices.Clone(l.Merged), isOthers),
		other.IDs(),
	); len(
		l.Merged,
	) > MaxMerged {
		return Lead{}, Absorbed{}, ErrTooManyMerges
	}
	for _, c := range other.Contacts() {
		// Two stored leads can own one line under two spellings.
		if other.owns(c) && !l.owns(c) && !l.own(c) || !l.has(c) && !l.share(c) {
			return Lead{}, Absorbed{}, ErrTooManyContacts
		}
	}
	return l, absorbed, nil
}

func (l *Lead) absorbNames(other Lead) {
	names := match.Combine(l.Names(), other.Names())
	l.Name = cmp.Or(l.Name, other.Name)
	l.setNames(names)
}
