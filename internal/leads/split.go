package leads

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
)

// maxMovedActivities keeps their ids in the feed within the 4 MB of a transaction.
const maxMovedActivities = 100_000

// Split takes activities, or a lead that was merged, out of the lead id, and returns the lead that they make. It fails
// with lead.ErrNotFound, ErrStale, ErrTooLargeToSplit, an *InvalidError or a *ContactTakenError.
func (a Agency) Split(ctx context.Context, id string, s lead.Split, ok lead.Precondition) (lead.Lead, Writes, error) {
	if err := s.Validate(); err != nil {
		return lead.Lead{}, nil, err
	}
	before, err := a.getIf(ctx, id, ok)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	history, moved, err := a.table.ReadHistory(ctx, before, a.country, s.ActivityIDs...)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	t := a.table.Begin()
	plan, err := history.PlanSplit(before, s, lead.Lead{ID: t.IDs.New(ids.Lead, t.At), CreatedAt: t.At}, a.country)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	known, err := a.table.LookUp(ctx, plan.Contacts())
	if err != nil {
		return lead.Lead{}, nil, err
	}
	result, err := plan.Divide(known.ContactIndex)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	listKeptOfSplit(t, history, before, result.Lead, moved)
	if storeSplit(t, known, before, &result, moved); !t.Fits() || len(result.Activities) > maxMovedActivities {
		return lead.Lead{}, nil, lead.ErrTooLargeToSplit
	}
	return result.Lead, t.Writes, t.Err
}

// listKeptOfSplit lets an erasure of either side find the responses that showed them as one lead.
func listKeptOfSplit(t *table.Transaction, h lead.History, before, leaving lead.Lead, moved map[string]lead.Activity) {
	var spans []lead.Span
	if len(moved) == 0 {
		spans = h.ShownSince(before, leaving.ID, 0)[1:]
	}
	movedIDs, left := slices.Sorted(maps.Keys(moved)), map[string][]table.Kept{}
	for _, id := range movedIDs {
		activity := moved[id]
		left[activity.LeadID] = append(left[activity.LeadID], table.ResponseOf(activity)...)
		spans = append(spans, h.ShownSince(before, activity.LeadID, activity.Revision)...)
	}
	for _, id := range slices.Sorted(maps.Keys(left)) {
		t.ListKept(id, left[id]...)
	}
	// Of the spans of one id, the longest covers the others.
	slices.SortFunc(spans, func(a, b lead.Span) int { return cmp.Or(cmp.Compare(a.LeadID, b.LeadID), a.From-b.From) })
	entries := t.Response(leaving.Revision + 1)
	for _, span := range slices.CompactFunc(spans, func(a, b lead.Span) bool { return a.LeadID == b.LeadID }) {
		entries = append(entries,
			table.Kept{Revision: leaving.Revision, LeadID: span.LeadID, From: span.From, To: span.To, Moved: movedIDs})
		movedIDs = nil
	}
	t.ListKept(leaving.ID, entries...)
}

// storeSplit moves no activity when it undoes a merge, because those are still under their own lead's id.
func storeSplit(
	t *table.Transaction,
	known table.Contacts,
	before lead.Lead,
	result *lead.SplitResult,
	moved map[string]lead.Activity,
) {
	rest, leaving := &result.Rest, &result.Lead
	changes := []table.ChangeItem{
		{Type: table.LeadUpdated, LeadID: rest.ID}, {Type: table.LeadCreated, LeadID: leaving.ID, SplitFrom: rest.ID},
	}
	for _, summary := range result.Activities {
		if activity, moves := moved[summary.ID]; moves {
			t.MoveActivity(activity, leaving.ID)
			summary.LeadID = leaving.ID
		}
		changes = append(changes,
			table.ChangeItem{Type: table.ActivityCreated, LeadID: summary.LeadID, ActivityID: summary.ID, MovedTo: leaving.ID})
	}
	// The changes of one id are stored together, in a quarter of the room.
	slices.SortStableFunc(changes[2:], func(a, b table.ChangeItem) int { return cmp.Compare(a.LeadID, b.LeadID) })
	for _, absorbed := range result.Changed {
		if slices.Contains(leaving.Merged, absorbed.ID) {
			t.PutAbsorbed(absorbed, leaving.ID)
		} else {
			t.PutAbsorbed(absorbed, rest.ID)
		}
	}
	if len(moved) == 0 {
		t.Delete(table.FormerKey(leaving.ID), table.Always)
		t.Redirect(leaving.Merged, leaving.ID)
	}
	leaving.Revision++
	rest.UpdatedAt = slices.MaxFunc([]time.Time{t.At, rest.UpdatedAt}, time.Time.Compare)
	t.RestsOnActivities = true
	t.Change(known, changes, lead.Edit{Before: before, After: rest}, lead.Edit{After: leaving})
}
