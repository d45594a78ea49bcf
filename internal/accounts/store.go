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
	now   func() time.Time
	ids   ids.Source
}

type keyItem struct {
	Key
	SecretHash string `dynamodbav:"secret_hash"`
}

// NewStore returns a Store on the table.
func NewStore(db *dynamodb.Client, table string, now func() time.Time) *Store {
	return &Store{db: db, table: table, now: now, ids: ids.NewSource()}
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
	if agency.SuspendedAt = nil; suspended {
		agency.SuspendedAt = new(s.timestamp())
	}
	return agency, s.update(ctx, id, map[string]any{"suspended_at": agency.SuspendedAt})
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

// Key returns a key, revoked or not, or ErrNotFound.
func (s *Store) Key(ctx context.Context, id string) (Key, error) {
	return get[Key](ctx, s, ids.Key, id)
}

// CreateKey adds a key to an agency. Only a hash of the secret is stored, so it cannot be shown again.
func (s *Store) CreateKey(ctx context.Context, agencyID, name string) (NewKey, error) {
	return s.AddKey(ctx, agencyID, name, newSecret(s.ids.New(ids.Key, s.now())))
}

// AddKey adds a key whose secret is already known, such as that of the sample events.
func (s *Store) AddKey(ctx context.Context, agencyID, name, secret string) (NewKey, error) {
	id, ok := keyIDOf(secret)
	if !ok {
		return NewKey{}, ErrBadKey
	}
	name, err := cleanName(name)
	if err != nil {
		return NewKey{}, err
	}
	agency, err := get[Agency](ctx, s, ids.Agency, agencyID)
	if err != nil {
		return NewKey{}, err
	}
	key := Key{ID: id, AgencyID: agency.ID, Name: name, CreatedAt: s.timestamp()}
	stored := keyItem{Key: key, SecretHash: hashSecret(secret)}
	return NewKey{Key: key, Secret: secret}, s.put(ctx, id, stored)
}

// Keys lists an agency's keys, revoked ones too, oldest first.
func (s *Store) Keys(ctx context.Context, agencyID string) ([]Key, error) {
	if _, err := get[Agency](ctx, s, ids.Agency, agencyID); err != nil {
		return nil, err
	}
	keys, err := scan[Key](ctx, s, "agency_id = :v", agencyID)
	slices.SortFunc(keys, func(a, b Key) int { return strings.Compare(a.ID, b.ID) })
	return keys, err
}

// RevokeKey ends a key. Revoking it again changes nothing.
func (s *Store) RevokeKey(ctx context.Context, id string) (Key, error) {
	item, err := get[keyItem](ctx, s, ids.Key, id)
	if err != nil || item.RevokedAt != nil {
		return item.Key, err
	}
	item.RevokedAt = new(s.timestamp())
	return item.Key, s.update(ctx, id, map[string]any{"revoked_at": item.RevokedAt})
}

func (s *Store) timestamp() time.Time { return s.now().UTC().Truncate(time.Second) }
