// Package leads has the operations on an agency's leads. Every operation that changes something has three steps:
//
//  1. Load what the decision needs, through package table.
//  2. Decide, in package lead. The result is a [lead.Change].
//  3. Hand the change to the table's Writes method, which derives the DynamoDB transaction.
//
// The operation returns that transaction as [Writes], and its caller commits it, together with the stored response. The
// transaction has a condition on everything that was loaded. If DynamoDB cancels it, call the operation again.
//
// To add a field to a lead, start at [lead.Lead].
package leads

import (
	"context"
	"time"

	"letsrealty.io/api/internal/leads/audit"
	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/migrate"
)

// Writes are the actions of one DynamoDB transaction.
type Writes = partition.Writes

// TTLAttribute is the attribute on which the table's time to live must be enabled.
const TTLAttribute = "expires_at"

// A Store gives access to the leads of all agencies.
type Store struct{ table *table.Table }

// NewStore returns a Store on the DynamoDB table with the name. When a person's data is removed, the store calls forget
// for each stored response that shows it, from several goroutines at once.
func NewStore(db *partition.Client, name string, now func() time.Time, forget table.Forget) *Store {
	return &Store{table: table.New(db, name, now, forget)}
}

// An Agency gives access to the leads of one agency, and of no other.
type Agency struct {
	table table.Agency
	// country is the country in which phones without a country code are parsed.
	country string
	// keyID and record are set by By.
	keyID, record string
}

// Agency returns the leads of the agency with the id. Phones without a country code are parsed in the country.
func (s *Store) Agency(id, country string) Agency {
	return Agency{table: s.table.Agency(id), country: country}
}

// By returns the agency's leads for a request made with an API key. record identifies the response that will be stored
// with the request's writes. It is empty if no response will be stored.
func (a Agency) By(keyID, record string) Agency {
	a.keyID = keyID
	a.record = record
	return a
}

func (a Agency) newRequest() lead.Request {
	r := a.table.NewRequest()
	r.KeyID = a.keyID
	r.Record = a.record
	return r
}

// Get returns the lead that answers for an id, which after a merge is the survivor. It fails with [lead.ErrNotFound].
func (a Agency) Get(ctx context.Context, id string) (lead.Lead, error) { return a.table.Get(ctx, id) }

// getIf is Get for a request with a precondition. It also fails with [lead.ErrStale].
func (a Agency) getIf(ctx context.Context, id string, ok lead.Precondition) (lead.Lead, error) {
	l, err := a.Get(ctx, id)
	if err == nil && !ok(l) {
		err = lead.ErrStale
	}
	return l, err
}

// show returns the writes of a request that changes nothing, and still answers with a lead.
func (a Agency) show(ctx context.Context, l lead.Lead) (lead.Lead, Writes, error) {
	writes, err := a.table.Writes(ctx, table.Snapshot{}, a.newRequest().Show(l))
	return l, writes, err
}

// Feed returns the reader of the agency's change feed.
func (a Agency) Feed() feed.Reader { return feed.NewReader(a.table) }

// Audit checks the agency's stored data, and calls report for each fault. See [audit.Run].
func (a Agency) Audit(ctx context.Context, options audit.Options, report func(audit.Fault)) error {
	options.Country = a.country
	return audit.Run(ctx, a.table, options, report)
}

// Migrate brings the agency's stored data to the current format. See [migrate.Run].
func (a Agency) Migrate(ctx context.Context, progress func(leads int)) error {
	return migrate.Run(ctx, a.table, a.country, progress)
}

// ListStoredResponses makes the responses that earlier releases stored reachable by an erasure. See
// [migrate.ListStoredResponses].
func (s *Store) ListStoredResponses(ctx context.Context, idempotencyTable string, retention time.Duration) error {
	return migrate.ListStoredResponses(ctx, s.table, idempotencyTable, retention)
}
