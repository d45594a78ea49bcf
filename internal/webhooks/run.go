package webhooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/telemetry"
)

const (
	// A lease covers reading a change and sending it, with a margin for the difference between two workers' clocks.
	leaseTime   = 25 * time.Second
	clockMargin = 3 * time.Second
	// checkpointInterval is how often a worker saves the cursor, and so learns of an edit or a deletion.
	checkpointInterval = 250 * time.Millisecond
	pageSize           = 100
)

var (
	errNotHolder = errors.New("the endpoint is another worker's, or is gone")
	errTooSlow   = errors.New("the lease would have ended during the delivery")
)

// A run is one worker's work on one endpoint.
type run struct {
	Deliverer
	// endpoint is as it was last read or written.
	endpoint Endpoint
	stopAt   time.Time
	token    string
}

func (r *run) now() time.Time { return r.Store.now().UTC().Truncate(time.Millisecond) }

// work delivers until there is nothing to do for now. It returns when to look again, or zero for never.
//
// It looks at the feed once more after each release. A worker that was woken meanwhile, and found the lease taken, relies on that.
func (r *run) work(ctx context.Context) (next time.Time, err error) {
	for hasFailed := false; ; {
		e, now := r.endpoint, r.now()
		wait := e.NextAttemptAt.Sub(now)
		switch {
		case e.IsDisabled || e.ID == "":
			return time.Time{}, nil
		case e.LeaseUntil.After(now):
			return e.LeaseUntil, nil
		case wait > 0 && (!hasFailed || wait > r.MaxWait || e.NextAttemptAt.After(r.stopAt)):
			return e.NextAttemptAt, nil
		case now.After(r.stopAt):
			return now, nil
		case wait > 0:
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return next, ctx.Err()
			}
			hasFailed, err = false, r.reread(ctx)
		default:
			next, err = r.sendPage(ctx)
			hasFailed = r.endpoint.Failures > e.Failures
		}
		if (err != nil && !errors.Is(err, errNotHolder)) || !next.IsZero() {
			return next, err
		}
	}
}

// sendPage sends the next changes under a lease. If there was nothing to send, it returns when to look again.
func (r *run) sendPage(ctx context.Context) (next time.Time, err error) {
	e, lookedAt := r.endpoint, r.now()
	changes, err := r.Store.feedOf(e.AgencyID).Unloaded(ctx, pageSize, e.Cursor)
	isLost := errors.Is(err, feed.ErrCursorExpired) || errors.Is(err, page.ErrBadCursor)
	switch {
	case err != nil && !isLost:
		return next, err
	case !isLost && changes.Next == e.Cursor && !changes.HasMore:
		return nextIdleLook(e, lookedAt), nil
	}
	if isPaused, err := r.isPaused(ctx); err != nil || isPaused {
		return lookedAt.Add(pause), err
	}
	r.token = rand.Text()
	if err := r.update(
		ctx,
		e.Version,
		func(e *Endpoint) { e.Holder, e.LeaseUntil = r.token, r.now().Add(leaseTime) },
	); err != nil {
		return next, err
	}
	done := progress{from: e, cursor: e.Cursor, isLost: isLost}
	if err = nil; !isLost {
		err = r.sendAll(ctx, changes, &done)
	}
	// The release is tried even when the worker is stopping, so that what it has sent is not sent again.
	return next, cmp.Or(err, r.update(context.WithoutCancel(ctx), "", func(e *Endpoint) {
		done.applyTo(e)
		e.Holder, e.LeaseUntil = "", time.Time{}
	}))
}

func (r *run) isPaused(ctx context.Context) (bool, error) {
	agency, err := r.Accounts.Agency(ctx, r.endpoint.AgencyID)
	if errors.Is(err, accounts.ErrNotFound) {
		return true, nil
	}
	return agency.SuspendedAt != nil || !agency.IsMigrated(), err
}

// A progress is what a worker has done since it took the lease on the endpoint from.
type progress struct {
	from                  Endpoint
	cursor                string
	succeededAt, failedAt time.Time
	failure               Result
	isLost                bool
}

