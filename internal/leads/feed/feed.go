// Package feed numbers an agency's changes, and reads them from a cursor.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/dynamo"
)

// A Reader reads one agency's feed.
type Reader struct{ table table.Partition }

// NewReader returns the reader of a partition's feed.
func NewReader(p table.Partition) Reader { return Reader{table: p} }

// ErrCursorExpired means that changes after a cursor are no longer kept.
var ErrCursorExpired = errors.New("the changes after the cursor are gone")

// A cursor's time is rounded down to the hour.
const cursorLifetime = table.ChangeRetention + time.Hour

// The types of change.
const (
	LeadCreated       = table.LeadCreated
	LeadUpdated       = table.LeadUpdated
	LeadMerged        = table.LeadMerged
	LeadErased        = table.LeadErased
	ActivityCreated   = table.ActivityCreated
	ActivityRetracted = table.ActivityRetracted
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
	// ActivityID is set for the changes of an activity.
	ActivityID string
	// MergedInto is, for LeadMerged, the lead that absorbed LeadID.
	MergedInto string
	At         time.Time
	// KeyID is the API key that made the change, if that is known.
	KeyID string
	// ImportID is that of the event behind the change, if it was part of a load.
	ImportID string
	// Lead is the lead that answers for LeadID now. It and Activity are nil once the person is erased.
	Lead     *lead.Lead
	Activity *lead.Activity

	// before is the position of a reader who has not taken this change.
	before position
	stored table.ChangeItem
}

// A Feed is a page of changes, oldest first. Its Next is never empty.
type Feed struct {
	page.Page[Change]
	HasMore bool
}

// A position is what a cursor of the feed holds.
type position struct {
	// number is that of the last change read.
	number int
	// mark is that change's, or 0 if it is not known. A restored table gives the number to another change.
	mark uint32
	// unreadSince is the earliest time that an unread change can have. Pending changes expire before they have a
	// number, so only this can tell that a reader has missed some.
	unreadSince time.Time
	// startedAt is the head at the time that its reader began with no cursor. A gap below it was there before the reader,
	// who passes over it.
	startedAt int
}

func (r Reader) list() page.List {
	return page.List{AgencyID: r.table.AgencyID, Prefix: table.RunPrefix}
}

func (r Reader) cursorOf(p position) string {
	text := fmt.Sprint(p.number, p.unreadSince.Unix()/3600, p.mark)
	if p.startedAt > p.number {
		text += fmt.Sprint(" ", p.startedAt)
	}
	return r.list().Cursor(text)
}

func (r Reader) parseCursor(cursor string) (p position, err error) {
	text, err := r.list().Position(cursor)
	if err != nil {
		return p, err
	}
	var number, hour, mark, startedAt uint32
	if read, _ := fmt.Sscan(text, &number, &hour, &mark, &startedAt); read < 2 {
		return p, page.ErrBadCursor
	}
	p = position{number: int(number), mark: mark, startedAt: int(startedAt), unreadSince: time.Unix(int64(hour)*3600, 0)}
	if r.table.Now().Sub(p.unreadSince) > cursorLifetime {
		return p, ErrCursorExpired
	}
	return p, nil
}

// Now is the cursor that stands after the newest change.
const Now = "now"

// Changes returns the changes after a cursor, or from the oldest kept if the cursor is empty. It fails with
// page.ErrBadCursor or ErrCursorExpired.
func (r Reader) Changes(ctx context.Context, limit int, cursor string) (Feed, error) {
	feed, err := r.Unloaded(ctx, limit, cursor)
	if err == nil {
		err = r.Load(ctx, feed.Items)
	}
	return feed, err
}

