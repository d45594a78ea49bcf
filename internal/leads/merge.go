package leads

import (
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/lead"
)

// Merge makes the lead id absorb the lead otherID, and returns the survivor. If both ids already answer as one lead,
// nothing changes.
//
// It fails with [lead.ErrNotFound], [lead.ErrStale], [lead.ErrTooManyContacts] or [lead.ErrTooManyMerges].
func (a Agency) Merge(ctx context.Context, id, otherID string, ok lead.Precondition) (lead.Lead, Writes, error) {
	lookups, err := a.table.Resolve(ctx, id, otherID)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	survivor, err := lookups[id].Found()
	other := lookups[otherID].Lead
	switch {
	case err != nil:
		return lead.Lead{}, nil, err
	case other == nil:
		return lead.Lead{}, nil, lead.ErrOtherNotFound
	case !ok(survivor):
		return lead.Lead{}, nil, lead.ErrStale
	case survivor.ID == other.ID:
		return a.show(ctx, survivor)
	}
	known, err := a.table.LookUpSharers(ctx, lead.StoredContacts(slices.Concat(survivor.Shared, other.Shared)...))
	if err != nil {
		return lead.Lead{}, nil, err
	}
	change, err := survivor.Absorb(a.newRequest(), *other)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	writes, err := a.table.Writes(ctx, known, change)
	return change.Result, writes, err
}
