package engine

import (
	"fmt"
	"iter"

	"github.com/truora/minidyn/server"
)

// An Item is a stored item, or a key. Its JSON is that of DynamoDB's protocol. It must not be changed.
type Item = map[string]*server.AttributeValue

// A Change is what a request has done to one item. Item is empty if it was deleted.
type Change struct {
	Table     string
	Key, Item Item
}

// Watch has f told of each change as it is made, for a caller who keeps the tables somewhere. f must not call the engine.
func (e *Engine) Watch(f func(Change)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.watch = f
}

// Apply makes a change without any check, and much faster than a request. Its Key may be the whole item.
func (e *Engine) Apply(c Change) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	t := e.tables[c.Table]
	if t == nil {
		return fmt.Errorf("there is no table %q", c.Table)
	}
	if key := t.positionOf(c.Key); key.partition == "" || (t.sortKey != "" && key.sort == "") {
		return fmt.Errorf("an item of table %s has no key", c.Table)
	}
	t.set(c.Key, c.Item)
	return nil
}

// Items returns a table's items as they are now. Later changes do not show in the sequence, nor wait for it.
func (e *Engine) Items(table string) iter.Seq[Item] {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tables[table] == nil {
		return func(func(Item) bool) {}
	}
	entries := e.tables[table].entries.Copy()
	return func(yield func(Item) bool) { entries.Scan(func(at entry) bool { return yield(at.item) }) }
}
