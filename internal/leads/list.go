package leads

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/ids"
)

// A Filter selects leads. The zero value selects every lead.
type Filter struct {
	Source string
	// Name selects the leads whose name, or fullest known name, contains every word of this text.
	Name string
	// A lead whose time equals one of these bounds is left out.
	CreatedAfter, CreatedBefore, UpdatedAfter *time.Time
	FirstSeenAfter, FirstSeenBefore           *time.Time
}

func (f Filter) matches(l lead.Lead) bool {
	return (f.Source == "" || l.Source == f.Source) &&
		(f.Name == "" || l.IsCalled(f.Name)) &&
		isBetween(l.CreatedAt, f.CreatedAfter, f.CreatedBefore) &&
		isBetween(l.UpdatedAt, f.UpdatedAfter, nil) &&
		isBetween(l.FirstSeen(), f.FirstSeenAfter, f.FirstSeenBefore)
}

// isBetween excludes both bounds. A nil bound excludes nothing.
func isBetween(t time.Time, after, before *time.Time) bool {
	return (after == nil || t.After(*after)) && (before == nil || t.Before(*before))
}

const (
	// maxReadsPerPage ends a filtered page, with a cursor, however few items have matched.
	maxReadsPerPage = 5
	// wholeListPageSize is how many items a reader of a whole list holds in memory.
	wholeListPageSize = 100
)

func idOfLead(l lead.Lead) string { return l.ID }

// List returns a page of the leads that pass the filter, newest first.
func (a Agency) List(ctx context.Context, filter Filter, limit int, cursor string) (page.Page[lead.Lead], error) {
	list := page.List{AgencyID: a.table.ID, Kind: ids.Lead}
	newest, err := list.FirstID(cursor)
	if err != nil {
		return page.Page[lead.Lead]{}, err
	}
	// An id begins with its lead's creation time, so the dates narrow the read itself.
	oldest := string(ids.Lead)
	if filter.CreatedAfter != nil {
		oldest = ids.Lead.FirstAt(*filter.CreatedAfter)
	}
	if filter.CreatedBefore != nil {
		newest = min(newest, ids.Lead.FirstAt(filter.CreatedBefore.Add(time.Millisecond)))
	}
	// An item of an earlier format passes, so that it fails below and is not silently left out.
	matches := func(stored item.Lead) bool { return stored.CheckFormat() != nil || filter.matches(stored.Value()) }
	matched, next, err := readMatching(ctx, a, list, oldest, newest, limit, matches)
	if err != nil {
		return page.Page[lead.Lead]{}, err
	}
	var found []lead.Lead
	for _, stored := range matched {
		if err := stored.CheckFormat(); err != nil {
			return page.Page[lead.Lead]{}, err
		}
		found = append(found, stored.Value())
	}
	return page.New(list, found, limit, next, idOfLead), nil
}

// Find returns a page with the owner of the contact, if the owner passes the filter. If two stored leads have one phone
// under two spellings, the closer spelling decides. A contact that has no owner finds its first sharer.
func (a Agency) Find(ctx context.Context, c contact.Contact, filter Filter) (page.Page[lead.Lead], error) {
	known, err := a.table.LookUp(ctx, []contact.Contact{c})
	if err != nil {
		return page.Page[lead.Lead]{}, err
	}
	leads := known.LeadsWith(c)
	if len(leads) == 0 || !filter.matches(leads[0]) {
		return page.Page[lead.Lead]{}, nil
	}
	return page.Page[lead.Lead]{Items: leads[:1]}, nil
}

// FindAll returns a page of the leads that own or share the contact and pass the filter, newest first.
func (a Agency) FindAll(
	ctx context.Context,
	c contact.Contact,
	filter Filter,
	limit int,
	cursor string,
) (page.Page[lead.Lead], error) {
	list := page.List{AgencyID: a.table.ID, Kind: ids.Lead}
	newest, err := list.FirstID(cursor)
	if err != nil {
		return page.Page[lead.Lead]{}, err
	}
	known, err := a.table.LookUp(ctx, []contact.Contact{c})
	if err != nil {
		return page.Page[lead.Lead]{}, err
	}
	found := slices.DeleteFunc(known.LeadsWith(c), func(l lead.Lead) bool { return l.ID > newest || !filter.matches(l) })
	slices.SortFunc(found, func(a, b lead.Lead) int { return strings.Compare(b.ID, a.ID) })
	return page.New(list, found, limit, "", idOfLead), nil
}

// AllLeads yields every lead, newest first. It holds one page in memory at a time. An error ends the sequence.
func (a Agency) AllLeads(ctx context.Context) iter.Seq2[lead.Lead, error] {
	return page.All(func(cursor string) (page.Page[lead.Lead], error) {
		return a.List(ctx, Filter{}, wholeListPageSize, cursor)
	})
}

// readMatching reads a list from the position newest down to oldest, until it has at least limit items that match or
// has made maxReadsPerPage reads. next is the position of the first unread item, or empty at the end of the list.
func readMatching[T any](
	ctx context.Context,
	a Agency,
	list page.List,
	oldest, newest string,
	limit int,
	matches func(T) bool,
) (matched []T, next string, err error) {
	next = newest
	size := limit
	for range maxReadsPerPage {
		var items []T
		items, next, err = readNewest[T](ctx, a, list, oldest, next, size)
		if err != nil {
			return nil, "", err
		}
		for _, stored := range items {
			if matches(stored) {
				matched = append(matched, stored)
			}
		}
		if next == "" || len(matched) >= limit {
			break
		}
		// The filter has left items out, so read further ahead.
		size = partition.PageSize
	}
	return matched, next, nil
}

// readNewest returns up to limit items of a list, from the position newest down to oldest. next is the position of the
// item that follows them, or empty at the end of the list.
func readNewest[T any](
	ctx context.Context,
	a Agency,
	list page.List,
	oldest, newest string,
	limit int,
) (items []T, next string, err error) {
	keys := partition.Range{Low: list.Prefix + oldest, High: list.Prefix + newest, Descending: true}
	// The extra item starts the next page, and proves that there is a next page.
	stored, more, err := a.table.Items.Query(ctx, keys, limit+1)
	if err != nil {
		return nil, "", err
	}
	if more {
		last := len(stored) - 1
		next = strings.TrimPrefix(partition.SortKeyOf(stored[last]), list.Prefix)
		stored = stored[:last]
	}
	items, err = partition.DecodeAll[T](stored)
	return items, next, err
}
