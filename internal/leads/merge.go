package leads

import (
	"cmp"
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
)

// Merge has the lead id absorb the lead otherID. Leads that are already one stay as they are. It fails with
// lead.ErrNotFound, ErrStale, ErrTooManyContacts or ErrTooManyMerges.
func (a Agency) Merge(ctx context.Context, id, otherID string, ok lead.Precondition) (lead.Lead, Writes, error) {
	lookups, err := a.table.Resolve(ctx, id, otherID)
	before, other := lookups[id].Lead, lookups[otherID].Lead
	switch {
	case err != nil || before == nil:
		return lead.Lead{}, nil, cmp.Or(err, lookups[id].Missing())
	case other == nil:
		return lead.Lead{}, nil, lead.ErrOtherNotFound
	case !ok(*before):
		return lead.Lead{}, nil, lead.ErrStale
	case before.ID == other.ID:
		return a.unchanged(*before)
	}
	after, absorbed, err := before.Absorb(*other)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	known, err := a.table.LookUpSharers(ctx, lead.StoredContacts(slices.Concat(before.Shared, other.Shared)...))
	if err != nil {
		return lead.Lead{}, nil, err
	}
	t := a.table.Begin()
	t.ListKept(after.ID, t.Response(before.Revision+1)...)
	t.PutAbsorbed(absorbed, after.ID)
	t.Redirect(other.Merged, after.ID)
	t.Change(known, []table.ChangeItem{
		{Type: table.LeadMerged, LeadID: other.ID, MergedInto: after.ID}, {Type: table.LeadUpdated, LeadID: after.ID},
	}, lead.Edit{Before: *before, After: &after}, lead.Edit{Before: *other})
	return after, t.Writes, t.Err
}
