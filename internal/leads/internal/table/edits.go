package table

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// Apply stores the edits, and keeps every item that follows from them in step: the copies and the lists of sharers.
// known must cover the contacts that a lead begins or ceases to share.
func (t *Transaction) Apply(known Contacts, edits ...lead.Edit) {
	// The conditions on the leads cover the copies that they held. Any other must be free.
	var held []string
	for _, e := range edits {
		held = append(held, ContactKeys(e.Before)...)
	}
	for _, e := range edits {
		if e.After == nil {
			t.Delete(e.Before.ID, t.unchanged(e.Before))
		} else {
			t.save(e, held)
		}
	}
	for _, key := range held {
		if !t.WritesTo(key) {
			t.Delete(key, Always)
		}
	}
	for _, e := range edits {
		t.checkTwins(e, held)
	}
	t.updateSharers(known, edits)
}

// Change announces the changes and applies the edits, with the heirs of the contacts that those let go. Call it last: it
// takes as many heirs as the transaction has room for. A contact that gets none stays with its sharers, and the first
// of them to send it again owns it.
func (t *Transaction) Change(known Contacts, changes []ChangeItem, edits ...lead.Edit) {
	earlierWrites, heirs := slices.Clip(t.Writes), known.Heirs(edits...)
	for count := len(heirs); count >= 0; count-- {
		t.Writes = earlierWrites
		var all []lead.Edit
		announced, previous := slices.Clip(changes), ""
		for i, e := range slices.Concat(edits, heirs[:count]) {
			if i >= len(edits) {
				announced = append(announced, ChangeItem{Type: LeadUpdated, LeadID: e.ID()})
			}
			all, previous = append(all, e), max(previous, e.Before.LastChange)
		}
		lastChange := t.Announce(previous, announced...)
		for _, e := range all {
			if e.After != nil {
				e.After.LastChange = lastChange
			}
		}
		if t.Apply(known, all...); t.Fits() {
			return
		}
	}
}

// Fits tells whether DynamoDB takes the transaction, with one more action for the response.
func (t *Transaction) Fits() bool { return len(t.Writes) < MaxActions }

func (t *Transaction) unchanged(l lead.Lead) Condition {
	if !t.RestsOnActivities || l.Revision == 0 {
		return Unchanged(l)
	}
	item := dynamo.Item{"revision": dynamo.Number(l.Revision)}
	if l.LastActivity != "" {
		item["last_activity"] = dynamo.Text(l.LastActivity)
	}
	return AsRead(item, "revision", "last_activity")
}

// save stores the next revision of a lead, and its copies.
func (t *Transaction) save(e lead.Edit, held []string) {
	l := e.After
	// A lead that comes back from a merge has a revision of its own.
	l.Revision = max(l.Revision, e.Before.Revision+1)
	if l.LastActivity == e.Before.LastActivity {
		l.LastActivity = ""
	}
	// Instances' clocks differ, and updated_at must not go back.
	if (!l.SameValues(e.Before) || l.UpdatedAt.IsZero()) && t.At.After(l.UpdatedAt) {
		l.UpdatedAt = t.At
	}
	item := itemOf(*l)
	t.Put(l.ID, item, t.unchanged(e.Before))
	item.LastActivity = ""
	for _, key := range ContactKeys(*l) {
		switch {
		case t.WritesTo(key):
			// Another of the edited leads owns it too, because the two were read at different moments. A
			// transaction that fails its condition is tried again on new reads, and one that repeats a key is not.
			t.Writes = slices.DeleteFunc(t.Writes, func(w types.TransactWriteItem) bool { return targetOf(w) == key })
			t.Check(key, never)
		case slices.Contains(held, key):
			t.Put(key, item, Always)
		default:
			t.Put(key, item, Absent)
		}
	}
}

// checkTwins guards against another request that is storing a new phone under its other spelling.
func (t *Transaction) checkTwins(e lead.Edit, held []string) {
	if e.After == nil {
		return
	}
	for _, phone := range e.After.Phones {
		if slices.Contains(held, ContactKey(contact.Phone, phone)) {
			continue
		}
		twin := contact.Stored(contact.Phone, phone).Twin
		if key := ContactKey(contact.Phone, twin); twin != "" && !t.WritesTo(key) {
			t.Check(key, Absent)
		}
	}
}
