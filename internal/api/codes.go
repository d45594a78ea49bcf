package api

import (
	"net/http"

	"letsrealty.io/api/pkg/idempotency"
)

// A code is one kind of error. Its name is stable, so that programs can act on it.
type code struct {
	name    string
	status  int
	meaning string
}

// knownCodes lists every code, for the OpenAPI document.
var knownCodes []code

func newCode(status int, name, meaning string) code {
	c := code{name: name, status: status, meaning: meaning}
	knownCodes = append(knownCodes, c)
	return c
}

var (
	codeValidationFailed = newCode(http.StatusBadRequest, "validation_failed",
		"A field or parameter is not valid. Nothing is kept of the request.")
	codeInvalidKey = newCode(http.StatusBadRequest, idempotency.CodeInvalidKey,
		"The Idempotency-Key is empty or too long.")
	codeUnreadableBody = newCode(http.StatusBadRequest, idempotency.CodeUnreadableBody,
		"The body did not arrive whole.")
	codeUnauthorized = newCode(http.StatusUnauthorized, "unauthorized",
		"The API key is missing, malformed, unknown or revoked.")
	codeLeadNotFound = newCode(http.StatusNotFound, "lead_not_found",
		"The agency has no such lead.")
	codeRouteNotFound = newCode(http.StatusNotFound, "route_not_found",
		"There is no such route.")
	codeMethodNotAllowed = newCode(http.StatusMethodNotAllowed, "method_not_allowed",
		"The path takes other methods, which Allow lists.")
	codeKeyInFlight = newCode(http.StatusConflict, idempotency.CodeInFlight,
		"A request with this Idempotency-Key is still running. Retry.")
	codeBodyTooLarge = newCode(http.StatusRequestEntityTooLarge, idempotency.CodeBodyTooLarge,
		"The body is over 64 KiB.")
	codeUnsupportedMediaType = newCode(http.StatusUnsupportedMediaType, "unsupported_media_type",
		"The body is not application/json, or is compressed.")
	codeKeyReused = newCode(http.StatusUnprocessableEntity, idempotency.CodeKeyReused,
		"This Idempotency-Key was used for a different request.")
	codeRateLimited = newCode(http.StatusTooManyRequests, "rate_limited",
		"A rate limit is spent. The request spent nothing and did not run.")
	codeInternal = newCode(http.StatusInternalServerError, "internal_error",
		"The request failed on our side.")
	codeUnavailable = newCode(http.StatusServiceUnavailable, idempotency.CodeUnavailable,
		"The store could not be reached. Retry.")
)
