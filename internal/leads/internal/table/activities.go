package table

import (
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/each"
	"letsrealty.io/api/internal/platform/ids"
)

// activityWrites adds, moves and removes the change's activities. An activity's key has its lead's id, so a move is a
// delete and a put.
func (a Agency) activityWrites(c lead.Change) (writes partition.Writes) {
	for _, e := range c.Activities {
		if e.Before != nil {
			writes = append(writes, a.Items.Delete(item.ActivityKey(e.Before.LeadID, e.Before.ID), partition.Present))
		}
		if e.After != nil {
			key := item.ActivityKey(e.After.LeadID, e.After.ID)
			writes = append(writes, a.Items.Put(key, item.FromActivity(*e.After), partition.Absent))
		}
	}
	return writes
}

// activitiesUnder returns the range of the activities that are stored under one lead id.
func activitiesUnder(leadID string) partition.Range {
	return partition.Under(item.ActivityKey(leadID, string(ids.Activity)))
}

// ReadHistory loads the history of a lead whose own item has just been read. It parses phones in the country. The
// history keeps the wanted activities whole, and only a summary of the others.
func (a Agency) ReadHistory(ctx context.Context, l lead.Lead, country string, wanted ...string) (lead.History, error) {
	var history lead.History
	add := func(stored item.Activity) {
		activity := stored.Value(stored.LeadID)
		history.Activities = append(history.Activities, activity.Summary(country))
		if slices.Contains(wanted, activity.ID) {
			history.Wanted = append(history.Wanted, activity)
		}
	}
	isLastMissing := l.LastActivity != ""
	for _, id := range l.IDs() {
		for stored, err := range partition.Walk[item.Activity](ctx, a.Items, activitiesUnder(id)) {
			if err != nil {
				return lead.History{}, err
			}
			add(stored)
			isLastMissing = isLastMissing && stored.ID != l.LastActivity
		}
	}

	keys := each.Map(l.Merged, item.FormerKey)
	// A query can miss an activity whose transaction has just committed. A transactional read cannot.
	lastKey := item.ActivityKey(l.ID, l.LastActivity)
	if isLastMissing {
		keys = append(keys, lastKey)
	}
	if len(keys) == 0 {
		return history, nil
	}
	found, err := a.Items.ReadAtOnce(ctx, keys)
	if err != nil {
		return lead.History{}, err
	}
	if found[lastKey] != nil {
		last, err := partition.Decode[item.Activity](found[lastKey])
		if err != nil {
			return lead.History{}, err
		}
		add(last)
	}
	for _, id := range l.Merged {
		former, err := partition.Decode[item.Former](found[item.FormerKey(id)])
		if err != nil {
			return lead.History{}, err
		}
		history.Absorbed = append(history.Absorbed, former.Absorbed(id))
	}
	return history, nil
}
