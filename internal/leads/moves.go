package leads

import (
	"cmp"
	"context"

	"letsrealty.io/api/internal/platform/ids"
)

// A MoveWatcher tells a reader of many leads about the merges, splits and erasures that happen while it reads. It
// follows the feed without numbering it, so it needs no permission to write.
type MoveWatcher struct {
	book Agency
	// head is the number up to which it has read the runs.
	head int
	seen map[changeItem]bool
}

// WatchMoves starts to watch.
func (b Agency) WatchMoves(ctx context.Context) (*MoveWatcher, error) {
	head, err := b.readHead(ctx)
	if err != nil {
		return nil, err
	}
	w := &MoveWatcher{book: b, head: head.Last, seen: map[changeItem]bool{}}
	_, err = w.Next(ctx)
	return w, err
}

// Next returns, for each move since the last call, the ids of its leads.
func (w *MoveWatcher) Next(ctx context.Context) (moves [][]string, err error) {
	// Changes only go from pending to runs, so in this order none can slip between the two.
	for _, keys := range []keyRange{under(string(ids.Pending)), {low: runKey(w.head + 1), high: under(runPrefix).high}} {
		for item, err := range walk[feedItem](ctx, w.book, keys) {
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
