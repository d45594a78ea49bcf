package accounts

import (
	"context"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// RevocationDelay is the longest that a running instance can take to notice a change to a key or an agency, such as a
// revocation, a suspension or a deletion.
const RevocationDelay = 30 * time.Second

const (
	// cacheTime leaves a margin below RevocationDelay.
	cacheTime = 25 * time.Second
	// unmigratedCacheTime is short, because an agency's requests fail until its migration is noticed.
	unmigratedCacheTime = time.Second
	cacheSize           = 4096
)

// ErrBadKey means that a secret is malformed or unknown, or no longer works.
var ErrBadKey = errors.New("the API key is not valid")

// An EndedKeyError is an [ErrBadKey] for a secret that worked until its key was revoked or rolled. It names the key,
// so that the log can show which integration still sends the old secret.
type EndedKeyError struct{ Key Key }

func (e *EndedKeyError) Error() string { return ErrBadKey.Error() }
func (e *EndedKeyError) Unwrap() error { return ErrBadKey }

// A Caller is the agency and the key behind a request.
type Caller struct {
	Agency Agency
	Key    Key
}

// An Authenticator finds the caller behind a secret. It caches keys and agencies, so most requests make no call to
// DynamoDB. It is safe for concurrent use.
type Authenticator struct {
	store *Store
	keys  *lru.Cache[string, cachedKey]
	// unknown maps the hash of an unknown secret to the time until which it is rejected without another read.
	unknown *lru.Cache[string, time.Time]
}

type cachedKey struct {
	item   keyItem
	agency Agency
	until  time.Time
	// usedIn is the last hour for which this instance tried to record the key's use.
	usedIn time.Time
	// isUseRecorded is false if that write failed. It is then tried again after the next read of the key.
	isUseRecorded bool
}

// NewAuthenticator returns an Authenticator. It only reads the keys table, and never writes to it.
func NewAuthenticator(store *Store) *Authenticator {
	keys, _ := lru.New[string, cachedKey](cacheSize) // fails only for a size below 1
	unknown, _ := lru.New[string, time.Time](cacheSize)
	return &Authenticator{store: store, keys: keys, unknown: unknown}
}

// Authenticate returns the caller whose secret this is, or fails with [ErrBadKey]. It does not check whether the
// caller's agency is suspended.
func (a *Authenticator) Authenticate(ctx context.Context, secret string) (Caller, error) {
	id, ok := keyIDOf(secret)
	if !ok {
		return Caller{}, ErrBadKey
	}
	hash := hashSecret(secret)
	now := a.store.now()
	if until, _ := a.unknown.Get(hash); now.Before(until) {
		return Caller{}, ErrBadKey
	}
	cached, _ := a.keys.Get(id)
	known, works := cached.item.checkSecret(hash, now)
	// A secret that the cached key does not know may come from a roll since the key was read.
	if !known || !now.Before(cached.until) {
		var err error
		if cached, err = a.read(ctx, id, cached, now); err != nil {
			return Caller{}, err
		}
		known, works = cached.item.checkSecret(hash, now)
	}
	if !known {
		a.unknown.Add(hash, now.Add(cacheTime))
		return Caller{}, ErrBadKey
	}
	if !works {
		return Caller{}, &EndedKeyError{Key: cached.item.Key}
	}
	if hour := now.UTC().Truncate(time.Hour); hour.After(cached.usedIn) {
		cached.usedIn = hour
		cached.isUseRecorded = a.store.recordUse(ctx, id, hour) == nil
		a.keys.Add(id, cached)
	}
	return Caller{Agency: cached.agency, Key: cached.item.Key}, nil
}

// read fetches a key and its agency into the cache. If either does not exist, it returns the zero cachedKey.
func (a *Authenticator) read(ctx context.Context, id string, last cachedKey, now time.Time) (cachedKey, error) {
	item, err := a.store.keyItem(ctx, id)
	var agency Agency
	if err == nil && item.RevokedAt == nil {
		// Suspensions and deletions are on the agency's item, so one write reaches all its keys, even a key that is
		// being created at that moment.
		agency, err = a.store.Agency(ctx, item.AgencyID)
	}
	if errors.Is(err, ErrNotFound) {
		a.keys.Remove(id)
		return cachedKey{}, nil
	}
	if err != nil {
		return cachedKey{}, err
	}
	fresh := cachedKey{item: item, agency: agency, until: now.Add(cacheTime)}
	if agency.ID != "" && !agency.IsMigrated() {
		fresh.until = now.Add(unmigratedCacheTime)
	}
	if last.isUseRecorded {
		fresh.usedIn = last.usedIn
		fresh.isUseRecorded = true
	}
	a.keys.Add(id, fresh)
	return fresh, nil
}
