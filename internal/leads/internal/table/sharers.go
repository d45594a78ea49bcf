package table

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

var errNotLookedUp = errors.New("a lead's shared contacts changed without their lists being read")

// updateSharers changes only the edited leads' entries. One that looks wrong may be of a transaction that was half
// visible when the list was read.
func (t *Transaction) updateSharers(known Contacts, edits []lead.Edit) {
	sharedKeys := func(l *lead.Lead) []string {
		if l == nil {
			return nil
		}
		return t.SharersKeys(*l)
	}
	lists, joinedOrLeft := maps.Clone(known.Lists), map[string]bool{}
	for _, e := range edits {
		before, after := sharedKeys(&e.Before), sharedKeys(e.After)
		for _, key := range slices.Concat(before, after) {
			joinedOrLeft[key] = joinedOrLeft[key] || slices.Contains(before, key) != slices.Contains(after, key)
			if _, isRead := lists[key]; !isRead && joinedOrLeft[key] {
				t.Err = cmp.Or(t.Err, errNotLookedUp)
			}
		}
		var owned []string
		if e.After != nil && len(lists) > 0 {
			owned = each.Map(lead.StoredContacts(e.After.Owned()...), t.SharersKey)
		}
		for key, list := range lists {
			isGone := func(id string) bool {
				return slices.Contains(e.Before.IDs(), id) && (id != e.ID() || !slices.Contains(after, key))
			}
			list.Leads = slices.DeleteFunc(slices.Clone(list.Leads), isGone)
			if slices.Contains(after, key) && !slices.Contains(list.Leads, e.ID()) {
				list.Leads = append(list.Leads, e.ID())
			}
			if !slices.Contains(owned, key) {
				list.Dismissed = slices.DeleteFunc(slices.Clone(list.Dismissed), isGone)
			}
			lists[key] = list
		}
	}
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		t.ReplaceSharers(key, known.Lists[key], lists[key])
		// A list that already agrees with the lead.Edit disagreed with the lead, so it may have been read too early.
		if joinedOrLeft[key] && !t.WritesTo(key) {
			t.Check(key, known.Lists[key].asRead())
		}
	}
}

func (s SharersItem) asRead() Condition {
	if s.Version == "" {
		return Absent
	}
	return Equals("version", dynamo.Text(s.Version))
}

// ReplaceSharers changes a list, on condition that it is as it was read.
func (t *Transaction) ReplaceSharers(key string, before, after SharersItem) {
	asRead := before.asRead()
	switch {
	case slices.Equal(before.Leads, after.Leads) && slices.Equal(before.Dismissed, after.Dismissed):
	case len(after.Leads) == 0:
		t.Delete(key, asRead)
	default:
		t.Put(key, SharersItem{Leads: after.Leads, Dismissed: orNil(after.Dismissed), Version: rand.Text()[:12]}, asRead)
	}
}
