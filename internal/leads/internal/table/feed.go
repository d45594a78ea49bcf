package table

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/each"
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
const (
	FeedHeadKey = "feed"
	RunPrefix   = "change#"
)

// The types of change.
const (
	LeadCreated       = "lead.created"
	LeadUpdated       = "lead.updated"
	LeadMerged        = "lead.merged"
	LeadErased        = "lead.erased"
	ActivityCreated   = "activity.created"
	ActivityRetracted = "activity.retracted"
)

const (
	// ChangeRetention is how long changes are kept.
	ChangeRetention = 30 * 24 * time.Hour
	// FeedItemLifetime lets items outlive the cursors that can ask for them, whose time is rounded down to the hour.
	FeedItemLifetime = ChangeRetention + 2*time.Hour
	// ChangesPerItem keeps a pending item or a run well below DynamoDB's 400 KB.
	ChangesPerItem = 1500
)

// RunKey is that of the run which ends with a number.
func RunKey(last int) string { return fmt.Sprintf("%s%012d", RunPrefix, last) }

// A ChangeItem is one change, as the feed stores it.
type ChangeItem struct {
	Type       string    `dynamodbav:"type"`
	LeadID     string    `dynamodbav:"lead"`
	ActivityID string    `dynamodbav:"activity,omitempty"`
	MergedInto string    `dynamodbav:"into,omitempty"`
	At         time.Time `dynamodbav:"at"`
	KeyID      string    `dynamodbav:"key,omitempty"`
	ImportID   string    `dynamodbav:"import,omitempty"`
	// SplitFrom is, for a lead that a split has made, the lead that it came out of.
	SplitFrom string `dynamodbav:"from,omitempty"`
	// MovedTo is the new lead of an activity that readers already have under another. LeadID, under which the
	// activity is stored, can be an id that this lead has absorbed.
	MovedTo string `dynamodbav:"moved_to,omitempty"`
	// More are, in a pending item, the ids of further activities with the very same change, separated by spaces.
	More string `dynamodbav:"more,omitempty"`
}

// A FeedItem is pending changes, a run or the head. The head has no changes and never expires.
type FeedItem struct {
	Changes   []ChangeItem `dynamodbav:"changes,omitempty"`
	Last      int          `dynamodbav:"last,omitempty"`
	ExpiresAt int64        `dynamodbav:"expires_at,omitempty"`
	// Mark is, in the head, that of the last change, and RunExpiresAt is when its run expires. Either can be unknown.
	Mark         uint32 `dynamodbav:"mark,omitempty"`
	RunExpiresAt int64  `dynamodbav:"run_expires_at,omitempty"`
	// Lost counts the changes that a run stands for, and that a restore has lost.
	Lost int `dynamodbav:"lost,omitempty"`
}

// Expanded returns a pending item's changes, one for each activity.
func (i FeedItem) Expanded() (changes []ChangeItem) {
	for _, c := range i.Changes {
		more := strings.Fields(c.More)
		for _, c.ActivityID = range slices.Insert(more, 0, c.ActivityID) {
			c.More = ""
			changes = append(changes, c)
		}
	}
	return changes
}

// Announce adds the transaction's changes to the feed, and returns the key of their last item. The keys sort after
// previous even if this instance's clock is behind, so that the changes of one lead are numbered in order.
func (t *Transaction) Announce(previous string, changes ...ChangeItem) string {
	for chunk := range slices.Chunk(changes, ChangesPerItem) {
		item := FeedItem{ExpiresAt: t.At.Add(FeedItemLifetime).Unix()}
		for len(chunk) > 0 {
			first, count := chunk[0], 1
			for count < len(chunk) && first.isSameButForActivity(chunk[count]) {
				count++
			}
			first.At, first.KeyID = t.At, t.KeyID
			first.More = strings.Join(each.Map(chunk[1:count], func(c ChangeItem) string { return c.ActivityID }), " ")
			item.Changes, chunk = append(item.Changes, first), chunk[count:]
		}
		previous = t.IDs.NewAfter(ids.Pending, t.At, previous)
		t.Put(previous, item, Absent)
	}
	if !t.IsUnwatched && len(changes) > 0 {
		t.Remind(t.At, previous)
	}
	return previous
}

func (c ChangeItem) isSameButForActivity(other ChangeItem) bool {
	c.ActivityID = other.ActivityID
	return c == other && c.ActivityID != ""
}

// ReadHead returns the feed's head, which is empty until a change has been numbered.
func (p Partition) ReadHead(ctx context.Context) (head FeedItem, err error) {
	out, err := p.db.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &p.name, Key: p.key(FeedHeadKey), ConsistentRead: aws.Bool(true),
	})
	if err != nil {
		return head, fmt.Errorf("read the feed's head: %w", err)
	}
	err = attributevalue.UnmarshalMap(out.Item, &head)
	return head, err
}
