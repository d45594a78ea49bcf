package limits

import (
	"context"
	"errors"
	"sync"
	"time"

	"letsrealty.io/api/pkg/internal/table"
)

// minOutage is the shortest wait that suggests an outage. A request with a very near deadline gives up sooner than
// this, and that must not stop other keys from being counted in DynamoDB.
const minOutage = 500 * time.Millisecond

// spendOrFailOpen decides a charge in DynamoDB if it can, and otherwise in memory.
// When a call has just failed, it returns both the local decision and the failure.
func (l *Limiter) spendOrFailOpen(ctx context.Context, k *keyState, ch charge) (Decision, error) {
	now := l.cfg.Now()
	// DynamoDB knows nothing of what this process admitted during an outage, so it cannot refuse on that account.
	local := k.localCounts()
	isFullLocally := local != nil && !ch.fits(local.plus(k.lastSeen().lowerBound(now)), now)
	if isFullLocally || !k.hot.allows(now, l.cfg.Timeout) || !l.outage.allows(now, l.cfg.Timeout) {
		return l.spendLocally(k, ch), nil
	}

	wait := l.cfg.Timeout
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2) // the other half is for the handler
	}
	callCtx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	d, err := l.spendInTable(callCtx, k, ch)
	if errors.Is(err, ErrUnavailable) && ctx.Err() == nil {
		wasHurried := callCtx.Err() != nil && wait < min(l.cfg.Timeout, minOutage)
		if wasHurried || table.IsBusy(err) || errors.Is(err, errLate) {
			k.hot.open(l.cfg.Now())
		} else {
			l.outage.open(l.cfg.Now())
		}
		return l.spendLocally(k, ch), err
	}
	if err == nil && !d.Remembered {
		k.hot.close()
		l.outage.close()
	}
	if d.Allowed && local != nil {
		d = ch.admitted(local.plus(k.lastSeen().counts), d.at)
	}
	return d, err
}

// localCounts may be read without the lock, because k.local is replaced and never changed.
func (k *keyState) localCounts() counts {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.local
}

// spendLocally decides a charge against the local counts plus the last counts that DynamoDB returned.
func (l *Limiter) spendLocally(k *keyState, ch charge) (d Decision) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := l.cfg.Now()
	if known := k.local.plus(k.last.counts); ch.fits(known, now) {
		k.local = k.local.withoutEnded(ch.policies, now)
		k.local.add(ch.policies, now, ch.costs)
		known.add(ch.policies, now, ch.costs)
		d = ch.admitted(known, now)
	} else {
		d = ch.refused(known, now)
	}
	d.Local = true
	return d
}

func (l *Limiter) settleLocally(k *keyState, st settlement) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := l.cfg.Now()
	k.local = k.local.withoutEnded(l.cfg.Policies, now)
	k.local.add(l.cfg.Policies, st.reservedAt, st.unused.negated())
	k.local.add(l.cfg.Policies, now, st.extra)
}

// A breaker is a circuit breaker: after a failure, it keeps requests from waiting for DynamoDB for a while, and then
// lets one request through as a probe. The zero value is closed, and allows every call.
type breaker struct {
	mu sync.Mutex
	// wait is the time between probes. It is 0 while the breaker is closed.
	wait      time.Duration
	nextProbe time.Time
	isProbing bool
}

// open notes a failure. Only a failed probe lengthens the wait, because one blip fails every request in flight.
func (b *breaker) open(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.wait == 0:
		b.wait = 2 * time.Second
	case b.isProbing:
		b.wait = min(2*b.wait, 30*time.Second)
	}
	b.isProbing = false
	b.nextProbe = now.Add(b.wait)
}

func (b *breaker) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.wait = 0
}

// allows lets one request probe when the wait is over, and holds the others back until that request's timeout.
func (b *breaker) allows(now time.Time, timeout time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.wait == 0 {
		return true
	}
	if now.Before(b.nextProbe) {
		return false
	}
	b.isProbing = true
	b.nextProbe = now.Add(timeout)
	return true
}
