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
	codeContactTaken = newCode(http.StatusBadRequest, "contact_taken",
		"The phone or email belongs to another lead, which lead_id names.")
	codeTooManyContacts = newCode(http.StatusBadRequest, "too_many_contacts",
		"The two leads have more than five phones, five emails or five shared contacts between them.")
	codeTooLargeToSplit = newCode(http.StatusBadRequest, "too_large_to_split",
		"The split does not fit one transaction.")
	codeLeadMerged = newCode(http.StatusBadRequest, "lead_merged",
		"The id was merged into the lead that lead_id names. Nothing was erased.")
	codeTooManyMerges = newCode(http.StatusBadRequest, "too_many_merges",
		"The lead would have absorbed more than 50 others.")
	codeUnauthorized = newCode(http.StatusUnauthorized, "unauthorized",
		"The API key is missing, malformed, unknown or revoked.")
	codeAgencySuspended = newCode(http.StatusForbidden, "agency_suspended",
		"The agency is suspended, and none of its keys works until it is resumed.")
	codeForbidden = newCode(http.StatusForbidden, "forbidden",
		"The key's scope or source does not allow this. Nothing was changed.")
	codeLeadNotFound = newCode(http.StatusNotFound, "lead_not_found",
		"The agency has no such lead.")
	codeDuplicateNotFound = newCode(http.StatusNotFound, "duplicate_not_found",
		"The agency has no such entry among its duplicates.")
	codeActivityNotFound = newCode(http.StatusNotFound, "activity_not_found",
		"The lead has no such activity.")
	codeWebhookNotFound = newCode(http.StatusNotFound, "webhook_not_found",
		"The agency has no such endpoint.")
	codeRouteNotFound = newCode(http.StatusNotFound, "route_not_found",
		"There is no such route.")
	codeMethodNotAllowed = newCode(http.StatusMethodNotAllowed, "method_not_allowed",
		"The path takes other methods, which Allow lists.")
	codeKeyInFlight = newCode(http.StatusConflict, idempotency.CodeInFlight,
		"A request with this Idempotency-Key is still running. Retry.")
	codeCursorExpired = newCode(http.StatusGone, "cursor_expired",
		"The changes after this cursor are no longer kept.")
	codeErased = newCode(http.StatusGone, "erased",
		"The external_id is that of an event whose person has been erased. Nothing was stored.")
	codeResponseNotKept = newCode(http.StatusGone, idempotency.CodeResponseNotKept,
		"The request with this Idempotency-Key has run, and its response showed someone who has been erased since.")
	codePreconditionFailed = newCode(http.StatusPreconditionFailed, "precondition_failed",
		"The lead has changed since the ETag in If-Match was read.")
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
