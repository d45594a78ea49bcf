package feed

import (
	"context"
	"math"
	"time"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// pendingPerRun leaves room for the run and the head in a transaction.
const pendingPerRun = table.MaxActions - 2

// A backlog is the state of the feed after numbering.
type backlog struct {
	// head is the highest number given, and mark is that change's, if it is known.
	head int
	mark uint32
	// waitingSince is the time of the oldest change that is still pending, or zero if there is none.
	waitingSince time.Time
}

// numberPending numbers pending changes until none is left, or until the numbers have passed wanted.
func (r Reader) numberPending(ctx context.Context, wanted int) (state backlog, err error) {
	pendingKeys := table.Under(string(ids.Pending))
	pendingKeys.Low = ids.Pending.FirstAt(r.table.Now().Add(-table.FeedItemLifetime))
	// A reader who loses to another has still seen the head move on, which is progress.
	err = dynamo.UntilNoneLeft(ctx, math.MaxInt, func() (left int, err error) {
		for {
			// The head is read last, so that it includes whatever another reader has just taken from pending.
			items, more, err := r.table.Query(ctx, pendingKeys, pendingPerRun)
			if err != nil {
				return 0, err
			}
			pending, err := table.Decode[table.FeedItem](items)
			if err != nil {
				return 0, err
			}
			head, err := r.table.ReadHead(ctx)
			if state = (backlog{head: head.Last, mark: head.Mark}); err != nil || len(pending) == 0 {
				return 0, err
			}
			if state.waitingSince = pending[0].Changes[0].At; state.head > wanted {
				return 0, nil
			}
			taken := fittingOneRun(pending)
			t, numbered := r.newRun(state.head, items, pending[:taken])
			if committed, err := t.Commit(ctx); !committed {
				return math.MaxInt - state.head, err
			}
			if state = numbered; !more && taken == len(pending) {
				return 0, nil
			}
		}
	})
	return state, err
}

func fittingOneRun(pending []table.FeedItem) int {
	changes := 0
	for i, p := range pending {
		if changes += len(p.Expanded()); changes > table.ChangesPerItem && i > 0 {
			return i
		}
	}
	return len(pending)
}

// newRun moves pending changes to the numbers after head. Of two readers who try at once, only one can commit.
func (r Reader) newRun(head int, items []dynamo.Item, pending []table.FeedItem) (t *table.Transaction, after backlog) {
	t = r.table.Begin()
	var run table.FeedItem
	for i, p := range pending {
		run.Changes, run.ExpiresAt = append(run.Changes, p.Expanded()...), max(run.ExpiresAt, p.ExpiresAt)
		t.Delete(table.SortKeyOf(items[i]), table.Present)
	}
	run.Last = head + len(run.Changes)
	headAsRead := table.Equals("last", dynamo.Number(head))
	if head == 0 {
		headAsRead = table.Absent
	}
	mark := markOf(run.Changes[len(run.Changes)-1])
	t.Put(table.FeedHeadKey, table.FeedItem{Last: run.Last, Mark: mark, RunExpiresAt: run.ExpiresAt}, headAsRead)
	t.Put(table.RunKey(run.Last), run, table.Always)
	return t, backlog{head: run.Last, mark: mark}
}
