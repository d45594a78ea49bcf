package leads

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/each"
	"letsrealty.io/api/internal/platform/ids"
)

// Activities returns a page of a lead's activities, newest first, or ErrNotFound.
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
	var lists []page.List
	newest := ""
	for _, id := range owner.IDs() {
		l := page.List{AgencyID: a.table.AgencyID, Prefix: table.ActivityPrefix(id), Kind: ids.Activity}
		lists = append(lists, l)
		// A caller may be in the middle of the list of a lead that has since been merged.
		if position, err := l.FirstID(cursor); err == nil {
			newest = position
		}
	}
	if newest == "" {
		return page.Page[lead.Activity]{}, page.ErrBadCursor
	}
	var activities []lead.Activity
	firstUnread := ""
	for _, l := range lists {
		items, next, err := readNewest[table.ActivityItem](ctx, a.table, l, string(ids.Activity), newest, limit)
		if err != nil {
			return page.Page[lead.Activity]{}, err
		}
		for _, item := range items {
			activities = append(activities, item.Activity(owner.ID))
		}
		firstUnread = max(firstUnread, next)
	}
	// Activities that are older than an unread one must wait for the next page.
	activities = slices.DeleteFunc(activities, func(a lead.Activity) bool { return a.ID < firstUnread })
	slices.SortFunc(activities, func(a, b lead.Activity) int { return strings.Compare(b.ID, a.ID) })
	return page.New(lists[0], activities, limit, firstUnread, func(a lead.Activity) string { return a.ID }), nil
}

// AllActivities yields the activities of a lead that has just been read, newest first. It reads each of the lead's ids
// once, holding a page of each. An error ends the sequence.
func (a Agency) AllActivities(ctx context.Context, owner lead.Lead) iter.Seq2[lead.Activity, error] {
	return func(yield func(lead.Activity, error) bool) {
		type source struct {
			head table.ActivityItem
			next func() (table.ActivityItem, error, bool)
		}
		var sources []source
		advance := func(s source) (err error) {
			var more bool
			if s.head, err, more = s.next(); more && err == nil {
				sources = append(sources, s)
			}
			return err
		}
		var err error
		for _, id := range owner.IDs() {
			keys := table.ActivitiesUnder(id)
			keys.Descending, keys.PageSize = true, wholeListPageSize
			next, stop := iter.Pull2(table.Walk[table.ActivityItem](ctx, a.table, keys))
			defer stop()
			if err == nil {
				err = advance(source{next: next})
			}
		}
		for err == nil && len(sources) > 0 {
			slices.SortFunc(sources, func(a, b source) int { return strings.Compare(a.head.ID, b.head.ID) })
			newest := sources[len(sources)-1]
			if sources = sources[:len(sources)-1]; !yield(newest.head.Activity(owner.ID), nil) {
				return
			}
			err = advance(newest)
		}
		if err != nil {
			yield(lead.Activity{}, err)
		}
	}
}

// An ActivityFilter selects activities. The zero value selects all of them.
type ActivityFilter struct {
	Source, KeyID, ImportID string
	// Imported selects those that have an import id, or those that have none.
	Imported *bool
	// Neither bound is included.
	OccurredAfter, OccurredBefore *time.Time
}

func (f ActivityFilter) matches(a table.ActivityItem) bool {
	return (f.Source == "" || a.Source == f.Source) && (f.KeyID == "" || a.KeyID == f.KeyID) &&
		(f.ImportID == "" || a.ImportID == f.ImportID) && (f.Imported == nil || *f.Imported == (a.ImportID != "")) &&
		(f.OccurredAfter == nil || a.OccurredAt.After(*f.OccurredAfter)) &&
		(f.OccurredBefore == nil || a.OccurredAt.Before(*f.OccurredBefore))
}

// ListActivities returns a page of the agency's activities that pass the filter, lead by lead.
func (a Agency) ListActivities(
	ctx context.Context,
	filter ActivityFilter,
	limit int,
	cursor string,
) (found page.Page[lead.Activity], err error) {
	l, next := page.List{AgencyID: a.table.AgencyID, Prefix: table.ActivitiesPrefix}, "~"
	if cursor != "" {
		if next, err = l.Position(cursor); err != nil {
			return found, err
		}
	}
	var matched []table.ActivityItem
	for reads, size := 0, limit; next != "" && len(matched) < limit && reads < maxReadsPerPage; reads++ {
		var items []table.ActivityItem
		if items, next, err = readNewest[table.ActivityItem](ctx, a.table, l, "", next, size); err != nil {
			return found, err
		}
		matched = append(
			matched,
			slices.DeleteFunc(items, func(item table.ActivityItem) bool { return !filter.matches(item) })...)
		size = table.PageSize
	}
	positionOf := func(item table.ActivityItem) string { return item.LeadID + "#" + item.ID }
	if len(matched) > limit {
		matched, next = matched[:limit], positionOf(matched[limit])
	}
	lookups, err := a.table.Resolve(ctx, each.Map(matched, func(item table.ActivityItem) string { return item.LeadID })...)
	var activities []lead.Activity
	positions := map[string]string{}
	for _, item := range matched {
		// The others are of a person whose erasure has begun.
		if owner := lookups[item.LeadID].Lead; owner != nil {
			activities, positions[item.ID] = append(activities, item.Activity(owner.ID)), positionOf(item)
		}
	}
	return page.New(l, activities, limit, next, func(a lead.Activity) string { return positions[a.ID] }), err
}
