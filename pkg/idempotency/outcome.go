package idempotency

import (
	"context"
	"log/slog"
)

// An Outcome says how a guarded request ended.
type Outcome string

// The outcomes.
const (
	// Unkeyed requests had no key, and ran.
	Unkeyed Outcome = "unkeyed"
	// Executed requests ran under their key.
	Executed Outcome = "executed"
	// Released requests ran and were answered with an error, which freed their key.
	Released Outcome = "released"
	// Replayed requests got an earlier request's result.
	Replayed Outcome = "replayed"
	// InFlight requests met another that holds their key.
	InFlight Outcome = "in_flight"
	// Reused requests sent the key of a different request.
	Reused Outcome = "reused"
	// Invalid requests had a bad key, an empty scope or a body that could not be read.
	Invalid Outcome = "invalid"
	// Failed requests met a store error, ran out of time or panicked.
	Failed Outcome = "failed"
)

// A Report describes a finished request to [Config.Observe].
type Report struct {
	Outcome Outcome
	// TookOver tells that the key was taken from an attempt whose lease had ended.
	TookOver bool
	// Runs counts the calls of the handler.
	Runs int
	// Err is the cause of whatever failed: a 500 or 503 of the guard's own, a panic, an error that [Do] returns, or a
	// save or release. It is nil for a handler's own response, and for answers to what the caller sent, such as 409,
	// 422 and the error of [StageOr]. It is for developers; test it with [errors.Is].
	Err error
	// KeyHash identifies the scope and the key without revealing them. It is empty without a key.
	KeyHash string

	// ownErr is Err without the error that the work itself returned.
	ownErr error
}

// logFailure leaves out the work's own error, which its caller gets, and whose text can hold personal data.
func (r Report) logFailure(ctx context.Context) {
	if r.ownErr != nil {
		slog.ErrorContext(ctx, "idempotency: a failure", "outcome", r.Outcome, "key_hash", r.KeyHash, "error", r.ownErr)
	}
}
