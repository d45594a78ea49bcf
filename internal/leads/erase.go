package leads

import (
	"context"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// Erase deletes a lead, the leads merged into it and all their activities. That can be more than a transaction
// takes, so it works in three steps:
//
//  1. One transaction deletes the lead and its copies, and leaves a marker. From then on nothing can be added,
//     because whatever adds to a lead has a condition on it.
//  2. It sweeps the activities, and the bodies of the kept responses that show the person.
//  3. The returned writes turn the marker into a receipt. Until they commit, Erase again or FinishErasures finishes the work.
//
// It fails with lead.ErrNotFound, ErrStale or a *MergedError.
func (a Agency) Erase(ctx context.Context, id string, ok lead.Precondition) (Writes, error) {
	return a.erase(ctx, id, ok, table.FormerItem{})
}

func (a Agency) erase(ctx context.Context, id string, ok lead.Precondition, receipt table.FormerItem) (Writes, error) {
	marker, err := a.detach(ctx, id, ok, receipt)
	if err != nil {
		return nil, err
	}
	t := a.table.Begin()
	err = t.FinishErasure(ctx, marker)
	return t.Writes, err
}

// detach is the first step.
func (a Agency) detach(
	ctx context.Context,
	id string,
	ok lead.Precondition,
	receipt table.FormerItem,
) (marker table.FormerItem, err error) {
	err = dynamo.UntilDone(ctx, func() (done bool, err error) {
		lookups, err := a.table.Resolve(ctx, id)
		l := lookups[id].Lead
		switch {
		case err != nil:
			return false, err
		case lookups[id].Erased.Erasing != nil:
			marker = lookups[id].Erased
			return true, nil
		case l == nil:
			return false, lookups[id].Missing()
		case l.ID != id:
			return false, &lead.MergedError{SurvivorID: l.ID}
		case !ok(*l):
			return false, lead.ErrStale
		}
		known, err := a.table.LookUpSharers(ctx, l.Contacts())
		if err != nil {
			return false, err
		}
		t := a.table.Begin()
		marker = t.BeginErasure(*l, receipt)
		t.Change(known, []table.ChangeItem{{Type: table.LeadErased, LeadID: l.ID}}, lead.Edit{Before: *l})
		return t.Commit(ctx)
	})
	return marker, err
}
