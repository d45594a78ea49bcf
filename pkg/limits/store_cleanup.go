package limits

import (
	"context"
	"time"
)

// DynamoDB bills a write for the size of the whole item, so each charge also removes counters whose slots have ended.

const (
	// A rotating item may keep a minute's seconds. Their counters then hold against a clock that is any amount behind.
	maxKeptCounters = 60
	// maxRemoved is the most counters that one write removes. moto cannot parse a much longer list.
	maxRemoved = 100
	// With more sliding policies than this, writes could add counters faster than they remove them.
	maxSliding = 4
	// maxGuessedSlots is how far back a write guesses at the counters that other processes have added.
	maxGuessedSlots = 3 * slotsPerSlidingWindow
)

func (l layout) needsCleanup(p Policy) bool {
	return !l.rotates || l.longest.Window/p.Window > maxKeptCounters
}

// grace is how long a counter stays after its slot, for processes whose clocks are behind.
// Fixed windows have few counters, so they can stay for longer than any likely skew or retry.
func (s *store) grace(p Policy) time.Duration {
	if p.Sliding {
		return s.skew
	}
	return max(s.skew, 10*time.Second)
}

// isRemovable tells whether a write at now may remove the counter of a slot.
func (s *store) isRemovable(p Policy, slot int64, now time.Time) bool {
	return s.needsCleanup(p) && slot < p.slotAt(now.Add(-s.grace(p)))
}

// addCleanup removes the past counters that are in the last snapshot. It then guesses at those that other processes
// have added since, latest first. Removing a counter that does not exist costs nothing.
//
// It skips a policy whose cost is 0. A slow write may still need the removed counters, and it learns of their removal
// only by finding the newer counters that this write adds: see wasOvertaken.
func (s *store) addCleanup(u *update, now time.Time, costs Costs, last snapshot) {
	if last.itemID != u.itemID {
		last = snapshot{}
	}
	newestSeen := s.removeSeen(u, now, costs, last)
	for back := int64(1); back <= maxGuessedSlots; back++ {
		for _, p := range s.policies {
			slot := p.slotAt(now.Add(-s.grace(p))) - back
			isUnseen := slot > newestSeen[p.Name] && slot >= s.firstSlot(p, p.slotAt(now))
			if isUnseen && s.needsCleanup(p) && costs[p.Name] > 0 && len(u.removes) < maxRemoved {
				u.removes = append(u.removes, u.name(s.nameOf(p, slot)))
			}
		}
	}
}

// removeSeen removes the past counters that are in a snapshot. It returns the newest slot of each policy.
func (s *store) removeSeen(u *update, now time.Time, costs Costs, seen snapshot) (newest map[string]int64) {
	newest = map[string]int64{}
	for k := range seen.counts {
		newest[k.policy] = max(newest[k.policy], k.slot)
		p := s.policies[indexOf(s.policies, k.policy)]
		if costs[p.Name] > 0 && s.isRemovable(p, k.slot, now) && len(u.removes) < maxRemoved {
			u.removes = append(u.removes, u.name(s.nameOf(p, k.slot)))
		}
	}
	return newest
}

// sweep follows a charge with a second write, if the item still has enough past counters to fill one. That happens
// when a key comes seldom, and to a different process each time, so that no guess finds them.
func (s *store) sweep(ctx context.Context, seen *snapshot, costs Costs) {
	if len(seen.counts) < maxRemoved {
		return
	}
	u := newUpdate(seen.itemID)
	s.removeSeen(u, seen.at, costs, *seen)
	if len(u.removes) < maxRemoved {
		return
	}
	u.require("attribute_exists(%s)", u.name(s.table.TTL))
	// After a failure, the next process to see the item tries again.
	if stored, err := s.write(ctx, u); err == nil {
		*seen = s.read(seen.itemID, stored.item, seen.at)
	}
}

// wasOvertaken tells that a write dated now found the counters of a request dated more than the grace later. That
// request may have removed the counters that the write was checked against, or added to others that it did not check.
func (s *store) wasOvertaken(seen snapshot, now time.Time) bool {
	for k := range seen.counts {
		p := s.policies[indexOf(s.policies, k.policy)]
		if _, last := p.slotsAt(now); k.slot > last+int64(s.grace(p)/p.slotLength()) {
			return true
		}
	}
	return false
}
