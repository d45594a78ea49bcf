package accounts

import (
	"context"
	"crypto/subtle"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"letsrealty.io/api/internal/platform/ids"
)

const (
	// cacheTime keeps revocation and suspension within the 30 s that callers are promised.
	cacheTime = 25 * time.Second
	cacheSize = 4096
)

// An Authenticator finds the caller behind a secret. It is safe for concurrent use.
type Authenticator struct {
	store *Store
	cache *lru.Cache[string, cachedKey]
}

// Unknown keys are cached too, with a zero item, so that a caller who repeats one causes no further reads.
type cachedKey struct {
	item   keyItem
	agency Agency
	until  time.Time
}

// NewAuthenticator returns an Authenticator that only reads the store.
func NewAuthenticator(store *Store) *Authenticator {
	cache, _ := lru.New[string, cachedKey](cacheSize) // fails only for a size below 1
	return &Authenticator{store: store, cache: cache}
}

// Authenticate returns ErrBadKey unless the secret is that of a live key. The caller's agency may be suspended.
func (a *Authenticator) Authenticate(ctx context.Context, secret string) (Caller, error) {
	id, ok := keyIDOf(secret)
	if !ok {
		return Caller{}, ErrBadKey
	}
	now := a.store.now()
	cached, ok := a.cache.Get(id)
	if !ok || !now.Before(cached.until) {
		item, err := get[keyItem](ctx, a.store, ids.Key, id)
		var agency Agency
		// The agency's own item decides, so that one write suspends all its keys, even one created meanwhile.
		if err == nil && item.RevokedAt == nil {
			agency, err = a.store.Agency(ctx, item.AgencyID)
		}
		if errors.Is(err, ErrNotFound) {
			item = keyItem{}
		} else if err != nil {
			return Caller{}, err
		}
		cached = cachedKey{item: item, agency: agency, until: now.Add(cacheTime)}
		if agency.ID != "" && !agency.IsMigrated() {
			cached.until = now.Add(time.Second) // its requests are waiting for that to change
		}
		a.cache.Add(id, cached)
	}
	if subtle.ConstantTimeCompare([]byte(hashSecret(secret)), []byte(cached.item.SecretHash)) != 1 ||
		cached.item.RevokedAt != nil {
		return Caller{}, ErrBadKey
	}
	return Caller{Agency: cached.agency, Key: cached.item.Key}, nil
}
