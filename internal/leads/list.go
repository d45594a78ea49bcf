package leads

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/ids"
)

// A Filter selects leads. The zero value selects all of them.
type Filter struct {
	Source string
	// Name selects the leads whose name has all of its words.
	Name string
	// No bound is included.
	CreatedAfter, CreatedBefore, UpdatedAfter *time.Time
}

func (f Filter) matches(l Lead) bool {
	return (f.Source == "" || l.Source == f.Source) &&
		(f.Name == "" || match.HasWords(l.Name, f.Name)) &&
		(f.UpdatedAfter == nil || l.UpdatedAt.After(*f.UpdatedAfter)) &&
		(f.CreatedAfter == nil || l.CreatedAt.After(*f.CreatedAfter)) &&
		(f.CreatedBefore == nil || l.CreatedAt.Before(*f.CreatedBefore))
}

// A filtered page ends after this many reads, with a cursor, however few leads have matched.
const (
	maxReadsPerPage = 5
	leadsPerRead    = 500
)

// List returns a page of the leads that pass the filter, newest first.
func (b Agency) List(ctx context.Context, filter Filter, limit int, cursor string) (Page[Lead], error) {
	l := list{agencyID: b.agencyID, kind: ids.Lead}
	next, err := l.parseCursor(cursor)
	if err != nil {
		return Page[Lead]{}, err
	}
	// An id begins with its lead's creation time, so the dates narrow the read itself.
	oldest := string(ids.Lead)
	if filter.CreatedAfter != nil {
		oldest = ids.Lead.FirstAt(*filter.CreatedAfter)
	}
	if filter.CreatedBefore != nil {
		next = min(next, ids.Lead.FirstAt(filter.CreatedBefore.Add(time.Millisecond)))
	}
	var matched []Lead
	for reads, size := 0, limit; next != "" && len(matched) < limit && reads < maxReadsPerPage; reads++ {
		var items []leadItem
		if items, next, err = readNewest[leadItem](ctx, b, l, oldest, next, size); err != nil {
			return Page[Lead]{}, err
		}
		leads, err := b.open(ctx, items)
		if err != nil {
			return Page[Lead]{}, err
		}
		matched = append(matched, slices.DeleteFunc(leads, func(lead Lead) bool { return !filter.matches(lead) })...)
		size = leadsPerRead
	}
	return newPage(l, matched, limit, next, func(lead Lead) string { return lead.ID }), nil
}

// Find returns a page with the owner of the contact, if it passes the filter. Where leads of the first format have
// one line under two spellings, the closer spelling decides. A contact that has no owner finds its first sharer.
func (b Agency) Find(ctx context.Context, c contact.Contact, filter Filter) (Page[Lead], error) {
	holders, err := b.holdersOf(ctx, c)
	if err != nil || len(holders) == 0 || !filter.matches(holders[0]) {
		return Page[Lead]{}, err
	}
	return Page[Lead]{Items: holders[:1]}, nil
}

// FindAll returns a page of the leads that own or share the contact and pass the filter, newest first.
func (b Agency) FindAll(
	ctx context.Context,
	c contact.Contact,
	filter Filter,
	limit int,
	cursor string,
) (Page[Lead], error) {
	l := list{agencyID: b.agencyID, kind: ids.Lead}
	newest, err := l.parseCursor(cursor)
	if err != nil {
		return Page[Lead]{}, err
	}
	holders, err := b.holdersOf(ctx, c)
	holders = slices.DeleteFunc(holders, func(lead Lead) bool { return lead.ID > newest || !filter.matches(lead) })
	slices.SortFunc(holders, func(a, b Lead) int { return strings.Compare(b.ID, a.ID) })
	return newPage(l, holders, limit, "", func(lead Lead) string { return lead.ID }), err
}

func (b Agency) holdersOf(ctx context.Context, c contact.Contact) ([]Lead, error) {
	known, err := b.lookUp(ctx, []contact.Contact{c}, false)
	if err == nil && slices.ContainsFunc(known.holders(c), Lead.mayHaveOutdatedCopies) {
		known, err = b.lookUp(ctx, []contact.Contact{c}, true)
	}
	return known.holders(c), err
}

// Activities returns a page of a lead's activities, newest first, or ErrNotFound.
func (b Agency) Activities(ctx context.Context, leadID string, limit int, cursor string) (Page[Activity], error) {
	lead, err := b.Get(ctx, leadID)
	if err != nil {
		return Page[Activity]{}, err
	}
	return b.activitiesOf(ctx, lead, limit, cursor)
}

func (b Agency) activitiesOf(ctx context.Context, lead Lead, limit int, cursor string) (Page[Activity], error) {
	var lists []list
	newest := ""
	for _, id := range lead.ids() {
		l := list{agencyID: b.agencyID, prefix: activityPrefix(id), kind: ids.Activity}
		lists = append(lists, l)
		// A caller may be in the middle of the list of a lead that has since been merged.
		if position, err := l.parseCursor(cursor); err == nil {
			newest = position
		}
	}
	if newest == "" {
		return Page[Activity]{}, ErrBadCursor
	}
	var activities []Activity
	firstUnread := ""
	for _, l := range lists {
		items, next, err := readNewest[activityItem](ctx, b, l, string(ids.Activity), newest, limit)
		if err != nil {
			return Page[Activity]{}, err
		}
		for _, item := range items {
			activities = append(activities, item.activity(lead.ID))
		}
		firstUnread = max(firstUnread, next)
	}
	// Activities that are older than an unread one must wait for the next page.
	activities = slices.DeleteFunc(activities, func(a Activity) bool { return a.ID < firstUnread })
	slices.SortFunc(activities, func(a, b Activity) int { return strings.Compare(b.ID, a.ID) })
	return newPage(lists[0], activities, limit, firstUnread, func(a Activity) string { return a.ID }), nil
}

// AllLeads yields every lead, newest first, holding one page in memory. An error ends the sequence.
func (b Agency) AllLeads(ctx context.Context) iter.Seq2[Lead, error] {
	return all(func(cursor string) (Page[Lead], error) { return b.List(ctx, Filter{}, wholeListPageSize, cursor) })
}

// AllActivities is AllLeads for the activities of a lead that has just been read.
func (b Agency) AllActivities(ctx context.Context, lead Lead) iter.Seq2[Activity, error] {
	return all(func(cursor string) (Page[Activity], error) {
		return b.activitiesOf(ctx, lead, wholeListPageSize, cursor)
	})
}
