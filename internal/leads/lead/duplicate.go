package lead

import (
	"slices"

	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/each"
)

// DuplicatePrefix begins the id of every [Duplicate].
const DuplicatePrefix = "dup_"

// A Duplicate is a contact that several leads have.
type Duplicate struct {
	ID, Contact string
	// Leads has the owner first, and then the leads that share the contact.
	Leads []Lead
	// DismissedIDs are the leads that the agency has said are different people.
	DismissedIDs []string
}

// LeadIDs returns the ids of the duplicate's leads.
func (d Duplicate) LeadIDs() []string { return each.Map(d.Leads, func(l Lead) string { return l.ID }) }

// IsDismissed reports whether the agency has dismissed the duplicate, and no other lead has joined it since.
func (d Duplicate) IsDismissed() bool {
	return !slices.ContainsFunc(d.Leads, func(l Lead) bool { return !slices.Contains(d.DismissedIDs, l.ID) })
}

// IsLikely reports whether two of the leads may be one person. That is so unless all their names differ.
func (d Duplicate) IsLikely() bool {
	for i, a := range d.Leads {
		for _, b := range d.Leads[:i] {
			if match.CompareAll(a.Names(), b.Names()) != match.Differ {
				return true
			}
		}
	}
	return false
}

// Dismiss decides that the duplicate's leads are different people.
func (d Duplicate) Dismiss(r Request) Change { return Change{Request: r, Dismissal: &d} }
