package idempotency

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
)

// An Outcome says how a guarded request ended.
type Outcome string

// The values of [Report.Outcome].
const (
	// Unkeyed requests had no key, and ran.
	Unkeyed Outcome = "unkeyed"
	// Executed requests ran under their key.
	Executed Outcome = "executed"
	// Released requests ran and were answered with an error, which freed their key.
	Released Outcome = "released"
	// Replayed requests got an earlier request's result.
	Replayed Outcome = "replayed"
	// InFlight requests arrived while another request with their key was running.
	InFlight Outcome = "in_flight"
	// Reused requests sent the key of a different request.
	Reused Outcome = "reused"
	// Invalid requests had a bad key, an empty scope or a body that could not be read.
	Invalid Outcome = "invalid"
	// Failed requests met a DynamoDB error, ran out of time or panicked.
	Failed Outcome = "failed"
)

// A Report describes a finished request to [Config.Observe] or [Config.ObserveOperation].
type Report struct {
	Outcome Outcome
	// TookOver tells that the key was taken from an attempt whose lease had run out.
	TookOver bool
	// Runs counts the calls of the handler or job.
	Runs int
	// Err says what failed, for developers: the cause of the guard's own 500 or 503, a panic, an error that a job
	// returned, or a failure to store the response or to release the key. It is nil for a handler's own response, and for
	// answers to what the caller sent, such as 409, 422 and the error given to [StageOr].
	Err error
	// KeyHash is the [KeyHash] of the request's scope and key. It is empty for a request without a key.
	KeyHash string

	// guardErr is Err without the error that the work returned.
	guardErr error
}

func (a *attempt) report(end ending) Report {
	r := Report{Outcome: end.outcome, TookOver: a.tookOver, Runs: a.runs, guardErr: a.firstFault()}
	if a.claim != nil {
		r.KeyHash = a.claim.id
	} else if end.outcome == Executed || end.outcome == Released {
		r.Outcome = Unkeyed
	}
	isFailure := end.err != nil && !isRefusal(end.err) && a.answerTo(end.err).Status >= http.StatusInternalServerError
	if isFailure && !errors.Is(r.guardErr, end.err) {
		r.guardErr = errors.Join(end.err, r.guardErr)
	}
	r.Err = errors.Join(end.workErr, r.guardErr)
	return r
}

// logFailure leaves out the work's own error. The caller gets that error, and its text can hold personal data.
func (r Report) logFailure(ctx context.Context) {
	if r.guardErr != nil {
		slog.ErrorContext(ctx, "idempotency: a failure", "outcome", r.Outcome, "key_hash", r.KeyHash, "error", r.guardErr)
	}
}
