package leads

import (
	"context"

	"letsrealty.io/api/internal/leads/lead"
)

// Retract undoes an event or a note, as [lead.History.Retract] describes. Before it returns the writes, it empties the
// stored responses that show the activity, or a name or contact that leaves the lead.
//
// It fails with [lead.ErrNotFound], [lead.ErrNoActivity] or [lead.ErrStale].
func (a Agency) Retract(ctx context.Context, leadID, activityID string, ok lead.Precondition) (Writes, error) {
	return a.retract(ctx, leadID, activityID, ok, lead.History.Retract)
}

func (a Agency) retract(
	ctx context.Context,
	leadID, activityID string,
	ok lead.Precondition,
	decide func(lead.History, lead.Request, lead.Lead, string) (lead.Change, error),
) (Writes, error) {
	l, err := a.getIf(ctx, leadID, ok)
	if err != nil {
		return nil, err
	}
	history, err := a.table.ReadHistory(ctx, l, a.country, activityID)
	if err != nil {
		return nil, err
	}
	known, err := a.table.LookUpSharers(ctx, l.Contacts())
	if err != nil {
		return nil, err
	}
	change, err := decide(history, a.newRequest(), l, activityID)
	if err != nil {
		return nil, err
	}
	return a.table.Writes(ctx, known, change)
}
