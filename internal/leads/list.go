package leads

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/ids"
)

// A Filter selects leads. The zero value selects all of them.
type Filter struct {
	Source string
	// Name selects the leads whose name has all of its words.
	Name string
	// No bound is included.
	CreatedAfter, CreatedBefore, UpdatedAfter *time.Time
	FirstSeenAfter, FirstSeenBefore           *time.Time
}

func (f Filter) matches(l lead.Lead) bool {
	return (f.Source == "" || l.Source == f.Source) &&
		(f.Name == "" || l.IsCalled(f.Name)) &&
		(f.UpdatedAfter == nil || l.UpdatedAt.After(*f.UpdatedAfter)) &&
		(f.FirstSeenAfter == nil || l.FirstSeenAt.After(*f.FirstSeenAfter)) &&
		(f.FirstSeenBefore == nil || l.FirstSeenAt.Before(*f.FirstSeenBefore)) &&
		(f.CreatedAfter == nil || l.CreatedAt.After(*f.CreatedAfter)) &&
		(f.CreatedBefore == nil || l.CreatedAt.Before(*f.CreatedBefore))
}

// A filtered page ends after this many reads, with a cursor, however few leads have matched.
const (
	maxReadsPerPage = 5
	leadsPerRead    = 500
)

// List returns a page of the leads that pass the filter, newest first.
func (a Agency) List(ctx context.Context, filter Filter, limit int, cursor string) (page.Page[lead.Lead], error) {
	l := page.List{AgencyID: a.table.AgencyID, Kind: ids.Lead}
	next, err := l.FirstID(cursor)
	if err != nil {
		return page.Page[lead.Lead]{}, err
	}
	// An id begins with its lead's creation time, so the dates narrow the read itself.
	oldest := string(ids.Lead)
	if filter.CreatedAfter != nil {
		oldest = ids.Lead.FirstAt(*filter.CreatedAfter)
	}
	if filter.CreatedBefore != nil {
		next = min(next, ids.Lead.FirstAt(filter.CreatedBefore.Add(time.Millisecond)))
	}
	var matched []lead.Lead
	for reads, size := 0, limit; next != "" && len(matched) < limit && reads < maxReadsPerPage; reads++ {
		var items []table.LeadItem
		if items, next, err = readNewest[table.LeadItem](ctx, a.table, l, oldest, next, size); err != nil {
			return page.Page[lead.Lead]{}, err
		}
		for _, item := range items {
			if err := item.CheckFormat(); err != nil {
				return page.Page[lead.Lead]{}, err
			}
			if filter.matches(item.Lead()) {
				matched = append(matched, item.Lead())
			}
		}
		size = leadsPerRead
	}
	return page.New(l, matched, limit, next, func(found lead.Lead) string { return found.ID }), nil
}

// Find returns a page with the owner of the contact, if it passes the filter. Where two stored leads have
// one line under two spellings, the closer spelling decides. A contact that has no owner finds its first sharer.
func (a Agency) Find(ctx context.Context, c contact.Contact, filter Filter) (page.Page[lead.Lead], error) {
	known, err := a.table.LookUp(ctx, []contact.Contact{c})
	holders := known.Holders(c)
	if err != nil || len(holders) == 0 || !filter.matches(holders[0]) {
		return page.Page[lead.Lead]{}, err
	}
	return page.Page[lead.Lead]{Items: holders[:1]}, nil
}

// FindAll returns a page of the leads that own or share the contact and pass the filter, newest first.
func (a Agency) FindAll(
	ctx context.Context,
	c contact.Contact,
	filter Filter,
	limit int,
	cursor string,
) (page.Page[lead.Lead], error) {
	l := page.List{AgencyID: a.table.AgencyID, Kind: ids.Lead}
	newest, err := l.FirstID(cursor)
	if err != nil {
		return page.Page[lead.Lead]{}, err
	}
	known, err := a.table.LookUp(ctx, []contact.Contact{c})
	holders := known.Holders(c)
	holders = slices.DeleteFunc(holders, func(found lead.Lead) bool { return found.ID > newest || !filter.matches(found) })
	slices.SortFunc(holders, func(a, b lead.Lead) int { return strings.Compare(b.ID, a.ID) })
	return page.New(l, holders, limit, "", func(found lead.Lead) string { return found.ID }), err
}

// AllLeads yields every lead, newest first, holding one page in memory. An error ends the sequence.
func (a Agency) AllLeads(ctx context.Context) iter.Seq2[lead.Lead, error] {
	return page.All(func(cursor string) (page.Page[lead.Lead], error) {
		return a.List(ctx, Filter{}, wholeListPageSize, cursor)
	})
}

const wholeListPageSize = 100

// readNewest returns up to limit items of a list, from the id newest down to oldest, and the id that follows them.
func readNewest[T any](
	ctx context.Context,
	p table.Partition,
	l page.List,
	oldest, newest string,
	limit int,
) ([]T, string, error) {
	// The extra item starts the next page, and proves that there is one.
	raw, more, err := p.Query(
		ctx,
		table.KeyRange{Low: l.Prefix + oldest, High: l.Prefix + newest, Descending: true},
		limit+1,
	)
	if err != nil {
		return nil, "", err
	}
	next := ""
	if last := len(raw) - 1; more {
		raw, next = raw[:last], strings.TrimPrefix(table.SortKeyOf(raw[last]), l.Prefix)
	}
	items, err := table.Decode[T](raw)
	return items, next, err
}
