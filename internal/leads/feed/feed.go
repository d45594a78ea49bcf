// Package feed numbers an agency's changes, and reads them from a cursor.
//
// A feed ordered by time or by id would skip a slow commit, and a shared counter would make all of an agency's writes
// conflict. So a writer only adds a pending item. Readers move pending items into numbered batches, and advance the
// head, which holds the highest number given. Package item defines the three kinds of item.
package feed

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/dynamo"
)

// A Reader reads one agency's feed.
type Reader struct{ table table.Agency }

// NewReader returns the reader of an agency's feed.
func NewReader(agency table.Agency) Reader { return Reader{table: agency} }

// The types of change.
const (
	LeadCreated       = lead.LeadCreated
	LeadUpdated       = lead.LeadUpdated
	LeadMerged        = lead.LeadMerged
	LeadErased        = lead.LeadErased
	ActivityCreated   = lead.ActivityCreated
	ActivityRetracted = lead.ActivityRetracted
)

// Types lists the types of change.
func Types() []string {
	return []string{LeadCreated, LeadUpdated, LeadMerged, LeadErased, ActivityCreated, ActivityRetracted}
}

// A Change is one entry of the feed.
type Change struct {
	ID     string
	Type   string
	LeadID string
	// ActivityID is set in a change about an activity.
	ActivityID string
	// MergedInto is, for LeadMerged, the lead that absorbed LeadID.
	MergedInto string
	At         time.Time
	// KeyID is the API key that made the change, if that is known.
	KeyID string
	// ImportID is set if an imported event is behind the change.
	ImportID string
	// Lead is the lead that answers for LeadID now. Lead and Activity are nil once the person has been erased.
	Lead     *lead.Lead
	Activity *lead.Activity

	// before is the position of a reader who has not yet taken this change.
	before position
	stored item.Change
}

// A Feed is a page of changes, oldest first. Its Next is never empty.
type Feed struct {
	page.Page[Change]
	// HasMore is set if further changes are waiting already.
	HasMore bool
}

// Now is the cursor that stands after the newest change.
const Now = "now"

// Changes returns up to limit changes after a cursor. With an empty cursor it starts at the oldest change that is kept.
// It fails with [page.ErrBadCursor] or [ErrCursorExpired].
func (r Reader) Changes(ctx context.Context, limit int, cursor string) (Feed, error) {
	feed, err := r.Unloaded(ctx, limit, cursor)
	if err == nil {
		err = r.Load(ctx, feed.Items)
	}
	return feed, err
}

// Unloaded is [Reader.Changes] without the changes' leads and activities. [Reader.Load] adds them.
func (r Reader) Unloaded(ctx context.Context, limit int, cursor string) (Feed, error) {
	now := r.table.Now()
	if cursor == Now {
		// Pending changes have happened already. Left pending, they would be numbered after this cursor.
		state, err := r.numberPending(ctx, math.MaxInt)
		return r.feedOf(reading{backlog: state}, limit, 0, now), err
	}
	if cursor == "" {
		// A new reader was not waiting for lost changes, and so passes over a gap.
		found, _, err := rereadGaps(ctx, func() (reading, error) {
			return r.oldestChanges(ctx, limit, now.Add(-item.ChangeRetention))
		})
		if err != nil {
			return Feed{}, err
		}
		return r.feedOf(found, limit, found.head, now), nil
	}
	from, err := r.parseCursor(cursor)
	if err != nil {
		return Feed{}, err
	}
	found, hasGap, err := rereadGaps(ctx, func() (reading, error) { return r.changesAfter(ctx, limit, from) })
	if err != nil {
		return Feed{}, err
	}
	if hasGap && found.lastMissing(from.number, limit) > from.startedAt {
		return Feed{}, ErrCursorExpired
	}
	return r.feedOf(found, limit, from.startedAt, now), nil
}

