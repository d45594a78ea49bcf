// Package inspect looks up what happened to a request that was sent with an Idempotency-Key.
package inspect

import (
	"context"
	"time"

	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/pkg/idempotency"
)

// A Record describes the idempotency record of one key. It leaves out the stored response's body.
type Record struct {
	State idempotency.State `json:"state"`
	// KeyHash is the idempotency_key_hash in the request's log lines.
	KeyHash string `json:"key_hash"`
	// LeaseUntil is set for a request in flight. After that time, a retry may run the request again.
	LeaseUntil time.Time `json:"lease_until,omitzero"`
	// Status, CompletedAt and Location describe the response of a completed request.
	Status      int       `json:"status,omitempty"`
	CompletedAt time.Time `json:"completed_at,omitzero"`
	Location    string    `json:"location,omitempty"`
}

// Key reads the record of an Idempotency-Key under the API key that sent it. The key is written as in the header,
// with or without quotes.
func Key(ctx context.Context, d *stack.Deployment, apiKeyID, header string) (Record, error) {
	key, err := idempotency.ParseKey(header)
	if err != nil {
		return Record{}, err
	}
	// Without this check, a mistyped id would look like a request that never arrived.
	if _, err := d.Accounts.Key(ctx, apiKeyID); err != nil {
		return Record{}, err
	}
	service, err := d.App()
	if err != nil {
		return Record{}, err
	}
	status, err := service.Guard.Inspect(ctx, apiKeyID, key)
	return Record{
		State:       status.State,
		KeyHash:     status.KeyHash,
		LeaseUntil:  status.LeaseUntil.UTC(),
		Status:      status.ResponseStatus,
		CompletedAt: status.CompletedAt.UTC(),
		Location:    status.Header.Get("Location"),
	}, err
}

// Explain says what the record's state means for a caller who retries at the time now.
func (r Record) Explain(now time.Time) string {
	switch {
	case r.State == idempotency.StateCompleted:
		return "completed: a retry gets the stored response"
	case r.State == idempotency.StateInFlight && now.Before(r.LeaseUntil):
		return "in flight: a retry gets 409 until the request ends. Its lease lasts until " + r.LeaseUntil.Format(
			time.RFC3339,
		)
	case r.State == idempotency.StateInFlight:
		return "in flight, but the request stopped without a result: a retry runs it again"
	default:
		return "unknown: the request never arrived, failed, or is over 24 hours old"
	}
}
