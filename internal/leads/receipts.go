package leads

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// RepeatErasures erases here whoever has a receipt in another copy of the agency's leads, such as the table that this one
// was restored from, and copies the receipts. It returns how many ids had none here. It can be repeated and cut short.
func (a Agency) RepeatErasures(ctx context.Context, other Agency) (repeated int, err error) {
	receipts := map[string]table.FormerItem{}
	for items, err := range other.table.Pages(ctx, table.Under(table.FormerKey(""))) {
		formers, unreadable := table.Decode[table.FormerItem](items)
		if err = cmp.Or(err, unreadable); err != nil {
			return 0, err
		}
		for i, former := range formers {
			if former.ErasedAt == nil {
				continue
			}
			for _, id := range append(former.Erasing, strings.TrimPrefix(table.SortKeyOf(items[i]), table.FormerKey(""))) {
				receipts[id] = table.FormerItem{ErasedAt: former.ErasedAt, ErasedBy: former.ErasedBy}
			}
		}
	}
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(receipts)), table.MaxActions) {
		lookups, err := a.table.Resolve(ctx, chunk...)
		for _, id := range chunk {
			if here := lookups[id].Erased; err == nil && (here.ErasedAt == nil || here.Erasing != nil) {
				repeated++
				err = a.repeatErasure(ctx, other, id, receipts)
			}
			if err != nil {
				return repeated, fmt.Errorf("erase %s again: %w", id, err)
			}
		}
	}
	return repeated, a.keepErasedIDsSpent(ctx, other, receipts)
}

func anyLead(lead.Lead) bool { return true }

// repeatErasure allows for the merges and splits that the two copies do not have in common.
func (a Agency) repeatErasure(
	ctx context.Context,
	other Agency,
	id string,
	receipts map[string]table.FormerItem,
) error {
	if err := a.retractMoved(ctx, other, id); err != nil {
		return err
	}
	// Each turn that commits takes a step, and a lead has only so many merges to undo.
	for isDone := false; !isDone; {
		if err := a.commit(ctx, func() (Writes, error) {
			lookups, err := a.table.Resolve(ctx, id)
			l, here := lookups[id].Lead, lookups[id].Erased
			switch isDone = l == nil; {
			case err != nil:
				return nil, err
			case here.Erasing != nil:
				return a.erase(ctx, id, anyLead, here)
			case l == nil:
				t := a.table.Begin()
				t.Put(table.FormerKey(id), receipts[id], table.Always)
				return t.Writes, t.Err
			}
			for _, merged := range slices.Backward(l.Merged) {
				if (receipts[merged].ErasedAt == nil) != (receipts[l.ID].ErasedAt == nil) {
					_, writes, err := a.Split(ctx, l.ID, lead.Split{LeadID: merged}, anyLead)
					return writes, err
				}
			}
			return a.erase(ctx, l.ID, anyLead, receipts[l.ID])
		}); err != nil {
			return err
		}
	}
	return nil
}

// retractMoved takes out the activities that a split gave the erased lead there, and that are still on another lead here.
func (a Agency) retractMoved(ctx context.Context, other Agency, id string) error {
	var activityIDs, leadIDs []string
	err := other.table.KeptUnder(ctx, id, func(k table.Kept) error {
		if k.LeadID != "" {
			leadIDs = append(leadIDs, k.LeadID)
		}
		// The entries further along are of other leads' splits.
		if k.Under == id {
			activityIDs = append(activityIDs, k.Moved...)
		}
		return nil
	})
	for _, activityID := range activityIDs {
		keys := each.Map(leadIDs, func(leadID string) string { return table.ActivityPrefix(leadID) + activityID })
		found, readErr := table.ReadItems[table.ActivityItem](ctx, a.table, keys)
		err = cmp.Or(err, readErr)
		for _, item := range found {
			if err == nil {
				err = a.commit(ctx, func() (Writes, error) { return a.retract(ctx, item.LeadID, activityID, anyLead, true) })
			}
		}
	}
	return err
}

// commit applies an operation's writes, and calls it again if they are cancelled.
func (a Agency) commit(ctx context.Context, operation func() (Writes, error)) error {
	return dynamo.UntilDone(ctx, func() (done bool, err error) {
		t := a.table.Begin()
		t.Writes, t.Err = operation()
		return t.Commit(ctx)
	})
}
