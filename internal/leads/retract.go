package leads

import (
	"context"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
)

// Retract undoes an activity's event. It fails with lead.ErrNotFound, ErrNoActivity or ErrStale.
func (a Agency) Retract(ctx context.Context, leadID, activityID string, ok lead.Precondition) (Writes, error) {
	return a.retract(ctx, leadID, activityID, ok, false)
}

func (a Agency) retract(ctx context.Context, leadID, activityID string, ok lead.Precondition, isErased bool) (Writes, error) {
	before, err := a.getIf(ctx, leadID, ok)
	if err != nil {
		return nil, err
	}
	history, whole, err := a.table.ReadHistory(ctx, before, a.country, activityID)
	if err != nil {
		return nil, err
	}
	after, changed, err := history.Retract(before, activityID, isErased)
	if err != nil {
		return nil, err
	}
	known, err := a.table.LookUpSharers(ctx, before.Contacts())
	if err != nil {
		return nil, err
	}
	t, activity := a.table.Begin(), whole[activityID]
	t.DeleteActivity(activity)
	t.ListKept(activity.LeadID, table.ResponseOf(activity)...)
	for _, absorbed := range changed {
		t.PutAbsorbed(absorbed, before.ID)
	}
	changes := []table.ChangeItem{
		{Type: table.ActivityRetracted, LeadID: activity.LeadID, ActivityID: activity.ID, ImportID: activity.ImportID},
	}
	switch {
	case after == nil:
		changes = append(changes, table.ChangeItem{Type: table.LeadErased, LeadID: before.ID})
		for _, id := range before.Merged {
			t.Delete(table.FormerKey(id), table.Always)
		}
	case !after.SameValues(before):
		changes = append(changes, table.ChangeItem{Type: table.LeadUpdated, LeadID: before.ID})
	}
	t.RestsOnActivities = true
	t.Change(known, changes, lead.Edit{Before: before, After: after})
	return t.Writes, t.Err
}
