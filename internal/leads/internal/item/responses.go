package item

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// ResponseListLifetime is how long a [ResponseList] is kept. It outlasts the responses, which DynamoDB deletes days
// late. It also outlasts the 35 days of backups, because a restore needs [ResponseEntry.Moved].
const ResponseListLifetime = 37 * 24 * time.Hour

// A ResponseList is one part of the list of stored responses that show a lead. It holds only ids and hashes.
type ResponseList struct {
	Entries   []ResponseEntry `dynamodbav:"entries"`
	ExpiresAt int64           `dynamodbav:"expires_at"`
}

// A ResponseEntry is either one stored response, or a span of revisions whose responses may show the same person.
type ResponseEntry struct {
	// Revision is the revision of the list's lead that the entry belongs to.
	Revision int `dynamodbav:"r,omitempty"`

	// Record identifies the response in the idempotency table. RanAt is the time of its request, in Unix seconds.
	Record string `dynamodbav:"record,omitempty"`
	RanAt  int64  `dynamodbav:"at,omitempty"`
	// Shows is the id of the activity in the response, or of the lead if the response has no activity. It is empty in the
	// entries of earlier releases.
	Shows string `dynamodbav:"shows,omitempty"`

	// LeadID, From and To store a [lead.Span].
	LeadID string `dynamodbav:"lead,omitempty"`
	From   int    `dynamodbav:"from,omitempty"`
	To     int    `dynamodbav:"to,omitempty"`
	// Moved are the ids of the activities that a split brought to the list's lead.
	Moved []string `dynamodbav:"moved,omitempty"`
}

// ResponseListPartition returns the partition key of a lead's list.
func ResponseListPartition(leadID string) string { return "kept#" + leadID }

// NewResponseList returns the item for some entries, and its sort key. The key is a hash of the entries, so that
// listing them a second time changes nothing.
func NewResponseList(entries []ResponseEntry, now time.Time) (sortKey string, list ResponseList) {
	sum := sha256.Sum256(fmt.Append(nil, entries))
	list = ResponseList{Entries: entries, ExpiresAt: now.Add(ResponseListLifetime).Unix()}
	return fmt.Sprintf("k%x", sum[:8]), list
}
