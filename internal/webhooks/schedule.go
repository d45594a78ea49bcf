package webhooks

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"letsrealty.io/api/internal/leads/feed"
)

const (
	// checksAtOnce is how many agencies are checked concurrently.
	checksAtOnce = 32
	// checkTime leaves the schedule a quarter of its minute in which to start the jobs.
	checkTime = 45 * time.Second
	// cursorRenewal is how often an idle endpoint gets a new cursor. A cursor expires after 30 days.
	cursorRenewal = 24 * time.Hour
)

// Trigger starts delivery for agencies that have just written something. It skips each agency that has no endpoint
// ready to receive.
func (d Deliverer) Trigger(ctx context.Context, agencyIDs ...string) error {
	distinct := slices.Compact(slices.Sorted(slices.Values(agencyIDs)))
	due, _, err := checkEach(ctx, distinct, func(ctx context.Context, agencyID string) (time.Time, error) {
		endpoints, err := d.Store.List(ctx, agencyID)
		now := d.Store.now()
		if slices.ContainsFunc(endpoints, func(e Endpoint) bool { return e.isReady(now) }) {
			return now, nil
		}
		return time.Time{}, err
	})
	return errors.Join(err, d.startJobs(ctx, due))
}

// DispatchDue goes through the agencies that have an enabled endpoint, and starts delivery for those with a change
// that could be sent now. lag is the longest that any such change has been waiting for a job.
//
// An agency with nothing to deliver costs three reads, and starts no job.
func (d Deliverer) DispatchDue(ctx context.Context) (lag time.Duration, err error) {
	agencyIDs, err := d.Store.listedAgencies(ctx)
	if err != nil {
		return 0, err
	}
	// If the list is ever too long for one turn, a new order each turn keeps its end from being missed every time.
	order := rand.New(rand.NewPCG(uint64(d.Store.now().UnixMilli()), 0))
	order.Shuffle(len(agencyIDs), func(i, j int) { agencyIDs[i], agencyIDs[j] = agencyIDs[j], agencyIDs[i] })

	checking, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	due, oldest, err := checkEach(checking, agencyIDs, d.checkAgency)
	if len(due) > 0 {
		lag = max(0, d.Store.now().Sub(oldest))
	}
	return lag, errors.Join(err, d.startJobs(ctx, due))
}

// checkEach calls check for several agencies at once. check returns the time since which the agency has needed a job,
// or the zero time if it needs none. A failure for one agency does not stop the others, and the first is returned.
func checkEach(
	ctx context.Context,
	agencyIDs []string,
	check func(ctx context.Context, agencyID string) (time.Time, error),
) (due []string, oldest time.Time, err error) {
	var mu sync.Mutex
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for _, agencyID := range agencyIDs {
		checks.Go(func() error {
			since, err := check(ctx, agencyID)
			if since.IsZero() {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			if len(due) == 0 || since.Before(oldest) {
				oldest = since
			}
			due = append(due, agencyID)
			return err
		})
	}
	err = checks.Wait()
	return due, oldest, err
}

// checkAgency returns the time since which a listed agency has needed a job, or the zero time. Along the way it renews
// idle cursors, and takes an agency with no enabled endpoint off the list.
func (d Deliverer) checkAgency(ctx context.Context, agencyID string) (since time.Time, err error) {
	endpoints, err := d.Store.List(ctx, agencyID)
	if err != nil {
		return time.Time{}, err
	}
	if !slices.ContainsFunc(endpoints, Endpoint.Enabled) {
		return time.Time{}, d.Store.unlist(ctx, agencyID)
	}
	// Endpoints that have caught up usually have the same cursor, so one read of the feed serves them all.
	pages := map[string]feed.Feed{}
	for _, e := range endpoints {
		if !e.isReady(d.Store.now()) {
			continue
		}
		next, wasRead := pages[e.Cursor]
		if !wasRead {
			next, err = d.Store.feedOf(agencyID).Unloaded(ctx, 1, e.Cursor)
			if isUnusableCursor(err) {
				// The job disables the endpoint, and says why.
				return d.unlessPaused(ctx, agencyID, d.Store.now())
			}
			if err != nil {
				return time.Time{}, err
			}
			pages[e.Cursor] = next
		}
		if !isCaughtUp(next) {
			return d.unlessPaused(ctx, agencyID, d.waitingSince(e, next))
		}
		if err := d.renewCursor(ctx, e, next.Next); err != nil {
			return time.Time{}, err
		}
	}
	return time.Time{}, nil
}

func isCaughtUp(next feed.Feed) bool { return len(next.Items) == 0 && !next.HasMore }

// waitingSince returns when the endpoint's next change could first have been sent. Time spent waiting for the receiver
// does not count, so that a failing receiver does not set off the operator's alarm.
func (d Deliverer) waitingSince(e Endpoint, next feed.Feed) time.Time {
	if len(next.Items) == 0 {
		return d.Store.now()
	}
	times := []time.Time{next.Items[0].At, e.UpdatedAt, e.LastSuccessAt, e.NextAttemptAt, e.LeaseUntil}
	return slices.MaxFunc(times, time.Time.Compare)
}

func (d Deliverer) unlessPaused(ctx context.Context, agencyID string, since time.Time) (time.Time, error) {
	isPaused, err := d.isPaused(ctx, agencyID)
	if err != nil || isPaused {
		return time.Time{}, err
	}
	return since, nil
}

// renewCursor gives an idle endpoint a new cursor for the same position, once a day.
func (d Deliverer) renewCursor(ctx context.Context, e Endpoint, cursor string) error {
	now := d.Store.now()
	if now.Sub(e.CursorRenewedAt) < cursorRenewal {
		return nil
	}
	e.Cursor = cursor
	e.CursorRenewedAt = now
	// If the endpoint has changed meanwhile, the next turn tries again.
	_, err := d.Store.save(ctx, &e)
	return err
}
