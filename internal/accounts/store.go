package accounts

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// A Store reads and writes the keys table, in which an item's partition key is its id.
type Store struct {
	db    *dynamodb.Client
	table string
	// uses is the table that notes when keys were used.
	uses string
	now  func() time.Time
	ids  ids.Source
}

// NewStore returns a Store on the keys table.
func NewStore(db *dynamodb.Client, tables dynamo.Tables, now func() time.Time) *Store {
	return &Store{db: db, table: tables.Keys, uses: tables.Limits, now: now, ids: ids.NewSource()}
}

// CreateAgency adds an agency. The country is an ISO 3166-1 code in either case.
func (s *Store) CreateAgency(ctx context.Context, name, country string) (Agency, error) {
	name, err := cleanName(name)
	if err != nil {
		return Agency{}, err
	}
	if name == "" {
		return Agency{}, errors.New("an agency needs a name")
	}
	if country, err = cleanCountry(country); err != nil {
		return Agency{}, err
	}
	agency := Agency{
		ID:        s.ids.New(ids.Agency, s.now()),
		Name:      name,
		Country:   country,
		CreatedAt: s.timestamp(),
		Format:    dynamo.Format,
	}
	return agency, s.put(ctx, agency.ID, agency)
}

// Agencies lists all agencies, oldest first.
func (s *Store) Agencies(ctx context.Context) ([]Agency, error) {
	agencies, err := scan[Agency](ctx, s, "begins_with(pk, :v)", string(ids.Agency))
	slices.SortFunc(agencies, func(a, b Agency) int { return strings.Compare(a.ID, b.ID) })
	return agencies, err
}

// Agency returns an agency, or ErrNotFound.
func (s *Store) Agency(ctx context.Context, id string) (Agency, error) {
	return get[Agency](ctx, s, ids.Agency, id)
}

// SetSuspended suspends an agency or resumes it. Doing either again changes nothing.
func (s *Store) SetSuspended(ctx context.Context, id string, suspended bool) (Agency, error) {
	agency, err := s.Agency(ctx, id)
	if err != nil || suspended == (agency.SuspendedAt != nil) {
		return agency, err
	}
	now := s.now().UTC()
	if agency.SuspendedAt, agency.ResumedAt = nil, &now; suspended {
		agency.SuspendedAt, agency.ResumedAt = &now, nil
	}
	return agency, s.update(ctx, id, agency.suspension())
}

func (a Agency) suspension() map[string]any {
	return map[string]any{"suspended_at": a.SuspendedAt, "resumed_at": a.ResumedAt}
}

// SetMigrated records that an agency's data has today's format, and removes an attribute from its keys.
func (s *Store) SetMigrated(ctx context.Context, id, obsoleteOfKeys string) error {
	keys, err := s.Keys(ctx, id)
	for _, key := range keys {
		if err == nil {
			err = s.update(ctx, key.ID, map[string]any{obsoleteOfKeys: nil})
		}
	}
	if err != nil {
		return err
	}
	return s.update(ctx, id, map[string]any{"format": dynamo.Format})
}

func (s *Store) timestamp() time.Time { return s.now().UTC().Truncate(time.Second) }
