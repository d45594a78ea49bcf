package migrate

import (
	"context"
	"iter"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
)

// finishErasures finishes the erasures that have a marker, and that the schedule may not know of.
func (m migration) finishErasures(ctx context.Context) error {
	for marker, err := range partition.Walk[item.Former](ctx, m.items, partition.Under(item.FormerKey(""))) {
		if err != nil {
			return err
		}
		if marker.Erasing == nil {
			continue
		}
		if err := m.finishErasure(ctx, marker); err != nil {
			return err
		}
	}
	return nil
}

func (m migration) finishErasure(ctx context.Context, marker item.Former) error {
	leadID := marker.Erasing[0]
	// A marker beside its lead is half of a restored transaction. That is for an audit to report.
	live, err := m.items.ReadBatch(ctx, []string{leadID})
	if err != nil || len(live) > 0 {
		return err
	}
	writes, err := m.table.FinishErasure(ctx, leadID, marker)
	if err != nil {
		return err
	}
	return m.items.Apply(ctx, writes...)
}

// changesNewestFirst yields the changes that the feed still has. An error ends the sequence.
func (m migration) changesNewestFirst(ctx context.Context) iter.Seq2[item.Change, error] {
	return func(yield func(item.Change, error) bool) {
		for _, prefix := range []string{string(ids.Pending), item.BatchPrefix} {
			keys := partition.Under(prefix)
			keys.Descending = true
			for stored, err := range partition.Walk[item.Feed](ctx, m.items, keys) {
				if err != nil {
					yield(item.Change{}, err)
					return
				}
				for _, c := range slices.Backward(stored.Changes) {
					if !yield(c, nil) {
						return
					}
				}
			}
		}
	}
}

// leaveReceipts gives a receipt to each erasure that the feed still has, so that a restore repeats those erasures too.
func (m migration) leaveReceipts(ctx context.Context) error {
	erasedAt := map[string]time.Time{}
	for c, err := range m.changesNewestFirst(ctx) {
		if err != nil {
			return err
		}
		// A lead that was merged into an erased lead was erased with it.
		at, isErased := erasedAt[c.MergedInto]
		// A change that names its API key is of the current format, which leaves its own receipts.
		if c.Type == lead.LeadErased && c.KeyID == "" {
			at, isErased = c.At, true
		}
		if !isErased {
			continue
		}
		erasedAt[c.LeadID] = at
		if err := m.leaveReceipt(ctx, c.LeadID, at); err != nil {
			return err
		}
	}
	return nil
}

func (m migration) leaveReceipt(ctx context.Context, id string, at time.Time) error {
	// The id may have a receipt already, or be a lead again because its merge was undone.
	found, err := m.items.ReadAtOnce(ctx, []string{id, item.FormerKey(id)})
	if err != nil || len(found) > 0 {
		return err
	}
	return m.items.Apply(ctx, m.items.Put(item.FormerKey(id), item.Former{ErasedAt: &at}, partition.Always))
}
