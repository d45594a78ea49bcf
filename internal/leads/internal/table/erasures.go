package table

import (
	"cmp"
	"context"
	"iter"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// erasures is the partition that lists the unfinished erasures of all agencies.
func (t *Table) erasures() partition.Partition { return t.items.In("erasures") }

func (a Agency) erasureKey(leadID string) string { return a.ID + "#" + leadID }

// Erasures yields the unfinished erasures of all agencies.
func (t *Table) Erasures(ctx context.Context) iter.Seq2[item.Erasure, error] {
	return partition.Walk[item.Erasure](ctx, t.erasures(), partition.Under(string(ids.Agency)))
}

// erasureWrites leaves a marker in place of an erased lead, and lists the erasure for the schedule.
func (a Agency) erasureWrites(c lead.Change) partition.Writes {
	if c.Erasure == nil {
		return nil
	}
	leadID := c.Erasure.LeadIDs[0]
	unfinished := item.Erasure{AgencyID: a.ID, LeadID: leadID, At: c.At}
	return partition.Writes{
		a.Items.Put(item.FormerKey(leadID), item.FromErasure(*c.Erasure), partition.Always),
		a.erasures().Put(a.erasureKey(leadID), unfinished, partition.Always),
	}
}

// FinishErasure empties the stored responses and deletes the activities of the ids in an erasure's marker. It returns
// the writes that leave a receipt for each id, and take the erasure of leadID off the schedule's list.
//
// It can be cut short at any call and repeated. If the marker is already a receipt, only the last write is left to do.
func (a Agency) FinishErasure(ctx context.Context, leadID string, marker item.Former) (partition.Writes, error) {
	// The markers of the earliest releases have no time.
	receipt := item.Former{ErasedAt: cmp.Or(marker.ErasedAt, new(a.now())), ErasedBy: marker.ErasedBy}
	var writes partition.Writes
	for _, id := range marker.Erasing {
		responses, err := a.listedResponses(ctx, id)
		if err != nil {
			return nil, err
		}
		if err := a.forgetAll(ctx, responses); err != nil {
			return nil, err
		}
		if err := a.eraseActivities(ctx, id); err != nil {
			return nil, err
		}
		writes = append(writes, a.Items.Put(item.FormerKey(id), receipt, partition.Always))
	}
	return append(writes, a.erasures().Delete(a.erasureKey(leadID), partition.Always)), nil
}

// eraseActivities works a page at a time, so that an erasure too large for one request still makes progress. It
// deletes an activity last, because nothing else leads to the activity's response or has its external id.
func (a Agency) eraseActivities(ctx context.Context, leadID string) error {
	for page, err := range a.Items.Pages(ctx, partition.Under(item.ActivityKey(leadID, ""))) {
		if err != nil {
			return err
		}
		activities := decodeLeniently[item.Activity](page)
		if err := a.forgetAll(ctx, a.responsesOf(activities)); err != nil {
			return err
		}
		makers, err := a.makerWrites(ctx, activities)
		if err != nil {
			return err
		}
		if err := a.Items.Apply(ctx, append(makers, a.erasedIDWrites(activities)...)...); err != nil {
			return err
		}
		if err := a.Items.DeleteItems(ctx, page); err != nil {
			return err
		}
	}
	return nil
}

// decodeLeniently decodes as much of each item as it can. A damaged item must not keep a person's data from going.
func decodeLeniently[T any](items []dynamo.Item) (values []T) {
	for _, stored := range items {
		value, _ := partition.Decode[T](stored)
		values = append(values, value)
	}
	return values
}

// erasedIDWrites records the external ids of the imported events among the activities.
func (a Agency) erasedIDWrites(activities []item.Activity) (writes partition.Writes) {
	for _, activity := range activities {
		if activity.ExternalID == "" || activity.ImportID == "" {
			continue
		}
		id := item.NewErasedID(activity.Source, activity.ExternalID)
		key := item.ErasedIDPrefix + id.Hash
		if !partition.Includes(writes, key) {
			writes = append(writes, a.Items.Put(key, id, partition.Always))
		}
	}
	return writes
}
