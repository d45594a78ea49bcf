// Package migrate brings one agency's leads from any earlier format to the current one. No other package knows the
// earlier formats, which are:
//
//	1  one phone and one email
//	2  further contacts and merges, with a spare copy of them under extra#lead_…
//	3  shared contacts and further names, with a spare copy under activity#lead_…#profile
//
// Format 4 has no spare copies. It adds corrections, first_seen_at, receipts, the lists of stored responses, and what
// an absorbed lead needs to come back.
package migrate

import (
	"cmp"
	"context"
	"fmt"

	"letsrealty.io/api/internal/leads/audit"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// progressKey is the sort key of the item that records how far an interrupted run came, so that short runs add up.
const progressKey = "migration"

type progressItem struct {
	Next string `dynamodbav:"next"`
}

type migration struct {
	table   table.Agency
	items   partition.Partition
	country string
}

// Run migrates the agency, whose phones are parsed in the country. It calls progress after each lead that it has looked
// at. It can be cut short at any call, and repeated.
func Run(ctx context.Context, agency table.Agency, country string, progress func(leads int)) error {
	m := migration{table: agency, items: agency.Items, country: country}
	saved, err := partition.Read[progressItem](ctx, m.items, []string{progressKey})
	if err != nil {
		return err
	}
	hasProgressItem := len(saved) > 0
	keys := partition.Under(string(ids.Lead))
	keys.Low = cmp.Or(saved[progressKey].Next, keys.Low)
	for page, err := range m.items.Pages(ctx, keys) {
		if err != nil {
			return err
		}
		if len(page) == partition.PageSize {
			next := progressItem{Next: partition.SortKeyOf(page[0])}
			if err := m.items.Apply(ctx, m.items.Put(progressKey, next, partition.Always)); err != nil {
				return err
			}
			hasProgressItem = true
		}
		for _, stored := range page {
			if err := m.migrateLead(ctx, stored); err != nil {
				return err
			}
			progress(1)
		}
	}
	if err := m.tidyUp(ctx); err != nil {
		return err
	}
	if !hasProgressItem {
		return nil
	}
	return m.items.Apply(ctx, m.items.Delete(progressKey, partition.Always))
}

// migrateLead rewrites a lead and all that belongs to it, unless another run gets there first.
func (m migration) migrateLead(ctx context.Context, stored dynamo.Item) error {
	id := partition.SortKeyOf(stored)
	return dynamo.UntilDone(ctx, func() (done bool, err error) {
		old, err := partition.Decode[oldLead](stored)
		if err != nil {
			return false, fmt.Errorf("read %s: %w", id, err)
		}
		if stored == nil || old.Format == dynamo.Format {
			return true, nil
		}
		writes, err := m.rewrite(ctx, old)
		if err != nil {
			return false, err
		}
		done, err = m.items.Commit(ctx, writes)
		if done || err != nil {
			return done, err
		}
		again, err := m.items.ReadBatch(ctx, []string{id})
		stored = again[id]
		return false, err
	})
}

func (m migration) rewrite(ctx context.Context, old oldLead) (partition.Writes, error) {
	l, spareKeys, err := m.open(ctx, old)
	if err != nil {
		return nil, err
	}
	history, err := m.table.ReadHistory(ctx, l, m.country)
	if err != nil {
		return nil, err
	}
	if err := m.completeMerges(ctx, l, history); err != nil {
		return nil, err
	}
	// A value that no activity gave must have been a correction. It is not known on which of several merged leads the
	// correction was made, so the survivor gets it.
	explained, _ := history.Explain(l)
	// Gaining first_seen_at must not move updated_at.
	l.FirstSeenAt = explained.FirstSeenAt
	r := m.table.NewRequest()
	change := lead.Change{Request: r, Leads: []lead.Edit{r.Revise(l, explained)}, UsesHistory: true}
	writes, err := m.table.Writes(ctx, table.Snapshot{}, change)
	if err != nil {
		return nil, err
	}
	for _, key := range spareKeys {
		writes = append(writes, m.items.Delete(key, partition.Always))
	}
	return writes, nil
}

// tidyUp finishes what earlier releases left undone. The second release knew neither the lists of sharers, nor the
// schedule that finishes erasures. The retractions of the fourth release left their stored responses whole.
func (m migration) tidyUp(ctx context.Context) error {
	if err := m.finishErasures(ctx); err != nil {
		return err
	}
	if err := m.leaveReceipts(ctx); err != nil {
		return err
	}
	if err := m.forgetRetracted(ctx); err != nil {
		return err
	}
	if err := m.items.DeleteRange(ctx, partition.Under(extraKey(""))); err != nil {
		return err
	}
	return audit.RepairSharers(ctx, m.table)
}
