package limits

import (
	"slices"
	"time"
)

// A tally is what is known of one key's counters: a series for each policy, in the policies' order. Without
// reservations counters only grow, so an old tally is still a lower bound.
type tally []series

// A series holds a policy's counters from one slot on. Counters outside it are 0.
type series struct {
	first  int64
	counts []int
}

func (s *series) set(slot int64, count int) {
	if index := int(slot - s.first); index >= 0 {
		s.counts = append(s.counts, make([]int, max(index+1-len(s.counts), 0))...)
		s.counts[index] = count
	}
}

// usedIn returns how much of the quota a request in the slot finds spent.
func (s series) usedIn(p Policy, slot int64) (used int) {
	for index := max(slot-s.first, 0); index <= slot+p.reach()-s.first && index < int64(len(s.counts)); index++ {
		used = max(used, s.counts[index])
	}
	return used
}

// waitUntil returns how long it takes, with no further requests, until no more than atMost is spent.
func (s series) waitUntil(p Policy, now time.Time, atMost int) time.Duration {
	slot := p.slotAt(now)
	if !p.Sliding {
		return p.slotStart(slot + 1).Sub(now)
	}
	if atMost < 0 { // the quota is 0, and no wait is enough
		return p.Window
	}
	for s.usedIn(p, slot) > atMost {
		slot++
	}
	return max(p.slotStart(slot).Sub(now), 0)
}

func emptyTally(policies []Policy, now time.Time) tally {
	t := make(tally, len(policies))
	for i, p := range policies {
		t[i].first = p.slotAt(now)
	}
	return t
}

// plus returns the tally after a charge at now. Negative costs give the tally before it.
func (t tally) plus(policies []Policy, now time.Time, costs []int) tally {
	after := slices.Clone(t)
	for i, p := range policies {
		start := int(p.slotAt(now) - t[i].first)
		counts := slices.Concat(t[i].counts, make([]int, max(start+int(p.reach())+1-len(t[i].counts), 0)))
		for index := max(start, 0); index <= start+int(p.reach()); index++ {
			counts[index] += costs[i]
		}
		after[i].counts = counts
	}
	return after
}

// sum adds up tallies from now on. Any of them may be nil.
func sum(policies []Policy, now time.Time, tallies ...tally) tally {
	total := emptyTally(policies, now)
	for _, t := range tallies {
		for i, s := range t {
			for offset, count := range s.counts {
				slot := s.first + int64(offset)
				total[i].set(slot, total[i].at(slot)+count)
			}
		}
	}
	return total
}

func (s series) at(slot int64) int {
	if index := slot - s.first; index >= 0 && index < int64(len(s.counts)) {
		return s.counts[index]
	}
	return 0
}
