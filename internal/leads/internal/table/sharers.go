package table

import (
	"errors"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

var errNotLookedUp = errors.New("a lead's shared contacts changed without their lists being read")

// sharerWrites brings the lists of sharers in line with the change, each on condition that it is as it was read.
//
// It changes only the entries of the edited leads. Another entry may look wrong only because its transaction was half
// visible when the list was read.
func (a Agency) sharerWrites(known Snapshot, c lead.Change) (writes partition.Writes, err error) {
	lists := maps.Clone(known.sharers)
	joinedOrLeft := map[string]bool{}
	for _, e := range c.Leads {
		if !e.IsRevision() {
			continue
		}
		var shared, owned []string
		if e.After != nil {
			shared = item.SharersKeys(a.ID, e.After.Shared)
			owned = item.SharersKeys(a.ID, e.After.Owned())
		}
		sharedBefore := item.SharersKeys(a.ID, e.Before.Shared)
		for _, key := range slices.Concat(sharedBefore, shared) {
			if slices.Contains(sharedBefore, key) == slices.Contains(shared, key) {
				continue
			}
			if _, isRead := lists[key]; !isRead {
				return nil, errNotLookedUp
			}
			joinedOrLeft[key] = true
		}
		for key, list := range lists {
			lists[key] = withEdit(list, e, slices.Contains(shared, key), slices.Contains(owned, key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		before, after := known.sharers[key], lists[key]
		if c.Dismissal != nil && c.Dismissal.ID == item.DuplicateID(key) {
			after.Dismissed = c.Dismissal.LeadIDs()
		}
		isSame := slices.Equal(before.Leads, after.Leads) && slices.Equal(before.Dismissed, after.Dismissed)
		switch {
		case isSame && joinedOrLeft[key]:
			// The list disagreed with the lead as it was read, so the list may have been read too early.
			writes = append(writes, a.Items.Check(key, sharersAsRead(before)))
		case isSame:
		case len(after.Leads) == 0:
			writes = append(writes, a.Items.Delete(key, sharersAsRead(before)))
		default:
			writes = append(writes, a.Items.Put(key, item.NewSharers(after.Leads, after.Dismissed), sharersAsRead(before)))
		}
	}
	return writes, nil
}

// withEdit returns a contact's list after one lead's edit. shares and owns say how the lead has the contact afterwards.
func withEdit(list item.Sharers, e lead.Edit, shares, owns bool) item.Sharers {
	isGone := func(id string) bool {
		stays := id == e.ID() && shares
		return slices.Contains(e.Before.IDs(), id) && !stays
	}
	list.Leads = slices.DeleteFunc(slices.Clone(list.Leads), isGone)
	if shares && !slices.Contains(list.Leads, e.ID()) {
		list.Leads = append(list.Leads, e.ID())
	}
	if !owns {
		list.Dismissed = slices.DeleteFunc(slices.Clone(list.Dismissed), isGone)
	}
	return list
}

func sharersAsRead(list item.Sharers) partition.Condition {
	if list.Version == "" {
		return partition.Absent
	}
	return partition.AsRead(dynamo.Item{"version": dynamo.Text(list.Version)}, "version")
}
