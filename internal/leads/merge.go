package leads

import (
	"cmp"
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
)

// MaxMerged is the most leads that one can absorb, counting those that they had absorbed. A merge redirects all
// of their ids in one transaction.
const MaxMerged = 50

// Merge has the lead id absorb the lead otherID. Leads that are already one need no writes. It fails with
// ErrNotFound, ErrStale, ErrTooManyContacts or ErrTooManyMerges.
func (b Book) Merge(ctx context.Context, id, otherID string, ok Precondition) (Lead, Writes, error) {
	lookups, err := b.resolve(ctx, id, otherID)
	if err != nil {
		return Lead{}, nil, err
	}
	if lookups[id].lead == nil || lookups[otherID].lead == nil {
		return Lead{}, nil, ErrNotFound
	}
	before, other := *lookups[id].lead, *lookups[otherID].lead
	if !ok(before) {
		return Lead{}, nil, ErrStale
	}
	if before.ID == other.ID {
		return before, nil, nil
	}
	lead, err := absorb(before, other)
	if err != nil {
		return Lead{}, nil, err
	}
	t := b.begin()
	lead.lastChange = t.announce(max(before.lastChange, other.lastChange),
		changeItem{Type: LeadMerged, LeadID: other.ID, MergedInto: lead.ID},
		changeItem{Type: LeadUpdated, LeadID: lead.ID})
	t.save(before, &lead, slices.Concat(before.contactKeys(), other.contactKeys()))
	t.remove(other)
	for _, formerID := range other.ids() {
		t.put(formerKey(formerID), formerItem{MergedInto: lead.ID}, always)
	}
	return lead, t.writes, t.err
}

func absorb(lead, other Lead) (Lead, error) {
	lead.Name = cmp.Or(lead.Name, other.Name)
	if lead.merged = slices.Concat(lead.merged, other.ids()); len(lead.merged) > MaxMerged {
		return Lead{}, ErrTooManyMerges
	}
	for _, kind := range contactKinds {
		for _, value := range *other.contacts(kind) {
			// Two leads of the first format can have one line under two spellings.
			if c := contact.Stored(kind, value); !lead.has(c) && !lead.add(c) {
				return Lead{}, ErrTooManyContacts
			}
		}
	}
	return lead, nil
}
