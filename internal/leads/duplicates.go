package leads

import (
	"context"
	"regexp"
	"strings"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/each"
)

var duplicateID = regexp.MustCompile("^" + lead.DuplicatePrefix + "[0-9a-f]{32}$")

// sharersKeyOf is the inverse of [item.DuplicateID].
func sharersKeyOf(duplicateID string) string {
	return item.SharersPrefix + strings.TrimPrefix(duplicateID, lead.DuplicatePrefix)
}

// Duplicates returns a page of the contacts that several leads have, without those that the agency has dismissed. The
// order is stable, and has no meaning. It reads the lists of sharers, and only the leads that have those contacts.
func (a Agency) Duplicates(
	ctx context.Context,
	onlyLikely bool,
	limit int,
	cursor string,
) (page.Page[lead.Duplicate], error) {
	list := page.List{AgencyID: a.table.ID, Prefix: item.SharersPrefix}
	keys := partition.Under(item.SharersPrefix)
	if cursor != "" {
		id, err := list.Position(cursor)
		if err != nil || !duplicateID.MatchString(id) {
			return page.Page[lead.Duplicate]{}, page.ErrBadCursor
		}
		keys.Low = sharersKeyOf(id)
	}
	var found []lead.Duplicate
	var next string
	size := limit
	for range maxReadsPerPage {
		// The extra item starts the next read.
		items, more, err := a.table.Items.Query(ctx, keys, size+1)
		if err != nil {
			return page.Page[lead.Duplicate]{}, err
		}
		next = ""
		if more {
			keys.Low = partition.SortKeyOf(items[len(items)-1])
			next = item.DuplicateID(keys.Low)
			items = items[:len(items)-1]
		}
		_, duplicates, err := a.table.LookUpDuplicates(ctx, each.Map(items, partition.SortKeyOf))
		if err != nil {
			return page.Page[lead.Duplicate]{}, err
		}
		for _, d := range duplicates {
			if !d.IsDismissed() && (!onlyLikely || d.IsLikely()) {
				found = append(found, d)
			}
		}
		if !more || len(found) >= limit {
			break
		}
		size = wholeListPageSize
	}
	return page.New(list, found, limit, next, func(d lead.Duplicate) string { return d.ID }), nil
}

// Dismiss hides a duplicate until another lead joins it. It fails with [lead.ErrNoDuplicate].
func (a Agency) Dismiss(ctx context.Context, id string) (Writes, error) {
	if !duplicateID.MatchString(id) {
		return nil, lead.ErrNoDuplicate
	}
	// The first reading may see half of a transaction, so a duplicate counts as missing only after a second.
	for range 2 {
		known, duplicates, err := a.table.LookUpDuplicates(ctx, []string{sharersKeyOf(id)})
		if err != nil {
			return nil, err
		}
		if len(duplicates) > 0 {
			return a.table.Writes(ctx, known, duplicates[0].Dismiss(a.newRequest()))
		}
	}
	return nil, lead.ErrNoDuplicate
}
