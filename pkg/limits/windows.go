package limits

import (
	"maps"
	"time"
)

// Time is cut into slots, numbered from the Unix epoch, and a policy has one counter for each slot.
// Nothing ever resets a counter: a new window simply uses a new one.
//
// A fixed policy's slots are its windows. A request adds its cost to the counter of its own slot.
//
// A sliding policy has 20 slots to a window. A request adds its cost to its own slot and to the next 20. Each counter
// therefore holds the total of the window that ends in its slot, and DynamoDB can check it without adding anything up.
// This is how it would look with 3 slots to a window:
//
//	slot               10  11  12  13  14  15  16
//	a request in 10    +1  +1  +1  +1
//	a request in 12            +1  +1  +1  +1
//	counters            1   1   2   2   1   1   0
//
// A request counts for up to one slot longer than the window, so a greedy caller gets 20/21 of the quota.
const slotsPerSlidingWindow = 20

func (p Policy) slotLength() time.Duration {
	if p.Sliding {
		return p.Window / slotsPerSlidingWindow
	}
	return p.Window
}

func (p Policy) slotAt(t time.Time) int64 { return t.UnixMilli() / p.slotLength().Milliseconds() }

func (p Policy) slotStart(slot int64) time.Time {
	return time.UnixMilli(slot * p.slotLength().Milliseconds())
}

// laterSlots is the number of slots after its own to which a request adds its cost.
func (p Policy) laterSlots() int64 {
	if p.Sliding {
		return slotsPerSlidingWindow
	}
	return 0
}

// slotsAt returns the first and the last slot to which a request at t adds its cost.
func (p Policy) slotsAt(t time.Time) (first, last int64) {
	return p.slotAt(t), p.slotAt(t) + p.laterSlots()
}

// A counter identifies one of a key's counters, by its policy's name and its slot.
type counter struct {
	policy string
	slot   int64
}

// counts has the values of one key's counters. A counter that is missing is 0.
type counts map[counter]int

// left returns how much of the policy's quota a request at now can use. It is negative if the key is past its quota.
func (c counts) left(p Policy, now time.Time) int {
	used := 0
	first, last := p.slotsAt(now)
	for slot := first; slot <= last; slot++ {
		used = max(used, c[counter{p.Name, slot}])
	}
	return p.Quota - used
}

// timeUntilRoom returns how long it takes, with no further requests, until the policy has room for the cost.
// For a fixed policy that is always the end of the window.
func (c counts) timeUntilRoom(p Policy, now time.Time, cost int) time.Duration {
	first := p.slotAt(now)
	if !p.Sliding {
		return p.slotStart(first + 1).Sub(now)
	}
	if cost > p.Quota { // no wait is enough
		return p.Window
	}
	for slot := first; slot <= first+p.laterSlots(); slot++ {
		if c[counter{p.Name, slot}] > p.Quota-cost {
			first = slot + 1
		}
	}
	return max(p.slotStart(first).Sub(now), 0)
}

// add does in memory what a write dated at does in DynamoDB.
func (c counts) add(policies []Policy, at time.Time, costs Costs) {
	for _, p := range policies {
		first, last := p.slotsAt(at)
		for slot := first; slot <= last; slot++ {
			c[counter{p.Name, slot}] += costs[p.Name]
		}
	}
}

// plus returns new counts with the total of c and other.
func (c counts) plus(other counts) counts {
	total := counts{}
	maps.Copy(total, c)
	for k, n := range other {
		total[k] += n
	}
	return total
}

// withoutEnded returns new counts without the slots that have ended.
func (c counts) withoutEnded(policies []Policy, now time.Time) counts {
	current := counts{}
	for k, n := range c {
		if p := policies[indexOf(policies, k.policy)]; k.slot >= p.slotAt(now) {
			current[k] = n
		}
	}
	return current
}
