package feed

import (
	"cmp"
	"context"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/platform/ids"
)

// A MoveWatcher tells a reader of many leads about the merges, splits and erasures that happen while it reads. It
// follows the feed without numbering it, so it needs no permission to write.
type MoveWatcher struct {
	table table.Partition
	// head is the number up to which it has read the runs.
	head int
	seen map[table.ChangeItem]bool
}

// WatchMoves starts to watch.
func (r Reader) WatchMoves(ctx context.Context) (*MoveWatcher, error) {
	head, err := r.table.ReadHead(ctx)
	if err != nil {
		return nil, err
	}
	w := &MoveWatcher{table: r.table, head: head.Last, seen: map[table.ChangeItem]bool{}}
	_, err = w.Next(ctx)
	return w, err
}

// Next returns, for each move since the last call, the ids of its leads.
func (w *MoveWatcher) Next(ctx context.Context) (moves [][]string, err error) {
	// Changes only go from pending to runs, so in this order none can slip between the two.
	for _, keys := range []table.KeyRange{table.Under(string(ids.Pending)), {Low: table.RunKey(w.head + 1), High: table.Under(table.RunPrefix).High}} {
		for item, err := range table.Walk[table.FeedItem](ctx, w.table, keys) {
			if err != nil {
				return nil, err
			}
			w.head = max(w.head, item.Last)
			for _, c := range item.Changes {
				other := c.MergedInto + c.SplitFrom
				if (other != "" || c.Type == LeadErased) && !w.seen[c] {
					w.seen[c], moves = true, append(moves, []string{c.LeadID, cmp.Or(other, c.LeadID)})
				}
			}
		}
	}
	return moves, nil
}
