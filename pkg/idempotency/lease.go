package idempotency

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	// leaseLength is the longest that a dead attempt blocks its key.
	leaseLength = 12 * time.Second
	// renewalMargin is how long before its end a lease is renewed. Most requests finish before their first renewal.
	renewalMargin     = 4 * time.Second
	retryRenewalAfter = 500 * time.Millisecond
)

// A lease is the time for which an attempt's claim keeps other attempts out. Committing once does not depend on it, or
// on clocks that agree: every write checks who owns the record. A request without a key has a nil lease.
type lease struct {
	store store
	claim claim
	// limit is the latest that the lease may end.
	limit time.Time

	mu    sync.Mutex
	until time.Time
}

func newLease(s store, c claim, maxLease time.Duration) *lease {
	l := &lease{store: s, claim: c, limit: s.now().Add(maxLease)}
	l.until = l.nextEnd()
	return l
}

func (l *lease) nextEnd() time.Time {
	return slices.MinFunc([]time.Time{l.store.now().Add(leaseLength), l.limit}, time.Time.Compare)
}

func (l *lease) end() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until
}

// keepAlive renews the lease in the background until stop is called.
func (l *lease) keepAlive(ctx context.Context, onFailure func(error)) (stop func()) {
	if l == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for l.end().Before(l.limit) {
			timeToRenewal := l.end().Sub(l.store.now()) - renewalMargin
			select {
			case <-time.After(max(timeToRenewal, retryRenewalAfter)):
			case <-ctx.Done():
				return
			}
			err := l.renew(ctx)
			if errors.Is(err, errConditionFailed) || ctx.Err() != nil {
				return
			}
			onFailure(err)
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}
}

func (l *lease) renew(ctx context.Context) error {
	until := l.nextEnd()
	if err := l.store.renew(ctx, l.claim, until); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = until
	return nil
}

// confirm fails if another attempt has taken the key. It calls DynamoDB only if the lease has run out.
func (l *lease) confirm(ctx context.Context) error {
	if l == nil || l.store.now().Before(l.end()) {
		return nil
	}
	return l.renew(ctx)
}
