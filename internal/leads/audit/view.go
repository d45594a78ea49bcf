package audit

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// A view holds the items that rules have asked for. When a rule asks for an item that has not been read, it gets
// nothing. fill then reads that item and runs the rule again. So a rule is plain code that makes no calls.
type view struct {
	table table.Agency
	// items has nil for a key that was read and has no item.
	items map[string]dynamo.Item
	// wanted has the keys to read next.
	wanted map[string]bool
	// misses counts the items that the running rule has asked for and that have not been read.
	misses int
	// damaged is set if the running rule has asked for an item that could not be decoded.
	damaged bool
}

func newView(agency table.Agency) *view {
	return &view{table: agency, items: map[string]dynamo.Item{}, wanted: map[string]bool{}}
}

func (v *view) get(sortKey string) dynamo.Item {
	stored, isRead := v.items[sortKey]
	if !isRead {
		v.wanted[sortKey] = true
		v.misses++
	}
	return stored
}

// viewed is [view.get] for an item of the type T.
func viewed[T any](v *view, sortKey string) (value T, exists bool) {
	stored := v.get(sortKey)
	value, err := partition.Decode[T](stored)
	if err != nil {
		v.damaged = true
		return *new(T), true
	}
	return value, stored != nil
}

func (v *view) lead(id string) (l lead.Lead, exists bool) {
	if !ids.Lead.Valid(id) {
		return lead.Lead{}, false
	}
	stored, exists := viewed[item.Lead](v, id)
	return stored.Value(), exists
}

func (v *view) former(id string) item.Former {
	former, _ := viewed[item.Former](v, item.FormerKey(id))
	return former
}

// apply runs a rule on an item. It reports no fault while the rule lacks an item, nor if the item itself has gone.
func (v *view) apply(check rule, sortKey string) *Fault {
	v.misses = 0
	v.damaged = false
	if v.get(sortKey) == nil {
		return nil
	}
	fault := check(v, sortKey)
	switch {
	case v.misses > 0:
		return nil
	case v.damaged:
		detail := "This " + kindOf(sortKey) + " item, or one that it refers to, has an attribute of the wrong type."
		advice := "Its right value is unknown. Correct the item in the table."
		return withAdvice("unreadable_item", detail, advice, leadIDIn.FindAllString(sortKey, -1)...)
	}
	return fault
}

var leadIDIn = regexp.MustCompile(`lead_\w{26}`)

// kindOf returns the start of a sort key, without the id or the hash.
func kindOf(sortKey string) string {
	if end := strings.IndexAny(sortKey, "#_"); end >= 0 {
		return sortKey[:end]
	}
	return sortKey
}

// fill calls run until it asks for no new item. With atOnce, the last call sees all its items as they were at one
// instant.
func (v *view) fill(ctx context.Context, atOnce bool, run func()) error {
	for {
		run()
		if len(v.wanted) == 0 {
			return nil
		}
		keys := slices.Collect(maps.Keys(v.wanted))
		read := v.table.Items.ReadBatch
		if atOnce {
			keys = slices.AppendSeq(keys, maps.Keys(v.items))
		}
		// Only a damaged lead with dozens of merges needs more items than a transaction can read.
		if atOnce && len(keys) <= partition.MaxActions {
			read = v.table.Items.ReadAtOnce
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
}

// asRead holds while an item is as the view has it. Every write to an item changes one of these attributes.
func (v *view) asRead(sortKey string) partition.Condition {
	return partition.AsRead(v.items[sortKey], "id", "revision", "version", "merged_into", "last", "lead", "activity")
}

// putting returns the write that replaces an item of the view.
func (v *view) putting(sortKey string, value any) partition.Writes {
	return partition.Writes{v.table.Items.Put(sortKey, value, v.asRead(sortKey))}
}

// deleting returns the write that deletes an item of the view.
func (v *view) deleting(sortKey string) partition.Writes {
	return partition.Writes{v.table.Items.Delete(sortKey, v.asRead(sortKey))}
}

// ifUnchanged adds a check of every item of the view that the writes do not cover.
func (v *view) ifUnchanged(writes partition.Writes) partition.Writes {
	for _, key := range slices.Sorted(maps.Keys(v.items)) {
		if !partition.Includes(writes, key) {
			writes = append(writes, v.table.Items.Check(key, v.asRead(key)))
		}
	}
	return writes
}
