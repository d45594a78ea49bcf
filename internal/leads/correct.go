package leads

import (
	"context"

	"letsrealty.io/api/internal/leads/lead"
)

// Correct replaces some of a lead's values, and returns the corrected lead. It fails with [lead.ErrNotFound],
// [lead.ErrStale], a *[lead.InvalidError] or a *[lead.ContactTakenError].
func (a Agency) Correct(
	ctx context.Context,
	id string,
	c lead.Correction,
	ok lead.Precondition,
) (lead.Lead, Writes, error) {
	l, err := a.getIf(ctx, id, ok)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	plan, err := l.PlanCorrection(c, a.country)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	if plan.IsEmpty() {
		return a.show(ctx, l)
	}
	known, err := a.table.LookUp(ctx, plan.Contacts())
	if err != nil {
		return lead.Lead{}, nil, err
	}
	var history lead.History
	if plan.NeedsHistory() {
		history, err = a.table.ReadHistory(ctx, l, a.country)
		if err != nil {
			return lead.Lead{}, nil, err
		}
	}
	change, err := plan.Decide(a.newRequest(), known.ContactIndex, history)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	writes, err := a.table.Writes(ctx, known, change)
	return change.Result, writes, err
}
