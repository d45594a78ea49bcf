package webhooks

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/platform/telemetry"
)

const (
	pageSize = 100
	// longestWait is the longest that a job waits to retry, which covers the first three retries. Later retries are left
	// to the schedule.
	longestWait = 4 * firstRetry
)

// A Deliverer sends changes to endpoints. Any number of Deliverers can run at once, even for the same agency.
type Deliverer struct {
	Store     *Store
	Accounts  *accounts.Store
	Transport http.RoundTripper
	// Encode returns the body of a delivery: the change as GET /v1/changes shows it.
	Encode func(feed.Change) ([]byte, error)
	// Log is called once for each attempt.
	Log func(context.Context, telemetry.Delivery)
	// Invoke has [Deliverer.RunJob] called somewhere else, and returns without waiting for it.
	//
	// If Invoke is nil there are no jobs. Trigger and DispatchDue then deliver before they return, and leave every retry
	// to a later call.
	Invoke func(context.Context, Job) error
}

// deliverAgency works on all of an agency's endpoints at once, so that a slow endpoint delays no other.
func (d Deliverer) deliverAgency(ctx context.Context, agencyID string, stopAt time.Time) error {
	endpoints, err := d.Store.List(ctx, agencyID)
	if err != nil {
		return err
	}
	var senders errgroup.Group
	for _, e := range endpoints {
		senders.Go(func() error {
			s := &sender{Deliverer: d, endpoint: e, stopAt: stopAt}
			return s.run(ctx)
		})
	}
	return senders.Wait()
}

// isPaused reports whether an agency's deliveries must wait: it is suspended or gone, or its data is not migrated yet.
func (d Deliverer) isPaused(ctx context.Context, agencyID string) (bool, error) {
	agency, err := d.Accounts.Agency(ctx, agencyID)
	if errors.Is(err, accounts.ErrNotFound) {
		return true, nil
	}
	return agency.SuspendedAt != nil || !agency.IsMigrated(), err
}

// A sender is one job's work on one endpoint.
type sender struct {
	Deliverer
	// endpoint is the endpoint as it was last read or written. It is the zero value once the endpoint has been deleted.
	endpoint Endpoint
	stopAt   time.Time
	// token is stored as the endpoint's LeaseOwner while this sender has the lease.
	token string
}

// run sends page after page, until the endpoint has caught up or must wait.
//
// It reads the feed once more after each release of the lease. A change that was written meanwhile relies on that,
// because its own trigger found the lease taken and started no job.
func (s *sender) run(ctx context.Context) error {
	for {
		e := s.endpoint
		now := s.Store.now()
		wait := e.NextAttemptAt.Sub(now)
		var isDone bool
		var err error
		switch {
		case e.ID == "" || e.IsDisabled || e.LeaseUntil.After(now):
			return nil
		case wait <= 0:
			isDone, err = s.sendPage(ctx)
		case wait > longestWait || s.Invoke == nil:
			return nil
		case s.isOutOfTime():
			return s.handOver(ctx)
		default:
			err = s.sleep(ctx, min(wait, s.stopAt.Sub(now)))
		}
		if isDone || (err != nil && !errors.Is(err, errLeaseLost)) {
			return err
		}
	}
}

func (s *sender) isOutOfTime() bool { return !s.Store.now().Before(s.stopAt) }

// handOver has another job go on at once, so that the endpoint does not sit idle until the schedule's next turn.
func (s *sender) handOver(ctx context.Context) error {
	if s.Invoke == nil {
		return nil
	}
	return s.startJobs(ctx, []string{s.endpoint.AgencyID})
}

func (s *sender) sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return s.reread(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// sendPage sends the next page of the feed under the lease. isDone means that this sender has nothing more to do.
func (s *sender) sendPage(ctx context.Context) (isDone bool, err error) {
	e := s.endpoint
	changes, err := s.Store.feedOf(e.AgencyID).Unloaded(ctx, pageSize, e.Cursor)
	done := progress{from: e, cursor: e.Cursor, isCursorLost: isUnusableCursor(err)}
	if !done.isCursorLost && (err != nil || isCaughtUp(changes)) {
		return true, err
	}
	if isPaused, err := s.isPaused(ctx, e.AgencyID); err != nil || isPaused {
		return true, err
	}
	if s.isOutOfTime() {
		return true, s.handOver(ctx)
	}
	if err := s.takeLease(ctx); err != nil {
		return false, err
	}
	var sendErr error
	if !done.isCursorLost {
		sendErr = s.sendAll(ctx, changes, &done)
	}
	releaseErr := s.releaseLease(ctx, done)
	return false, cmp.Or(sendErr, releaseErr)
}

// sendAll sends the changes in order, and notes in done how far it got. It stops at the first failure.
func (s *sender) sendAll(ctx context.Context, changes feed.Feed, done *progress) error {
	for i, change := range changes.Items {
		if s.isCheckpointDue() {
			if isPaused, err := s.isPaused(ctx, s.endpoint.AgencyID); err != nil || isPaused || s.isOutOfTime() {
				return err
			}
			if err := s.checkpoint(ctx, *done); err != nil {
				return err
			}
		}
		if s.endpoint.Edits != done.from.Edits {
			return nil
		}
		if s.endpoint.wants(change) {
			result, err := s.send(ctx, change)
			if err != nil {
				return err
			}
			if result.Error != "" {
				done.failure, done.failedAt = result, s.Store.now()
				return nil
			}
			done.succeededAt = s.Store.now()
		}
		done.cursor = changes.CursorAfter(i + 1)
	}
	done.cursor = changes.Next
	return nil
}

// send makes one attempt. A failure of the receiver is in the Result, and the error is a failure on our side.
func (s *sender) send(ctx context.Context, change feed.Change) (Result, error) {
	e := s.endpoint
	// The lead is read at the last moment, so that a person who has just been erased is not sent.
	loaded := []feed.Change{change}
	if err := s.Store.feedOf(e.AgencyID).Load(ctx, loaded); err != nil {
		return Result{}, err
	}
	body, err := s.Encode(loaded[0])
	if err != nil {
		return Result{}, err
	}
	start := s.Store.now()
	if start.Add(SendTimeout + clockMargin).After(e.LeaseUntil) {
		return Result{}, errLeaseTooShort
	}
	result := Send(ctx, s.Transport, Message{
		URL:     e.URL,
		ID:      MessageID(e.AgencyID, change.ID, change.LeadID, change.At),
		Secrets: e.signingSecrets(start),
		Body:    body,
		At:      start,
	})
	s.Log(ctx, telemetry.Delivery{
		AgencyID:   e.AgencyID,
		EndpointID: e.ID,
		ChangeID:   change.ID,
		Status:     result.Status,
		Duration:   s.Store.now().Sub(start),
		Age:        start.Sub(change.At),
	})
	if result.Error != "" {
		// If the job itself was cancelled, the receiver is not to blame.
		return result, ctx.Err()
	}
	return result, nil
}
