package leads

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// A feed ordered by time or id would skip a slow commit, and one counter would make all of an agency's writes
// conflict. So a writer only adds a pending item, and readers give the pending changes their numbers:
//
//	pending_…      the changes of one transaction, not yet numbered
//	change#NUMBER  a run of numbered changes, under the number of the last
//	feed           the highest number given so far
//
// The items hold only ids, so the feed has nothing to erase.

// TTLAttribute is the attribute on which the table's time to live must be enabled. Only the feed's items have it.
const TTLAttribute = "expires_at"

const (
	// ChangeRetention is how long changes are kept.
	ChangeRetention = 30 * 24 * time.Hour
	// Items outlive the cursors that can ask for them, whose time is rounded down to the hour.
	cursorLifetime   = ChangeRetention + time.Hour
	feedItemLifetime = cursorLifetime + time.Hour

	feedHeadKey = "feed"
	runPrefix   = "change#"
	// pendingPerRun leaves room for the run and the head in a transaction of 100 actions.
	pendingPerRun = 98
	// changesPerRun keeps a run far below DynamoDB's 400 KB, however many activities splits have moved.
	changesPerRun = 2 * MaxRestoredActivities
)

func runKey(last int) string { return fmt.Sprintf("%s%012d", runPrefix, last) }

type changeItem struct {
	Type       ChangeType `dynamodbav:"type"`
	LeadID     string     `dynamodbav:"lead"`
	ActivityID string     `dynamodbav:"activity,omitempty"`
	MergedInto string     `dynamodbav:"into,omitempty"`
	At         time.Time  `dynamodbav:"at"`
	// Moved marks an activity that readers already have under another lead.
	Moved bool `dynamodbav:"moved,omitempty"`
}

// A feedItem is pending changes, a run or the head. The head has no changes and never expires.
type feedItem struct {
	Changes   []changeItem `dynamodbav:"changes,omitempty"`
	Last      int          `dynamodbav:"last,omitempty"`
	ExpiresAt int64        `dynamodbav:"expires_at,omitempty"`
}

// announce adds the transaction's changes to the feed, and returns the key of their item. The key sorts after
// previous even if this instance's clock is behind, so that the changes of one lead are numbered in order.
func (t *transaction) announce(previous string, changes ...changeItem) string {
	for i := range changes {
		changes[i].At = t.at
	}
	key := t.ids.NewAfter(ids.Pending, t.at, previous)
	t.put(key, feedItem{Changes: changes, ExpiresAt: t.at.Add(feedItemLifetime).Unix()}, absent)
	return key
}

// A backlog is the state of the feed after numbering.
type backlog struct {
	// head is the highest number given.
	head int
	// waitingSince is the time of the oldest change that is still pending, or zero if there is none.
	waitingSince time.Time
}

// numberPending numbers pending changes until none is left, or until the numbers have passed wanted.
func (b Book) numberPending(ctx context.Context, wanted int) (state backlog, err error) {
	pendingKeys := under(string(ids.Pending))
	pendingKeys.low = ids.Pending.FirstAt(b.now().Add(-feedItemLifetime))
	err = dynamo.UntilDone(ctx, func() (done bool, err error) {
		for {
			// The head is read last, so that it includes whatever another reader has just taken from pending.
			items, more, err := b.query(ctx, pendingKeys, pendingPerRun)
			if err != nil {
				return false, err
			}
			var pending []feedItem
			if err := attributevalue.UnmarshalListOfMaps(items, &pending); err != nil {
				return false, err
			}
			if state.head, err = b.readHead(ctx); err != nil || len(pending) == 0 {
				state.waitingSince = time.Time{}
				return true, err
			}
			if state.waitingSince = pending[0].Changes[0].At; state.head > wanted {
				return true, nil
			}
			taken := fittingOneRun(pending)
			t, last := b.newRun(state.head, items, pending[:taken])
			if committed, err := t.commit(ctx); !committed {
				return false, err
			}
			if state = (backlog{head: last}); !more && taken == len(pending) {
				return true, nil
			}
		}
	})
	return state, err
}

func fittingOneRun(pending []feedItem) int {
	changes := 0
	for i, p := range pending {
		if changes += len(p.Changes); changes > changesPerRun && i > 0 {
			return i
		}
	}
	return len(pending)
}

// newRun moves pending changes to the numbers after head. Of two readers who try at once, only one can commit.
func (b Book) newRun(head int, items []dynamo.Item, pending []feedItem) (t *transaction, last int) {
	t = b.begin()
	var run feedItem
	for i, p := range pending {
		run.Changes, run.ExpiresAt = append(run.Changes, p.Changes...), max(run.ExpiresAt, p.ExpiresAt)
		t.delete(sortKeyOf(items[i]), present)
	}
	run.Last = head + len(run.Changes)
	headAsRead := equals("last", dynamo.Number(head))
	if head == 0 {
		headAsRead = absent
	}
	t.put(feedHeadKey, feedItem{Last: run.Last}, headAsRead)
	t.put(runKey(run.Last), run, always)
	return t, run.Last
}

func (b Book) readHead(ctx context.Context) (int, error) {
	out, err := b.db.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &b.table, Key: b.key(feedHeadKey), ConsistentRead: aws.Bool(true),
	})
	if err != nil {
		return 0, fmt.Errorf("read the feed's head: %w", err)
	}
	var head feedItem
	err = attributevalue.UnmarshalMap(out.Item, &head)
	return head.Last, err
}

// A numberedChange is a change with its place in the feed.
type numberedChange struct {
	changeItem
	number int
}

// readRuns returns the kept changes whose numbers are above after, up to head. It stops once it has more than
// limit of them, and skips those from before since.
func (b Book) readRuns(ctx context.Context, after, head, limit int, since time.Time) ([]numberedChange, error) {
	var changes []numberedChange
	// A run holds one change or hundreds, so the first read is small.
	for size, more := 2, true; more && len(changes) <= limit; size = limit + 1 - len(changes) {
		var items []dynamo.Item
		var err error
		if items, more, err = b.query(ctx, keyRange{low: runKey(after + 1), high: runKey(head)}, size); err != nil {
			return nil, err
		}
		var runs []feedItem
		if err := attributevalue.UnmarshalListOfMaps(items, &runs); err != nil {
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
	}
	return changes, nil
}
