package idempotency

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// leaseGrace allows for clocks that differ. Safety does not depend on it: an attempt that has lost its key
	// cannot write.
	leaseGrace = 2 * time.Second
	// The first renewal comes a little after the deadline, when a process that is killed at its deadline is gone.
	firstRenewal = 500 * time.Millisecond
	// A renewal lasts three intervals, so the lease survives one that fails.
	renewalInterval = 2 * time.Second
	renewalLength   = 3 * renewalInterval
)

// A lease is how long an attempt's claim keeps other attempts out. A nil lease is that of a request without a key.
type lease struct {
	store store
	claim claim
	// renewFrom is when the renewals begin.
	renewFrom time.Time
	// limit is the latest that the lease may end, by the configured clock.
	limit time.Time

	mu    sync.Mutex
	until time.Time
}

// newLease returns a lease that lasts until a little after firstEnd, for work that should end by deadline.
func newLease(g *Guard, c claim, firstEnd, deadline time.Time) *lease {
	now := g.cfg.Now()
	l := &lease{
		store: g.store, claim: c, renewFrom: firstEnd.Add(firstRenewal),
		limit: now.Add(g.cfg.MaxLease), until: now.Add(time.Until(firstEnd) + leaseGrace),
	}
	if firstEnd.Before(deadline) {
		// The work is expected to outlast this lease, so it must survive a renewal that fails.
		l.renewFrom = firstEnd.Add(leaseGrace - renewalLength)
	}
	return l
}

func (l *lease) end() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until
}

// renewWhileRunning keeps the lease alive until stop is called. Work that ends before the first renewal causes no call.
func (l *lease) renewWhileRunning(ctx context.Context, failed func(error)) (stop func()) {
	if l == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	timer := time.AfterFunc(time.Until(l.renewFrom), func() {
		defer close(done)
		for l.end().Before(l.limit) {
			if err := l.renew(ctx); errors.Is(err, errNotHeld) {
				return
			} else if ctx.Err() == nil {
				failed(err)
			}
			select {
			case <-time.After(renewalInterval):
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		if cancel(); !timer.Stop() {
			<-done
		}
	}
}

func (l *lease) renew(ctx context.Context) error {
	until := l.store.now().Add(renewalLength)
	if until.After(l.limit) {
		until = l.limit
	}
	// Past the limit this extends nothing, but still tells whether the key is held.
	if until.Before(l.end()) {
		until = l.end()
	}
	if err := l.store.renew(ctx, l.claim, until); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = until
	return nil
}

// confirm fails if another attempt has taken the key. It makes a call only once the lease has ended.
func (l *lease) confirm(ctx context.Context) error {
	if l == nil || l.store.now().Before(l.end()) {
		return nil
	}
	return l.renew(ctx)
}
