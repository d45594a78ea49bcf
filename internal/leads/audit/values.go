package audit

import (
	"context"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// checkValues compares each lead with what its activities and corrections give.
func (a *auditor) checkValues(ctx context.Context) error {
	for page, err := range a.table.Items.Pages(ctx, partition.Under(string(ids.Lead))) {
		if err != nil {
			return err
		}
		for _, stored := range page {
			l, err := partition.Decode[item.Lead](stored)
			if err != nil {
				continue // checkLead has reported it.
			}
			if err := a.checkValuesOf(ctx, l.Value()); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkValuesOf counts a difference only if the lead did not change while its history was being read.
func (a *auditor) checkValuesOf(ctx context.Context, l lead.Lead) error {
	return dynamo.UntilDone(ctx, func() (done bool, err error) {
		history, err := a.table.ReadHistory(ctx, l, a.Country)
		if dynamo.IsUnavailable(err) {
			return false, err
		}
		if err != nil {
			return true, nil //nolint:nilerr // An item that cannot be decoded has been reported as a fault.
		}
		explained, wasExplained := history.Explain(l)
		if wasExplained {
			return true, nil
		}
		stored, err := partition.Read[item.Lead](ctx, a.table.Items, []string{l.ID})
		if err != nil {
			return false, err
		}
		current, exists := stored[l.ID]
		if current.Revision != l.Revision || current.LastActivity != l.LastActivity {
			l = current.Value()
			return !exists, nil
		}
		fault := Fault{
			Kind: "unexplained_value",
			IDs:  []string{l.ID},
			Detail: "The lead differs from what its activities and corrections give. " +
				"A repair keeps its name, source and contacts, as corrections.",
		}
		if a.Repair {
			fault.Repaired, err = a.storeExplained(ctx, l, explained)
			if !fault.Repaired {
				return false, err
			}
		}
		a.report(fault)
		return true, nil
	})
}

func (a *auditor) storeExplained(ctx context.Context, l, explained lead.Lead) (committed bool, err error) {
	r := a.table.NewRequest()
	writes, err := a.table.Writes(ctx, table.Snapshot{}, lead.Change{
		Request:     r,
		Leads:       []lead.Edit{r.Revise(l, explained)},
		Feed:        []lead.FeedEntry{{Type: lead.LeadUpdated, LeadID: l.ID}},
		UsesHistory: true,
	})
	if err != nil {
		return false, err
	}
	return a.table.Items.Commit(ctx, writes)
}
