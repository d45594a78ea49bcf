// Package audit checks an agency's stored data against the rules of the leads. It can repair the faults that have only
// one right answer.
package audit

import (
	"cmp"
	"context"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// A Fault is one thing that is wrong with an agency's stored data. It holds no personal data.
type Fault struct {
	// Kind is a stable name, such as missing_copy.
	Kind string `json:"kind"`
	// IDs identify the leads, activities and duplicates concerned.
	IDs      []string `json:"ids"`
	Detail   string   `json:"detail"`
	Repaired bool     `json:"repaired"`
	// Advice is set if there is no automatic repair. It says why, and what an operator can do.
	Advice string `json:"unclear,omitempty"`

	// repair returns the writes that correct the fault.
	repair func(context.Context) (partition.Writes, error)
}

// Options say how to audit. With the zero value, an audit only reads.
type Options struct {
	// Country is the agency's country, in which the phones of its activities are parsed.
	Country string
	// Repair makes the audit correct the faults that it can.
	Repair bool
	// ErasureTime is how long a running erasure gets to finish before it counts as abandoned.
	ErasureTime time.Duration
	// Progress, if set, is called with the size of each page of items that has been checked.
	Progress func(items int)
}

// A rule checks one item against the items that it refers to. It returns the first fault, or nil.
type rule func(v *view, sortKey string) *Fault

// Run checks the agency's items, and calls report for each fault as it is found.
//
// It is safe beside live traffic. It confirms a fault with one transactional read, and repairs the fault on condition
// that nothing in that read has changed.
func Run(ctx context.Context, agency table.Agency, options Options, report func(Fault)) error {
	a := &auditor{Options: options, table: agency, report: report, placeOf: map[string]string{}, lost: map[string]bool{}}
	checkActivity := func(v *view, key string) *Fault {
		return cmp.Or(a.checkActivity(v, key), checkExternalIDOfActivity(v, key))
	}
	// The copies come first, because a lead whose own item is lost can be restored from a copy. The leads come next,
	// because they say which of the other items should exist.
	for _, pass := range []struct {
		prefix string
		rule   rule
	}{
		{"email#", a.checkCopy},
		{"phone#", a.checkCopy},
		{string(ids.Lead), checkLead},
		{item.FormerKey(""), a.checkFormer},
		{item.SharersPrefix, checkSharers},
		{item.ActivitiesPrefix, checkActivity},
		{item.ExternalPrefix, checkExternalID},
	} {
		if err := a.checkAll(ctx, partition.Under(pass.prefix), pass.rule); err != nil {
			return err
		}
	}
	return cmp.Or(a.checkFeed(ctx), a.checkValues(ctx))
}

// RepairSharers makes each list of sharers name the leads that share its contact now.
func RepairSharers(ctx context.Context, agency table.Agency) error {
	a := &auditor{Options: Options{Repair: true}, table: agency, report: func(Fault) {}}
	return a.checkAll(ctx, partition.Under(item.SharersPrefix), checkSharers)
}

type auditor struct {
	Options
	table  table.Agency
	report func(Fault)
	// lost has the ids of the leads whose own item is missing, and that a copy can restore.
	lost map[string]bool
	// placeOf has, by activity id, the lead under which the activity was first seen.
	placeOf map[string]string
}

func (a *auditor) checkAll(ctx context.Context, keys partition.Range, check rule) error {
	for page, err := range a.table.Items.Pages(ctx, keys) {
		if err != nil {
			return err
		}
		readAt := time.Now()
		suspects, err := a.findSuspects(ctx, page, check)
		if err != nil {
			return err
		}
		for _, key := range suspects {
			if err := a.examine(ctx, key, check, readAt); err != nil {
				return err
			}
		}
		if a.Progress != nil {
			a.Progress(len(page))
		}
	}
	return nil
}

// findSuspects returns the sort keys of the items that seem to have a fault. It uses cheap reads, which can see half of
// a transaction.
func (a *auditor) findSuspects(ctx context.Context, page []dynamo.Item, check rule) (suspects []string, err error) {
	v := newView(a.table)
	for _, stored := range page {
		// Every rule would misread such a lead, and a repair could destroy it.
		if isLeadOfEarlierFormat(stored) {
			return nil, lead.ErrNotMigrated
		}
		v.items[partition.SortKeyOf(stored)] = stored
	}
	err = v.fill(ctx, false, func() {
		suspects = nil
		for _, stored := range page {
			if key := partition.SortKeyOf(stored); v.apply(check, key) != nil {
				suspects = append(suspects, key)
			}
		}
	})
	return suspects, err
}

func isLeadOfEarlierFormat(stored dynamo.Item) bool {
	l, err := partition.Decode[item.Lead](stored)
	return err == nil && l.Revision > 0 && ids.Lead.Valid(l.ID) && l.CheckFormat() != nil
}

// maxRepairs is more than the faults that one item can have. It bounds the tries on an item that keeps changing.
const maxRepairs = 80

// examine confirms, reports and repairs the faults of one item, one after another.
func (a *auditor) examine(ctx context.Context, sortKey string, check rule, firstSeen time.Time) error {
	for range maxRepairs {
		v := newView(a.table)
		var fault *Fault
		err := v.fill(ctx, true, func() { fault = v.apply(check, sortKey) })
		if err != nil || fault == nil {
			return err
		}
		if wait := time.Until(firstSeen.Add(a.ErasureTime)); fault.Kind == unfinishedErasure && wait > 0 {
			select {
			case <-time.After(wait):
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if !a.Repair || fault.repair == nil {
			a.report(*fault)
			return nil
		}
		writes, err := fault.repair(ctx)
		if err != nil {
			return err
		}
		fault.Repaired, err = a.table.Items.Commit(ctx, v.ifUnchanged(writes))
		if err != nil {
			return err
		}
		if fault.Repaired {
			a.report(*fault)
		}
	}
	return dynamo.ErrOverloaded
}

func withAdvice(kind, detail, advice string, ids ...string) *Fault {
	return &Fault{Kind: kind, Detail: detail, Advice: advice, IDs: ids}
}

func repairable(kind, detail string, writes partition.Writes, ids ...string) *Fault {
	repair := func(context.Context) (partition.Writes, error) { return writes, nil }
	return &Fault{Kind: kind, Detail: detail, IDs: ids, repair: repair}
}
