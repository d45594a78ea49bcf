package idempotency

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"letsrealty.io/api/pkg/internal/table"
)

// A Guard makes work safe to retry, through [Guard.Wrap] or [Do]. It is safe for concurrent use.
type Guard struct {
	cfg   Config
	store store
	// jobTimeout bounds [Do].
	jobTimeout time.Duration
}

// New checks the configuration and returns a Guard. It makes no call.
func New(cfg Config) (*Guard, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	records, err := table.Table{
		Name: cfg.Table, PartitionKey: cfg.PartitionKey, SortKey: cfg.SortKey, TTL: cfg.TTLAttribute,
		Namespace: "idempotency",
	}.Checked(isOwnAttribute)
	if err != nil {
		return nil, fmt.Errorf("idempotency: %w", err)
	}
	timeout := cfg.Timeout
	cfg = cfg.withDefaults()
	return &Guard{
		jobTimeout: cmp.Or(timeout, cfg.MaxLease),
		cfg:        cfg,
		store: store{
			client:    cfg.Client,
			table:     records,
			retention: cfg.Retention,
			timeout:   cfg.StoreTimeout,
			now:       cfg.Now,
		},
	}, nil
}

// newAttempt returns an attempt without a key, which ends at ctx's deadline or after the timeout.
func (g *Guard) newAttempt(ctx context.Context, timeout time.Duration) *attempt {
	now := time.Now()
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, deadline.Sub(now))
	}
	a := &attempt{
		Guard: g, maxRuns: g.cfg.MaxRuns, onPanic: result{verdict: failed},
		deadline: now.Add(timeout), leaseDeadline: now.Add(min(timeout, g.cfg.Timeout)),
	}
	a.reserve = min(time.Until(a.deadline)/5, g.cfg.StoreTimeout)
	return a
}

// setKey makes the attempt claim a key.
func (a *attempt) setKey(scope, key, fingerprint string) error {
	if scope == "" {
		return ErrEmptyScope
	}
	a.key, a.claim = key, &claim{id: KeyHash(scope, key), holder: rand.Text(), fingerprint: fingerprint}
	a.report.KeyHash = a.claim.id
	return nil
}
