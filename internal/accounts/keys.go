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

type keyItem struct {
	Key
	SecretHash string `dynamodbav:"secret_hash"`
	// FormerHash is that of the secret before the last roll, which works until FormerUntil.
	FormerHash  string     `dynamodbav:"former_hash,omitempty"`
	FormerUntil *time.Time `dynamodbav:"former_until,omitempty"`
}

// Key returns a key, revoked or not, or ErrNotFound.
func (s *Store) Key(ctx context.Context, id string) (Key, error) {
	item, err := s.keyItem(ctx, id)
	return item.Key, err
}

// CreateKey adds a key to an agency. Only a hash of the secret is stored, so it cannot be shown again.
func (s *Store) CreateKey(ctx context.Context, agencyID string, options KeyOptions) (NewKey, error) {
	return s.AddKey(ctx, agencyID, options, newSecret(s.ids.New(ids.Key, s.now())))
}

// AddKey adds a key whose secret is already known, such as that of the sample events.
func (s *Store) AddKey(ctx context.Context, agencyID string, options KeyOptions, secret string) (NewKey, error) {
	id, ok := keyIDOf(secret)
	if !ok {
		return NewKey{}, ErrBadKey
	}
	options, err := options.cleaned()
	if err != nil {
		return NewKey{}, err
	}
	agency, err := get[Agency](ctx, s, ids.Agency, agencyID)
	if err != nil {
		return NewKey{}, err
	}
	key := Key{
		ID:        id,
		AgencyID:  agency.ID,
		Name:      options.Name,
		Scope:     options.Scope,
		Source:    options.Source,
		CreatedAt: s.timestamp(),
	}
	stored := keyItem{Key: key, SecretHash: hashSecret(secret)}
	return NewKey{Key: key, Secret: secret}, s.put(ctx, id, stored)
}

// Keys lists an agency's keys, revoked ones too, oldest first.
func (s *Store) Keys(ctx context.Context, agencyID string) ([]Key, error) {
	if _, err := get[Agency](ctx, s, ids.Agency, agencyID); err != nil {
		return nil, err
	}
	keys, err := scan[Key](ctx, s, "agency_id = :v", agencyID)
	for i := range keys {
		keys[i].Scope = cmp.Or(keys[i].Scope, Full)
	}
	slices.SortFunc(keys, func(a, b Key) int { return strings.Compare(a.ID, b.ID) })
	return keys, err
}

// RevokeKey ends a key. Revoking it again changes nothing.
func (s *Store) RevokeKey(ctx context.Context, id string) (Key, error) {
	item, err := s.keyItem(ctx, id)
	if err != nil || item.RevokedAt != nil {
		return item.Key, err
	}
	item.RevokedAt = new(s.timestamp())
	return item.Key, s.update(ctx, id, map[string]any{"revoked_at": item.RevokedAt})
}

// RollKey gives a key a new secret. The one that it had works for the grace period, and any earlier one ends now.
func (s *Store) RollKey(ctx context.Context, id string, grace time.Duration) (NewKey, error) {
	if grace < 0 {
		return NewKey{}, errors.New("the grace period must not be negative")
	}
	item, err := s.keyItem(ctx, id)
	if err != nil {
		return NewKey{}, err
	}
	if item.RevokedAt != nil {
		return NewKey{}, fmt.Errorf("%s is revoked: create a new key", id)
	}
	secret, now := newSecret(id), s.now().UTC()
	item.SecretHash, item.FormerHash, item.RolledAt, item.FormerUntil = hashSecret(secret), item.SecretHash, &now, nil
	// With no grace there is no time, which an instance whose clock is behind would not have reached.
	if grace > 0 {
		item.FormerUntil = new(now.Add(grace))
	}
	return NewKey{Key: item.Key, Secret: secret}, s.update(ctx, id, item.secrets())
}

func (i keyItem) secrets() map[string]any {
	return map[string]any{
		"secret_hash": i.SecretHash, "former_hash": i.FormerHash, "former_until": i.FormerUntil, "rolled_at": i.RolledAt,
	}
}

func (s *Store) keyItem(ctx context.Context, id string) (keyItem, error) {
	item, err := get[keyItem](ctx, s, ids.Key, id)
	item.Scope = cmp.Or(item.Scope, Full)
	return item, err
}
