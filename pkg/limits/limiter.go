package limits

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Config describes one budget: policies that are charged together.
type Config struct {
	// Client is usually a *dynamodb.Client. Required.
	Client Client
	// Table names a table like [TableDefinition]. Required.
	Table string
	// Policies must all admit a request. Required.
	Policies []Policy
	// Budget keeps this limiter's counters apart from others' in the table.
	// The default is the policies' names.
	Budget string
	// Timeout bounds a decision, the SDK's retries included. The default is 3 s.
	Timeout time.Duration
	// RememberedKeys bounds the memory of spent windows. The default is 4,096 keys.
	RememberedKeys int
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}

// A Limiter decides requests against one budget. It is safe for concurrent use.
type Limiter struct {
	policies     []Policy
	policyHeader string
	counters     counters
	spent        *lru.Cache[keyHash, sighting]
	timeout      time.Duration
	now          func() time.Time
}

// keyHash stands for a key, so that neither the table nor memory holds callers' text.
type keyHash [16]byte

// A sighting is a key's counts at a moment when some policy had nothing left.
type sighting struct {
	at     time.Time
	counts []int
}

// New checks the configuration and returns a Limiter. It makes no call.
func New(cfg Config) (*Limiter, error) {
	if cfg.Client == nil || cfg.Table == "" {
		return nil, errors.New("limits: Client and Table are required")
	}
	if cfg.Timeout < 0 {
		return nil, errors.New("limits: Timeout must not be negative")
	}
	if err := validatePolicies(cfg.Policies); err != nil {
		return nil, fmt.Errorf("limits: %w", err)
	}
	spent, err := lru.New[keyHash, sighting](cmp.Or(cfg.RememberedKeys, 4096))
	if err != nil {
		return nil, fmt.Errorf("limits: RememberedKeys: %w", err)
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	policies := slices.Clone(cfg.Policies)
	names := make([]string, len(policies))
	for i, p := range policies {
		names[i] = p.Name
	}
	return &Limiter{
		policies:     policies,
		policyHeader: formatPolicies(policies),
		counters:     newCounters(cfg.Client, cfg.Table, cmp.Or(cfg.Budget, strings.Join(names, "+")), policies),
		spent:        spent,
		timeout:      cmp.Or(cfg.Timeout, 3*time.Second),
		now:          cfg.Now,
	}, nil
}

// Allow counts one request for key in every policy, or in none if any is spent.
// After an error the request may or may not have been counted.
func (l *Limiter) Allow(ctx context.Context, key string) (Decision, error) {
	now := l.now()
	sum := sha256.Sum256([]byte(key))
	hash := keyHash(sum[:len(keyHash{})])
	if refusal, ok := l.remembered(hash, now); ok {
		return refusal, nil
	}

	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	counts, allowed, err := l.counters.charge(ctx, hash, now)
	if err != nil {
		return Decision{}, fmt.Errorf("limits: %w", err)
	}
	decision := decide(l.policies, counts, allowed, now)
	if decision.Remaining == 0 {
		l.spent.Add(hash, sighting{at: now, counts: counts})
	} else if !allowed {
		return Decision{}, errors.New("limits: the write was refused without its item: the engine must support ReturnValuesOnConditionCheckFailure")
	}
	return decision, nil
}

// remembered relies on counters only growing: a spent window stays spent.
func (l *Limiter) remembered(hash keyHash, now time.Time) (Decision, bool) {
	seen, ok := l.spent.Get(hash)
	if !ok {
		return Decision{}, false
	}
	counts := make([]int, len(l.policies))
	for i, p := range l.policies {
		if p.windowAt(seen.at) == p.windowAt(now) {
			counts[i] = seen.counts[i]
		}
	}
	refusal := decide(l.policies, counts, false, now)
	refusal.Remembered = true
	return refusal, refusal.Remaining == 0
}
