package leads

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
)

// Erase deletes a lead, the leads merged into it and all their activities. That can be more than a transaction
// takes, so it works in three steps:
//
//  1. One transaction deletes the lead and its copies, and leaves a marker. From then on nothing can be added,
//     because whatever adds to a lead has a condition on it.
//  2. It sweeps the activities.
//  3. The returned writes delete the marker. Until they commit, Erase again or FinishErasures finishes the work.
//
// It fails with ErrNotFound or ErrStale.
func (b Agency) Erase(ctx context.Context, id string, ok Precondition) (Writes, error) {
	leadIDs, err := b.detach(ctx, id, ok)
	if err != nil {
		return nil, err
	}
	t := b.begin()
	err = t.finishErasure(ctx, leadIDs)
	return t.writes, err
}

// finishErasure is the second step, and adds the writes of the third.
func (t *transaction) finishErasure(ctx context.Context, leadIDs []string) error {
	for _, leadID := range leadIDs {
		if err := t.sweep(ctx, under(activityPrefix(leadID))); err != nil {
			return err
		}
		t.delete(formerKey(leadID), always)
	}
	t.inErasures(leadIDs[0], func(list *transaction, key string) { list.delete(key, always) })
	return nil
}

// detach is the first step. It returns the ids whose activities must be swept.
func (b Agency) detach(ctx context.Context, id string, ok Precondition) (leadIDs []string, err error) {
	err = dynamo.UntilDone(ctx, func() (done bool, err error) {
		lookups, err := b.resolve(ctx, id)
		lead := lookups[id].lead
		switch {
		case err != nil:
			return false, err
		case lookups[id].erasing != nil:
			leadIDs = lookups[id].erasing
			return true, nil
		case lead == nil:
			return false, ErrNotFound
		case !ok(*lead):
			return false, ErrStale
		}
		leadIDs = lead.ids()
		known, err := b.lookUpSharers(ctx, storedContacts(slices.Concat(lead.owned(), lead.Shared)...))
		if err != nil {
			return false, err
		}
		t := b.begin()
		t.put(formerKey(lead.ID), formerItem{Erasing: leadIDs}, always)
		t.inErasures(lead.ID, func(list *transaction, key string) {
			list.put(key, erasureItem{AgencyID: b.agencyID, LeadID: lead.ID, At: t.at}, always)
		})
		t.applyWithHeirs(known, edit{before: *lead}, changeItem{Type: LeadErased, LeadID: lead.ID})
		return t.commit(ctx)
	})
	return leadIDs, err
}

func (b Agency) sweep(ctx context.Context, keys keyRange) error {
	for more := true; more; {
		var items []dynamo.Item
		var err error
		if items, more, err = b.query(ctx, keys, 4*maxBatchWrites); err != nil {
			return err
		}
		for batch := range slices.Chunk(items, maxBatchWrites) {
			if err := b.deleteItems(ctx, batch); err != nil {
				return fmt.Errorf("delete activities: %w", err)
			}
		}
	}
	return nil
}

func (b Agency) deleteItems(ctx context.Context, items []dynamo.Item) error {
	var requests []types.WriteRequest
	for _, item := range items {
		requests = append(requests, types.WriteRequest{DeleteRequest: &types.DeleteRequest{Key: b.key(sortKeyOf(item))}})
	}
	return dynamo.UntilNoneLeft(ctx, len(requests), func() (left int, err error) {
		out, err := b.db.BatchWriteItem(ctx, &dynamodb.BatchWriteItemInput{
			RequestItems: map[string][]types.WriteRequest{b.table: requests},
		})
		if err != nil {
			return 0, err
		}
		requests = out.UnprocessedItems[b.table]
		return len(requests), nil
	})
}
