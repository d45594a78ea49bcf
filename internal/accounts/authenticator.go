package accounts

import (
	"context"
	"crypto/subtle"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// cacheTime keeps revocation and suspension within the 30 s that callers are promised.
	cacheTime = 25 * time.Second
	cacheSize = 4096
)

// An Authenticator finds the caller behind a secret. It is safe for concurrent use.
type Authenticator struct {
	store *Store
	keys  *lru.Cache[string, cachedKey]
	// wrong has, by hash, until when a secret that was not its key's causes no further read.
	wrong *lru.Cache[string, time.Time]
}

type cachedKey struct {
	item   keyItem
	agency Agency
	until  time.Time
	// usedIn is the last hour in which this instance has noted a use, or tried to since it read the key.
	usedIn  time.Time
	isNoted bool
}

// NewAuthenticator returns an Authenticator that never writes to the keys table.
func NewAuthenticator(store *Store) *Authenticator {
	keys, _ := lru.New[string, cachedKey](cacheSize) // fails only for a size below 1
	wrong, _ := lru.New[string, time.Time](cacheSize)
	return &Authenticator{store: store, keys: keys, wrong: wrong}
}

// Authenticate returns ErrBadKey unless the secret is that of a live key. The caller's agency may be suspended.
func (a *Authenticator) Authenticate(ctx context.Context, secret string) (Caller, error) {
	id, ok := keyIDOf(secret)
	hash, now := hashSecret(secret), a.store.now()
	if until, _ := a.wrong.Get(hash); !ok || now.Before(until) {
		return Caller{}, ErrBadKey
	}
	cached, _ := a.keys.Get(id)
	// A secret that the cached key does not have may come from a roll.
	if !now.Before(cached.until) || !cached.item.knows(hash) {
		var err error
		if cached, err = a.read(ctx, id, cached, now); err != nil {
			return Caller{}, err
		}
	}
	switch item := cached.item; {
	case !item.knows(hash):
		a.wrong.Add(hash, now.Add(cacheTime))
		return Caller{}, ErrBadKey
	case item.RevokedAt != nil, !isSameHash(hash, item.SecretHash) && !isLater(item.FormerUntil, &now):
		return Caller{}, &EndedKeyError{Key: item.Key}
	}
	if hour := now.UTC().Truncate(time.Hour); hour.After(cached.usedIn) {
		cached.usedIn, cached.isNoted = hour, a.store.noteUse(ctx, id, hour) == nil
		a.keys.Add(id, cached)
	}
	return Caller{Agency: cached.agency, Key: cached.item.Key}, nil
}

// read returns a zero item for a key that does not exist.
func (a *Authenticator) read(
	ctx context.Context,
	id string,
	last cachedKey,
	now time.Time,
) (fresh cachedKey, err error) {
	fresh.item, err = a.store.keyItem(ctx, id)
	// The agency's own item decides, so that one write suspends all its keys, even one created meanwhile.
	if err == nil && fresh.item.RevokedAt == nil {
		fresh.agency, err = a.store.Agency(ctx, fresh.item.AgencyID)
	}
	if errors.Is(err, ErrNotFound) {
		return cachedKey{}, nil
	}
	if err != nil {
		return cachedKey{}, err
	}
	if fresh.until = now.Add(cacheTime); fresh.agency.ID != "" && !fresh.agency.IsMigrated() {
		fresh.until = now.Add(time.Second) // its requests are waiting for that to change
	}
	if last.isNoted {
		fresh.usedIn, fresh.isNoted = last.usedIn, true
	}
	a.keys.Add(id, fresh)
	return fresh, nil
}

func (i keyItem) knows(hash string) bool {
	return isSameHash(hash, i.SecretHash) || isSameHash(hash, i.FormerHash)
}

func isSameHash(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
