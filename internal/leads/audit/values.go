package audit

import (
	"context"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// checkValues holds each lead against its activities and corrections.
func (a *auditor) checkValues(ctx context.Context) error {
	for items, err := range a.Pages(ctx, table.Under(string(ids.Lead))) {
		for _, item := range items {
			// Another rule has reported an item that cannot be read.
			if leads, unreadable := table.Decode[table.LeadItem]([]dynamo.Item{item}); err == nil && unreadable == nil {
				err = a.checkValuesOf(ctx, leads[0].Lead())
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkValuesOf counts a difference only if the lead is the same after its history has been read.
func (a *auditor) checkValuesOf(ctx context.Context, l lead.Lead) error {
	return dynamo.UntilDone(ctx, func() (done bool, err error) {
		history, _, err := a.ReadHistory(ctx, l, a.Country)
		explained, wasExplained := history.Explain(l)
		if dynamo.IsUnavailable(err) {
			return false, err
		}
		if wasExplained || err != nil {
			return true, nil //nolint:nilerr // An item that cannot be read has been reported as a fault.
		}
		current, err := a.ReadLeads(ctx, []string{l.ID})
		if now := current[l.ID]; err != nil || now.Revision != l.Revision || now.LastActivity != l.LastActivity {
			l = now
			return now.ID == "", err
		}
		fault := Fault{Kind: "unexplained_value", IDs: []string{l.ID}, Detail: "The lead differs from what its activities " +
			"and corrections give. A repair keeps its name, source and contacts, as corrections."}
		if a.Repair {
			t := a.Begin()
			t.RestsOnActivities = true
			t.Change(table.Contacts{}, []table.ChangeItem{{Type: table.LeadUpdated, LeadID: l.ID}},
				lead.Edit{Before: l, After: &explained})
			if fault.Repaired, err = t.Commit(ctx); !fault.Repaired {
				return false, err
			}
		}
		a.report(fault)
		return true, nil
	})
}
