package leads

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// receipts are the receipts of an agency's erasures, by lead id.
type receipts map[string]lead.Receipt

func (r receipts) has(leadID string) bool {
	_, exists := r[leadID]
	return exists
}

// RepeatErasures erases everyone who has been erased in another copy of the agency's leads, and copies the receipts.
// After a restore, the other copy is the table from before the restore.
//
// It returns how many lead ids had no receipt here. It can be cut short and repeated.
func (a Agency) RepeatErasures(ctx context.Context, other Agency) (repeated int, err error) {
	erased, err := other.readReceipts(ctx)
	if err != nil {
		return 0, err
	}
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(erased)), partition.MaxActions) {
		lookups, err := a.table.Resolve(ctx, chunk...)
		if err != nil {
			return repeated, fmt.Errorf("look up the erased leads: %w", err)
		}
		for _, id := range chunk {
			if here := lookups[id].Erased; here.ErasedAt != nil && here.Erasing == nil {
				continue
			}
			repeated++
			if err := a.repeatErasure(ctx, other, id, erased); err != nil {
				return repeated, fmt.Errorf("erase %s again: %w", id, err)
			}
		}
	}
	return repeated, a.copyErasedExternalIDs(ctx, other, erased)
}

// readReceipts includes the erasures that are not finished yet.
func (a Agency) readReceipts(ctx context.Context) (receipts, error) {
	found := receipts{}
	for page, err := range a.table.Items.Pages(ctx, partition.Under(item.FormerKey(""))) {
		if err != nil {
			return nil, err
		}
		for _, stored := range page {
			former, err := partition.Decode[item.Former](stored)
			if err != nil {
				return nil, err
			}
			if former.ErasedAt == nil {
				continue
			}
			ownID := strings.TrimPrefix(partition.SortKeyOf(stored), item.FormerKey(""))
			for _, id := range append(former.Erasing, ownID) {
				found[id] = lead.Receipt{At: *former.ErasedAt, KeyID: former.ErasedBy}
			}
		}
	}
	return found, nil
}

func anyLead(lead.Lead) bool { return true }

// repeatErasure erases one id. The two copies may not have the same merges and splits, so this can take several steps.
// It ends, because each step that is not the last undoes one of the lead's merges or erases the lead.
func (a Agency) repeatErasure(ctx context.Context, other Agency, id string, erased receipts) error {
	if err := a.retractMoved(ctx, other, id); err != nil {
		return err
	}
	for isLast := false; !isLast; {
		err := a.commit(ctx, func() (writes Writes, err error) {
			writes, isLast, err = a.nextStepOfErasure(ctx, id, erased)
			return writes, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a Agency) nextStepOfErasure(ctx context.Context, id string, erased receipts) (_ Writes, isLast bool, _ error) {
	lookups, err := a.table.Resolve(ctx, id)
	if err != nil {
		return nil, false, err
	}
	found := lookups[id]
	if found.Erased.Erasing != nil {
		writes, err := a.erase(ctx, id, anyLead, nil)
		return writes, true, err
	}
	if found.Lead == nil {
		receipt := item.FromErasure(lead.Erasure{Receipt: erased[id]})
		return Writes{a.table.Items.Put(item.FormerKey(id), receipt, partition.Always)}, true, nil
	}
	// Here, the person may still be merged with someone who was not erased. That merge is undone first.
	l := found.Lead
	for _, mergedID := range slices.Backward(l.Merged) {
		if erased.has(mergedID) != erased.has(l.ID) {
			_, writes, err := a.Split(ctx, l.ID, lead.Split{LeadID: mergedID}, anyLead)
			return writes, false, err
		}
	}
	writes, err := a.erase(ctx, l.ID, anyLead, new(cmp.Or(erased[l.ID], erased[id])))
	return writes, false, err
}

// retractMoved retracts the activities that a split gave the erased lead in the other copy, and that are still on
// another lead here.
func (a Agency) retractMoved(ctx context.Context, other Agency, id string) error {
	activityIDs, leadIDs, err := other.table.MovedActivities(ctx, id)
	if err != nil {
		return err
	}
	for _, activityID := range activityIDs {
		keys := each.Map(leadIDs, func(leadID string) string { return item.ActivityKey(leadID, activityID) })
		found, err := partition.Read[item.Activity](ctx, a.table.Items, keys)
		if err != nil {
			return err
		}
		for _, activity := range found {
			err := a.commit(ctx, func() (Writes, error) {
				return a.retract(ctx, activity.LeadID, activityID, anyLead, lead.History.RetractErased)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// copyErasedExternalIDs copies the external ids of the erased people, so that a redelivery does not bring them back.
func (a Agency) copyErasedExternalIDs(ctx context.Context, other Agency, erased receipts) error {
	isOfErasedLead := func(external dynamo.Item) bool { return erased.has(dynamo.TextOf(external["lead"])) }
	if err := a.copyMissing(ctx, other, item.ExternalPrefix, isOfErasedLead); err != nil {
		return err
	}
	return a.copyMissing(ctx, other, item.ErasedIDPrefix, func(dynamo.Item) bool { return true })
}

// copyMissing copies the wanted items with a prefix from the other copy, unless they exist here.
func (a Agency) copyMissing(ctx context.Context, other Agency, prefix string, isWanted func(dynamo.Item) bool) error {
	for page, err := range other.table.Items.Pages(ctx, partition.Under(prefix)) {
		if err != nil {
			return err
		}
		wanted := slices.DeleteFunc(page, func(stored dynamo.Item) bool { return !isWanted(stored) })
		here, err := a.table.Items.ReadBatch(ctx, each.Map(wanted, partition.SortKeyOf))
		if err != nil {
			return err
		}
		var writes Writes
		for _, stored := range wanted {
			if key := partition.SortKeyOf(stored); here[key] == nil {
				writes = append(writes, a.table.Items.Put(key, stored, partition.Always))
			}
		}
		if err := a.table.Items.Apply(ctx, writes...); err != nil {
			return err
		}
	}
	return nil
}

// commit commits an operation's writes. If DynamoDB cancels them, it calls the operation again.
func (a Agency) commit(ctx context.Context, operation func() (Writes, error)) error {
	return dynamo.UntilDone(ctx, func() (done bool, err error) {
		writes, err := operation()
		if err != nil {
			return false, err
		}
		return a.table.Items.Commit(ctx, writes)
	})
}
