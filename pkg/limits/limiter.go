package limits

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Config describes one budget: a set of policies that are charged together.
type Config struct {
	// Client is usually a *dynamodb.Client. Required.
	Client Client
	// Table names a table made from [TableDefinition], or one that you already have. Required.
	Table string
	// PartitionKey, SortKey and TTLAttribute name the attributes of a table that you already have. Its keys must be
	// strings. The defaults are "pk", no sort key and "expires_at".
	PartitionKey, SortKey, TTLAttribute string
	// Policies are the limits. A request is admitted only if all of them have room for it. Required.
	Policies []Policy
	// Budget names what is limited, such as "search". Limiters with the same Budget share their counts. Required.
	Budget string
	// Quotas returns a key's own quotas by policy name, such as those of a customer's plan. It is called for every
	// decision. A policy that is missing from the map keeps its Quota. A quota of 0 refuses the key whatever the cost,
	// even a cost of 0. [Unlimited] turns the policy off. What a key has spent stays spent when its quotas change.
	Quotas func(ctx context.Context, key string) (map[string]int, error)
	// Timeout is how long a decision may take, including the SDK's retries. The default is 3 s.
	Timeout time.Duration
	// MaxClockSkew is how far apart the processes' clocks can be, plus the time that a write takes to arrive.
	// Sliding policies are exact within it. A larger value makes their items larger. The default is 1 s.
	MaxClockSkew time.Duration
	// RememberedKeys is the number of keys whose latest counts are kept in memory. The default is 4,096.
	RememberedKeys int
	// Unbatched gives each request a write of its own. By default, concurrent requests for one key share writes.
	Unbatched bool
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}

// A Limiter decides whether requests fit in one budget. It is safe for concurrent use.
type Limiter struct {
	cfg   Config
	store *store
	keys  *lru.Cache[keyHash, *keyState]
	// outage is open while DynamoDB fails for all keys.
	outage breaker
}

// A keyHash stands for a key, so that neither the table nor memory holds callers' text.
type keyHash [16]byte

func hashOf(key string) keyHash {
	sum := sha256.Sum256([]byte(key))
	return keyHash(sum[:len(keyHash{})])
}

// A keyState is all that this process remembers about a key. DynamoDB has the true counts, so it can be forgotten.
type keyState struct {
	hash keyHash
	// hot is open while DynamoDB fails for this key alone.
	hot breaker

	mu sync.Mutex
	// last is the key's item as this process last saw it.
	last snapshot
	// waiting has the requests that have arrived since the write in flight began.
	waiting   []*request
	isWriting bool
	// local is what this process has admitted without DynamoDB, under FailOpen.
	local counts
}

func (l *Limiter) stateOf(key string) *keyState {
	hash := hashOf(key)
	if k, ok := l.keys.Get(hash); ok {
		return k
	}
	k := &keyState{hash: hash}
	concurrent, _, _ := l.keys.PeekOrAdd(hash, k)
	return cmp.Or(concurrent, k)
}

func (k *keyState) lastSeen() snapshot {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.last
}

func (k *keyState) remember(seen snapshot) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.last = seen
}

// New checks the configuration and returns a Limiter. It does not call DynamoDB.
func New(cfg Config) (*Limiter, error) {
	if cfg.Client == nil || cfg.Table == "" || cfg.Budget == "" {
		return nil, errors.New("limits: Client, Table and Budget are required")
	}
	if cfg.Timeout < 0 || cfg.MaxClockSkew < 0 || cfg.RememberedKeys < 0 {
		return nil, errors.New("limits: Timeout, MaxClockSkew and RememberedKeys must not be negative")
	}
	cfg.Policies = slices.Clone(cfg.Policies)
	cfg.Timeout = cmp.Or(cfg.Timeout, 3*time.Second)
	cfg.MaxClockSkew = cmp.Or(cfg.MaxClockSkew, time.Second)
	cfg.RememberedKeys = cmp.Or(cfg.RememberedKeys, 4096)
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if err := validatePolicies(cfg.Policies); err != nil {
		return nil, fmt.Errorf("limits: %w", err)
	}
	store, err := newStore(cfg)
	if err != nil {
		return nil, fmt.Errorf("limits: %w", err)
	}
	keys, _ := lru.New[keyHash, *keyState](cfg.RememberedKeys) // it fails only for a size below 1
	return &Limiter{cfg: cfg, store: store, keys: keys}, nil
}

// Allow counts one request for key in every policy. If any policy has no room, it refuses the request and counts
// nothing. After an error, the request may or may not have been counted.
func (l *Limiter) Allow(ctx context.Context, key string) (Decision, error) {
	return l.AllowN(ctx, key, 1)
}

// AllowN is [Limiter.Allow] for a request with a cost. It spends all of the cost, or nothing. A cost that is negative or
// above a quota fails with [ErrInvalidCost].
//
// A cost of 0 makes no call to DynamoDB. It is admitted unless [Config.Quotas] gives the key a quota of 0, which refuses
// every cost, as it does in [Limiter.Reserve].
func (l *Limiter) AllowN(ctx context.Context, key string, cost int) (Decision, error) {
	return l.allow(ctx, key, cost, false)
}

func (l *Limiter) allow(ctx context.Context, key string, cost int, failOpen bool) (Decision, error) {
	ch, err := l.newCharge(ctx, key, nil, cost)
	if err != nil {
		return Decision{}, err
	}
	if cost == 0 && ch.fits(nil, l.cfg.Now()) {
		return Decision{Allowed: true, Remaining: Unlimited}, nil
	}
	return l.spend(ctx, l.stateOf(key), ch, failOpen)
}

func (l *Limiter) spend(ctx context.Context, k *keyState, ch charge, failOpen bool) (Decision, error) {
	switch {
	case !slices.ContainsFunc(ch.policies, Policy.isLimited):
		return ch.admitted(nil, l.cfg.Now()), nil
	case failOpen:
		return l.spendOrFailOpen(ctx, k, ch)
	}
	return l.spendInTable(ctx, k, ch)
}

// spendInTable writes a charge to DynamoDB, unless the remembered counts already rule it out.
func (l *Limiter) spendInTable(ctx context.Context, k *keyState, ch charge) (Decision, error) {
	now := l.cfg.Now()
	if known := k.lastSeen().lowerBound(now); !ch.fits(known, now) {
		refusal := ch.refused(known, now)
		refusal.Remembered = true
		return refusal, nil
	}
	ctx, cancel := context.WithTimeout(ctx, l.cfg.Timeout)
	defer cancel()
	return l.submit(ctx, k, ch)
}

// Peek reports what key has left, and spends nothing. Allowed tells whether a request that costs 1 would be admitted.
// Peek always calls DynamoDB, which bills the call as a write.
func (l *Limiter) Peek(ctx context.Context, key string) (Decision, error) {
	next, err := l.newCharge(ctx, key, nil, 1)
	if err != nil {
		return Decision{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, l.cfg.Timeout)
	defer cancel()
	now := l.cfg.Now()
	seen, err := l.store.peek(ctx, hashOf(key), now)
	if err != nil {
		return Decision{}, err
	}
	if !next.fits(seen.counts, now) {
		return next.refused(seen.counts, now), nil
	}
	return charge{policies: next.policies}.admitted(seen.counts, now), nil
}
