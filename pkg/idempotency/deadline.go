package idempotency

import (
	"context"
	"time"
)

// A deadline divides a request's time between the work, the commit and the response. Most requests outside Lambda have
// no deadline. Their work has no limit, and only Config.StoreTimeout bounds the calls to DynamoDB.
type deadline struct {
	// at is when the request should have been answered, or zero.
	at time.Time
	// reserve is the time before that which is set aside to commit and respond.
	reserve      time.Duration
	storeTimeout time.Duration
}

func newDeadline(ctx context.Context, cfg Config) deadline {
	at, hasDeadline := ctx.Deadline()
	if timeout := time.Now().Add(cfg.Timeout); cfg.Timeout > 0 && (!hasDeadline || timeout.Before(at)) {
		at = timeout
	}
	reserve := min(max(time.Until(at)/5, 0), cfg.StoreTimeout)
	return deadline{at: at, reserve: reserve, storeTimeout: cfg.StoreTimeout}
}

func (d deadline) hasPassed() bool { return !d.at.IsZero() && !time.Now().Before(d.at) }

// leftForStore leaves the last quarter of the reserve for the response.
func (d deadline) leftForStore() time.Duration { return time.Until(d.at.Add(-d.reserve / 4)) }

func (d deadline) forWork(ctx context.Context) (context.Context, context.CancelFunc) {
	if d.at.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, d.at.Add(-d.reserve))
}

// forCommit bounds a write whose loss would make the work run again. If the work has overrun, the write gets fresh
// time, even though that makes the answer late.
func (d deadline) forCommit(ctx context.Context) (context.Context, context.CancelFunc) {
	if d.at.IsZero() || time.Until(d.at) < d.reserve {
		return context.WithTimeout(ctx, d.storeTimeout)
	}
	return context.WithTimeout(ctx, max(d.leftForStore(), time.Second))
}

// forCleanup bounds a call that follows a failure. It is short, because DynamoDB has probably just failed too.
func (d deadline) forCleanup(ctx context.Context) (context.Context, context.CancelFunc) {
	if d.at.IsZero() || d.hasPassed() {
		return context.WithTimeout(ctx, d.storeTimeout/2)
	}
	return context.WithTimeout(ctx, min(d.storeTimeout/2, d.leftForStore()))
}
