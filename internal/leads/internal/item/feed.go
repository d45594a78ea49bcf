package item

import (
	"fmt"
	"strings"
	"time"
)

const (
	// FeedHeadKey is the sort key of the feed's head.
	FeedHeadKey = "feed"
	// BatchPrefix begins the sort key of every batch of numbered changes.
	BatchPrefix = "change#"
)

// BatchKey returns the sort key of the batch whose last change has the number.
func BatchKey(last int) string { return fmt.Sprintf("%s%012d", BatchPrefix, last) }

const (
	// ChangeRetention is how long the feed keeps a change.
	ChangeRetention = 30 * 24 * time.Hour
	// FeedLifetime is how long a feed item is kept. It outlasts every cursor that can ask for the item, although a
	// cursor's time is rounded down to the hour.
	FeedLifetime = ChangeRetention + 2*time.Hour
	// MaxFeedItemSize bounds the sum of [Change.Size] in a pending item or a batch. DynamoDB's limit is 400 KB.
	MaxFeedItemSize = 300_000
)

// A Feed is a pending item, a batch or the head. Package feed explains the three. They hold only ids, so an erasure
// has nothing to remove from them.
type Feed struct {
	// Changes is empty in the head.
	Changes []Change `dynamodbav:"changes,omitempty"`
	// Last is the number of the last change in a batch, and in the head the highest number given.
	Last int `dynamodbav:"last,omitempty"`
	// ExpiresAt is not set in the head, which never expires.
	ExpiresAt int64 `dynamodbav:"expires_at,omitempty"`
	// Checksum and BatchExpiresAt describe, in the head, the last change and its batch. Each is 0 if it is not known.
	Checksum       uint32 `dynamodbav:"mark,omitempty"`
	BatchExpiresAt int64  `dynamodbav:"run_expires_at,omitempty"`
	// Lost is set in a batch that stands in for changes which a restore has lost. It counts those changes.
	Lost int `dynamodbav:"lost,omitempty"`
}

// A Change is a [lead.FeedEntry] as it is stored, with the time and the API key of its request.
type Change struct {
	Type       string    `dynamodbav:"type"`
	LeadID     string    `dynamodbav:"lead"`
	ActivityID string    `dynamodbav:"activity,omitempty"`
	MergedInto string    `dynamodbav:"into,omitempty"`
	At         time.Time `dynamodbav:"at"`
	KeyID      string    `dynamodbav:"key,omitempty"`
	ImportID   string    `dynamodbav:"import,omitempty"`
	SplitFrom  string    `dynamodbav:"from,omitempty"`
	MovedTo    string    `dynamodbav:"moved_to,omitempty"`
	// More compresses a pending item. It has the ids of further activities with the same change, separated by spaces.
	More string `dynamodbav:"more,omitempty"`
}

// Size estimates the bytes that the change takes in a batch. Only the import id is a caller's text of any length.
func (c Change) Size() int { return 200 + len(c.ImportID) }

// Expanded returns a pending item's changes, with a separate change for each activity in [Change.More].
func (i Feed) Expanded() (changes []Change) {
	for _, c := range i.Changes {
		more := strings.Fields(c.More)
		c.More = ""
		changes = append(changes, c)
		for _, activityID := range more {
			c.ActivityID = activityID
			changes = append(changes, c)
		}
	}
	return changes
}
