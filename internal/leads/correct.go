package leads

import (
	"cmp"
	"context"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
)

// maxCorrections is the number past which a correction reads the lead's history, to drop those that act on nothing.
const maxCorrections = 30

// Correct changes a lead. It fails with lead.ErrNotFound, ErrStale, an *InvalidError or a *ContactTakenError.
func (a Agency) Correct(
	ctx context.Context,
	id string,
	c lead.Correction,
	ok lead.Precondition,
) (lead.Lead, Writes, error) {
	before, err := a.getIf(ctx, id, ok)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	corrected, err := before.Correct(c, a.country)
	if err != nil {
		return lead.Lead{}, nil, err
	}
	if corrected.Lead.SameValues(before) {
		return a.unchanged(before)
	}
	known, err := a.table.LookUp(ctx, corrected.Contacts())
	if err = cmp.Or(err, corrected.Check(known.ContactIndex)); err != nil {
		return lead.Lead{}, nil, err
	}
	t, after := a.table.Begin(), corrected.Lead
	if len(after.Corrections) > maxCorrections {
		history, _, err := a.table.ReadHistory(ctx, before, a.country)
		after, _ = history.Explain(after)
		t.Err, t.RestsOnActivities = err, true
	}
	t.ListKept(after.ID, t.Response(before.Revision+1)...)
	t.Change(
		known,
		[]table.ChangeItem{{Type: table.LeadUpdated, LeadID: after.ID}},
		lead.Edit{Before: before, After: &after},
	)
	return after, t.Writes, t.Err
}

// unchanged answers with a lead that the request leaves as it is.
func (a Agency) unchanged(l lead.Lead) (lead.Lead, Writes, error) {
	t := a.table.Begin()
	t.Show(l)
	return l, t.Writes, t.Err
}
