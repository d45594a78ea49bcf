package client

import (
	"context"
	"iter"
	"time"
)

// A ChangeType says what happened in a [Change].
type ChangeType string

// The types of a [Change]. More may be added.
const (
	LeadCreated     ChangeType = "lead.created"
	LeadUpdated     ChangeType = "lead.updated"
	LeadMerged      ChangeType = "lead.merged"
	LeadErased      ChangeType = "lead.erased"
	ActivityCreated ChangeType = "activity.created"
	// ActivityRetracted means that the activity ActivityID was removed.
	ActivityRetracted ChangeType = "activity.retracted"
)

// A Change is one entry in an agency's change feed, and the body of a webhook. To keep a copy of the leads, delete
// LeadID on [LeadMerged] and [LeadErased], and store Lead under its own ID whenever it is not nil.
type Change struct {
	ID     string     `json:"id"`
	Type   ChangeType `json:"type"`
	LeadID string     `json:"lead_id"`
	// ActivityID is set for [ActivityCreated] and [ActivityRetracted].
	ActivityID string `json:"activity_id,omitempty"`
	// MergedInto is, for [LeadMerged], the lead that absorbed LeadID.
	MergedInto string    `json:"merged_into"`
	CreatedAt  time.Time `json:"created_at"`
	// KeyID is the API key that made the change, where that is known.
	KeyID string `json:"key_id,omitempty"`
	// ImportID is set if the change came from an imported event.
	ImportID string `json:"import_id,omitempty"`
	// Lead and Activity are as they are now, not as they were at the time of the change. If LeadID has been merged,
	// Lead is the lead that absorbed it. Both are nil once the person is erased.
	Lead     *Lead     `json:"lead"`
	Activity *Activity `json:"activity"`
}

// A ChangePage is one page of the change feed, oldest first.
type ChangePage struct {
	Data []Change `json:"data"`
	// NextCursor continues after this page, now or later. It is never empty.
	NextCursor string `json:"next_cursor"`
	HasMore    bool   `json:"has_more"`
}

// CursorNow is a cursor that skips all existing changes, and starts with the next one.
const CursorNow = "now"

// ChangesPage returns the changes after a cursor, or the oldest changes if the cursor is empty.
func (c *Client) ChangesPage(ctx context.Context, options PageOptions) (ChangePage, error) {
	return get[ChangePage](ctx, c, "/v1/changes?"+options.query().Encode())
}

// Changes yields the changes after *cursor until there are no more, or an error ends the sequence.
//
// It advances *cursor each time the loop finishes a page. Save the cursor afterwards, and pass it to the next call.
// A loop that stops early gets the changes of its last page again.
func (c *Client) Changes(ctx context.Context, cursor *string) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		for more := true; more; {
			page, err := c.ChangesPage(ctx, PageOptions{Limit: maxPageSize, Cursor: *cursor})
			if err != nil {
				yield(Change{}, err)
				return
			}
			for _, change := range page.Data {
				if !yield(change, nil) {
					return
				}
			}
			*cursor = page.NextCursor
			more = page.HasMore
		}
	}
}
