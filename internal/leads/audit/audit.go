// Package audit checks an agency's stored data against the rules of the leads, and repairs what has one right answer.
package audit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
	"letsrealty.io/api/internal/platform/ids"
)

// A Fault is one thing that is wrong with an agency's stored data. It holds no personal data.
type Fault struct {
	// Kind is a stable name, such as missing_copy.
	Kind string `json:"kind"`
	// IDs are those of the leads, activities and duplicates concerned.
	IDs      []string `json:"ids"`
	Detail   string   `json:"detail"`
	Repaired bool     `json:"repaired"`
	// Advice says why there is no automatic repair, and what a person can do.
	Advice string `json:"unclear,omitempty"`

	// repair adds the writes that put it right.
	repair func(context.Context, *table.Transaction) error
}

// Options say how to audit. The zero value only reads.
type Options struct {
	// Country is the agency's, in which its activities' phones are read.
	Country string
	Repair  bool
	// ErasureTime is how long an erasure that is under way gets to finish before it counts as abandoned.
	ErasureTime time.Duration
	// Progress, if set, is told of each page of items that has been checked.
	Progress func(items int)
}

// A rule checks one item against those that it refers to. It returns its first fault, or nil.
type rule func(v *view, sortKey string) *Fault

// Run checks every item of the agency, and reports each fault as it finds it. It is safe beside live traffic: it
// confirms a fault in one transactional read, and repairs it on condition that nothing in that read has changed.
func Run(ctx context.Context, p table.Partition, options Options, report func(Fault)) error {
	a := &auditor{Partition: p, Options: options, report: report, placeOf: map[string]string{}, lost: map[string]bool{}}
	// The copies come first, because a lead whose own item is lost can be restored from one. Then come the leads, which
	// say which of the other items should exist.
	for _, pass := range []struct {
		prefix string
		rule   rule
	}{
		{"email#", a.checkCopy}, {"phone#", a.checkCopy}, {string(ids.Lead), checkLead},
		{table.FormerKey(""), a.checkFormer}, {table.SharersPrefix, checkSharers},
		{table.ActivitiesPrefix, func(v *view, key string) *Fault { return cmp.Or(a.checkActivity(v, key), checkSpends(v, key)) }},
		{table.ExternalPrefix, checkExternalID},
	} {
		if err := a.checkAll(ctx, table.Under(pass.prefix), pass.rule); err != nil {
			return err
		}
	}
	return cmp.Or(a.checkFeed(ctx), a.checkValues(ctx))
}

// RepairSharers makes each list of sharers name the leads that share its contact now.
func RepairSharers(ctx context.Context, p table.Partition) error {
	a := &auditor{Partition: p, Options: Options{Repair: true}, report: func(Fault) {}}
	return a.checkAll(ctx, table.Under(table.SharersPrefix), checkSharers)
}

type auditor struct {
	table.Partition
	// lost has the leads whose own item is missing, and that a copy can restore.
	lost map[string]bool
	Options
	report func(Fault)
	// placeOf has the lead under which each activity was first seen.
	placeOf map[string]string
}

func (a *auditor) checkAll(ctx context.Context, keys table.KeyRange, check rule) error {
	for page, err := range a.Pages(ctx, keys) {
		if err != nil {
			return err
		}
		readAt := time.Now()
		v := newView(a.Partition, nil)
		for _, item := range page {
			v.items[table.SortKeyOf(item)] = item
			// Every rule would misread such a lead, and a repair could destroy it.
			if leads, err := table.Decode[table.LeadItem]([]dynamo.Item{item}); err == nil && leads[0].Revision > 0 &&
				ids.Lead.Valid(leads[0].ID) && leads[0].CheckFormat() != nil {
				return lead.ErrNotMigrated
			}
		}
		var suspects []string
		err := v.fill(ctx, false, func() {
			suspects = slices.DeleteFunc(
				each.Map(page, table.SortKeyOf),
				func(key string) bool { return v.apply(check, key) == nil },
			)
		})
		for _, key := range suspects {
			if err == nil {
				err = a.examine(ctx, key, check, readAt)
			}
		}
		if err != nil {
			return err
		}
		if a.Progress != nil {
			a.Progress(len(page))
		}
	}
	return nil
}

// maxRepairs is more than the faults that one item can have, and bounds the tries on one that keeps changing.
const maxRepairs = 80

// examine confirms, reports and repairs the faults of one item, one after another.
func (a *auditor) examine(ctx context.Context, sortKey string, check rule, firstSeen time.Time) error {
	for range maxRepairs {
		v := newView(a.Partition, []string{sortKey})
		var fault *Fault
		if err := v.fill(ctx, true, func() { fault = v.apply(check, sortKey) }); err != nil || fault == nil {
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
		t := a.Begin()
		if err := fault.repair(ctx, t); err != nil {
			return err
		}
		v.requireUnchanged(t)
		var err error
		if fault.Repaired, err = t.Commit(ctx); err != nil {
			return err
		}
		if fault.Repaired {
			a.report(*fault)
		}
	}
	return dynamo.ErrOverloaded
}