// Unloaded is Changes without the leads and the activities.
func (r Reader) Unloaded(ctx context.Context, limit int, cursor string) (Feed, error) {
	now := r.table.Now()
	if cursor == Now {
		// Pending changes have happened, and would be numbered after a cursor at the present head.
		state, err := r.numberPending(ctx, math.MaxInt)
		return Feed{
			Page: page.Page[Change]{Next: r.cursorOf(position{number: state.head, mark: state.mark, unreadSince: now})},
		}, err
	}
	var numbered []numberedChange
	var state backlog
	var from position
	var err error
	if cursor != "" {
		if from, err = r.parseCursor(cursor); err != nil {
			return Feed{}, err
		}
	}
	// A query can miss the run of a transaction whose head it has been told of. A gap is real only if it lasts.
	reads := 0
	cutShort := dynamo.UntilDone(ctx, func() (bool, error) {
		if cursor == "" {
			numbered, state, err = r.oldestChanges(ctx, limit, now.Add(-table.ChangeRetention))
		} else {
			numbered, state, err = r.changesAfter(ctx, limit, from)
		}
		reads++
		return !errors.Is(err, errGap) || reads == gapReads, nil
	})
	if cursor == "" {
		from.startedAt = state.head
	}
	switch {
	case errors.Is(err, errGap) && cursor != "" && (cutShort != nil || lastGap(numbered, from.number, state.head, limit) > from.startedAt):
		return Feed{}, cmp.Or(cutShort, ErrCursorExpired)
	case err != nil && !errors.Is(err, errGap):
		return Feed{}, err
	}
	next := position{number: state.head, mark: state.mark, unreadSince: now}
	switch {
	case len(numbered) > limit:
		next, numbered = positionBefore(numbered, limit), numbered[:limit]
	case !state.waitingSince.IsZero():
		next.unreadSince = state.waitingSince
	}
	feed := Feed{HasMore: next.number < state.head || !state.waitingSince.IsZero()}
	cursorOf := func(p position) string {
		p.startedAt = from.startedAt
		return r.cursorOf(p)
	}
	feed.Next, feed.CursorAt = cursorOf(next), func(c Change) string { return cursorOf(c.before) }
	for i, c := range numbered {
		feed.Items = append(feed.Items, Change{
			ID:         fmt.Sprintf("chg_%012d", c.number),
			Type:       c.Type,
			LeadID:     c.LeadID,
			MergedInto: c.MergedInto,
			At:         c.At,
			ActivityID: c.ActivityID,
			KeyID:      c.KeyID,
			ImportID:   c.ImportID,
			before:     positionBefore(numbered, i),
			stored:     c.ChangeItem,
		})
	}
	return feed, nil
}

func positionBefore(changes []numberedChange, i int) position {
	p := position{number: changes[i].number - 1, unreadSince: changes[i].At}
	if i > 0 && changes[i-1].number == p.number {
		p.mark = markOf(changes[i-1].ChangeItem)
	}
	return p
}

const gapReads = 4

var errGap = errors.New("changes are missing from the feed")

// checkGaps fails unless the changes follow the number after without a gap, and reach the limit or the head.
func checkGaps(changes []numberedChange, after, head, limit int) error {
	if lastGap(changes, after, head, limit) != 0 {
		return errGap
	}
	return nil
}

// lastGap returns the highest number that is missing, or 0. For a reader who is past the head, it is the reader's own.
func lastGap(changes []numberedChange, after, head, limit int) (missing int) {
	for _, c := range changes {
		if c.number != after+1 {
			missing = c.number - 1
		}
		after = c.number
	}
	if len(changes) <= limit && after != head {
		return max(after, head)
	}
	return missing
}

// changesAfter returns more than limit changes, or else all up to the head.
func (r Reader) changesAfter(ctx context.Context, limit int, from position) ([]numberedChange, backlog, error) {
	state, err := r.numberPending(ctx, from.number+limit)
	if err != nil || (from.number == state.head && from.mark == state.mark) {
		return nil, state, err
	}
	// The cursor's own change is read too, for its mark. It may have expired, unlike those after it.
	changes, err := r.readRuns(ctx, max(from.number-1, 0), state.head, limit+1, time.Time{})
	if err != nil {
		return nil, state, err
	}
	if len(changes) > 0 && changes[len(changes)-1].number == state.head {
		state.mark = markOf(changes[len(changes)-1].ChangeItem)
	}
	if len(changes) > 0 && changes[0].number == from.number {
		if from.mark != 0 && from.mark != markOf(changes[0].ChangeItem) {
			return nil, state, ErrCursorExpired
		}
		changes = changes[1:]
	}
	return changes, state, checkGaps(changes, from.number, state.head, limit)
}

// oldestChanges is changesAfter for a reader with no cursor. It passes over what has expired, deleted or not.
func (r Reader) oldestChanges(ctx context.Context, limit int, since time.Time) ([]numberedChange, backlog, error) {
	for after, wanted := 0, limit; ; {
		state, err := r.numberPending(ctx, wanted)
		if err != nil {
			return nil, state, err
		}
		changes, err := r.readRuns(ctx, after, state.head, limit, since)
		switch {
		case err != nil:
			return nil, state, err
		case len(changes) <= limit && !state.waitingSince.IsZero():
			if after, wanted = state.head, state.head+limit; len(changes) > 0 {
				after = changes[0].number - 1
			}
		case len(changes) > 0:
			return changes, state, checkGaps(changes, changes[0].number-1, state.head, limit)
		default:
			// Either all have expired, or the only run that has not is the one that a query can miss.
			last, err := r.table.ReadAtOnce(ctx, []string{table.RunKey(state.head)})
			runs, _ := table.DecodeItems[table.FeedItem](last, []string{table.RunKey(state.head)})
			if run := runs[table.RunKey(state.head)]; err == nil && hasChangeSince(run, since) {
				err = errGap
			}
			return nil, state, err
		}
	}
}
