package limits

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// A demand is what one request asks of a key: the policies, with the key's quotas, and a cost in each.
type demand struct {
	policies []Policy
	costs    []int
	// refundable marks a reservation.
	refundable bool
}

// uniformDemand has the same cost in every policy.
func uniformDemand(policies []Policy, cost int) (demand, error) {
	if cost < 0 {
		return demand{}, fmt.Errorf("%w: it is %d, and must not be negative", ErrInvalidCost, cost)
	}
	return newDemand(policies, slices.Repeat([]int{cost}, len(policies)))
}

func newDemand(policies []Policy, costs []int) (demand, error) {
	// A key with a quota of 0 is refused like any that has spent its quota, whatever the cost.
	isShut := slices.ContainsFunc(policies, func(p Policy) bool { return p.Quota == 0 })
	for i, p := range policies {
		switch {
		case p.isUnlimited():
			costs[i] = 0
		case p.Quota == 0:
			costs[i] = max(costs[i], 1)
		case costs[i] > p.Quota && !isShut:
			return demand{}, fmt.Errorf("%w: it is %d, and the quota of policy %q is %d",
				ErrInvalidCost, costs[i], p.Name, p.Quota)
		}
	}
	return demand{policies: policies, costs: costs}, nil
}

func (d demand) isUnlimited() bool { return len(limitedOf(d.policies)) == 0 }

// isUniform tells that the policies count in the same units.
func (d demand) isUniform() bool {
	var costs []int
	for i, p := range d.policies {
		if !p.isUnlimited() {
			costs = append(costs, d.costs[i])
		}
	}
	return len(slices.Compact(costs)) == 1
}

func (d demand) fits(t tally, now time.Time) bool {
	return emptyCharge(len(d.policies)).with(d).fits(d.policies, t, now)
}

// A charge adds its costs to the policies, provided that none has spent more than its entry in atMost.
type charge struct {
	costs, atMost []int
	refundable    bool
}

const unchecked = math.MaxInt

func emptyCharge(policies int) charge {
	return charge{costs: make([]int, policies), atMost: slices.Repeat([]int{unchecked}, policies)}
}

// with returns the charge that holds only if ch does, and the demand fits its own quotas after it.
func (ch charge) with(d demand) charge {
	ch = charge{costs: slices.Clone(ch.costs), atMost: slices.Clone(ch.atMost), refundable: ch.refundable || d.refundable}
	for i, p := range d.policies {
		if !p.isUnlimited() {
			ch.costs[i] += d.costs[i]
			ch.atMost[i] = min(ch.atMost[i], p.Quota-ch.costs[i])
		}
	}
	return ch
}

func (ch charge) fits(policies []Policy, t tally, now time.Time) bool {
	for i, p := range policies {
		if t[i].usedIn(p, p.slotAt(now)) > ch.atMost[i] {
			return false
		}
	}
	return true
}
