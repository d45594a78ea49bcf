package leads

import (
	"context"
	"fmt"
	"time"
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

	number int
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
	// unreadSince is the earliest time that an unread change can have. Pending changes expire before they have a
	// number, so only this can tell that a reader has missed some.
	unreadSince time.Time
}

func (b Book) feedList() list { return list{agencyID: b.agencyID, prefix: runPrefix} }

func (b Book) feedCursor(p feedPosition) string {
	return b.feedList().cursor(fmt.Sprint(p.number, p.unreadSince.Unix()/3600))
}

func (b Book) parseFeedCursor(cursor string) (p feedPosition, err error) {
	text, err := b.feedList().position(cursor)
	if err != nil {
		return p, err
	}
	var number, hour uint32
	if _, err := fmt.Sscan(text, &number, &hour); err != nil {
		return p, ErrBadCursor
	}
	p = feedPosition{number: int(number), unreadSince: time.Unix(int64(hour)*3600, 0)}
	if b.now().Sub(p.unreadSince) > cursorLifetime {
		return p, ErrCursorExpired
	}
	return p, nil
}

// Changes returns the changes after a cursor, or from the oldest kept if the cursor is empty. It fails with
// ErrBadCursor or ErrCursorExpired.
func (b Book) Changes(ctx context.Context, limit int, cursor string) (Feed, error) {
	now := b.now()
	var numbered []numberedChange
	var state backlog
	var err error
	if cursor == "" {
		numbered, state, err = b.oldestChanges(ctx, limit, now.Add(-ChangeRetention))
	} else {
		numbered, state, err = b.changesAfter(ctx, limit, cursor)
	}
	if err != nil {
		return Feed{}, err
	}
	next := feedPosition{number: state.head, unreadSince: now}
	switch {
	case len(numbered) > limit:
		next = feedPosition{number: numbered[limit].number - 1, unreadSince: numbered[limit].At}
		numbered = numbered[:limit]
	case !state.waitingSince.IsZero():
		next.unreadSince = state.waitingSince
	}
	feed := Feed{HasMore: next.number < state.head || !state.waitingSince.IsZero()}
	feed.Next = b.feedCursor(next)
	feed.cursorAt = func(c Change) string { return b.feedCursor(feedPosition{number: c.number - 1, unreadSince: c.At}) }
	feed.Items, err = b.describe(ctx, numbered)
	return feed, err
}

// changesAfter returns more than limit changes, or else all up to the head.
func (b Book) changesAfter(ctx context.Context, limit int, cursor string) ([]numberedChange, backlog, error) {
	from, err := b.parseFeedCursor(cursor)
	if err != nil {
		return nil, backlog{}, err
	}
	state, err := b.numberPending(ctx, from.number+limit)
	if err != nil {
		return nil, state, err
	}
	changes, err := b.readRuns(ctx, from.number, state.head, limit, time.Time{})
	if err != nil {
		return nil, state, err
	}
	// Numbers have no gaps, so a missing one has expired. A cursor past the head is from before a restore.
	last := from.number + len(changes)
	if (len(changes) > 0 && changes[len(changes)-1].number != last) || (len(changes) <= limit && last != state.head) {
		return nil, state, ErrCursorExpired
	}
	return changes, state, nil
}

// oldestChanges is changesAfter for a reader with no cursor. It passes over what has expired, deleted or not.
func (b Book) oldestChanges(ctx context.Context, limit int, since time.Time) ([]numberedChange, backlog, error) {
	for wanted := limit; ; {
		state, err := b.numberPending(ctx, wanted)
		if err != nil {
			return nil, state, err
		}
		changes, err := b.readRuns(ctx, 0, state.head, limit, since)
		if err != nil || len(changes) > limit || state.waitingSince.IsZero() {
			return changes, state, err
		}
		wanted = state.head + limit
	}
}

// describe reads the leads and activities of the changes as they are now.
func (b Book) describe(ctx context.Context, numbered []numberedChange) ([]Change, error) {
	var leadIDs, activityKeys []string
	for _, c := range numbered {
		leadIDs = append(leadIDs, c.LeadID, c.MergedInto)
		if c.ActivityID != "" {
			activityKeys = append(activityKeys, activityPrefix(c.LeadID)+c.ActivityID)
		}
	}
	lookups, err := b.resolve(ctx, leadIDs...)
	if err != nil {
		return nil, err
	}
	activities, err := readItems[activityItem](ctx, b, activityKeys)
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(numbered))
	for i, c := range numbered {
		lead := lookups[c.LeadID].lead
		changes[i] = Change{
			ID: fmt.Sprintf("chg_%012d", c.number), Type: c.Type, LeadID: c.LeadID, MergedInto: c.MergedInto, At: c.At,
			Lead: lead, number: c.number,
		}
		if item, ok := activities[activityPrefix(c.LeadID)+c.ActivityID]; ok && lead != nil {
			changes[i].Activity = new(item.activity(lead.ID))
		}
		if c.Moved && lead == nil {
			// A copy has this activity under its former lead, where the erasure of the new one would miss it.
			changes[i].Activity = &Activity{ID: c.ActivityID, LeadID: c.LeadID, Type: "other", OccurredAt: c.At, CreatedAt: c.At}
		}
		if c.Type == LeadMerged {
			changes[i].MergedInto = mergeTarget(c.changeItem, lead, lookups[c.MergedInto].lead)
		}
	}
	return changes, nil
}

// mergeTarget is where a copy should move the activities of a merged lead. If the merge has been undone, and that lead
// has absorbed others since, a late reader already has their activities under it. Those must stay with it.
func mergeTarget(c changeItem, absorbed, survivor *Lead) string {
	switch {
	case absorbed == nil && survivor != nil:
		return c.LeadID
	case absorbed != nil && len(absorbed.Merged) > 0 && (survivor == nil || survivor.ID != absorbed.ID):
		return absorbed.ID
	}
	return c.MergedInto
}
