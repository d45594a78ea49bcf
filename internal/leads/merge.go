package leads

import (
	"cmp"
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/match"
)

// MaxMerged is the most leads that one can absorb, counting those that they had absorbed. A merge redirects all
// of their ids in one transaction.
const MaxMerged = 50

// Merge has the lead id absorb the lead otherID. Leads that are already one need no writes. It fails with
// ErrNotFound, ErrStale, ErrTooManyContacts or ErrTooManyMerges.
func (b Agency) Merge(ctx context.Context, id, otherID string, ok Precondition) (Lead, Writes, error) {
	lookups, err := b.resolve(ctx, id, otherID)
	if err != nil {
		return Lead{}, nil, err
	}
	if lookups[id].lead == nil {
		return Lead{}, nil, ErrNotFound
	}
	if lookups[otherID].lead == nil {
		return Lead{}, nil, ErrOtherNotFound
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
	known, err := b.lookUpSharers(ctx, storedContacts(slices.Concat(before.Shared, other.Shared)...))
	if err != nil {
		return Lead{}, nil, err
	}
	formers, err := readItems[formerItem](ctx, b, mapped(other.Merged, formerKey))
	if err != nil {
		return Lead{}, nil, err
	}
	formers[formerKey(other.ID)] = formerItem{AbsorbedBy: lead.ID, Revision: other.Revision}

	t := b.begin()
	lead.lastChange = t.announce(max(before.lastChange, other.lastChange),
		changeItem{Type: LeadMerged, LeadID: other.ID, MergedInto: lead.ID},
		changeItem{Type: LeadUpdated, LeadID: lead.ID})
	t.apply(known, edit{before: before, after: &lead}, edit{before: other})
	t.redirect(other.ids(), lead.ID, formers)
	return lead, t.writes, t.err
}

// redirect makes ids answer as the survivor, and keeps what their items say of earlier merges.
func (t *transaction) redirect(leadIDs []string, survivorID string, formers map[string]formerItem) {
	for _, key := range mapped(leadIDs, formerKey) {
		former := formers[key]
		former.MergedInto = survivorID
		t.put(key, former, always)
	}
}

func absorb(lead, other Lead) (Lead, error) {
	names := match.Combine(lead.names(), other.names())
	lead.Name = cmp.Or(lead.Name, other.Name)
	lead.setNames(names)
	// After half a merge has been restored, the survivor can list the other already.
	isOthers := func(id string) bool { return slices.Contains(other.ids(), id) }
	lead.Merged = slices.DeleteFunc(slices.Clone(lead.Merged), isOthers)
	if lead.Merged = slices.Concat(lead.Merged, other.ids()); len(lead.Merged) > MaxMerged {
		return Lead{}, ErrTooManyMerges
	}
	// Two leads of the first format can own one line under two spellings.
	for _, c := range storedContacts(other.owned()...) {
		if !lead.owns(c) && !lead.own(c) {
			return Lead{}, ErrTooManyContacts
		}
	}
	for _, c := range storedContacts(other.Shared...) {
		if !lead.has(c) && !lead.share(c) {
			return Lead{}, ErrTooManyContacts
		}
	}
	return lead, nil
}
