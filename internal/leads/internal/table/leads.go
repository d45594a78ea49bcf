package table

import (
	"slices"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// leadWrites stores each lead under its id, on condition that the lead is still as it was read.
func (a Agency) leadWrites(c lead.Change, lastChange string) (writes partition.Writes) {
	for _, e := range c.Leads {
		unchanged := leadAsRead(e.Before, c.UsesHistory)
		added := c.AddedActivity()
		switch {
		case e.After == nil:
			writes = append(writes, a.Items.Delete(e.ID(), unchanged))
		case e.IsRevision():
			writes = append(writes, a.Items.Put(e.ID(), itemOf(*e.After, lastChange), unchanged))
		case added != nil:
			// The lead keeps its revision. A split or a retraction that has not read this activity must still fail, so
			// the lead is marked. That costs the same as a check.
			writes = append(writes, a.Items.Set(e.ID(), map[string]string{"last_activity": added.ID}, unchanged))
		case c.Record != "":
			// Likewise, a retraction that has not seen this response in the lead's list must fail.
			writes = append(writes, a.Items.Set(e.ID(), map[string]string{"last_response": c.Record}, unchanged))
		}
	}
	return writes
}

func itemOf(l lead.Lead, lastChange string) item.Lead {
	l.LastChange = lastChange
	return item.FromLead(l)
}

// leadAsRead holds while a lead has the revision that was read. With withHistory, it also fails if the lead has gained
// an activity or a stored response without a new revision.
func leadAsRead(l lead.Lead, withHistory bool) partition.Condition {
	if l.Revision == 0 {
		return partition.Absent
	}
	read := dynamo.Item{"revision": dynamo.Number(l.Revision)}
	if !withHistory {
		return partition.AsRead(read, "revision")
	}
	if l.LastActivity != "" {
		read["last_activity"] = dynamo.Text(l.LastActivity)
	}
	if l.LastResponse != "" {
		read["last_response"] = dynamo.Text(l.LastResponse)
	}
	return partition.AsRead(read, "revision", "last_activity", "last_response")
}

// copyWrites stores each lead again under every contact that it owns, and deletes the copies under the contacts that no
// longer have an owner.
func (a Agency) copyWrites(c lead.Change, lastChange string) (writes partition.Writes) {
	var keysBefore, keysAfter, phones []string
	copies := map[string][]item.Lead{}
	for _, e := range c.Leads {
		if !e.IsRevision() {
			continue
		}
		keysBefore = append(keysBefore, item.CopyKeys(e.Before)...)
		if e.After == nil {
			continue
		}
		phones = append(phones, e.After.Phones...)
		for _, key := range item.CopyKeys(*e.After) {
			keysAfter = append(keysAfter, key)
			copies[key] = append(copies[key], itemOf(*e.After, lastChange).AsCopy())
		}
	}
	for _, key := range distinct(slices.Concat(keysBefore, keysAfter)) {
		switch {
		case len(copies[key]) == 0:
			writes = append(writes, a.Items.Delete(key, partition.Always))
		case len(copies[key]) > 1:
			// Two leads seem to own the contact, because they were read at different moments. A failed condition makes
			// the caller read again, whereas two actions on one item would be an error.
			writes = append(writes, a.Items.Check(key, partition.Never))
		case slices.Contains(keysBefore, key):
			// The condition on the earlier owner's own item covers this copy.
			writes = append(writes, a.Items.Put(key, copies[key][0], partition.Always))
		default:
			writes = append(writes, a.Items.Put(key, copies[key][0], partition.Absent))
		}
	}
	// Some phones have two spellings. Another request may be storing a new phone under the other spelling right now.
	for _, phone := range phones {
		if slices.Contains(keysBefore, item.CopyKey(contact.Phone, phone)) {
			continue
		}
		twin := contact.Stored(contact.Phone, phone).Twin
		twinKey := item.CopyKey(contact.Phone, twin)
		if twin != "" && !partition.Includes(writes, twinKey) {
			writes = append(writes, a.Items.Check(twinKey, partition.Absent))
		}
	}
	return writes
}

// redirectWrites points each absorbed id at the lead that now lists it, and deletes the redirects that no lead lists.
func (a Agency) redirectWrites(c lead.Change) (writes partition.Writes) {
	// An erasure replaces the redirects with receipts when it finishes.
	if c.Erasure != nil {
		return nil
	}
	var idsBefore, idsAfter []string
	for _, e := range c.Leads {
		idsBefore = append(idsBefore, e.Before.Merged...)
		if e.After == nil {
			continue
		}
		idsAfter = append(idsAfter, e.After.Merged...)
		for _, id := range e.After.Merged {
			key := item.FormerKey(id)
			i := slices.IndexFunc(c.Absorbed, func(absorbed lead.Absorbed) bool { return absorbed.ID == id })
			if i >= 0 {
				writes = append(writes, a.Items.Put(key, item.FromAbsorbed(c.Absorbed[i], e.ID()), partition.Always))
			} else if !slices.Contains(e.Before.Merged, id) {
				writes = append(writes, a.Items.Set(key, map[string]string{"merged_into": e.ID()}, partition.Always))
			}
		}
	}
	for _, id := range distinct(idsBefore) {
		if !slices.Contains(idsAfter, id) {
			writes = append(writes, a.Items.Delete(item.FormerKey(id), partition.Always))
		}
	}
	return writes
}

// distinct returns the values sorted, without repetitions.
func distinct(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
