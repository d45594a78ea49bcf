package limits

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

type item = map[string]types.AttributeValue

const (
	// tokenAttribute has a random token from the last charge.
	tokenAttribute = "last"
	// refundsAttribute marks an item on which a reservation has been made, so that its counters can fall.
	refundsAttribute = "refunds"
	// An item outlives its counters, so that a process with a slow clock cannot find it gone and start again.
	keptAfterWindow = time.Hour
)

// A layout says in which item a key's counters are stored, and under which attribute names. There are two:
//
//   - If all windows are fixed and divide the longest, the item rotates: each longest window has a new one, with the
//     id BUDGET#HASH#SECONDS#SLOT. In a minute's item, "w60_0" counts the minute and "w1_42" counts its second 42.
//   - Otherwise a key has one lasting item, BUDGET#HASH. A name is the window's seconds, "_" for sliding or "-" for
//     fixed, and the slot. Both numbers are in base 36, because names are most of the item's size.
type layout struct {
	budget   string
	policies []Policy
	longest  Policy
	rotates  bool
	// prefixes has the start of the attribute names of each policy, by the policy's name.
	prefixes map[string]string
}

func newLayout(budget string, policies []Policy) layout {
	l := layout{budget: budget, policies: policies, prefixes: map[string]string{}}
	l.longest = slices.MaxFunc(policies, func(a, b Policy) int { return cmp.Compare(a.Window, b.Window) })
	l.rotates = !slices.ContainsFunc(policies, func(p Policy) bool { return p.Sliding || l.longest.Window%p.Window != 0 })
	for _, p := range policies {
		prefix := strconv.FormatInt(p.seconds(), l.base())
		switch {
		case l.rotates:
			prefix = "w" + prefix + "_"
		case p.Sliding:
			prefix += "_"
		default:
			prefix += "-"
		}
		// A second policy with the same window, such as tokens beside requests, adds a hash of its name.
		if slices.Contains(slices.Collect(maps.Values(l.prefixes)), prefix) {
			hash := hashOf(p.Name)
			prefix = "~" + base64.RawURLEncoding.EncodeToString(hash[:4]) + prefix
		}
		l.prefixes[p.Name] = prefix
	}
	return l
}

func (l layout) base() int {
	if l.rotates {
		return 10
	}
	return 36
}

func (l layout) itemID(key keyHash, now time.Time) string {
	if l.rotates {
		return fmt.Sprintf("%s#%x#%d#%d", l.budget, key, l.longest.seconds(), l.longest.slotAt(now))
	}
	return fmt.Sprintf("%s#%x", l.budget, key)
}

// firstSlot returns the first of a policy's slots that is in the same item as the given slot.
func (l layout) firstSlot(p Policy, slot int64) int64 {
	if l.rotates {
		return slot - slot%int64(l.longest.Window/p.Window)
	}
	return 0
}

func (l layout) nameOf(p Policy, slot int64) string {
	return l.prefixes[p.Name] + strconv.FormatInt(slot-l.firstSlot(p, slot), l.base())
}

// expiryAt returns when an item that is charged at now may be deleted.
func (l layout) expiryAt(now time.Time) time.Time {
	lastUse := now
	for _, p := range l.policies {
		_, last := p.slotsAt(now)
		if end := p.slotStart(last + 1); end.After(lastUse) {
			lastUse = end
		}
	}
	return lastUse.Add(keptAfterWindow)
}

// A snapshot is a key's item as one call returned it. The zero snapshot stands for a key that has not been seen.
type snapshot struct {
	itemID string
	at     time.Time
	counts counts
	// canFall tells that a refund from another process may have lowered the counts since.
	canFall bool
}

// lowerBound returns counts that are safe to refuse a request with. Without refunds, counters only grow, so a
// snapshot of any age will do. With refunds, a snapshot is used for one second.
func (s snapshot) lowerBound(now time.Time) counts {
	if s.canFall && now.Sub(s.at).Abs() >= time.Second {
		return nil
	}
	return s.counts
}

// read decodes the item that is current at now. It keeps a past counter only if a later write has to remove it.
func (l layout) read(id string, stored item, now time.Time) snapshot {
	seen := snapshot{itemID: id, at: now, counts: counts{}, canFall: stored[refundsAttribute] != nil}
	for _, p := range l.policies {
		current := p.slotAt(now)
		for name, value := range stored {
			suffix, isOwn := strings.CutPrefix(name, l.prefixes[p.Name])
			if !isOwn {
				continue
			}
			offset, err := strconv.ParseInt(suffix, l.base(), 64)
			slot := l.firstSlot(p, current) + offset
			if err == nil && (slot >= current || l.needsCleanup(p)) {
				seen.counts[counter{p.Name, slot}] = countOf(value)
			}
		}
	}
	return seen
}

// countOf returns a counter's value, or 0 if it is missing. Values above every quota are capped, so that they fit an int.
func countOf(value types.AttributeValue) int {
	stored, ok := value.(*types.AttributeValueMemberN)
	if !ok {
		return 0
	}
	n, _ := strconv.ParseFloat(stored.Value, 64) // DynamoDB has checked the syntax
	return int(min(n, maxQuota+1))
}
