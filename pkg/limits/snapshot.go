package limits

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// A snapshot is a key's item as a call returned it.
type snapshot struct {
	itemID string
	tally  tally
	// at is when the call was made. If canFall is set, another instance may have made room since.
	at      time.Time
	canFall bool
	// newest has each policy's latest slot with a counter.
	newest []int64
	// removable are the counters that a later write should remove, once their slots are past.
	removable []counter
}

type counter struct {
	policy int
	slot   int64
}

func (c *counters) nameOf(k counter) string {
	return c.prefixes[k.policy] + c.layout.suffix(c.policies[k.policy], k.slot)
}

// in lists the counters of the item that is current at now, with their counts as stored.
func (c *counters) in(stored item, now time.Time) iter.Seq2[counter, string] {
	return func(yield func(counter, string) bool) {
		firstSlots := make([]int64, len(c.policies))
		for i, p := range c.policies {
			firstSlots[i] = c.layout.firstSlot(p, now)
		}
		for name, value := range stored {
			count, isNumber := value.(*types.AttributeValueMemberN)
			for i, prefix := range c.prefixes {
				suffix, isOwn := strings.CutPrefix(name, prefix)
				if !isOwn || !isNumber {
					continue
				}
				if slot, ok := c.layout.slotOf(suffix, firstSlots[i]); ok && !yield(counter{policy: i, slot: slot}, count.Value) {
					return
				}
			}
		}
	}
}

func (c *counters) parseCount(k counter, text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("limits: counter of policy %q: %w", c.policies[k.policy].Name, err)
	}
	return n, nil
}

// maxSlotsAhead bounds a series, whatever an instance with a wrong clock has written.
const maxSlotsAhead = 10 * slicesPerWindow

func (c *counters) read(id string, stored item, now time.Time) (snapshot, error) {
	seen := snapshot{itemID: id, tally: emptyTally(c.policies, now), newest: make([]int64, len(c.policies))}
	seen.at, seen.canFall = now, stored[refundsAttribute] != nil
	for k, text := range c.in(stored, now) {
		seen.newest[k.policy] = max(seen.newest[k.policy], k.slot)
		if c.needsRemoval(c.policies[k.policy]) {
			seen.removable = append(seen.removable, k)
		}
		if current := seen.tally[k.policy].first; k.slot < current || k.slot > current+maxSlotsAhead {
			continue
		}
		n, err := c.parseCount(k, text)
		if err != nil {
			return snapshot{}, err
		}
		seen.tally[k.policy].set(k.slot, n)
	}
	seen.removable = c.newest(seen.removable)
	return seen, nil
}

// wasOvertaken tells that a write dated now met the counters of a request dated more than the skew later. That
// request may have removed the counters that the write was checked against, or added to ones that it did not check.
func (c *counters) wasOvertaken(seen snapshot, now time.Time) bool {
	for i, p := range c.policies {
		if seen.newest[i] > p.slotAt(now)+p.reach()+int64(c.staysFor(p)/p.slotLength()) {
			return true
		}
	}
	return false
}
