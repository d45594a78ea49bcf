package leads

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/each"
	"letsrealty.io/api/internal/platform/ids"
)

// Activities returns a page of a lead's activities, newest first. It fails with [lead.ErrNotFound] or
// [page.ErrBadCursor].
func (a Agency) Activities(
	ctx context.Context,
	leadID string,
	limit int,
	cursor string,
) (page.Page[lead.Activity], error) {
	owner, err := a.Get(ctx, leadID)
	if err != nil {
		return page.Page[lead.Activity]{}, err
	}
	// Each absorbed id still has its own activities, so the page is merged from several lists.
	var lists []page.List
	newest := ""
	for _, id := range owner.IDs() {
		list := page.List{AgencyID: a.table.ID, Prefix: item.ActivityKey(id, ""), Kind: ids.Activity}
		lists = append(lists, list)
		// The cursor may come from the list of a lead that has been absorbed since.
		if position, err := list.FirstID(cursor); err == nil {
			newest = position
		}
	}
	if newest == "" {
		return page.Page[lead.Activity]{}, page.ErrBadCursor
	}
	var activities []lead.Activity
	firstUnread := ""
	for _, list := range lists {
		items, next, err := readNewest[item.Activity](ctx, a, list, string(ids.Activity), newest, limit)
		if err != nil {
			return page.Page[lead.Activity]{}, err
		}
		for _, stored := range items {
			activities = append(activities, stored.Value(owner.ID))
		}
		firstUnread = max(firstUnread, next)
	}
	// An activity that is older than an unread activity must wait for the next page.
	activities = slices.DeleteFunc(activities, func(a lead.Activity) bool { return a.ID < firstUnread })
	slices.SortFunc(activities, func(a, b lead.Activity) int { return strings.Compare(b.ID, a.ID) })
	return page.New(lists[0], activities, limit, firstUnread, func(a lead.Activity) string { return a.ID }), nil
}

// AllActivities yields the activities of a lead that has just been read, newest first. It reads the activities of each
// of the lead's ids once, and holds one page of each in memory. An error ends the sequence.
func (a Agency) AllActivities(ctx context.Context, owner lead.Lead) iter.Seq2[lead.Activity, error] {
	return func(yield func(lead.Activity, error) bool) {
		var sources []*activitySource
		for _, id := range owner.IDs() {
			keys := partition.Under(item.ActivityKey(id, string(ids.Activity)))
			keys.Descending = true
			keys.PageSize = wholeListPageSize
			next, stop := iter.Pull2(partition.Walk[item.Activity](ctx, a.table.Items, keys))
			defer stop()
			source := &activitySource{next: next}
			if err := source.advance(); err != nil {
				yield(lead.Activity{}, err)
				return
			}
			sources = append(sources, source)
		}
		for {
			newest := slices.MaxFunc(sources, func(a, b *activitySource) int { return strings.Compare(a.head.ID, b.head.ID) })
			if newest.head.ID == "" || !yield(newest.head.Value(owner.ID), nil) {
				return
			}
			if err := newest.advance(); err != nil {
				yield(lead.Activity{}, err)
				return
			}
		}
	}
}

// An activitySource reads the activities of one lead id.
type activitySource struct {
	// head is the next activity to yield. It is the zero value once the source is exhausted.
	head item.Activity
	next func() (item.Activity, error, bool)
}

func (s *activitySource) advance() (err error) {
	s.head, err, _ = s.next()
	return err
}

// An ActivityFilter selects activities. The zero value selects every activity.
type ActivityFilter struct {
	Source, KeyID, ImportID string
	// Imported selects the activities that have an import id, or if it is false those that have none.
	Imported *bool
	// An activity that occurred exactly at one of these bounds is left out.
	OccurredAfter, OccurredBefore *time.Time
}

func (f ActivityFilter) matches(a item.Activity) bool {
	isImported := a.ImportID != ""
	return (f.Source == "" || a.Source == f.Source) &&
		(f.KeyID == "" || a.KeyID == f.KeyID) &&
		(f.ImportID == "" || a.ImportID == f.ImportID) &&
		(f.Imported == nil || *f.Imported == isImported) &&
		isBetween(a.OccurredAt, f.OccurredAfter, f.OccurredBefore)
}

// ListActivities returns a page of the agency's activities that pass the filter, grouped by the lead id under which
// they are stored.
func (a Agency) ListActivities(
	ctx context.Context,
	filter ActivityFilter,
	limit int,
	cursor string,
) (page.Page[lead.Activity], error) {
	list := page.List{AgencyID: a.table.ID, Prefix: item.ActivitiesPrefix}
	first, err := list.FirstPosition(cursor)
	if err != nil {
		return page.Page[lead.Activity]{}, err
	}
	matched, next, err := readMatching(ctx, a, list, "", first, limit, filter.matches)
	if err != nil {
		return page.Page[lead.Activity]{}, err
	}
	positionOf := func(stored item.Activity) string { return stored.LeadID + "#" + stored.ID }
	if len(matched) > limit {
		next = positionOf(matched[limit])
		matched = matched[:limit]
	}
	leadIDs := each.Map(matched, func(stored item.Activity) string { return stored.LeadID })
	lookups, err := a.table.Resolve(ctx, leadIDs...)
	if err != nil {
		return page.Page[lead.Activity]{}, err
	}
	var activities []lead.Activity
	positions := map[string]string{}
	for _, stored := range matched {
		// An activity without a lead belongs to a person whose erasure has begun.
		if owner := lookups[stored.LeadID].Lead; owner != nil {
			activities = append(activities, stored.Value(owner.ID))
			positions[stored.ID] = positionOf(stored)
		}
	}
	return page.New(list, activities, limit, next, func(a lead.Activity) string { return positions[a.ID] }), nil
}
