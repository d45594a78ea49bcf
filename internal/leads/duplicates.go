package leads

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
)

// A Duplicate is a contact that several leads have.
type Duplicate struct {
	ID, Contact string
	// Leads begin with the owner.
	Leads []Lead
	// Likely is true unless all their names differ.
	Likely bool

	list sharersItem
}

const duplicatePrefix = "dup_"

var duplicateID = regexp.MustCompile("^" + duplicatePrefix + "[0-9a-f]{32}$")

func listKeyOf(duplicateID string) string {
	return sharersPrefix + strings.TrimPrefix(duplicateID, duplicatePrefix)
}

func duplicateIDOf(listKey string) string {
	return duplicatePrefix + strings.TrimPrefix(listKey, sharersPrefix)
}

func (d Duplicate) leadIDs() []string { return mapped(d.Leads, func(l Lead) string { return l.ID }) }

func (d Duplicate) isDismissed() bool {
	return !slices.ContainsFunc(d.leadIDs(), func(id string) bool { return !slices.Contains(d.list.Dismissed, id) })
}

// Duplicates returns a page of the contacts that several leads have, in an order that is stable and means nothing.
// The lists of sharers are the entries, so it reads no other lead.
func (b Agency) Duplicates(ctx context.Context, onlyLikely bool, limit int, cursor string) (Page[Duplicate], error) {
	l, keys := list{agencyID: b.agencyID, prefix: sharersPrefix}, under(sharersPrefix)
	if cursor != "" {
		id, err := l.position(cursor)
		if err != nil || !duplicateID.MatchString(id) {
			return Page[Duplicate]{}, ErrBadCursor
		}
		keys.low = listKeyOf(id)
	}
	var found []Duplicate
	next := ""
	for reads, size := 0, limit; reads < maxReadsPerPage && len(found) < limit && (reads == 0 || next != ""); reads++ {
		items, more, err := b.query(ctx, keys, size+1)
		if err != nil {
			return Page[Duplicate]{}, err
		}
		listKeys := mapped(items, sortKeyOf)
		if next = ""; more && len(items) > 1 {
			listKeys, keys.low = listKeys[:len(items)-1], listKeys[len(items)-1]
			next = duplicateIDOf(keys.low)
		}
		entries, err := b.readDuplicates(ctx, listKeys)
		if err != nil {
			return Page[Duplicate]{}, err
		}
		found = append(found, slices.DeleteFunc(entries, func(d Duplicate) bool {
			return d.isDismissed() || (onlyLikely && !d.Likely)
		})...)
		size = wholeListPageSize
	}
	return newPage(l, found, limit, next, func(d Duplicate) string { return d.ID }), nil
}

// readDuplicates reads the sharers first, because only they say which contact a list is for, and then the owners.
func (b Agency) readDuplicates(ctx context.Context, listKeys []string) ([]Duplicate, error) {
	known, err := b.readContactIndex(ctx, nil, listKeys, false)
	if err != nil {
		return nil, err
	}
	contacts := map[string]contact.Contact{}
	var copyKeys []string
	for _, lead := range known.leads {
		for _, c := range storedContacts(lead.Shared...) {
			if key := b.sharersKey(c); slices.Contains(listKeys, key) && c.Value > contacts[key].Value {
				contacts[key] = c
				copyKeys = append(copyKeys, mapped(c.Spellings, func(s string) string { return contactKey(c.Kind, s) })...)
			}
		}
	}
	owners, err := b.readLeads(ctx, copyKeys)
	for id, owner := range owners {
		if owner.Revision > known.leads[id].Revision {
			known.leads[id] = owner
		}
	}
	var entries []Duplicate
	for _, key := range listKeys {
		if holders := known.holders(contacts[key]); len(holders) > 1 {
			entries = append(entries, Duplicate{
				ID: duplicateIDOf(key), Contact: contacts[key].Value,
				Leads: holders, Likely: mayBeOnePerson(holders), list: known.lists[key],
			})
		}
	}
	return entries, err
}

func mayBeOnePerson(leads []Lead) bool {
	for i, a := range leads {
		for _, b := range leads[:i] {
			if match.CompareAll(a.names(), b.names()) != match.Differ {
				return true
			}
		}
	}
	return false
}

// Dismiss hides a duplicate until another lead joins it. It fails with ErrNoDuplicate.
func (b Agency) Dismiss(ctx context.Context, id string) (Writes, error) {
	if !duplicateID.MatchString(id) {
		return nil, ErrNoDuplicate
	}
	entries, err := b.readDuplicates(ctx, []string{listKeyOf(id)})
	if err == nil && len(entries) == 0 { // the reads may have seen half a transaction
		entries, err = b.readDuplicates(ctx, []string{listKeyOf(id)})
	}
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, ErrNoDuplicate
	}
	t, entry := b.begin(), entries[0]
	t.replaceSharers(listKeyOf(id), entry.list, sharersItem{Leads: entry.list.Leads, Dismissed: entry.leadIDs()})
	return t.writes, t.err
}
