package idempotency

import (
	"context"
	"time"
)

// workDeadline stops the work before the request's deadline, so that there is time left to commit and respond.
func (a *attempt) workDeadline() time.Time { return a.deadline.Add(-a.reserve) }

// storeDeadline leaves the last part of the request's time to respond.
func (a *attempt) storeDeadline() time.Time { return a.deadline.Add(-a.reserve / 4) }

// commitContext bounds a write whose loss would make the work run again. It gets fresh time if the request has
// little or none left, even though that makes the answer late.
func (a *attempt) commitContext(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := max(time.Until(a.storeDeadline()), time.Second)
	if time.Now().After(a.workDeadline()) {
		timeout = a.cfg.StoreTimeout
	}
	return context.WithTimeout(ctx, timeout)
}

// cleanupContext bounds a call that follows a failure. It is short, because the store has probably just failed too.
// It respects the request's deadline, unless work has overrun it already.
func (a *attempt) cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := a.cfg.StoreTimeout / 2
	if time.Now().Before(a.deadline) || a.report.Runs == 0 {
		timeout = min(timeout, time.Until(a.storeDeadline()))
	}
	return context.WithTimeout(ctx, timeout)
}
