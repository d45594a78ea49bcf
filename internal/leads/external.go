package leads

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// repeat answers an event whose external id is spent. It returns nothing if a split or a retraction has overtaken it.
func (a Agency) repeat(ctx context.Context, item dynamo.Item) (lead.Ingested, Writes, error) {
	key := table.SortKeyOf(item)
	before, err := table.Decode[table.ExternalItem]([]dynamo.Item{item})
	if err != nil {
		return lead.Ingested{}, nil, err
	}
	place := before[0]
	// The lead is read first, so that if it is gone and the id is still spent, an erasure is the only cause.
	owner, ownerErr := a.Get(ctx, place.LeadID)
	if ownerErr != nil && !errors.Is(ownerErr, lead.ErrNotFound) {
		return lead.Ingested{}, nil, ownerErr
	}
	stored, err := a.table.ReadAtOnce(ctx, []string{key, place.ActivityKey()})
	now, placeErr := table.DecodeItems[table.ExternalItem](stored, []string{key})
	activities, activityErr := table.DecodeItems[table.ActivityItem](stored, []string{place.ActivityKey()})
	if err = cmp.Or(err, placeErr, activityErr); err != nil || now[key] != place {
		return lead.Ingested{}, nil, err
	}
	activity, isThere := activities[place.ActivityKey()]
	if ownerErr != nil || !isThere {
		return lead.Ingested{}, nil, &lead.SpentError{ActivityID: place.ActivityID}
	}
	t := a.table.Begin()
	t.Show(owner)
	return lead.Ingested{Lead: owner, Activity: activity.Activity(owner.ID), Repeated: true}, t.Writes, t.Err
}

// An ErasedID is what is left of a loaded event whose person has been erased.
type ErasedID = table.ErasedIDItem

// ErasedIDs returns a page of them, in no useful order.
func (a Agency) ErasedIDs(ctx context.Context, limit int, cursor string) (found page.Page[ErasedID], err error) {
	l, first := page.List{AgencyID: a.table.AgencyID, Prefix: table.ErasedIDPrefix}, "~"
	if cursor != "" {
		if first, err = l.Position(cursor); err != nil {
			return found, err
		}
	}
	items, next, err := readNewest[ErasedID](ctx, a.table, l, "", first, limit)
	return page.New(l, items, limit, next, func(id ErasedID) string { return id.Hash }), err
}

// keepErasedIDsSpent copies from another table the external ids of the leads that have receipts.
func (a Agency) keepErasedIDsSpent(ctx context.Context, other Agency, receipts map[string]table.FormerItem) error {
	for _, prefix := range []string{table.ExternalPrefix, table.ErasedIDPrefix} {
		for items, err := range other.table.Pages(ctx, table.Under(prefix)) {
			items = slices.DeleteFunc(items, func(item dynamo.Item) bool {
				return prefix == table.ExternalPrefix && receipts[dynamo.TextOf(item["lead"])].ErasedAt == nil
			})
			here, readErr := a.table.ReadBatch(ctx, each.Map(items, table.SortKeyOf))
			if err = cmp.Or(err, readErr); err == nil {
				err = a.table.CopyItems(
					ctx,
					slices.DeleteFunc(items, func(item dynamo.Item) bool { return here[table.SortKeyOf(item)] != nil }),
				)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
