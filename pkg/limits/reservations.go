package limits

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
)

// Costs says what a request spends, by policy name.
type Costs map[string]int

var (
	// ErrSettled is returned by a second [Reservation.Settle], and by one on the nil Reservation of a refusal.
	ErrSettled = errors.New("limits: there is no open reservation to settle")
	// ErrNotSettled wraps the failure of a settlement. The estimate may stand, and use beyond it may be uncounted.
	ErrNotSettled = errors.New("limits: the reservation may not have been settled")
)

// over returns the costs in the order of the policies, taking from defaults those that it lacks.
func (c Costs) over(policies []Policy, defaults []int) ([]int, error) {
	costs := slices.Clone(defaults)
	for name, cost := range c {
		i := indexOf(policies, name)
		if i < 0 {
			return nil, fmt.Errorf("%w: there is no policy %q", ErrInvalidCost, name)
		}
		if cost < 0 {
			return nil, fmt.Errorf("%w: it is %d in policy %q, and must not be negative", ErrInvalidCost, cost, name)
		}
		costs[i] = cost
	}
	return costs, nil
}

// A Reservation is an estimate that has been spent, and can be replaced with what was really used. One that is never
// settled keeps its estimate. It is safe for concurrent use.
type Reservation struct {
	limiter  *Limiter
	key      keyHash
	estimate demand
	// at is the date of the charge, which says in which windows it is.
	at time.Time
	// isLocal tells that the estimate was counted in this process only.
	isLocal bool
	settled atomic.Bool
}

// Reserve is [Limiter.AllowN] for work whose cost is known only afterwards, such as the tokens of a language model.
// It spends all of the estimate, or nothing. A policy that the estimate lacks costs 1, and one with a cost of 0
// refuses only a key that is past its quota. After a refusal or an error, the Reservation is nil.
//
// A negative cost, an unknown policy or a cost above its quota fails with [ErrInvalidCost].
func (l *Limiter) Reserve(ctx context.Context, key string, estimate Costs) (*Reservation, Decision, error) {
	return l.reserve(ctx, key, estimate, l.spend)
}

func (l *Limiter) reserve(
	ctx context.Context,
	key string,
	estimate Costs,
	spend spender,
) (*Reservation, Decision, error) {
	policies, err := l.policiesOf(ctx, key)
	if err != nil {
		return nil, Decision{}, err
	}
	costs, err := estimate.over(policies, slices.Repeat([]int{1}, len(policies)))
	if err != nil {
		return nil, Decision{}, err
	}
	d, err := newDemand(policies, costs)
	if err != nil {
		return nil, Decision{}, err
	}
	d.refundable = true
	hash := hashOf(key)
	result := spend(ctx, hash, d)
	if !result.decision.Allowed {
		return nil, result.decision, result.err
	}
	return &Reservation{
		limiter:  l,
		key:      hash,
		estimate: d,
		at:       result.at,
		isLocal:  result.decision.Local,
	}, result.decision, result.err
}

// Settle replaces the estimate with what was used, once. A policy that actual lacks keeps its estimate. What was not
// used goes back to the windows that were charged, and to no later one. What was used beyond it is charged now, even
// past the quota, and the key is then refused until it has recovered.
//
// It makes one call, or none if there is nothing to change. The work has been done, so a cancelled ctx does not stop
// it. A refund is never sent twice: if it is lost, the key stays overcharged until those windows end.
//
// After [ErrInvalidCost] the reservation is still open.
func (r *Reservation) Settle(ctx context.Context, actual Costs) error {
	if r == nil {
		return ErrSettled
	}
	used, err := actual.over(r.estimate.policies, r.estimate.costs)
	if err != nil {
		return err
	}
	if r.settled.Swap(true) {
		return ErrSettled
	}
	l := r.limiter
	s := settlement{extra: emptyCharge(len(used)), reservedAt: r.at, unused: make([]int, len(used))}
	for i, p := range r.estimate.policies {
		if difference := min(used[i], maxQuota) - r.estimate.costs[i]; !p.isUnlimited() {
			s.extra.costs[i], s.unused[i] = max(difference, 0), max(-difference, 0)
		}
	}
	if r.isLocal {
		l.fallback.settle(r.key, s)
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.cfg.Timeout)
	defer cancel()
	last, _ := l.snapshots.Get(r.key)
	seen, err := l.counters.settle(ctx, r.key, l.cfg.Now(), s, last)
	if err != nil {
		l.snapshots.Remove(r.key)
		return fmt.Errorf("%w: %w", ErrNotSettled, err)
	}
	if seen != nil {
		l.snapshots.Add(r.key, seen)
	}
	return nil
}
