package leads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"letsrealty.io/api/internal/platform/dynamo"
)

// A ChangeType says what happened.
type ChangeType = string

// The types of change.
const (
	LeadCreated     ChangeType = "lead.created"
	LeadUpdated     ChangeType = "lead.updated"
	LeadMerged      ChangeType = "lead.merged"
	LeadErased      ChangeType = "lead.erased"
	ActivityCreated ChangeType = "activity.created"
)

// ChangeTypes lists the types of change.
func ChangeTypes() []ChangeType {
	return []ChangeType{LeadCreated, LeadUpdated, LeadMerged, LeadErased, ActivityCreated}
}

// A Change is one entry of the feed.
type Change struct {
	ID     string
	Type   ChangeType
	LeadID string
	// MergedInto is, for LeadMerged, the lead that absorbed LeadID.
	MergedInto string
	At         time.Time
	// Lead is the lead that answers for LeadID now. It and Activity are nil once the person is erased.
	Lead     *Lead
	Activity *Activity

	// before is the position of a reader who has not taken this change.
	before feedPosition
}

// A Feed is a page of changes, oldest first. Its Next is never empty.
type Feed struct {
	Page[Change]
	HasMore bool
}

// A feedPosition is what a cursor of the feed holds.
type feedPosition struct {
	// number is that of the last change read.
	number int
	// mark is that change's, or 0 if it is not known. A restored table gives the number to another change.
	mark uint32
	// unreadSince is the earliest time that an unread change can have. Pending changes expire before they have a
	// number, so only this can tell that a reader has missed some.
	unreadSince time.Time
}

func (b Agency) feedList() list { return list{agencyID: b.agencyID, prefix: runPrefix} }

func (b Agency) feedCursor(p feedPosition) string {
	return b.feedList().cursor(fmt.Sprint(p.number, p.unreadSince.Unix()/3600, p.mark))
}

func (b Agency) parseFeedCursor(cursor string) (p feedPosition, err error) {
	text, err := b.feedList().position(cursor)
	if err != nil {
		return p, err
	}
	// The second release's cursors have no mark.
	var number, hour, mark uint32
	if read, _ := fmt.Sscan(text, &number, &hour, &mark); read < 2 {
		return p, ErrBadCursor
	}
	p = feedPosition{number: int(number), mark: mark, unreadSince: time.Unix(int64(hour)*3600, 0)}
	if b.now().Sub(p.unreadSince) > cursorLifetime {
		return p, ErrCursorExpired
	}
	return p, nil
}

// Changes returns the changes after a cursor, or from the oldest kept if the cursor is empty. It fails with
// ErrBadCursor or ErrCursorExpired.
func (b Agency) Changes(ctx context.Context, limit int, cursor string) (Feed, error) {
	now := b.now()
	var numbered []numberedChange
	var state backlog
	var err error
	// A query can miss the run of a transaction whose head it has been told of. A gap is real only if it lasts.
	reads := 0
	cutShort := dynamo.UntilDone(ctx, func() (bool, error) {
		if cursor == "" {
			numbered, state, err = b.oldestChanges(ctx, limit, now.Add(-ChangeRetention))
		} else {
			numbered, state, err = b.changesAfter(ctx, limit, cursor)
		}
		reads++
		return !errors.Is(err, errGap) || reads == gapReads, nil
	})
	switch {
	case errors.Is(err, errGap) && cursor != "":
		return Feed{}, cmp.Or(cutShort, ErrCursorExpired)
	case err != nil && !errors.Is(err, errGap):
		return Feed{}, err
	}
	next := feedPosition{number: state.head, mark: state.mark, unreadSince: now}
	switch {
	case len(numbered) > limit:
		next, numbered = positionBefore(numbered, limit), numbered[:limit]
	case !state.waitingSince.IsZero():
		next.unreadSince = state.waitingSince
	}
	feed := Feed{HasMore: next.number < state.head || !state.waitingSince.IsZero()}
	feed.Next = b.feedCursor(next)
	feed.cursorAt = func(c Change) string { return b.feedCursor(c.before) }
	feed.Items, err = b.loadChanges(ctx, numbered)
	return feed, err
}

func positionBefore(changes []numberedChange, i int) feedPosition {
	p := feedPosition{number: changes[i].number - 1, unreadSince: changes[i].At}
	if i > 0 {
		p.mark = changes[i-1].mark()
	}
	return p
}

const gapReads = 4

var errGap = errors.New("changes are missing from the feed")

// checkGaps fails unless the changes follow the number after without a gap, and reach the limit or the head.
func checkGaps(changes []numberedChange, after, head, limit int) error {
	last := after + len(changes)
	if (len(changes) > 0 && changes[len(changes)-1].number != last) || (len(changes) <= limit && last != head) {
		return errGap
	}
	return nil
}

// changesAfter returns more than limit changes, or else all up to the head.
func (b Agency) changesAfter(ctx context.Context, limit int, cursor string) ([]numberedChange, backlog, error) {
	from, err := b.parseFeedCursor(cursor)
	if err != nil {
		return nil, backlog{}, err
	}
	state, err := b.numberPending(ctx, from.number+limit)
	if err != nil || (from.number == state.head && from.mark == state.mark) {
		return nil, state, err
	}
	// The cursor's own change is read too, for its mark. It may have expired, unlike those after it.
	changes, err := b.readRuns(ctx, max(from.number-1, 0), state.head, limit+1, time.Time{})
	if err != nil {
		return nil, state, err
	}
	if len(changes) > 0 && changes[len(changes)-1].number == state.head {
		state.mark = changes[len(changes)-1].mark()
	}
	if len(changes) > 0 && changes[0].number == from.number {
		if from.mark != 0 && from.mark != changes[0].mark() {
			return nil, state, ErrCursorExpired
		}
		changes = changes[1:]
	}
	return changes, state, checkGaps(changes, from.number, state.head, limit)
}

// oldestChanges is changesAfter for a reader with no cursor. It passes over what has expired, deleted or not.
func (b Agency) oldestChanges(ctx context.Context, limit int, since time.Time) ([]numberedChange, backlog, error) {
	for after, wanted := 0, limit; ; {
		state, err := b.numberPending(ctx, wanted)
		if err != nil {
			return nil, state, err
		}
		changes, err := b.readRuns(ctx, after, state.head, limit, since)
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
			last, err := b.readAtOnce(ctx, []string{runKey(state.head)})
			runs, _ := decodeItems[feedItem](last, []string{runKey(state.head)})
			if run := runs[runKey(state.head)]; err == nil && run.hasChangeSince(since) {
				err = errGap
			}
			return nil, state, err
		}
	}
}
