package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/platform/ids"
)

// A Scope says which requests an API key may make.
type Scope string

const (
	// Full keys may make every request.
	Full Scope = "full"
	// Read keys may only make GET requests, and cannot see the webhook endpoints.
	Read Scope = "read"
	// Ingest keys may only send events and GET /v1/me. They are meant for vendors and web forms.
	Ingest Scope = "ingest"
)

// AgencyIngestQuota is the number of ingests a minute that all of an agency's keys share.
const AgencyIngestQuota = 60

// A Key is an API key without its secret.
type Key struct {
	ID       string `json:"id" dynamodbav:"id"`
	AgencyID string `json:"agency_id" dynamodbav:"agency_id"`
	Name     string `json:"name" dynamodbav:"name,omitempty"`
	Scope    Scope  `json:"scope" dynamodbav:"scope"`
	// Source is the only source that the key may give to an event or a lead. If it is empty, the key may give any.
	Source string `json:"source,omitempty" dynamodbav:"source,omitempty"`
	// IngestLimit is the most ingests that this key may make in a minute. They also count towards
	// [AgencyIngestQuota]. If it is 0, the key has no limit of its own.
	IngestLimit int        `json:"ingest_limit" dynamodbav:"ingest_limit,omitempty"`
	CreatedAt   time.Time  `json:"created_at" dynamodbav:"created_at"`
	RolledAt    *time.Time `json:"rolled_at" dynamodbav:"rolled_at,omitempty"`
	// LastUsedAt is the start of the hour in which the key was last used. Only [Store.KeysWithUse] sets it.
	LastUsedAt *time.Time `json:"last_used_at" dynamodbav:"-"`
	RevokedAt  *time.Time `json:"revoked_at" dynamodbav:"revoked_at,omitempty"`
}

// A NewKey is a key that has just been created or rolled. It is the only value that ever holds the secret.
type NewKey struct {
	Key
	Secret string `json:"secret"`
}

type keyItem struct {
	Key
	SecretHash string `dynamodbav:"secret_hash"`
	// Former lists the secrets that rolls have replaced, oldest first. Read it through formerSecrets.
	Former []formerSecret `dynamodbav:"former,omitempty"`
	// FormerHash and FormerUntil are how earlier releases stored a single former secret.
	FormerHash  string     `dynamodbav:"former_hash,omitempty"`
	FormerUntil *time.Time `dynamodbav:"former_until,omitempty"`
	// LimitedAt is when IngestLimit was last changed, so that a restore can keep the later of two settings.
	LimitedAt *time.Time `dynamodbav:"limited_at,omitempty"`
}

// KeyOptions describe a new key. The zero value gives an unnamed key with the scope [Full] and no restrictions.
// The fields mean the same as in [Key].
type KeyOptions struct {
	Name        string
	Scope       Scope
	Source      string
	IngestLimit int
}

func (o KeyOptions) cleaned() (KeyOptions, error) {
	name, err := cleanName(o.Name)
	if err != nil {
		return o, err
	}
	source, err := cleanName(o.Source)
	if err != nil || (source == "" && o.Source != "") {
		return o, fmt.Errorf("the source must be one line of 1 to %d characters", maxNameLength)
	}
	scope := cmp.Or(o.Scope, Full)
	if !slices.Contains([]Scope{Full, Read, Ingest}, scope) {
		return o, fmt.Errorf("the scope must be %s, %s or %s", Full, Read, Ingest)
	}
	if scope == Read && source != "" {
		return o, errors.New("a read key cannot have a source: a source restricts what a key writes, not what it reads")
	}
	cleaned := KeyOptions{Name: name, Scope: scope, Source: source, IngestLimit: o.IngestLimit}
	return cleaned, checkIngestLimit(o.IngestLimit, scope)
}

func checkIngestLimit(limit int, scope Scope) error {
	if limit < 0 || limit >= AgencyIngestQuota {
		return fmt.Errorf("the ingest limit must be 1 to %d a minute, or 0 for no limit", AgencyIngestQuota-1)
	}
	if limit > 0 && scope == Read {
		return errors.New("a read key cannot ingest, so it cannot have an ingest limit")
	}
	return nil
}

