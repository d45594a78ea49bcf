package feed

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/internal/table"
)

// A numberedChange is a change with its place in the feed.
type numberedChange struct {
	table.ChangeItem
	number int
}

// markOf tells a change from another that has its number, as one made after a restore can. It is never 0.
func markOf(c table.ChangeItem) uint32 {
	sum := fnv.New32a()
	fmt.Fprint(sum, c.Type, c.LeadID, c.ActivityID, c.At.UnixMilli())
	return sum.Sum32() | 1
}

func hasChangeSince(run table.FeedItem, t time.Time) bool {
	return slices.ContainsFunc(run.Changes, func(c table.ChangeItem) bool { return !c.At.Before(t) })
}

// queryRuns returns up to limit runs that end after the number after, up to head.
func (r Reader) queryRuns(ctx context.Context, after, head, limit int) (runs []table.FeedItem, more bool, err error) {
	items, more, err := r.table.Query(ctx, table.KeyRange{Low: table.RunKey(after + 1), High: table.RunKey(head)}, limit)
	if err == nil {
		runs, err = table.Decode[table.FeedItem](items)
	}
	return runs, more, err
}

// readRuns returns the kept changes whose numbers are above after, up to head. It stops once it has more than
// limit of them, and skips those from before since.
func (r Reader) readRuns(ctx context.Context, after, head, limit int, since time.Time) ([]numberedChange, error) {
	var changes []numberedChange
	// A run holds one change or hundreds, so the first read is small.
	for size, more := 3, true; more && len(changes) <= limit; size = limit + 1 - len(changes) {
		var runs []table.FeedItem
		var err error
		if runs, more, err = r.queryRuns(ctx, after, head, size); err != nil {
			return nil, err
		}
		for _, run := range runs {
			for i, change := range run.Changes {
				number := run.Last - len(run.Changes) + 1 + i
				if number > after && (len(changes) > 0 || !change.At.Before(since)) {
					changes = append(changes, numberedChange{ChangeItem: change, number: number})
				}
			}
			after = run.Last
		}
		if more && len(changes) == 0 {
			if after, err = r.skipExpired(ctx, after, head, since); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// skipExpired returns the number after which the first run that has a change since that time begins. Time to live
// deletes late and in no order, so any number of older runs can be in the way. It reads one large page of them, and
// if that is not enough it bisects, since runs are in the order of time.
func (r Reader) skipExpired(ctx context.Context, after, head int, since time.Time) (int, error) {
	const largePage = 2000
	for {
		runs, more, err := r.queryRuns(ctx, after, head, largePage)
		for _, run := range runs {
			if hasChangeSince(run, since) {
				return after, nil
			}
			after = run.Last
		}
		if err != nil || !more {
			return after, err
		}
		for high := head; high-after > largePage; {
			middle := (after + high) / 2
			if runs, _, err = r.queryRuns(ctx, middle, head, 1); err != nil {
				return after, err
			}
			if len(runs) == 0 || hasChangeSince(runs[0], since) {
				high = middle
			} else {
				after = runs[0].Last
			}
		}
	}
}
