package limits

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// A write is billed for the whole item, so each charge also removes counters whose slots are past. No decision
// depends on that: a counter's name says which slot it is for.

const (
	// An item may keep a minute's seconds. Their counters then hold against a clock that is any amount behind.
	maxKeptCounters = 60
	// Fixed windows have few counters, so theirs can stay for longer than any skew or retry is likely to be.
	fixedCountersStay = 10 * time.Second
	// maxRemoved is more than maxSliding policies add in a write. moto cannot parse a much longer list.
	maxRemoved = 100
	maxSliding = 4
	// maxGuessedSlots is how far back a write guesses at the counters that other processes have added.
	maxGuessedSlots = 3 * slicesPerWindow
	// maxRemembered bounds the memory of one key.
	maxRemembered = 400
)

func (c *counters) needsRemoval(p Policy) bool {
	r, rotates := c.layout.(rotating)
	return !rotates || r.longest.Window/p.Window > maxKeptCounters
}

// staysFor is how long after its slot an instance whose clock is behind could still be using a counter.
func (c *counters) staysFor(p Policy) time.Duration {
	if p.Sliding {
		return c.skew
	}
	return max(c.skew, fixedCountersStay)
}

func (c *counters) oldestKept(p Policy, now time.Time) int64 {
	return p.slotAt(now.Add(-c.staysFor(p)))
}

// isPast tells whether a charge may remove a counter. Only one that adds to the counter's policy may, because its
// additions are how a slow write learns that it was overtaken.
func (c *counters) isPast(k counter, now time.Time, ch charge) bool {
	return ch.costs[k.policy] > 0 && k.slot < c.oldestKept(c.policies[k.policy], now)
}

// toRemove returns the past counters in the item's last snapshot, and then a guess at those that other processes
// have added since, latest first.
func (c *counters) toRemove(id string, now time.Time, ch charge, last *snapshot) (past []counter) {
	if !slices.ContainsFunc(c.policies, c.needsRemoval) {
		return nil
	}
	seenUpTo := make([]int64, len(c.policies))
	if last != nil && last.itemID == id {
		seenUpTo = last.newest
		for _, k := range last.removable {
			if c.isPast(k, now, ch) {
				past = append(past, k)
			}
		}
	}
	for back := int64(1); back <= maxGuessedSlots && len(past) < maxRemoved; back++ {
		for i, p := range c.policies {
			k := counter{policy: i, slot: c.oldestKept(p, now) - back}
			if k.slot > seenUpTo[i] && k.slot >= c.layout.firstSlot(p, now) && c.needsRemoval(p) && c.isPast(k, now, ch) {
				past = append(past, k)
			}
		}
	}
	return past
}

// removal returns the clause that removes the counters, and adds their names.
func (c *counters) removal(past []counter, names map[string]string) string {
	if len(past) == 0 {
		return ""
	}
	placeholders := make([]string, min(len(past), maxRemoved))
	for i := range placeholders {
		placeholders[i] = "#r" + strconv.Itoa(i)
		names[placeholders[i]] = c.nameOf(past[i])
	}
	return " REMOVE " + strings.Join(placeholders, ", ")
}

func (c *counters) newest(all []counter) []counter {
	if len(all) <= maxRemembered {
		return all
	}
	start := func(k counter) time.Time { return c.policies[k.policy].slotStart(k.slot) }
	slices.SortFunc(all, func(a, b counter) int { return start(b).Compare(start(a)) })
	return slices.Clone(all[:maxRemembered])
}

// sweep follows a charge with a write of its own, if the item still has enough past counters to fill one. That
// happens when a key comes seldom and to a different process each time, so that no guess finds them.
func (c *counters) sweep(ctx context.Context, seen *snapshot, now time.Time, ch charge) {
	if _, rotates := c.layout.(rotating); rotates || len(seen.removable) < maxRemoved {
		return
	}
	past := slices.DeleteFunc(slices.Clone(seen.removable), func(k counter) bool { return !c.isPast(k, now, ch) })
	if len(past) < maxRemoved {
		return
	}
	names := map[string]string{"#e": c.table.TTL}
	stored, _, err := c.write(ctx, seen.itemID, &dynamodb.UpdateItemInput{
		UpdateExpression:         aws.String(strings.TrimSpace(c.removal(past, names))),
		ConditionExpression:      aws.String("attribute_exists(#e)"),
		ExpressionAttributeNames: names,
	})
	// After a failure, the next process to see the item tries again.
	if swept, unreadable := c.read(seen.itemID, stored, now); err == nil && unreadable == nil {
		seen.removable = swept.removable
	}
}
