package table

import (
	"context"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// Delete removes every item of the agency, and empties the stored responses that those items lead to. It calls progress
// with the size of each page that it has removed. It can be cut short at any call, and repeated.
func (a Agency) Delete(ctx context.Context, progress func(items int)) error {
	// A request that is still running can write behind a pass, so the last pass must find nothing.
	for {
		removed, err := a.deleteOnePass(ctx, progress)
		if err != nil || removed == 0 {
			return err
		}
	}
}

func (a Agency) deleteOnePass(ctx context.Context, progress func(items int)) (removed int, err error) {
	// The schedule would otherwise go on finishing these erasures, and write their receipts.
	if err := a.erasures().DeleteRange(ctx, partition.Under(a.erasureKey(""))); err != nil {
		return 0, err
	}
	isListDeleted := map[string]bool{}
	everything := partition.Range{Low: " ", High: "~"}
	for page, err := range a.Items.Pages(ctx, everything) {
		if err != nil {
			return removed, err
		}
		var leadIDs []string
		var activities []dynamo.Item
		for _, stored := range page {
			for _, id := range leadIDsIn(stored) {
				if ids.Lead.Valid(id) && !isListDeleted[id] {
					isListDeleted[id] = true
					leadIDs = append(leadIDs, id)
				}
			}
			if strings.HasPrefix(partition.SortKeyOf(stored), item.ActivitiesPrefix) {
				activities = append(activities, stored)
			}
		}
		// The page's items go last, because nothing else leads to those responses and lists.
		if err := a.forgetAll(ctx, a.responsesOf(decodeLeniently[item.Activity](activities))); err != nil {
			return removed, err
		}
		if err := inParallel(ctx, leadIDs, a.deleteResponseList); err != nil {
			return removed, err
		}
		if err := a.Items.DeleteItems(ctx, page); err != nil {
			return removed, err
		}
		removed += len(page)
		progress(len(page))
	}
	return removed, nil
}

// leadIDsIn returns the lead ids that an item knows of, and for other items something that is not a lead id. A lead
// that a retraction has deleted is known only to the feed.
func leadIDsIn(stored dynamo.Item) []string {
	leadIDs := []string{strings.TrimPrefix(partition.SortKeyOf(stored), item.FormerKey(""))}
	if stored["changes"] != nil {
		feed, _ := partition.Decode[item.Feed](stored) // A damaged item must not stop the deletion.
		for _, change := range feed.Changes {
			leadIDs = append(leadIDs, change.LeadID)
		}
	}
	return leadIDs
}

// deleteResponseList empties the responses in a lead's list, and then deletes the list. It does not follow spans,
// because those name other leads of the same agency.
func (a Agency) deleteResponseList(ctx context.Context, leadID string) error {
	list := a.responseList(leadID)
	for page, err := range list.Pages(ctx, wholeList) {
		if err != nil {
			return err
		}
		var entries []item.ResponseEntry
		for _, part := range decodeLeniently[item.ResponseList](page) {
			entries = append(entries, part.Entries...)
		}
		isSpan := func(entry item.ResponseEntry) bool { return entry.Record == "" }
		if err := a.forgetAll(ctx, slices.DeleteFunc(entries, isSpan)); err != nil {
			return err
		}
		if err := list.DeleteItems(ctx, page); err != nil {
			return err
		}
	}
	return nil
}
