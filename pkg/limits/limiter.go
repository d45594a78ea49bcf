package limits

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Config describes one budget: policies that are charged together.
type Config struct {
	// Client is usually a *dynamodb.Client. Required.
	Client Client
	// Table names a table like [TableDefinition], or one of your own. Required.
	Table string
	// PartitionKey, SortKey and TTLAttribute are the attributes of a table of your own. Its keys must be strings. The
	// defaults are "pk", none and "expires_at".
	PartitionKey, SortKey, TTLAttribute string
	// Policies must all admit a request. Required.
	Policies []Policy
	// Budget names what is limited, such as "search". Limiters with one Budget share their counts, and no others do.
	// Required.
	Budget string
	// Quotas gives a key its own quotas, such as those of its plan, by policy name. A policy that the map lacks
	// keeps its Quota. [Unlimited] leaves a policy out of the decision and the headers, and 0 refuses every request.
	// What a key has spent stays spent when its quotas change. It is called for every decision.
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
	cfg       Config
	slides    bool
	counters  *counters
	snapshots *lru.Cache[keyHash, *snapshot]
	queues    *queues
	fallback  *fallback
}

// keyHash stands for a key, so that neither the table nor memory holds callers' text.
type keyHash [16]byte

func hashOf(key string) keyHash {
	sum := sha256.Sum256([]byte(key))
	return keyHash(sum[:len(keyHash{})])
}

// New checks the configuration and returns a Limiter. It makes no call.
func New(cfg Config) (*Limiter, error) {
	if cfg.Client == nil || cfg.Table == "" || cfg.Budget == "" {
		return nil, errors.New("limits: Client, Table and Budget are required")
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
		cfg: cfg, counters: counters, snapshots: snapshots, fallback: newFallback(cfg),
		slides: slices.ContainsFunc(cfg.Policies, func(p Policy) bool { return p.Sliding }),
		queues: &queues{waiting: map[keyHash][]*request{}},
	}, nil
}

func (c Config) withDefaults() Config {
	c.Policies = slices.Clone(c.Policies)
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
// A cost of 0 is admitted and not counted, whatever the key. A negative one, or one above a quota, fails with
// [ErrInvalidCost].
func (l *Limiter) AllowN(ctx context.Context, key string, cost int) (Decision, error) {
	return l.allowN(ctx, key, cost, l.spend)
}

// A spender decides a demand. One that falls back on local counts can return an error beside its decision.
type spender func(context.Context, keyHash, demand) outcome

func (l *Limiter) allowN(ctx context.Context, key string, cost int, spend spender) (Decision, error) {
	if cost == 0 {
		return Decision{Allowed: true, Remaining: Unlimited}, nil
	}
	policies, err := l.policiesOf(ctx, key)
	if err != nil {
		return Decision{}, err
	}
	d, err := uniformDemand(policies, cost)
	if err != nil {
		return Decision{}, err
	}
	result := spend(ctx, hashOf(key), d)
	return result.decision, result.err
}

// spend decides a demand, with no call if memory is enough.
func (l *Limiter) spend(ctx context.Context, key keyHash, d demand) (result outcome) {
	now := l.cfg.Now()
	last, _ := l.snapshots.Get(key)
	switch known := l.knownTally(last, now); {
	case d.isUnlimited():
		result.decision = admitted(d, known, now)
	case !d.fits(known, now):
		result.decision = refused(d, known, now)
		result.decision.Remembered = true
	default:
		ctx, cancel := context.WithTimeout(ctx, l.cfg.Timeout)
		defer cancel()
		r := &request{ctx: ctx, demand: d, done: make(chan outcome, 1), left: make(chan struct{})}
		l.submit(key, r)
		if result = r.wait(); result.err != nil {
			return result
		}
	}
	result.decision = l.withPolicies(result.decision, d.policies)
	return result
}

// Peek tells how key stands, and spends nothing. Allowed is whether a request that costs 1 would be admitted, and
// Remaining is what is left now. It always makes a call, which DynamoDB bills as a write.
func (l *Limiter) Peek(ctx context.Context, key string) (Decision, error) {
	policies, err := l.policiesOf(ctx, key)
	if err != nil {
		return Decision{}, err
	}
	next, err := uniformDemand(policies, 1)
	if err != nil {
		return Decision{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, l.cfg.Timeout)
	defer cancel()
	now := l.cfg.Now()
	seen, err := l.counters.peek(ctx, hashOf(key), now)
	switch {
	case err != nil:
		return Decision{}, err
	case next.fits(seen.tally, now):
		free := demand{policies: policies, costs: make([]int, len(policies))}
		return l.withPolicies(admitted(free, seen.tally, now), policies), nil
	}
	return l.withPolicies(refused(next, seen.tally, now), policies), nil
}

func (l *Limiter) policiesOf(ctx context.Context, key string) ([]Policy, error) {
	if key == "" {
		return nil, ErrEmptyKey
	}
	if l.cfg.Quotas == nil {
		return l.cfg.Policies, nil
	}
	quotas, err := l.cfg.Quotas(ctx, key)
	if err != nil {
		// An ErrUnavailable from another limiter inside Quotas must not make this one fail open.
		if errors.Is(err, ErrUnavailable) {
			return nil, fmt.Errorf("%w: %s", ErrQuotas, err.Error())
		}
		return nil, fmt.Errorf("%w: %w", ErrQuotas, err)
	}
	policies, err := withQuotas(l.cfg.Policies, quotas)
	if err != nil {
		return nil, fmt.Errorf("limits: Quotas: %w", err)
	}
	return policies, nil
}

func (l *Limiter) withPolicies(d Decision, policies []Policy) Decision {
	if l.cfg.Quotas != nil {
		d.Policies = limitedOf(policies)
	}
	return d
}

// refundDelay is the longest that an instance can refuse from memory what a refund has made room for.
const refundDelay = time.Second

func (l *Limiter) knownTally(last *snapshot, now time.Time) tally {
	if last == nil || (last.canFall && now.Sub(last.at).Abs() >= refundDelay) {
		return emptyTally(l.cfg.Policies, now)
	}
	return last.tally
}
