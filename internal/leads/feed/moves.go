package feed

import (
	"cmp"
	"context"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/platform/ids"
)

// A MoveWatcher reports the merges, splits and erasures that happen while a caller reads many leads. It follows the
// feed without numbering it, so it needs no permission to write.
type MoveWatcher struct {
	items partition.Partition
	// head is the number up to which the batches have been read.
	head int
	seen map[item.Change]bool
}

// WatchMoves returns a watcher of the moves that happen from now on.
func (r Reader) WatchMoves(ctx context.Context) (*MoveWatcher, error) {
	head, err := r.readHead(ctx)
	if err != nil {
		return nil, err
	}
	w := &MoveWatcher{items: r.table.Items, head: head.Last, seen: map[item.Change]bool{}}
	_, err = w.Next(ctx)
	return w, err
}

// Next returns the moves since the last call. Each move is the ids of its two leads, which for an erasure are the same.
func (w *MoveWatcher) Next(ctx context.Context) (moves [][]string, err error) {
	pending := partition.Under(string(ids.Pending))
	unreadBatches := partition.Under(item.BatchPrefix)
	unreadBatches.Low = item.BatchKey(w.head + 1)
	// A change only ever goes from pending to a batch, so reading in that order cannot miss it.
	for _, keys := range []partition.Range{pending, unreadBatches} {
		for stored, err := range partition.Walk[item.Feed](ctx, w.items, keys) {
			if err != nil {
				return nil, err
			}
			w.head = max(w.head, stored.Last)
			for _, c := range stored.Changes {
				other := cmp.Or(c.MergedInto, c.SplitFrom)
				isMove := other != "" || c.Type == LeadErased
				if isMove && !w.seen[c] {
					w.seen[c] = true
					moves = append(moves, []string{c.LeadID, cmp.Or(other, c.LeadID)})
				}
			}
		}
	}
	return moves, nil
}
