package leads

import (
	"context"
	"errors"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
)

// Split takes some activities, or an absorbed lead, out of the lead id. It returns the lead that they make.
//
// It fails with [lead.ErrNotFound], [lead.ErrStale], [lead.ErrTooLargeToSplit], a *[lead.InvalidError] or a
// *[lead.ContactTakenError].
func (a Agency) Split(ctx context.Context, id string, s lead.Split, ok lead.Precondition) (lead.Lead, Writes, error) {
	if err := s.Validate(); err != nil {
		return lead.Lead{}, nil, err
	}
	l, err := a.getIf(ctx, id, ok)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	history, err := a.table.ReadHistory(ctx, l, a.country, s.ActivityIDs...)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	plan, err := history.PlanSplit(a.newRequest(), l, s, a.country)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	known, err := a.table.LookUp(ctx, plan.Contacts())
	if err != nil {
		return lead.Lead{}, nil, err
	}
	change, err := plan.Decide(known.ContactIndex)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	writes, err := a.table.Writes(ctx, known, change)
	if errors.Is(err, table.ErrTooLarge) {
		return lead.Lead{}, nil, lead.ErrTooLargeToSplit
	}
	return change.Result, writes, err
}
