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

// ErrInvalidCost means that a cost is below 1, or above a quota, so that no wait would let it in.
var ErrInvalidCost = errors.New("limits: the cost can never be admitted")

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
	// Quotas gives a key its own quotas, such as those of its plan, by policy name. A policy that the map lacks
	// keeps its Quota. What a key has spent stays spent when its quotas change. It is called for every decision.
	Quotas func(ctx context.Context, key string) (map[string]int, error)
	// Timeout bounds a decision, the SDK's retries included. The default is 3 s.
	Timeout time.Duration
	// MaxClockSkew is how far apart the instances' clocks can be, plus the time that a write takes to arrive.
	// Sliding policies are exact within it. A larger value makes their items larger. The default is 1 s.
	MaxClockSkew time.Duration
	// RememberedKeys bounds the memory of what keys have spent. The default is 4,096 keys.
	RememberedKeys int
	// Unbatched gives each request a write of its own. By default, requests that arrive while a write for their
	// key is in flight wait for it, and share the next.
	Unbatched bool
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}

// A Limiter decides requests against one budget. It is safe for concurrent use.
type Limiter struct {
	cfg          Config
	policyHeader string
	slides       bool
	counters     *counters
	snapshots    *lru.Cache[keyHash, *snapshot]
	queues       *queues
}

// keyHash stands for a key, so that neither the table nor memory holds callers' text.
type keyHash [16]byte

func hashOf(key string) keyHash {
	sum := sha256.Sum256([]byte(key))
	return keyHash(sum[:len(keyHash{})])
}

// New checks the configuration and returns a Limiter. It makes no call.
func New(cfg Config) (*Limiter, error) {
	if cfg.Client == nil || cfg.Table == "" {
		return nil, errors.New("limits: Client and Table are required")
	}
	if cfg.Timeout < 0 || cfg.MaxClockSkew < 0 {
		return nil, errors.New("limits: Timeout and MaxClockSkew must not be negative")
	}
	if err := validatePolicies(cfg.Policies); err != nil {
		return nil, fmt.Errorf("limits: %w", err)
	}
	cfg = cfg.withDefaults()
	snapshots, err := lru.New[keyHash, *snapshot](cfg.RememberedKeys)
	if err != nil {
		return nil, fmt.Errorf("limits: RememberedKeys: %w", err)
	}
	counters, err := newCounters(cfg)
	if err != nil {
		return nil, fmt.Errorf("limits: %w", err)
	}
	return &Limiter{
		cfg: cfg, policyHeader: formatPolicies(cfg.Policies), counters: counters, snapshots: snapshots,
		slides: slices.ContainsFunc(cfg.Policies, func(p Policy) bool { return p.Sliding }),
		queues: &queues{waiting: map[keyHash][]*request{}},
	}, nil
}

func (c Config) withDefaults() Config {
	c.Policies = slices.Clone(c.Policies)
	names := make([]string, len(c.Policies))
	for i, p := range c.Policies {
		names[i] = p.Name
	}
	c.Budget = cmp.Or(c.Budget, strings.Join(names, "+"))
	c.Timeout, c.MaxClockSkew = cmp.Or(c.Timeout, 3*time.Second), cmp.Or(c.MaxClockSkew, time.Second)
	c.RememberedKeys = cmp.Or(c.RememberedKeys, 4096)
	if c.Now == nil {
		c.Now = time.Now
	}
	return c
}

// Allow counts one request for key in every policy, or in none if any is spent.
// After an error the request may or may not have been counted.
func (l *Limiter) Allow(ctx context.Context, key string) (Decision, error) {
	return l.AllowN(ctx, key, 1)
}

// AllowN is [Limiter.Allow] for a request that costs more than one. It spends all of the cost, or nothing.
// A cost below 1 or above a quota fails with [ErrInvalidCost].
func (l *Limiter) AllowN(ctx context.Context, key string, cost int) (Decision, error) {
	policies, err := l.policiesOf(ctx, key)
	if err != nil {
		return Decision{}, err
	}
	if err := checkCost(policies, cost); err != nil {
		return Decision{}, err
	}
	hash, now := hashOf(key), l.cfg.Now()
	if last, ok := l.snapshots.Get(hash); ok && !last.tally.fits(policies, now, cost) {
		d := refused(policies, last.tally, now, cost)
		d.Remembered = true
		return l.withPolicies(d, policies), nil
	}

	ctx, cancel := context.WithTimeout(ctx, l.cfg.Timeout)
	defer cancel()
	r := &request{ctx: ctx, policies: policies, cost: cost, done: make(chan outcome, 1), left: make(chan struct{})}
	l.submit(hash, r)
	result := r.wait()
	if result.err != nil {
		return Decision{}, fmt.Errorf("limits: %w", result.err)
	}
	return l.withPolicies(result.decision, policies), nil
}

// Peek tells how key stands, and spends nothing. Allowed is whether a request that costs 1 would be admitted, and
// Remaining is what is left now. It always makes a call, which DynamoDB bills as a write.
func (l *Limiter) Peek(ctx context.Context, key string) (Decision, error) {
	policies, err := l.policiesOf(ctx, key)
	if err != nil {
		return Decision{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, l.cfg.Timeout)
	defer cancel()
	now := l.cfg.Now()
	seen, err := l.counters.peek(ctx, hashOf(key), now)
	switch {
	case err != nil:
		return Decision{}, fmt.Errorf("limits: %w", err)
	case seen.tally.fits(policies, now, 1):
		return l.withPolicies(admitted(policies, seen.tally, now, 0), policies), nil
	}
	return l.withPolicies(refused(policies, seen.tally, now, 1), policies), nil
}

func checkCost(policies []Policy, cost int) error {
	if cost < 1 {
		return fmt.Errorf("%w: it is %d, and must be at least 1", ErrInvalidCost, cost)
	}
	for _, p := range policies {
		if cost > p.Quota {
			return fmt.Errorf("%w: it is %d, and the quota of policy %q is %d", ErrInvalidCost, cost, p.Name, p.Quota)
		}
	}
	return nil
}

func (l *Limiter) policiesOf(ctx context.Context, key string) ([]Policy, error) {
	if l.cfg.Quotas == nil {
		return l.cfg.Policies, nil
	}
	quotas, err := l.cfg.Quotas(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("limits: Quotas: %w", err)
	}
	policies, err := withQuotas(l.cfg.Policies, quotas)
	if err != nil {
		return nil, fmt.Errorf("limits: Quotas: %w", err)
	}
	return policies, nil
}

func (l *Limiter) withPolicies(d Decision, policies []Policy) Decision {
	if l.cfg.Quotas != nil {
		d.Policies = policies
	}
	return d
}

func (l *Limiter) knownTally(last *snapshot, now time.Time) tally {
	if last == nil {
		return emptyTally(l.cfg.Policies, now)
	}
	return last.tally
}
