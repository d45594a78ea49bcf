package leads

import (
	"context"
	"fmt"
	"math"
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
	// SplitFrom is, for a lead that a split has made, the lead that it came out of.
	SplitFrom string `dynamodbav:"from,omitempty"`
	// MovedTo is the new lead of an activity that readers already have under another. LeadID, under which the
	// activity is stored, can be an id that this lead has absorbed.
	MovedTo string `dynamodbav:"moved_to,omitempty"`
}

// A feedItem is pending changes, a run or the head. The head has no changes and never expires.
type feedItem struct {
	Changes   []changeItem `dynamodbav:"changes,omitempty"`
	Last      int          `dynamodbav:"last,omitempty"`
	ExpiresAt int64        `dynamodbav:"expires_at,omitempty"`
	// Mark is, in the head, that of the last change. The second release writes none.
	Mark uint32 `dynamodbav:"mark,omitempty"`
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
	// head is the highest number given, and mark is that change's, if it is known.
	head int
	mark uint32
	// waitingSince is the time of the oldest change that is still pending, or zero if there is none.
	waitingSince time.Time
}

// numberPending numbers pending changes until none is left, or until the numbers have passed wanted.
func (b Agency) numberPending(ctx context.Context, wanted int) (state backlog, err error) {
	pendingKeys := under(string(ids.Pending))
	pendingKeys.low = ids.Pending.FirstAt(b.now().Add(-feedItemLifetime))
	// A reader who loses to another has still seen the head move on, which is progress.
	err = dynamo.UntilNoneLeft(ctx, math.MaxInt, func() (left int, err error) {
		for {
			// The head is read last, so that it includes whatever another reader has just taken from pending.
			items, more, err := b.query(ctx, pendingKeys, pendingPerRun)
			if err != nil {
				return 0, err
			}
			var pending []feedItem
			if err := attributevalue.UnmarshalListOfMaps(items, &pending); err != nil {
				return 0, err
			}
			head, err := b.readHead(ctx)
			if state = (backlog{head: head.Last, mark: head.Mark}); err != nil || len(pending) == 0 {
				return 0, err
			}
			if state.waitingSince = pending[0].Changes[0].At; state.head > wanted {
				return 0, nil
			}
			taken := fittingOneRun(pending)
			t, numbered := b.newRun(state.head, items, pending[:taken])
			if committed, err := t.commit(ctx); !committed {
				return math.MaxInt - state.head, err
			}
			if state = numbered; !more && taken == len(pending) {
				return 0, nil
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
func (b Agency) newRun(head int, items []dynamo.Item, pending []feedItem) (t *transaction, after backlog) {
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
	mark := run.Changes[len(run.Changes)-1].mark()
	t.put(feedHeadKey, feedItem{Last: run.Last, Mark: mark}, headAsRead)
	t.put(runKey(run.Last), run, always)
	return t, backlog{head: run.Last, mark: mark}
}

func (b Agency) readHead(ctx context.Context) (head feedItem, err error) {
	out, err := b.db.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &b.table, Key: b.key(feedHeadKey), ConsistentRead: aws.Bool(true),
	})
	if err != nil {
		return head, fmt.Errorf("read the feed's head: %w", err)
	}
	err = attributevalue.UnmarshalMap(out.Item, &head)
	return head, err
}
