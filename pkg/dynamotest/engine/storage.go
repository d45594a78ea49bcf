package engine

import (
	"fmt"
	"iter"

	"github.com/truora/minidyn/server"
)

// An Item is a stored item, or a key. Its JSON is that of DynamoDB's protocol. It must not be changed.
type Item = map[string]*server.AttributeValue

// A Change is the new state of one item after a write. Item is empty if the item was deleted.
type Change struct {
	Table     string
	Key, Item Item
}

// Watch makes the engine call f with each change, so that the caller can save the tables. f must not call the engine.
func (e *Engine) Watch(f func(Change)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.watch = f
}

// Apply stores a change directly, which is much faster than a request. It checks only that the table and the key
// exist. The change's Key may be the whole item.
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

// Items returns a snapshot of a table's items. Later writes neither show in the snapshot nor wait for its reader.
func (e *Engine) Items(table string) iter.Seq[Item] {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tables[table] == nil {
		return func(func(Item) bool) {}
	}
	entries := e.tables[table].entries.Copy()
	return func(yield func(Item) bool) { entries.Scan(func(at entry) bool { return yield(at.item) }) }
}
