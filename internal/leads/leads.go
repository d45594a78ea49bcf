// Package leads has the operations on an agency's leads. Each reads, decides by the rules of package lead, and returns
// its [Writes], whose commit it leaves to its caller. Every write carries a condition on what was read, so a caller
// whose transaction is cancelled calls the operation again.
package leads

import (
	"context"
	"time"

	"letsrealty.io/api/internal/leads/audit"
	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/migrate"
)

// Writes are the actions of one DynamoDB transaction.
type Writes = table.Writes

// TTLAttribute is the attribute on which the table's time to live must be enabled.
const TTLAttribute = "expires_at"

// A Store is the leads table.
type Store struct{ table *table.Table }

// NewStore returns a Store on the table. An erasure calls forget for each kept response that shows the person.
func NewStore(db *table.Client, name string, now func() time.Time, forget table.Forget) *Store {
	return &Store{table: table.New(db, name, now, forget)}
}

// An Agency is one agency's part of the table.
type Agency struct {
	table table.Partition
	// country is where its phones are read.
	country string
}

// Agency returns the leads of an agency whose phones are read in the country.
func (s *Store) Agency(id, country string) Agency {
	return Agency{table: s.table.Partition(id), country: country}
}

// By returns the agency's leads for a request of an API key. record names the response that will be kept with the
// writes, and is empty if none that shows a person will.
func (a Agency) By(keyID, record string) Agency {
	a.table.KeyID, a.table.Record = keyID, record
	return a
}

// Get returns the lead that answers for an id, which after a merge is the survivor, or lead.ErrNotFound.
func (a Agency) Get(ctx context.Context, id string) (lead.Lead, error) { return a.table.Get(ctx, id) }

// getIf is Get for a request with a precondition.
func (a Agency) getIf(ctx context.Context, id string, ok lead.Precondition) (lead.Lead, error) {
	l, err := a.Get(ctx, id)
	if err == nil && !ok(l) {
		err = lead.ErrStale
	}
	return l, err
}

// Feed returns the reader of the agency's changes.
func (a Agency) Feed() feed.Reader { return feed.NewReader(a.table) }

// Audit is [audit.Run] on the agency.
func (a Agency) Audit(ctx context.Context, options audit.Options, report func(audit.Fault)) error {
	options.Country = a.country
	return audit.Run(ctx, a.table, options, report)
}

// Migrate is [migrate.Run] on the agency.
func (a Agency) Migrate(ctx context.Context, progress func(leads int)) error {
	return migrate.Run(ctx, a.table, a.country, progress)
}

// ListKeptResponses is [migrate.ListKeptResponses] on the table.
func (s *Store) ListKeptResponses(ctx context.Context, keptTable string, retention time.Duration) error {
	return migrate.ListKeptResponses(ctx, s.table, keptTable, retention)
}
