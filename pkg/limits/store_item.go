package limits

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// A layout says in which item, and under which names, a key's counters are stored. No counter is ever reset.
type layout interface {
	itemID(key keyHash, now time.Time) string
	// prefix begins the names of all of a policy's counters.
	prefix(p Policy) string
	// suffix ends the name of a slot's counter, and slotOf reads it back, given the item's firstSlot.
	suffix(p Policy, slot int64) string
	slotOf(suffix string, firstSlot int64) (slot int64, ok bool)
	// firstSlot is the first slot that the current item can have.
	firstSlot(p Policy, now time.Time) int64
}

func layoutFor(budget string, policies []Policy) layout {
	longest := longestOf(policies)
	if slices.ContainsFunc(policies, func(p Policy) bool { return p.Sliding || longest.Window%p.Window != 0 }) {
		return lasting{budget: budget}
	}
	return rotating{budget: budget, longest: longest}
}

// rotating starts a new item with each longest window.
type rotating struct {
	budget  string
	longest Policy
}

func (r rotating) itemID(key keyHash, now time.Time) string {
	return r.budget + "#" + hex.EncodeToString(key[:]) + "#" + strconv.FormatInt(r.longest.seconds(), 10) +
		"#" + strconv.FormatInt(r.longest.slotAt(now), 10)
}

// Names are like "w1_42" for second 42 of a minute, and "w60_0" for the minute itself.
func (rotating) prefix(p Policy) string { return fmt.Sprintf("w%d_", p.seconds()) }

func (r rotating) suffix(p Policy, slot int64) string {
	return strconv.FormatInt(slot%(r.longest.seconds()/p.seconds()), 10)
}

func (rotating) slotOf(suffix string, firstSlot int64) (int64, bool) {
	offset, err := strconv.ParseInt(suffix, 10, 64)
	return firstSlot + offset, err == nil
}

func (r rotating) firstSlot(p Policy, now time.Time) int64 {
	return p.slotAt(r.longest.slotStart(r.longest.slotAt(now)))
}

// lasting keeps one item for each key, for windows that do not all end together.
type lasting struct{ budget string }

func (l lasting) itemID(key keyHash, _ time.Time) string { return fmt.Sprintf("%s#%x", l.budget, key) }

// Names have the window's seconds and the slot's number in base 36, because they are most of the item's size.
const nameBase = 36

func (lasting) prefix(p Policy) string {
	kind := "-"
	if p.Sliding {
		kind = "_"
	}
	return strconv.FormatInt(p.seconds(), nameBase) + kind
}

func (lasting) suffix(_ Policy, slot int64) string { return strconv.FormatInt(slot, nameBase) }

func (lasting) slotOf(suffix string, _ int64) (int64, bool) {
	slot, err := strconv.ParseInt(suffix, nameBase, 64)
	return slot, err == nil
}

func (lasting) firstSlot(Policy, time.Time) int64 { return 0 }
