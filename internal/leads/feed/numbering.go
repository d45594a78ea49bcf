package feed

import (
	"context"
	"math"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// pendingPerBatch leaves room in the transaction for the batch and the head.
const pendingPerBatch = partition.MaxActions - 2

// A backlog is the state of the feed after numbering.
type backlog struct {
	// head is the highest number given. checksum is the checksum of that change, or 0 if it is not known.
	head     int
	checksum uint32
	// waitingSince is the time of the oldest change that is still pending, or zero if there is none.
	waitingSince time.Time
}

func (r Reader) readHead(ctx context.Context) (item.Feed, error) {
	return partition.Get[item.Feed](ctx, r.table.Items, item.FeedHeadKey)
}

// numberPending numbers pending changes until none is left, or until the head has passed wanted.
func (r Reader) numberPending(ctx context.Context, wanted int) (state backlog, err error) {
	pendingKeys := partition.Under(string(ids.Pending))
	pendingKeys.Low = ids.Pending.FirstAt(r.table.Now().Add(-item.FeedLifetime))
	// A reader who loses a race to another reader has still seen the head advance. That counts as progress, so it does not
	// use up the retries.
	err = dynamo.UntilNoneLeft(ctx, math.MaxInt, func() (left int, err error) {
		for {
			items, more, err := r.table.Items.Query(ctx, pendingKeys, pendingPerBatch)
			if err != nil {
				return 0, err
			}
			pending, err := partition.DecodeAll[item.Feed](items)
			if err != nil {
				return 0, err
			}
			// The head is read last, so that it includes any change that another reader has just numbered.
			head, err := r.readHead(ctx)
			if err != nil {
				return 0, err
			}
			state = backlog{head: head.Last, checksum: head.Checksum}
			if len(pending) == 0 {
				return 0, nil
			}
			state.waitingSince = pending[0].Changes[0].At
			if state.head > wanted {
				return 0, nil
			}
			taken := countFittingOneBatch(pending)
			writes, numbered := r.newBatch(state.head, items[:taken], pending[:taken])
			committed, err := r.table.Items.Commit(ctx, writes)
			if !committed {
				return math.MaxInt - state.head, err
			}
			state = numbered
			if !more && taken == len(pending) {
				return 0, nil
			}
		}
	})
	return state, err
}

// countFittingOneBatch returns how many of the pending items fit in a batch. The first always does.
func countFittingOneBatch(pending []item.Feed) int {
	size := 0
	for i, p := range pending {
		for _, change := range p.Expanded() {
			size += change.Size()
		}
		if size > item.MaxFeedItemSize && i > 0 {
			return i
		}
	}
	return len(pending)
}

// newBatch returns the transaction that gives pending changes the numbers after head. If two readers try at once, only
// one can commit.
func (r Reader) newBatch(head int, items []dynamo.Item, pending []item.Feed) (writes partition.Writes, after backlog) {
	var batch item.Feed
	for i, p := range pending {
		batch.Changes = append(batch.Changes, p.Expanded()...)
		batch.ExpiresAt = max(batch.ExpiresAt, p.ExpiresAt)
		writes = append(writes, r.table.Items.Delete(partition.SortKeyOf(items[i]), partition.Present))
	}
	batch.Last = head + len(batch.Changes)
	headAsRead := partition.AsRead(dynamo.Item{"last": dynamo.Number(head)}, "last")
	if head == 0 {
		headAsRead = partition.Absent
	}
	checksum := checksumOf(batch.Changes[len(batch.Changes)-1])
	newHead := item.Feed{Last: batch.Last, Checksum: checksum, BatchExpiresAt: batch.ExpiresAt}
	writes = append(writes,
		r.table.Items.Put(item.FeedHeadKey, newHead, headAsRead),
		r.table.Items.Put(item.BatchKey(batch.Last), batch, partition.Always),
	)
	return writes, backlog{head: batch.Last, checksum: checksum}
}
