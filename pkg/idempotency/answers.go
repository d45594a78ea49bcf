package idempotency

import (
	"encoding/json"
	"errors"
	"net/http"
)

// The values of [Error.Code].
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

// An Error is a response that the guard gives in the handler's place. All of it is fit for the caller to see.
type Error struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return e.Detail }

func retriable(cause string) Error {
	detail := cause + " Retry it; with the same Idempotency-Key it will not take effect twice."
	return Error{Status: http.StatusServiceUnavailable, Code: CodeUnavailable, Detail: detail}
}

func internal(cause string) Error {
	return Error{
		Status: http.StatusInternalServerError,
		Code:   CodeInternal,
		Detail: "The request failed on our side: " + cause,
	}
}

var answers = []struct {
	cause  error
	answer Error
}{
	{cause: ErrInFlight, answer: Error{Status: http.StatusConflict, Code: CodeInFlight,
		Detail: "A request with this Idempotency-Key is still running. Retry shortly with the same key."}},
	{cause: ErrKeyReused, answer: Error{
		Status: http.StatusUnprocessableEntity,
		Code:   CodeKeyReused,
		Detail: "This Idempotency-Key was used for a different request. Send the same path, query and body, or use a new key.",
	}},
	{cause: ErrResultNotKept, answer: Error{
		Status: http.StatusGone,
		Code:   CodeResponseNotKept,
		Detail: "The request with this Idempotency-Key has run, but its response is not kept. Read the result instead.",
	}},
	{cause: ErrUnavailable, answer: retriable("The request could not be confirmed.")},
	{cause: ErrThrottled, answer: retriable("The store throttled the request.")},
	{cause: ErrContended, answer: retriable("Other requests changed the same items.")},
	{cause: ErrInvalidWrites, answer: internal("its writes are invalid, such as too many, or two on the same item.")},
	{cause: ErrEmptyScope, answer: internal("the scope of its Idempotency-Key is empty.")},
	{cause: ErrBodyAlreadyRead, answer: internal("its body had already been read when the idempotency guard got it.")},
	{cause: ErrTableMismatch, answer: internal("its idempotency guard is not set up for its table.")},
	{cause: ErrDuplicateStep, answer: internal("two of its steps have the same name.")},
	{cause: ErrStepWritesLost, answer: internal("the writes of a step that has run cannot be repeated.")},
	{cause: ErrStepResultLost, answer: internal("the result of a step that has run was not kept.")},
	{cause: ErrResultType, answer: internal("the result of one of its steps has a type that cannot be kept.")},
	{cause: ErrNoResponse, answer: internal("its handler wrote no response.")},
}

func answerTo(err error) Error {
	if answer, ok := errors.AsType[*Error](err); ok {
		return *answer
	}
	for _, known := range answers {
		if errors.Is(err, known.cause) {
			return known.answer
		}
	}
	return internal("its work could not be completed.")
}

func writeProblem(w http.ResponseWriter, _ *http.Request, e *Error) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(e.Status)
	_ = json.NewEncoder(w).Encode(struct { // fails only if the caller has gone
		Type  string `json:"type"`
		Title string `json:"title"`
		*Error
	}{"about:blank", http.StatusText(e.Status), e})
}
