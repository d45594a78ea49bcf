package limits

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Costs says what a request spends in each policy, by the policy's name.
type Costs map[string]int

func (c Costs) validate(policies []Policy) error {
	for name, cost := range c {
		if indexOf(policies, name) < 0 {
			return fmt.Errorf("%w: %w %q", ErrInvalidCost, errUnknownPolicy, name)
		}
		if cost < 0 {
			return fmt.Errorf("%w: it is %d in policy %q, and must not be negative", ErrInvalidCost, cost, name)
		}
	}
	return nil
}

func (c Costs) negated() Costs {
	negated := Costs{}
	for name, cost := range c {
		negated[name] = -cost
	}
	return negated
}

// A charge asks to add costs to a key's counters, on condition that no policy goes past its quota.
// It can stand for one request, or for a batch of them.
type charge struct {
	// policies are all of the limiter's policies, in order, with the quotas that apply to this charge.
	policies []Policy
	costs    Costs
	// refundable marks a reservation.
	refundable bool
}

// newCharge returns the charge of one request. A policy that is missing from costs gets the default cost.
func (l *Limiter) newCharge(ctx context.Context, key string, costs Costs, defaultCost int) (charge, error) {
	policies, err := l.policiesOf(ctx, key)
	if err != nil {
		return charge{}, err
	}
	if defaultCost < 0 {
		return charge{}, fmt.Errorf("%w: it is %d, and must not be negative", ErrInvalidCost, defaultCost)
	}
	// A key with a quota of 0 gets an ordinary refusal, whatever the cost. Even a cost of 0 must not fit.
	isBlocked := slices.ContainsFunc(policies, func(p Policy) bool { return p.Quota == 0 })
	ch := charge{policies: policies, costs: Costs{}}
	for _, p := range policies {
		cost, isGiven := costs[p.Name]
		if !isGiven {
			cost = defaultCost
		}
		switch {
		case !p.isLimited():
			continue
		case p.Quota == 0:
			cost = max(cost, 1)
		case cost > p.Quota && !isBlocked:
			return charge{}, fmt.Errorf("%w: it is %d, and the quota of policy %q is %d", ErrInvalidCost, cost, p.Name, p.Quota)
		}
		ch.costs[p.Name] = cost
	}
	return ch, nil
}

func (ch charge) fits(c counts, now time.Time) bool {
	for _, p := range ch.policies {
		if p.isLimited() && c.left(p, now) < ch.costs[p.Name] {
			return false
		}
	}
	return true
}

// plus returns one charge for ch and another, which must have the same quotas.
func (ch charge) plus(other charge) charge {
	both := charge{policies: other.policies, costs: Costs{}, refundable: ch.refundable || other.refundable}
	for name, cost := range other.costs {
		both.costs[name] = ch.costs[name] + cost
	}
	return both
}
