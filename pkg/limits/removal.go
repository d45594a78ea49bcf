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
	// maxRemembered bounds the memory of one key.
	maxRemembered = 400
)

func (c *counters) needsRemoval(p Policy) bool {
	r, rotates := c.layout.(rotating)
	return !rotates || r.longest.Window/p.Window > maxKeptCounters
}

// oldestKept returns the first slot that an instance whose clock is behind could still be using.
func (c *counters) oldestKept(p Policy, now time.Time) int64 {
	if p.Sliding {
		return p.slotAt(now.Add(-c.skew))
	}
	return p.slotAt(now.Add(-max(c.skew, fixedCountersStay)))
}

// pastCounters returns what to remove from an item. Without a snapshot of it, it guesses the latest past windows.
func (c *counters) pastCounters(id string, now time.Time, last *snapshot) (past []counter) {
	if last != nil && last.itemID == id {
		for _, k := range last.removable {
			if k.slot < c.oldestKept(c.policies[k.policy], now) {
				past = append(past, k)
			}
		}
		return past
	}
	for i, p := range c.policies {
		if p.Sliding || !c.needsRemoval(p) {
			continue
		}
		kept := c.oldestKept(p, now)
		for slot := max(kept-maxKeptCounters, c.layout.firstSlot(p, now)); slot < kept; slot++ {
			past = append(past, counter{policy: i, slot: slot})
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

// sweep removes past counters with a write of its own, if an item is overgrown. That happens only when no process
// sees a key twice, and without it such an item would grow until DynamoDB refused it.
func (c *counters) sweep(ctx context.Context, seen snapshot, now time.Time) error {
	if _, rotates := c.layout.(rotating); rotates || len(seen.removable) < maxRemembered {
		return nil
	}
	names := map[string]string{"#e": TTLAttribute}
	clause := c.removal(c.pastCounters(seen.itemID, now, &seen), names)
	if clause == "" {
		return nil
	}
	_, _, err := c.write(ctx, seen.itemID, &dynamodb.UpdateItemInput{
		UpdateExpression:         aws.String(strings.TrimSpace(clause)),
		ConditionExpression:      aws.String("attribute_exists(#e)"),
		ExpressionAttributeNames: names,
	})
	return err
}
