package leads

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/each"
)

// A Duplicate is a contact that several leads have.
type Duplicate struct {
	ID, Contact string
	// Leads begin with the owner.
	Leads []lead.Lead
	// Likely is true unless all their names differ.
	Likely bool

	list table.SharersItem
}

var duplicateID = regexp.MustCompile("^" + table.DuplicatePrefix + "[0-9a-f]{32}$")

func listKeyOf(duplicateID string) string {
	return table.SharersPrefix + strings.TrimPrefix(duplicateID, table.DuplicatePrefix)
}

func (d Duplicate) leadIDs() []string {
	return each.Map(d.Leads, func(l lead.Lead) string { return l.ID })
}

func (d Duplicate) isDismissed() bool {
	return !slices.ContainsFunc(d.leadIDs(), func(id string) bool { return !slices.Contains(d.list.Dismissed, id) })
}

// Duplicates returns a page of the contacts that several leads have, in an order that is stable and means nothing.
// The lists of sharers are the entries, so it reads no other lead.
func (a Agency) Duplicates(
	ctx context.Context,
	onlyLikely bool,
	limit int,
	cursor string,
) (page.Page[Duplicate], error) {
	l, keys := page.List{AgencyID: a.table.AgencyID, Prefix: table.SharersPrefix}, table.Under(table.SharersPrefix)
	if cursor != "" {
		id, err := l.Position(cursor)
		if err != nil || !duplicateID.MatchString(id) {
			return page.Page[Duplicate]{}, page.ErrBadCursor
		}
		keys.Low = listKeyOf(id)
	}
	var found []Duplicate
	next := ""
	for reads, size := 0, limit; reads < maxReadsPerPage && len(found) < limit && (reads == 0 || next != ""); reads++ {
		items, more, err := a.table.Query(ctx, keys, size+1)
		if err != nil {
			return page.Page[Duplicate]{}, err
		}
		listKeys := each.Map(items, table.SortKeyOf)
		if next = ""; more {
			listKeys, keys.Low = listKeys[:len(items)-1], listKeys[len(items)-1]
			next = table.DuplicateID(keys.Low)
		}
		entries, err := a.readDuplicates(ctx, listKeys)
		if err != nil {
			return page.Page[Duplicate]{}, err
		}
		found = append(found, slices.DeleteFunc(entries, func(d Duplicate) bool {
			return d.isDismissed() || (onlyLikely && !d.Likely)
		})...)
		size = wholeListPageSize
	}
	return page.New(l, found, limit, next, func(d Duplicate) string { return d.ID }), nil
}

// readDuplicates reads the sharers first, because only they say which contact a list is for, and then the owners.
func (a Agency) readDuplicates(ctx context.Context, listKeys []string) ([]Duplicate, error) {
	known, err := a.table.ReadContacts(ctx, nil, listKeys)
	if err != nil {
		return nil, err
	}
	contacts := map[string]contact.Contact{}
	var copyKeys []string
	for _, sharer := range known.ContactIndex {
		for _, c := range lead.StoredContacts(sharer.Shared...) {
			if key := a.table.SharersKey(c); slices.Contains(listKeys, key) && c.Value > contacts[key].Value {
				contacts[key] = c
				copyKeys = append(copyKeys, table.SpellingKeys(c)...)
			}
		}
	}
	owners, err := a.table.ReadLeads(ctx, copyKeys)
	for id, owner := range owners {
		if owner.Revision > known.ContactIndex[id].Revision {
			known.ContactIndex[id] = owner
		}
	}
	var entries []Duplicate
	for _, key := range listKeys {
		if holders := known.Holders(contacts[key]); len(holders) > 1 {
			entries = append(entries, Duplicate{
				ID: table.DuplicateID(key), Contact: contacts[key].Value,
				Leads: holders, Likely: mayBeOnePerson(holders), list: known.Lists[key],
			})
		}
	}
	return entries, err
}

func mayBeOnePerson(leads []lead.Lead) bool {
	for i, a := range leads {
		for _, b := range leads[:i] {
			if match.CompareAll(a.Names(), b.Names()) != match.Differ {
				return true
			}
		}
	}
	return false
}

// Dismiss hides a duplicate until another lead joins it. It fails with ErrNoDuplicate.
func (a Agency) Dismiss(ctx context.Context, id string) (Writes, error) {
	if !duplicateID.MatchString(id) {
		return nil, lead.ErrNoDuplicate
	}
	entries, err := a.readDuplicates(ctx, []string{listKeyOf(id)})
	if err == nil && len(entries) == 0 { // the reads may have seen half a transaction
		entries, err = a.readDuplicates(ctx, []string{listKeyOf(id)})
	}
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, lead.ErrNoDuplicate
	}
	t, entry := a.table.Begin(), entries[0]
	t.ReplaceSharers(listKeyOf(id), entry.list, table.SharersItem{Leads: entry.list.Leads, Dismissed: entry.leadIDs()})
	return t.Writes, t.Err
}
