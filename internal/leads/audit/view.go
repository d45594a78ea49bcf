package audit

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// A view is the items that rules have asked for. Asking for one that has not been read gives nothing, and makes fill
// read it and run the rules again. So a rule is plain code with no calls.
type view struct {
	table.Partition
	// items has nil for a key that was read and has no item.
	items  map[string]dynamo.Item
	wanted map[string]bool
	// misses counts the items that were asked for before they were read, and damaged tells that one could not be decoded.
	misses  int
	damaged bool
}

func newView(p table.Partition, wanted []string) *view {
	v := &view{Partition: p, items: map[string]dynamo.Item{}, wanted: map[string]bool{}}
	for _, key := range wanted {
		v.wanted[key] = true
	}
	return v
}

func (v *view) get(sortKey string) dynamo.Item {
	item, isRead := v.items[sortKey]
	if !isRead {
		v.wanted[sortKey] = true
		v.misses++
	}
	return item
}

func viewed[T any](v *view, sortKey string) (value T, exists bool) {
	item := v.get(sortKey)
	values, err := table.Decode[T]([]dynamo.Item{item})
	if v.damaged = v.damaged || err != nil; err == nil {
		value = values[0]
	}
	return value, item != nil
}

func (v *view) lead(id string) (lead.Lead, bool) {
	if !ids.Lead.Valid(id) {
		return lead.Lead{}, false
	}
	item, exists := viewed[table.LeadItem](v, id)
	return item.Lead(), exists
}

// apply gives no verdict while the rule lacks an item, nor on an item that has gone.
func (v *view) apply(check rule, sortKey string) *Fault {
	v.misses, v.damaged = 0, false
	if v.get(sortKey) == nil {
		return nil
	}
	fault := check(v, sortKey)
	switch {
	case v.misses > 0:
		return nil
	case v.damaged:
		return withAdvice(
			"unreadable_item",
			"This "+table.KindOfKey(sortKey)+" item, or one that it refers to, has an attribute "+
				"of the wrong type.",
			"Its right value is unknown. Correct the item in the table.",
			leadIDIn.FindAllString(sortKey, -1)...)
	}
	return fault
}

var leadIDIn = regexp.MustCompile(`lead_\w{26}`)

// fill runs the rules until they ask for nothing new. With atOnce, all that they then see is of one instant.
func (v *view) fill(ctx context.Context, atOnce bool, run func()) error {
	for run(); len(v.wanted) > 0; run() {
		keys, read := slices.Collect(maps.Keys(v.wanted)), v.ReadBatch
		if atOnce {
			keys = slices.AppendSeq(keys, maps.Keys(v.items))
		}
		// Only a damaged lead with dozens of merges needs more than a transaction can read.
		if atOnce && len(keys) <= table.MaxActions {
			read = v.ReadAtOnce
		}
		found, err := read(ctx, keys)
		if err != nil {
			return err
		}
		for _, key := range keys {
			v.items[key] = found[key]
		}
		clear(v.wanted)
	}
	return nil
}

// asRead holds while an item is as the view has it.
func (v *view) asRead(sortKey string) table.Condition {
	return table.AsRead(v.items[sortKey], "id", "revision", "version", "merged_into", "last", "lead", "activity")
}

// requireUnchanged puts a condition on each item of the view that the transaction does not write.
func (v *view) requireUnchanged(t *table.Transaction) {
	for _, key := range slices.Sorted(maps.Keys(v.items)) {
		if !t.WritesTo(key) {
			t.Check(key, v.asRead(key))
		}
	}
}
