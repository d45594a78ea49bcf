// Package migrate brings one agency's leads from any earlier format to today's. Nothing else knows those formats.
//
//	1  one phone and one email
//	2  further contacts and merges, with a spare copy of them under extra#lead_…
//	3  shared contacts and further names, with a spare copy under activity#lead_…#profile
//	4  corrections, first_seen_at, what a merged lead needs to come back, receipts and lists of kept responses; no spare copies
package migrate

import (
	"cmp"
	"context"
	"fmt"

	"letsrealty.io/api/internal/leads/audit"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// progressKey is the item that says how far an interrupted run had come, so that short runs add up.
const progressKey = "migration"

type progressItem struct {
	Next string `dynamodbav:"next"`
}

// Run migrates the agency, whose phones are read in the country, and tells progress of each lead that it has looked at.
// It can be repeated, and cut short at any call.
func Run(ctx context.Context, p table.Partition, country string, progress func(leads int)) error {
	saved, err := table.ReadItems[progressItem](ctx, p, []string{progressKey})
	if err != nil {
		return err
	}
	keys := table.Under(string(ids.Lead))
	keys.Low = cmp.Or(saved[progressKey].Next, keys.Low)
	m, hasProgress := migration{Partition: p, country: country}, len(saved) > 0
	for items, err := range p.Pages(ctx, keys) {
		if err != nil {
			return err
		}
		if len(items) == table.PageSize {
			err, hasProgress = m.commit(ctx, func(t *table.Transaction) {
				t.Put(progressKey, progressItem{Next: table.SortKeyOf(items[0])}, table.Always)
			}), true
		}
		for _, item := range items {
			if err == nil {
				err = m.migrateLead(ctx, item)
				progress(1)
			}
		}
		if err != nil {
			return err
		}
	}
	if err := m.tidyUp(ctx); err != nil || !hasProgress {
		return err
	}
	return m.commit(ctx, func(t *table.Transaction) { t.Delete(progressKey, table.Always) })
}

type migration struct {
	table.Partition
	country string
}

// commit is for writes without a condition.
func (m migration) commit(ctx context.Context, write func(*table.Transaction)) error {
	t := m.Begin()
	write(t)
	return dynamo.UntilDone(ctx, func() (bool, error) { return t.Commit(ctx) })
}

// migrateLead rewrites a lead with all that belongs to it, unless another run gets there first.
func (m migration) migrateLead(ctx context.Context, stored dynamo.Item) error {
	id := table.SortKeyOf(stored)
	return dynamo.UntilDone(ctx, func() (done bool, err error) {
		items, err := table.Decode[oldLeadItem]([]dynamo.Item{stored})
		if err != nil {
			return false, fmt.Errorf("read %s: %w", id, err)
		}
		if stored == nil || items[0].Format == table.Format {
			return true, nil
		}
		t, err := m.rewrite(ctx, items[0])
		if err != nil {
			return false, err
		}
		if done, err = t.Commit(ctx); done || err != nil {
			return done, err
		}
		again, err := m.ReadBatch(ctx, []string{id})
		stored = again[id]
		return false, err
	})
}

func (m migration) rewrite(ctx context.Context, item oldLeadItem) (*table.Transaction, error) {
	l, spareKeys, err := m.open(ctx, item)
	if err != nil {
		return nil, err
	}
	history, _, err := m.ReadHistory(ctx, l, m.country)
	if err == nil {
		err = m.completeMerges(ctx, l, history)
	}
	if err != nil {
		return nil, err
	}
	// A value that no activity gave was a correction. Which of several merged leads it was made on is not known.
	explained, _ := history.Explain(l)
	l.FirstSeenAt = explained.FirstSeenAt // so that updated_at stays
	t := m.Begin()
	t.RestsOnActivities = true
	t.Apply(table.Contacts{}, lead.Edit{Before: l, After: &explained})
	for _, key := range spareKeys {
		t.Delete(key, table.Always)
	}
	return t, nil
}

// tidyUp finishes what the releases left undone: the second knew neither the lists of sharers, nor the schedule that
// finishes erasures.
func (m migration) tidyUp(ctx context.Context) error {
	for former, err := range table.Walk[table.FormerItem](ctx, m.Partition, table.Under(table.FormerKey(""))) {
		if err == nil && former.Erasing != nil {
			err = m.finishErasure(ctx, former)
		}
		if err != nil {
			return err
		}
	}
	if err := m.leaveReceipts(ctx); err != nil {
		return err
	}
	if err := m.Sweep(ctx, table.Under(extraKey(""))); err != nil {
		return err
	}
	return audit.RepairSharers(ctx, m.Partition)
}

func (m migration) finishErasure(ctx context.Context, marker table.FormerItem) error {
	// A marker beside its lead is half of a restored transaction, and for an audit to report.
	if live, err := m.ReadBatch(ctx, marker.Erasing[:1]); err != nil || len(live) > 0 {
		return err
	}
	t := m.Begin()
	if err := t.FinishErasure(ctx, marker); err != nil {
		return err
	}
	return dynamo.UntilDone(ctx, func() (bool, error) { return t.Commit(ctx) })
}