// CreateKey adds a key to an agency. Only a hash of the secret is stored, so the secret cannot be shown again.
func (s *Store) CreateKey(ctx context.Context, agencyID string, options KeyOptions) (NewKey, error) {
	return s.AddKey(ctx, agencyID, options, newSecret(s.ids.New(ids.Key, s.now())))
}

// AddKey is like [Store.CreateKey], but uses the given secret. The sample requests in events/ need a known secret.
func (s *Store) AddKey(ctx context.Context, agencyID string, options KeyOptions, secret string) (NewKey, error) {
	id, ok := keyIDOf(secret)
	if !ok {
		return NewKey{}, ErrBadKey
	}
	options, err := options.cleaned()
	if err != nil {
		return NewKey{}, err
	}
	if _, err := s.Agency(ctx, agencyID); err != nil {
		return NewKey{}, err
	}
	key := Key{
		ID:          id,
		AgencyID:    agencyID,
		Name:        options.Name,
		Scope:       options.Scope,
		Source:      options.Source,
		IngestLimit: options.IngestLimit,
		CreatedAt:   s.timestamp(),
	}
	item := keyItem{Key: key, SecretHash: hashSecret(secret)}
	return NewKey{Key: key, Secret: secret}, s.put(ctx, id, item)
}

// Key returns the key with the id, even if it is revoked. It fails with [ErrNotFound] if there is none.
func (s *Store) Key(ctx context.Context, id string) (Key, error) {
	item, err := s.keyItem(ctx, id)
	return item.Key, err
}

func (s *Store) keyItem(ctx context.Context, id string) (keyItem, error) {
	item, err := get[keyItem](ctx, s, ids.Key, id)
	item.Scope = cmp.Or(item.Scope, Full) // earlier releases stored no scope
	return item, err
}

// Keys lists an agency's keys, including revoked keys, oldest first.
func (s *Store) Keys(ctx context.Context, agencyID string) ([]Key, error) {
	if _, err := s.Agency(ctx, agencyID); err != nil {
		return nil, err
	}
	return s.keysOf(ctx, agencyID)
}

func (s *Store) keysOf(ctx context.Context, agencyID string) ([]Key, error) {
	keys, err := scan[Key](ctx, s, "agency_id = :v", agencyID)
	for i := range keys {
		keys[i].Scope = cmp.Or(keys[i].Scope, Full)
	}
	slices.SortFunc(keys, func(a, b Key) int { return strings.Compare(a.ID, b.ID) })
	return keys, err
}

// RevokeKey disables a key for good, within [RevocationDelay]. Revoking it again changes nothing.
func (s *Store) RevokeKey(ctx context.Context, id string) (Key, error) {
	item, err := s.keyItem(ctx, id)
	if err != nil || item.RevokedAt != nil {
		return item.Key, err
	}
	item.RevokedAt = new(s.timestamp())
	return item.Key, s.update(ctx, id, attributes{"revoked_at": item.RevokedAt})
}

// SetIngestLimit changes a key's [Key.IngestLimit], which takes effect within [RevocationDelay].
func (s *Store) SetIngestLimit(ctx context.Context, id string, limit int) (Key, error) {
	item, err := s.unrevokedKeyItem(ctx, id)
	if err != nil {
		return Key{}, err
	}
	if err := checkIngestLimit(limit, item.Scope); err != nil {
		return Key{}, err
	}
	item.IngestLimit = limit
	item.LimitedAt = new(s.now().UTC())
	return item.Key, s.update(ctx, id, item.limit())
}

func (i keyItem) limit() attributes {
	return attributes{"ingest_limit": i.IngestLimit, "limited_at": i.LimitedAt}
}

func (s *Store) unrevokedKeyItem(ctx context.Context, id string) (keyItem, error) {
	item, err := s.keyItem(ctx, id)
	if err == nil && item.RevokedAt != nil {
		return keyItem{}, fmt.Errorf("%s is revoked: create a new key", id)
	}
	return item, err
}
