package feed

import (
	"context"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
)

// A numberedChange is a change with its place in the feed.
type numberedChange struct {
	item.Change
	number int
}

func hasChangeSince(batch item.Feed, t time.Time) bool {
	return slices.ContainsFunc(batch.Changes, func(c item.Change) bool { return !c.At.Before(t) })
}

// queryBatches returns up to limit batches whose last number is above after, and at most head.
func (r Reader) queryBatches(ctx context.Context, after, head, limit int) (batches []item.Feed, more bool, err error) {
	keys := partition.Range{Low: item.BatchKey(after + 1), High: item.BatchKey(head)}
	items, more, err := r.table.Items.Query(ctx, keys, limit)
	if err != nil {
		return nil, false, err
	}
	batches, err = partition.DecodeAll[item.Feed](items)
	return batches, more, err
}

// readBatchAtOnce returns the batch that ends with the number, or the zero value, from a transactional read.
func (r Reader) readBatchAtOnce(ctx context.Context, last int) (item.Feed, error) {
	stored, err := r.table.Items.ReadAtOnce(ctx, []string{item.BatchKey(last)})
	if err != nil {
		return item.Feed{}, err
	}
	return partition.Decode[item.Feed](stored[item.BatchKey(last)])
}

// readBatches returns the changes whose numbers are above after, and at most head. It starts at the first change that
// is not older than since, and stops once it has more than limit changes.
func (r Reader) readBatches(ctx context.Context, after, head, limit int, since time.Time) ([]numberedChange, error) {
	var changes []numberedChange
	// A batch holds one change or hundreds, so the first read is small.
	size := 3
	for {
		batches, more, err := r.queryBatches(ctx, after, head, size)
		if err != nil {
			return nil, err
		}
		for _, batch := range batches {
			first := batch.Last - len(batch.Changes) + 1
			for i, change := range batch.Changes {
				hasStarted := len(changes) > 0 || !change.At.Before(since)
				if first+i > after && hasStarted {
					changes = append(changes, numberedChange{Change: change, number: first + i})
				}
			}
			after = batch.Last
		}
		if !more || len(changes) > limit {
			return changes, nil
		}
		if len(changes) == 0 {
			after, err = r.skipExpired(ctx, after, head, since)
			if err != nil {
				return nil, err
			}
		}
		size = limit + 1 - len(changes)
	}
}

// skipExpired returns the last number before the first batch that has a change not older than since.
//
// DynamoDB deletes expired items late and in no order, so any number of old batches can be in the way. skipExpired
// reads one large page of them. If that is not enough it bisects, which works because batches are in the order of time.
func (r Reader) skipExpired(ctx context.Context, after, head int, since time.Time) (int, error) {
	const largePage = 2000
	for {
		batches, more, err := r.queryBatches(ctx, after, head, largePage)
		if err != nil {
			return after, err
		}
		for _, batch := range batches {
			if hasChangeSince(batch, since) {
				return after, nil
			}
			after = batch.Last
		}
		if !more {
			return after, nil
		}
		for high := head; high-after > largePage; {
			middle := (after + high) / 2
			probe, _, err := r.queryBatches(ctx, middle, head, 1)
			if err != nil {
				return after, err
			}
			if len(probe) == 0 || hasChangeSince(probe[0], since) {
				high = middle
			} else {
				after = probe[0].Last
			}
		}
	}
}
