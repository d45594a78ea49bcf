package limits

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A fallback counts in the process's own memory while DynamoDB cannot, for [Middleware.FailOpen].
type fallback struct {
	policies []Policy
	now      func() time.Time

	mu sync.Mutex
	// store is for failures of DynamoDB as a whole.
	store breaker
	keys  *simplelru.LRU[keyHash, *localKey]
}

type localKey struct {
	// spent is what this process has admitted without DynamoDB.
	spent tally
	// item is for failures of this key alone, so that a hot key costs no other its exact count.
	item breaker
}

func newFallback(cfg Config) *fallback {
	keys, _ := simplelru.NewLRU[keyHash, *localKey](cfg.RememberedKeys, nil) // New has checked the size
	return &fallback{policies: cfg.Policies, now: cfg.Now, keys: keys}
}

// A breaker keeps requests from waiting for a store that has just failed. The zero value lets all through.
type breaker struct {
	waits   *backoff.ExponentialBackOff
	nextTry time.Time
}

func (b *breaker) fail(now time.Time) {
	if b.waits == nil {
		b.waits = &backoff.ExponentialBackOff{InitialInterval: 2 * time.Second, Multiplier: 2, MaxInterval: 30 * time.Second}
	}
	b.nextTry = now.Add(b.waits.NextBackOff())
}

// admits lets one request try, and holds the others back for as long as that can take.
func (b *breaker) admits(now time.Time, timeout time.Duration) bool {
	if now.Before(b.nextTry) {
		return false
	}
	if b.waits != nil {
		b.nextTry = now.Add(timeout)
	}
	return true
}

// spendOrFallBack is spend with the fallback. It returns the failure that made it fall back beside the decision.
func (l *Limiter) spendOrFallBack(ctx context.Context, key keyHash, d demand) outcome {
	if !l.shouldCall(key, d) {
		return l.spendLocally(key, d)
	}
	wait := l.cfg.Timeout
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	callCtx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	result := l.spend(callCtx, key, d)
	if errors.Is(result.err, ErrUnavailable) && ctx.Err() == nil {
		wasHurried := callCtx.Err() != nil && wait < min(l.cfg.Timeout, 500*time.Millisecond)
		l.fallback.noteFailure(key, wasHurried || isOfOneKey(result.err))
		local := l.spendLocally(key, d)
		local.err = result.err
		return local
	}
	if result.err == nil && !result.decision.Remembered && !d.isUnlimited() {
		l.noteSuccess(key, d, &result)
	}
	return result
}

// shouldCall is false too if the key has no room once its local counts are added, which DynamoDB does not know of.
func (l *Limiter) shouldCall(key keyHash, d demand) bool {
	f, now := l.fallback, l.cfg.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if local, ok := f.keys.Get(key); ok {
		last, _ := l.snapshots.Get(key)
		if !d.fits(sum(f.policies, now, local.spent, l.knownTally(last, now)), now) ||
			!local.item.admits(now, l.cfg.Timeout) {
			return false
		}
	}
	return f.store.admits(now, l.cfg.Timeout)
}

func (f *fallback) noteFailure(key keyHash, ofOneKey bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if ofOneKey {
		f.localKey(key).item.fail(f.now())
	} else {
		f.store.fail(f.now())
	}
}

// noteSuccess also takes the key's local counts off what an admission reports as left.
func (l *Limiter) noteSuccess(key keyHash, d demand, result *outcome) {
	f := l.fallback
	f.mu.Lock()
	defer f.mu.Unlock()
	f.store = breaker{}
	if local, ok := f.keys.Get(key); ok {
		if local.item = (breaker{}); result.decision.Allowed {
			result.decision = l.withPolicies(admitted(d, l.withStored(key, local, result.at), result.at), d.policies)
		}
	}
}

// withStored adds what DynamoDB last said that the key had spent.
func (l *Limiter) withStored(key keyHash, local *localKey, now time.Time) tally {
	var stored tally
	if last, ok := l.snapshots.Get(key); ok {
		stored = last.tally
	}
	return sum(l.cfg.Policies, now, local.spent, stored)
}

func (l *Limiter) spendLocally(key keyHash, d demand) outcome {
	f := l.fallback
	f.mu.Lock()
	defer f.mu.Unlock()
	local, result := f.localKey(key), outcome{at: f.now()}
	if known := l.withStored(key, local, result.at); d.fits(known, result.at) {
		local.spent = sum(f.policies, result.at, local.spent).plus(f.policies, result.at, d.costs)
		result.decision = admitted(d, known.plus(f.policies, result.at, d.costs), result.at)
	} else {
		result.decision = refused(d, known, result.at)
	}
	result.decision.Local = true
	result.decision = l.withPolicies(result.decision, d.policies)
	return result
}

func (f *fallback) settle(key keyHash, s settlement) {
	f.mu.Lock()
	defer f.mu.Unlock()
	local, isRemembered := f.keys.Get(key)
	if !isRemembered {
		return
	}
	refunds := make([]int, len(s.unused))
	for i, unused := range s.unused {
		refunds[i] = -unused
	}
	now := f.now()
	local.spent = sum(
		f.policies,
		now,
		local.spent,
	).plus(
		f.policies,
		s.reservedAt,
		refunds,
	).plus(
		f.policies,
		now,
		s.extra.costs,
	)
}

func (f *fallback) localKey(key keyHash) *localKey {
	local, ok := f.keys.Get(key)
	if !ok {
		local = &localKey{}
		f.keys.Add(key, local)
	}
	return local
}
