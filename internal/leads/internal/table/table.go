// Package table stores leads. Its reads load what an operation needs to decide, and [Agency.Writes] turns the decision,
// a [lead.Change], into a DynamoDB transaction. No operation chooses which items to write.
//
// Package item defines the items, and package partition makes the calls.
package table

import (
	"context"
	"time"

	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
)

// Forget empties one stored response. record identifies the response, and ranAt is the time of its request. It must be
// safe for concurrent use, and succeed if there is no such response.
type Forget func(ctx context.Context, record string, ranAt time.Time) error

// A Table is the leads table.
type Table struct {
	// Now is the clock that dates every change.
	Now    func() time.Time
	items  partition.Partition
	ids    ids.Source
	forget Forget
}

// New returns the leads table with the name.
func New(db *partition.Client, name string, now func() time.Time, forget Forget) *Table {
	return &Table{Now: now, items: partition.Partition{DB: db, Table: name}, ids: ids.NewSource(), forget: forget}
}

// An Agency is one agency's part of the table.
type Agency struct {
	*Table
	ID string
	// Items is the agency's partition, for lists and for the packages that work on single items.
	Items partition.Partition
}

// Agency returns the part of the table that belongs to the agency with the id.
func (t *Table) Agency(id string) Agency { return Agency{Table: t, ID: id, Items: t.items.In(id)} }

// NewRequest returns the current time and new ids for a decision. Call it after loading, so that the ids sort in the
// order of the commits as nearly as they can. The caller fills in the rest.
func (t *Table) NewRequest() lead.Request {
	now := t.now()
	return lead.Request{At: now, NewLeadID: t.ids.New(ids.Lead, now), NewActivityID: t.ids.New(ids.Activity, now)}
}

// now has the precision of the time in an id.
func (t *Table) now() time.Time { return t.Now().UTC().Truncate(time.Millisecond) }
