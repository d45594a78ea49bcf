package idempotency

import (
	"errors"
	"net/http"

	"letsrealty.io/api/pkg/internal/web"
)

// The values of [Error.Code] in the guard's own responses.
const (
	CodeInvalidKey      = "invalid_idempotency_key"
	CodeMissingKey      = "missing_idempotency_key"
	CodeUnreadableBody  = "unreadable_body"
	CodeBodyTooLarge    = "body_too_large"
	CodeInFlight        = "idempotency_key_in_flight"
	CodeKeyReused       = "idempotency_key_reused"
	CodeResponseNotKept = "response_not_kept"
	CodeUnavailable     = "unavailable"
	CodeInternal        = "internal_error"
)

// An Error is a response that the guard sends in place of the handler's. Every field is safe to show to the caller.
type Error struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// Error returns the Detail.
func (e *Error) Error() string { return e.Detail }

// answerTo chooses the HTTP response for an error.
func (a *attempt) answerTo(err error) Error {
	if answer, ok := errors.AsType[*Error](err); ok {
		return *answer
	}
	switch {
	case errors.Is(err, ErrInFlight):
		detail := "A request with this Idempotency-Key is still running. Retry shortly with the same key."
		return Error{Status: http.StatusConflict, Code: CodeInFlight, Detail: detail}
	case errors.Is(err, ErrKeyReused):
		detail := "This Idempotency-Key was used for a different request. Send the same path, query and body, or use a new key."
		return Error{Status: http.StatusUnprocessableEntity, Code: CodeKeyReused, Detail: detail}
	case errors.Is(err, ErrResultNotKept):
		detail := "The request with this Idempotency-Key has run, but its response is not stored. Read the result instead."
		return Error{Status: http.StatusGone, Code: CodeResponseNotKept, Detail: detail}
	case errors.Is(err, ErrUnavailable):
		return a.unavailable("The request could not be confirmed.")
	case errors.Is(err, ErrThrottled):
		return a.unavailable("The database throttled the request.")
	case errors.Is(err, ErrContended):
		return a.unavailable("Other requests changed the same items.")
	}
	cause := mistake("its work could not be completed")
	errors.As(err, &cause)
	detail := "The request failed on our side: " + string(cause) + "."
	return Error{Status: http.StatusInternalServerError, Code: CodeInternal, Detail: detail}
}

func (a *attempt) unavailable(cause string) Error {
	detail := cause + " Retry it; with the same Idempotency-Key it will not take effect twice."
	if a.claim == nil {
		detail = cause + " It may have taken effect, and it had no key to prevent a repeat. Check before you send it again."
	}
	return Error{Status: http.StatusServiceUnavailable, Code: CodeUnavailable, Detail: detail}
}

func writeProblem(w http.ResponseWriter, _ *http.Request, e *Error) {
	web.Problem{Status: e.Status, Code: e.Code, Detail: e.Detail}.Write(w)
}
