package idempotency

import (
	"context"
	"net/http"
	"time"
)

// A State says what became of a key.
type State string

// The states of a key.
const (
	// StateUnknown means that no request with the key has succeeded within the retention, and none is running.
	StateUnknown State = "unknown"
	// StateInFlight means that an attempt holds the key, or died holding it.
	StateInFlight State = "in_flight"
	// StateCompleted means that a retry would be replayed.
	StateCompleted State = "completed"
)

// A Status describes a key's record, without the body of its response.
type Status struct {
	State State
	// KeyHash is the [Report.KeyHash] of the key's requests.
	KeyHash string
	// LeaseUntil is when an attempt in flight loses its key. If that has passed, the attempt has died.
	LeaseUntil time.Time
	// CompletedAt, ResponseStatus and Header describe a completed request. CompletedAt is rounded up to the second,
	// and is right only if this guard has the Retention of the one that stored the record.
	CompletedAt    time.Time
	ResponseStatus int
	Header         http.Header
}

// Inspect tells an operator what became of a key. It only reads.
func (g *Guard) Inspect(ctx context.Context, scope, key string) (Status, error) {
	id := KeyHash(scope, key)
	found, err := g.store.read(ctx, claim{id: id})
	switch {
	case err != nil:
		return Status{}, err
	case found.status == "" || (found.expiresAt.Unix() > 0 && !g.cfg.Now().Before(found.expiresAt)):
		return Status{State: StateUnknown, KeyHash: id}, nil
	case found.status == statusInFlight:
		return Status{State: StateInFlight, KeyHash: id, LeaseUntil: found.leaseUntil}, nil
	}
	return Status{
		State: StateCompleted, KeyHash: id, CompletedAt: found.expiresAt.Add(-g.cfg.Retention),
		ResponseStatus: found.response.status, Header: found.response.header,
	}, nil
}

// ParseKey reads the value of an Idempotency-Key header as the guard does.
func ParseKey(value string) (string, error) { return parseKey([]string{value}) }