// applyTo leaves out what the agency has overtaken with an edit.
func (p progress) applyTo(e *Endpoint) {
	if e.Moves == p.from.Moves {
		e.Cursor = p.cursor
	}
	if !p.succeededAt.IsZero() {
		e.LastSuccessAt = p.succeededAt
	}
	if e.Edits != p.from.Edits {
		return
	}
	if p.cursor != p.from.Cursor {
		e.forgetFailures()
	}
	if !p.failedAt.IsZero() {
		e.fail(p.failure, p.failedAt)
	}
	if p.isLost {
		e.disable(
			"Disabled: its cursor has expired, or is from after a restore. Start your copy afresh, and set cursor and enabled.",
		)
	}
}

func (r *run) sendAll(ctx context.Context, changes feed.Feed, done *progress) error {
	for i, change := range changes.Items {
		if r.now().After(r.endpoint.LeaseUntil.Add(checkpointInterval - leaseTime)) {
			if goesOn, err := r.checkpoint(ctx, *done); !goesOn {
				return err
			}
		}
		if r.endpoint.Edits != done.from.Edits {
			return nil
		}
		if r.endpoint.wants(change) {
			result, err := r.send(ctx, change)
			if err != nil {
				return err
			}
			if result.Error != "" {
				done.failure, done.failedAt = result, r.now()
				return nil
			}
			done.succeededAt = r.now()
		}
		done.cursor = changes.CursorAfter(i + 1)
	}
	done.cursor = changes.Next
	return nil
}

func (r *run) checkpoint(ctx context.Context, done progress) (goesOn bool, err error) {
	if isPaused, err := r.isPaused(ctx); err != nil || isPaused || r.now().After(r.stopAt) {
		return false, err
	}
	err = r.update(ctx, "", func(e *Endpoint) {
		done.applyTo(e)
		e.LeaseUntil = r.now().Add(leaseTime)
	})
	return err == nil, err
}

// send reads the change's lead at the last moment, so that a person who has been erased is never sent. Its error is
// ours, and the result's is the receiver's.
func (r *run) send(ctx context.Context, change feed.Change) (Result, error) {
	e, loaded := r.endpoint, []feed.Change{change}
	if err := r.Store.feedOf(e.AgencyID).Load(ctx, loaded); err != nil {
		return Result{}, err
	}
	body, err := r.Encode(loaded[0])
	start := r.now()
	if err == nil && start.Add(SendTimeout+clockMargin).After(e.LeaseUntil) {
		err = errTooSlow
	}
	if err != nil {
		return Result{}, err
	}
	result := Send(ctx, r.Transport, Message{
		URL:     e.URL,
		ID:      MessageID(e.AgencyID, change.ID, change.LeadID, change.At),
		Secrets: e.secrets(start),
		Body:    body,
		At:      start,
	})
	r.Log(ctx, telemetry.Delivery{
		AgencyID: e.AgencyID, EndpointID: e.ID, ChangeID: change.ID,
		Status: result.Status, Duration: r.now().Sub(start), Age: start.Sub(change.At),
	})
	if result.Error != "" {
		return result, ctx.Err()
	}
	return result, nil
}

// update changes the endpoint while this run holds its lease, or while it still has the given version. If it does
// neither, it fails with errNotHolder.
func (r *run) update(ctx context.Context, version string, change func(*Endpoint)) error {
	return dynamo.UntilDone(ctx, func() (done bool, err error) {
		e := r.endpoint
		if e.ID == "" || (e.Holder != r.token && e.Version != version) {
			return false, errNotHolder
		}
		change(&e)
		if done, err = r.Store.save(ctx, &e); done {
			r.endpoint = e
		} else if err == nil {
			err = r.reread(ctx)
		}
		// The SDK can have sent the write twice.
		return done || r.endpoint.Version == e.Version, err
	})
}

// reread leaves an empty endpoint in place of one that is gone.
func (r *run) reread(ctx context.Context) error {
	e, err := r.Store.Get(ctx, r.endpoint.AgencyID, r.endpoint.ID)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	r.endpoint = e
	return nil
}
