package idempotency

import (
	"cmp"
	"context"
	"net/http"
	"time"
)

// A State says what became of a key.
type State string

// The values of [Status.State].
const (
	// StateUnknown means that no request with the key has succeeded within the retention, and none is running.
	StateUnknown State = "unknown"
	// StateInFlight means that an attempt is running, or died while it was running.
	StateInFlight State = "in_flight"
	// StateCompleted means that a retry would be replayed.
	StateCompleted State = "completed"
)

// A Status describes a key's record, without the body of its response.
type Status struct {
	State State
	// KeyHash is the [KeyHash] of the scope and the key.
	KeyHash string
	// LeaseUntil is when the lease of an attempt in flight ends. If that time has passed, the attempt has died.
	LeaseUntil time.Time
	// CompletedAt, ResponseStatus and Header describe a completed request. CompletedAt is rounded up to the second,
	// and is right only if this guard has the Retention of the guard that stored the record.
	CompletedAt    time.Time
	ResponseStatus int
	Header         http.Header
}

// Inspect reports what became of a key, for an operator who is investigating a request. It changes nothing.
func (g *Guard) Inspect(ctx context.Context, scope, key string) (Status, error) {
	id := KeyHash(scope, key)
	found, err := g.store.read(ctx, id)
	switch {
	case err != nil:
		return Status{}, err
	case found.Status == "" || found.hasExpired(g.cfg.Now()):
		return Status{State: StateUnknown, KeyHash: id}, nil
	case found.Status == statusInFlight:
		return Status{State: StateInFlight, KeyHash: id, LeaseUntil: time.UnixMilli(found.LeaseUntil)}, nil
	}
	return Status{
		State: StateCompleted, KeyHash: id, CompletedAt: time.Unix(found.ExpiresAt, 0).Add(-g.cfg.Retention),
		ResponseStatus: cmp.Or(found.ResponseStatus, found.GzipStatus), Header: found.Header,
	}, nil
}
