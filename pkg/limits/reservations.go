package limits

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

var errSettled = errors.New("limits: there is no open reservation to settle")

// A Reservation is an estimated cost that has been spent, and can be replaced with the real cost.
// If it is never settled, the estimate stands. It is safe for concurrent use.
type Reservation struct {
	limiter  *Limiter
	key      *keyState
	estimate Costs
	decision Decision
	settled  atomic.Bool
}

// Reserve is [Limiter.AllowN] for work whose cost is known only afterwards, such as the tokens of a language model.
// It spends all of the estimate, or nothing. After a refusal or an error, the Reservation is nil.
//
// A policy that is missing from the estimate costs 1. An estimate of 0 is refused if the key's quota is 0, as in
// AllowN. Because a real cost will follow, it is also refused while the key is past its quota. A negative cost, a cost
// above its quota or an unknown policy fails with [ErrInvalidCost].
func (l *Limiter) Reserve(ctx context.Context, key string, estimate Costs) (*Reservation, Decision, error) {
	return l.reserve(ctx, key, estimate, false)
}

func (l *Limiter) reserve(
	ctx context.Context,
	key string,
	estimate Costs,
	failOpen bool,
) (*Reservation, Decision, error) {
	if err := estimate.validate(l.cfg.Policies); err != nil {
		return nil, Decision{}, err
	}
	ch, err := l.newCharge(ctx, key, estimate, 1)
	if err != nil {
		return nil, Decision{}, err
	}
	ch.refundable = true
	k := l.stateOf(key)
	d, err := l.spend(ctx, k, ch, failOpen)
	if !d.Allowed {
		return nil, d, err
	}
	return &Reservation{limiter: l, key: k, estimate: ch.costs, decision: d}, d, err
}

// Settle replaces the estimate with the actual cost. A policy that is missing from actual keeps its estimate.
// What was not used goes back to the windows that were charged. What was used beyond the estimate is charged now, even
// past the quota, and the key is then refused until it has recovered.
//
// Settle usually makes one call to DynamoDB, and none if nothing changes. It makes up to four if a refund fails, or
// finds that some of its counters have expired. A cancelled ctx does not stop it, since the work has been done.
// A refund is never sent twice, so if it is lost, the key stays overcharged until those windows end.
//
// A second Settle is an error, unless the first failed with [ErrInvalidCost].
func (r *Reservation) Settle(ctx context.Context, actual Costs) error {
	if r == nil {
		return errSettled
	}
	l := r.limiter
	if err := actual.validate(l.cfg.Policies); err != nil {
		return err
	}
	if r.settled.Swap(true) {
		return errSettled
	}
	st := settlement{unused: Costs{}, reservedAt: r.decision.at, extra: Costs{}}
	for name, estimated := range r.estimate {
		used, isGiven := actual[name]
		switch {
		case isGiven && used < estimated:
			st.unused[name] = estimated - used
		case isGiven && used > estimated:
			st.extra[name] = min(used-estimated, maxQuota)
		}
	}
	if r.decision.Local {
		l.settleLocally(r.key, st)
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.cfg.Timeout)
	defer cancel()
	seen, err := l.store.settle(ctx, r.key.hash, l.cfg.Now(), st, r.key.lastSeen())
	if err != nil {
		r.key.remember(snapshot{}) // the refund may have landed
		return fmt.Errorf("%w: %w", ErrNotSettled, err)
	}
	if seen.itemID != "" {
		r.key.remember(seen)
	}
	return nil
}
