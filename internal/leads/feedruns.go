package leads

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
)

// A numberedChange is a change with its place in the feed.
type numberedChange struct {
	changeItem
	number int
}

// mark tells a change from another that has its number, as one made after a restore can. It is never 0.
func (c changeItem) mark() uint32 {
	sum := fnv.New32a()
	fmt.Fprint(sum, c.Type, c.LeadID, c.ActivityID, c.At.UnixMilli())
	return sum.Sum32() | 1
}

func (run feedItem) hasChangeSince(t time.Time) bool {
	return slices.ContainsFunc(run.Changes, func(c changeItem) bool { return !c.At.Before(t) })
}

// queryRuns returns up to limit runs that end after the number after, up to head.
func (b Agency) queryRuns(ctx context.Context, after, head, limit int) (runs []feedItem, more bool, err error) {
	items, more, err := b.query(ctx, keyRange{low: runKey(after + 1), high: runKey(head)}, limit)
	if err == nil {
		err = attributevalue.UnmarshalListOfMaps(items, &runs)
	}
	return runs, more, err
}

// readRuns returns the kept changes whose numbers are above after, up to head. It stops once it has more than
// limit of them, and skips those from before since.
func (b Agency) readRuns(ctx context.Context, after, head, limit int, since time.Time) ([]numberedChange, error) {
	var changes []numberedChange
	// A run holds one change or hundreds, so the first read is small.
	for size, more := 3, true; more && len(changes) <= limit; size = limit + 1 - len(changes) {
		var runs []feedItem
		var err error
		if runs, more, err = b.queryRuns(ctx, after, head, size); err != nil {
			return nil, err
		}
		for _, run := range runs {
			for i, change := range run.Changes {
				number := run.Last - len(run.Changes) + 1 + i
				if number > after && (len(changes) > 0 || !change.At.Before(since)) {
					changes = append(changes, numberedChange{changeItem: change, number: number})
				}
			}
			after = run.Last
		}
		if more && len(changes) == 0 {
			if after, err = b.skipExpired(ctx, after, head, since); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// skipExpired returns the number after which the first run that has a change since that time begins. Time to live
// deletes late and in no order, so any number of older runs can be in the way. It reads one large page of them, and
// if that is not enough it bisects, since runs are in the order of time.
func (b Agency) skipExpired(ctx context.Context, after, head int, since time.Time) (int, error) {
	const largePage = 2000
	for {
		runs, more, err := b.queryRuns(ctx, after, head, largePage)
		for _, run := range runs {
			if run.hasChangeSince(since) {
				return after, nil
			}
			after = run.Last
		}
		if err != nil || !more {
			return after, err
		}
		for high := head; high-after > largePage; {
			middle := (after + high) / 2
			if runs, _, err = b.queryRuns(ctx, middle, head, 1); err != nil {
				return after, err
			}
			if len(runs) == 0 || runs[0].hasChangeSince(since) {
				high = middle
			} else {
				after = runs[0].Last
			}
		}
	}
}
