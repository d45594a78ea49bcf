package leads

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/platform/dynamo"
)

// An edit is one lead as it was read, and as it is to be. A new lead has no revision before, and one that goes has
// no after.
type edit struct {
	before Lead
	after  *Lead
}

func (e edit) id() string {
	if e.after != nil {
		return e.after.ID
	}
	return e.before.ID
}

// apply stores the edits, and keeps every item that follows from them in step: the copies, the spares and the lists
// of sharers. known must cover the contacts that a lead begins or ceases to share.
func (t *transaction) apply(known contactIndex, edits ...edit) {
	// The conditions on the leads cover the copies that they held. Any other must be free.
	var held []string
	for _, e := range edits {
		held = append(held, e.before.contactKeys()...)
	}
	for _, e := range edits {
		if e.after == nil {
			t.keepSpares(e)
			t.delete(e.before.ID, unchanged(e.before))
			continue
		}
		t.save(e, held)
	}
	for _, key := range held {
		if !t.writesTo(key) {
			t.delete(key, always)
		}
	}
	for _, e := range edits {
		t.checkTwins(e, held)
	}
	t.dropInheritedProfiles(edits)
	t.updateSharers(known, edits)
}

// save stores the next revision of a lead, and its copies.
func (t *transaction) save(e edit, held []string) {
	lead := e.after
	lead.Revision, lead.rewritten, lead.inherited = max(lead.Revision, e.before.Revision+1), false, nil
	// Instances' clocks differ, and updated_at must not go back.
	if (e.before.rewritten || !lead.sameValues(e.before) || lead.UpdatedAt.IsZero()) && t.at.After(lead.UpdatedAt) {
		lead.UpdatedAt = t.at
	}
	t.keepSpares(e)
	item := itemOf(*lead)
	t.put(lead.ID, item, unchanged(e.before))
	for _, key := range lead.contactKeys() {
		switch {
		case t.writesTo(key):
			// Another of the edited leads owns it too, because the two were read at different moments. A
			// transaction that fails its condition is tried again on new reads, and one that repeats a key is not.
			t.writes = slices.DeleteFunc(t.writes, func(w types.TransactWriteItem) bool { return targetOf(w) == key })
			t.check(key, never)
		case slices.Contains(held, key):
			t.put(key, item, always)
		default:
			t.put(key, item, absent)
		}
	}
}

// checkTwins guards against another request that is storing a new phone under its other spelling.
func (t *transaction) checkTwins(e edit, held []string) {
	if e.after == nil {
		return
	}
	for _, phone := range e.after.Phones {
		if slices.Contains(held, contactKey(contact.Phone, phone)) {
			continue
		}
		twin := contact.Stored(contact.Phone, phone).Twin
		if key := contactKey(contact.Phone, twin); twin != "" && !t.writesTo(key) {
			t.check(key, absent)
		}
	}
}

func (t *transaction) writesTo(sortKey string) bool {
	return slices.ContainsFunc(t.writes, func(w types.TransactWriteItem) bool { return targetOf(w) == sortKey })
}

// targetOf returns the sort key of the item that an action is about.
func targetOf(w types.TransactWriteItem) string {
	switch {
	case w.Put != nil:
		return sortKeyOf(w.Put.Item)
	case w.Delete != nil:
		return sortKeyOf(w.Delete.Key)
	case w.ConditionCheck != nil:
		return sortKeyOf(w.ConditionCheck.Key)
	}
	return ""
}

var errNotLookedUp = errors.New("a lead's shared contacts changed without their lists being read")

// updateSharers changes only the edited leads' entries. One that looks wrong may be of a transaction that was half
// visible when the list was read.
func (t *transaction) updateSharers(known contactIndex, edits []edit) {
	sharedKeys := func(l *Lead) []string {
		if l == nil {
			return nil
		}
		return mapped(storedContacts(l.Shared...), t.sharersKey)
	}
	lists, joinedOrLeft := maps.Clone(known.lists), map[string]bool{}
	for _, e := range edits {
		before, after := sharedKeys(&e.before), sharedKeys(e.after)
		for _, key := range slices.Concat(before, after) {
			joinedOrLeft[key] = joinedOrLeft[key] || slices.Contains(before, key) != slices.Contains(after, key)
			if _, isRead := lists[key]; !isRead && joinedOrLeft[key] {
				t.err = cmp.Or(t.err, errNotLookedUp)
			}
		}
		var owned []string
		if e.after != nil && len(lists) > 0 {
			owned = mapped(storedContacts(e.after.owned()...), t.sharersKey)
		}
		for key, list := range lists {
			isGone := func(id string) bool {
				return slices.Contains(e.before.ids(), id) && (id != e.id() || !slices.Contains(after, key))
			}
			list.Leads = slices.DeleteFunc(slices.Clone(list.Leads), isGone)
			if slices.Contains(after, key) && !slices.Contains(list.Leads, e.id()) {
				list.Leads = append(list.Leads, e.id())
			}
			if !slices.Contains(owned, key) {
				list.Dismissed = slices.DeleteFunc(slices.Clone(list.Dismissed), isGone)
			}
			lists[key] = list
		}
	}
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		t.replaceSharers(key, known.lists[key], lists[key])
		// A list that already agrees with the edit disagreed with the lead, so it may have been read too early.
		if joinedOrLeft[key] && !t.writesTo(key) {
			t.check(key, known.lists[key].asRead())
		}
	}
}

func (s sharersItem) asRead() condition {
	if s.Version == "" {
		return absent
	}
	return equals("version", dynamo.Text(s.Version))
}

func (t *transaction) replaceSharers(key string, before, after sharersItem) {
	asRead := before.asRead()
	switch {
	case slices.Equal(before.Leads, after.Leads) && slices.Equal(before.Dismissed, after.Dismissed):
	case len(after.Leads) == 0:
		t.delete(key, asRead)
	default:
		t.put(key, sharersItem{Leads: after.Leads, Dismissed: orNil(after.Dismissed), Version: rand.Text()[:12]}, asRead)
	}
}

// maxHeirs keeps a transaction within DynamoDB's limit. A contact that gets no heir stays with its sharers, and the
// first of them to send it again owns it.
const maxHeirs = 3

// applyWithHeirs announces and applies an edit, and gives each contact that its lead has let go to the oldest lead
// that shares it.
func (t *transaction) applyWithHeirs(known contactIndex, e edit, change changeItem) {
	edits := []edit{e}
	for _, c := range storedContacts(e.before.owned()...) {
		if e.after != nil && e.after.has(c) {
			continue
		}
		for _, sharer := range known.holders(c) {
			i := slices.IndexFunc(edits, func(other edit) bool { return other.id() == sharer.ID })
			heir := &sharer
			if i > 0 {
				heir = edits[i].after
			}
			if before := sharer; i != 0 && sharer.shares(c) && (i > 0 || len(edits) <= maxHeirs) && heir.own(c) {
				if i < 0 {
					edits = append(edits, edit{before: before, after: heir})
				}
				break
			}
		}
	}
	changes, previous := []changeItem{change}, e.before.lastChange
	for _, heir := range edits[1:] {
		changes = append(changes, changeItem{Type: LeadUpdated, LeadID: heir.id()})
		previous = max(previous, heir.before.lastChange)
	}
	lastChange := t.announce(previous, changes...)
	for _, e := range edits {
		if e.after != nil {
			e.after.lastChange = lastChange
		}
	}
	t.apply(known, edits...)
}
