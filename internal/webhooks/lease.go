package webhooks

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"letsrealty.io/api/internal/platform/dynamo"
)

const (
	// leaseTime covers reading one change and sending it, with clockMargin for the difference between two jobs' clocks.
	leaseTime   = 25 * time.Second
	clockMargin = 3 * time.Second
	// checkpointInterval is how often a sender saves the cursor and renews the lease. That is also when it learns that
	// the endpoint has been edited or deleted.
	checkpointInterval = 250 * time.Millisecond
)

var (
	errLeaseLost     = errors.New("another job owns the endpoint's lease, or the endpoint has been deleted")
	errLeaseTooShort = errors.New("the lease would have ended during the delivery")
)

// progress is what a sender has done since it took the lease.
type progress struct {
	// from is the endpoint as it was before the lease was taken.
	from                  Endpoint
	cursor                string
	succeededAt, failedAt time.Time
	failure               Result
	isCursorLost          bool
}

// applyTo records the progress on the endpoint. If the agency has edited the endpoint meanwhile, the edit wins.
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
		e.recordFailure(p.failure, p.failedAt)
	}
	if p.isCursorLost {
		e.disable("Disabled: its cursor has expired, or is from after a restore. " +
			"Read your leads again, then PATCH the endpoint with a new cursor and enabled: true.")
	}
}

// takeLease fails with errLeaseLost if the endpoint has changed since the sender read it.
func (s *sender) takeLease(ctx context.Context) error {
	s.token = rand.Text()
	return s.update(ctx, s.endpoint.Version, func(e *Endpoint) {
		e.LeaseOwner = s.token
		e.LeaseUntil = s.Store.now().Add(leaseTime)
	})
}

func (s *sender) isCheckpointDue() bool {
	renewedAt := s.endpoint.LeaseUntil.Add(-leaseTime)
	return s.Store.now().Sub(renewedAt) > checkpointInterval
}

// checkpoint saves the progress and renews the lease.
func (s *sender) checkpoint(ctx context.Context, done progress) error {
	return s.update(ctx, "", func(e *Endpoint) {
		done.applyTo(e)
		e.LeaseUntil = s.Store.now().Add(leaseTime)
	})
}

// releaseLease saves the progress even if the job has been cancelled, so that what was sent is not sent again.
func (s *sender) releaseLease(ctx context.Context, done progress) error {
	return s.update(context.WithoutCancel(ctx), "", func(e *Endpoint) {
		done.applyTo(e)
		e.LeaseOwner, e.LeaseUntil = "", time.Time{}
	})
}

// update changes the endpoint, provided that this sender owns its lease or that it still has the given version.
// Otherwise it fails with errLeaseLost.
func (s *sender) update(ctx context.Context, version string, change func(*Endpoint)) error {
	return dynamo.UntilDone(ctx, func() (done bool, err error) {
		e := s.endpoint
		if e.ID == "" || (e.LeaseOwner != s.token && e.Version != version) {
			return false, errLeaseLost
		}
		change(&e)
		saved, err := s.Store.save(ctx, &e)
		if err != nil {
			return false, err
		}
		if saved {
			s.endpoint = e
			return true, nil
		}
		// If the SDK sent the write twice, the second failed only because the first had succeeded.
		err = s.reread(ctx)
		return s.endpoint.Version == e.Version, err
	})
}

func (s *sender) reread(ctx context.Context) error {
	e, err := s.Store.Get(ctx, s.endpoint.AgencyID, s.endpoint.ID)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	s.endpoint = e
	return nil
}