// feedOf makes a page of the first limit changes that were found. now is a time before they were read.
func (r Reader) feedOf(found reading, limit, startedAt int, now time.Time) Feed {
	cursorOf := func(p position) string {
		p.startedAt = startedAt
		return r.cursorOf(p)
	}
	isWaiting := !found.waitingSince.IsZero()
	next := position{number: found.head, checksum: found.checksum, unreadSince: now}
	switch {
	case len(found.changes) > limit:
		next = positionBefore(found.changes, limit)
		found.changes = found.changes[:limit]
	case isWaiting:
		next.unreadSince = found.waitingSince
	}
	feed := Feed{HasMore: next.number < found.head || isWaiting}
	feed.Next = cursorOf(next)
	feed.CursorAt = func(c Change) string { return cursorOf(c.before) }
	for i, c := range found.changes {
		feed.Items = append(feed.Items, Change{
			ID:         fmt.Sprintf("chg_%012d", c.number),
			Type:       c.Type,
			LeadID:     c.LeadID,
			MergedInto: c.MergedInto,
			At:         c.At,
			ActivityID: c.ActivityID,
			KeyID:      c.KeyID,
			ImportID:   c.ImportID,
			before:     positionBefore(found.changes, i),
			stored:     c.Change,
		})
	}
	return feed
}

// A reading is what one try at reading the feed found.
type reading struct {
	backlog
	changes []numberedChange
}

var errGap = errors.New("changes are missing from the feed")

// gapReads is how often a gap must be seen before it is believed.
const gapReads = 4

// rereadGaps calls read again while it fails with errGap. A query can miss a batch whose transaction has already moved
// the head, so a gap is real only if it lasts.
func rereadGaps(ctx context.Context, read func() (reading, error)) (found reading, hasGap bool, err error) {
	reads := 0
	err = dynamo.UntilDone(ctx, func() (done bool, err error) {
		found, err = read()
		reads++
		hasGap = errors.Is(err, errGap)
		if hasGap {
			return reads == gapReads, nil
		}
		return true, err
	})
	return found, hasGap, err
}

// checkGaps returns errGap unless the changes follow the number after without a gap, and reach the limit or the head.
func (r reading) checkGaps(after, limit int) error {
	if r.lastMissing(after, limit) != 0 {
		return errGap
	}
	return nil
}

// lastMissing returns the highest number that is missing, or 0. For a reader who is past the head, it returns the
// reader's own number.
func (r reading) lastMissing(after, limit int) (missing int) {
	for _, c := range r.changes {
		if c.number != after+1 {
			missing = c.number - 1
		}
		after = c.number
	}
	if len(r.changes) <= limit && after != r.head {
		return max(after, r.head)
	}
	return missing
}

// changesAfter reads more than limit changes, or else all the changes up to the head.
func (r Reader) changesAfter(ctx context.Context, limit int, from position) (found reading, err error) {
	found.backlog, err = r.numberPending(ctx, from.number+limit)
	isUpToDate := from.number == found.head && from.checksum == found.checksum
	if err != nil || isUpToDate {
		return found, err
	}
	// The cursor's own change is read too, to compare its checksum. Unlike the later changes, it may have expired.
	changes, err := r.readBatches(ctx, max(from.number-1, 0), found.head, limit+1, time.Time{})
	if err != nil {
		return found, err
	}
	if last := len(changes) - 1; last >= 0 && changes[last].number == found.head {
		found.checksum = checksumOf(changes[last].Change)
	}
	if len(changes) > 0 && changes[0].number == from.number {
		if from.checksum != 0 && from.checksum != checksumOf(changes[0].Change) {
			return found, ErrCursorExpired
		}
		changes = changes[1:]
	}
	found.changes = changes
	return found, found.checkGaps(from.number, limit)
}

// oldestChanges is changesAfter for a reader with no cursor. It skips the changes from before since, which DynamoDB may
// not have deleted yet.
func (r Reader) oldestChanges(ctx context.Context, limit int, since time.Time) (found reading, err error) {
	after := 0
	wanted := limit
	for {
		found.backlog, err = r.numberPending(ctx, wanted)
		if err != nil {
			return found, err
		}
		found.changes, err = r.readBatches(ctx, after, found.head, limit, since)
		if err != nil {
			return found, err
		}
		if len(found.changes) > limit || found.waitingSince.IsZero() {
			break
		}
		// Expired changes have left the page short, and more are pending.
		wanted = found.head + limit
		after = found.head
		if len(found.changes) > 0 {
			after = found.changes[0].number - 1
		}
	}
	if len(found.changes) > 0 {
		return found, found.checkGaps(found.changes[0].number-1, limit)
	}
	// Either every batch has expired, or the query has missed the newest batch, which a transactional read cannot.
	newest, err := r.readBatchAtOnce(ctx, found.head)
	if err == nil && hasChangeSince(newest, since) {
		err = errGap
	}
	return found, err
}
