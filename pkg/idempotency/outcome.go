package idempotency

import (
	"encoding/json"
	"net/http"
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
	// Invalid requests had a bad key or a body that could not be read.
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
	// Err is the failure to claim, commit or release, if there was one.
	Err error
}

// The values of [Error.Code].
const (
	CodeInvalidKey      = "invalid_idempotency_key"
	CodeUnreadableBody  = "unreadable_body"
	CodeBodyTooLarge    = "body_too_large"
	CodeInFlight        = "idempotency_key_in_flight"
	CodeKeyReused       = "idempotency_key_reused"
	CodeResponseNotKept = "response_not_kept"
	CodeUnavailable     = "unavailable"
)

// An Error is a response that the guard gives in the handler's place. All of it is
// fit for the caller to see.
type Error struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return e.Detail }

var (
	errInFlight = Error{http.StatusConflict, CodeInFlight,
		"A request with this Idempotency-Key is still running. Retry shortly with the same key."}
	errKeyReused = Error{http.StatusUnprocessableEntity, CodeKeyReused,
		"This Idempotency-Key was used for a different request. Send the same path, query and body, or use a new key."}
	errResponseNotKept = Error{http.StatusGone, CodeResponseNotKept,
		"The request with this Idempotency-Key has run, but its response was too large to keep. Read the result instead."}
	errUnavailable = Error{http.StatusServiceUnavailable, CodeUnavailable,
		"The request could not be confirmed. Retry it; with the same Idempotency-Key it will not take effect twice."}
)

func writeProblem(w http.ResponseWriter, _ *http.Request, e *Error) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(e.Status)
	_ = json.NewEncoder(w).Encode(struct { // fails only if the caller has gone
		Type  string `json:"type"`
		Title string `json:"title"`
		*Error
	}{"about:blank", http.StatusText(e.Status), e})
}
