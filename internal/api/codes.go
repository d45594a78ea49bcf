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
		"A field or parameter is not valid. `errors` names each one. Nothing was changed.")
	codeInvalidKey = newCode(http.StatusBadRequest, idempotency.CodeInvalidKey,
		"The Idempotency-Key is empty or too long.")
	codeUnreadableBody = newCode(http.StatusBadRequest, idempotency.CodeUnreadableBody,
		"Only part of the body arrived. Send the request again.")
	codeLengthRequired = newCode(http.StatusLengthRequired, idempotency.CodeUnreadableBody,
		"The request has an Idempotency-Key and an empty chunked body. Send Content-Length instead.")
	codeContactTaken = newCode(http.StatusBadRequest, "contact_taken",
		"The phone or email belongs to another lead. `lead_id` names that lead.")
	codeTooManyContacts = newCode(http.StatusBadRequest, "too_many_contacts",
		"The two leads have more than five phones, five emails or five shared contacts between them.")
	codeTooLargeToSplit = newCode(http.StatusBadRequest, "too_large_to_split",
		"The split would change too many records at once. Move fewer activities at a time.")
	codeLeadMerged = newCode(http.StatusBadRequest, "lead_merged",
		"This lead was merged into another, which `lead_id` names. Nothing was erased.")
	codeTooManyMerges = newCode(http.StatusBadRequest, "too_many_merges",
		"At most 50 leads can be merged into one.")
	codeUnauthorized = newCode(http.StatusUnauthorized, "unauthorized",
		"The API key is missing, malformed, unknown or no longer valid.")
	codeAgencySuspended = newCode(http.StatusForbidden, "agency_suspended",
		"The agency is suspended. None of its API keys works until the operator resumes it.")
	codeForbidden = newCode(http.StatusForbidden, "forbidden",
		"The API key's scope does not allow this route, or the key may not send this source.")
	codeLeadNotFound = newCode(http.StatusNotFound, "lead_not_found",
		"The agency has no such lead.")
	codeDuplicateNotFound = newCode(http.StatusNotFound, "duplicate_not_found",
		"The agency's list of possible duplicates has no such entry.")
	codeActivityNotFound = newCode(http.StatusNotFound, "activity_not_found",
		"The lead has no such activity.")
	codeWebhookNotFound = newCode(http.StatusNotFound, "webhook_not_found",
		"The agency has no such webhook endpoint.")
	codeRouteNotFound = newCode(http.StatusNotFound, "route_not_found",
		"There is no such route.")
	codeMethodNotAllowed = newCode(http.StatusMethodNotAllowed, "method_not_allowed",
		"The path does not take this method. The Allow header lists the methods that it takes.")
	codeKeyInFlight = newCode(http.StatusConflict, idempotency.CodeInFlight,
		"A request with this Idempotency-Key is still running. Wait for Retry-After, and send it again.")
	codeCursorExpired = newCode(http.StatusGone, "cursor_expired",
		"The changes after this cursor are no longer stored. Read all leads again, and go on from a new cursor.")
	codeErased = newCode(http.StatusGone, "erased",
		"This external_id was sent before, and its person has since been erased. Nothing was stored.")
	codeResponseNotKept = newCode(http.StatusGone, idempotency.CodeResponseNotKept,
		"The request with this Idempotency-Key has already run. Its response was deleted with the personal data in it.")
	codePreconditionFailed = newCode(http.StatusPreconditionFailed, "precondition_failed",
		"The lead has changed since the ETag in If-Match was read.")
	codeBodyTooLarge = newCode(http.StatusRequestEntityTooLarge, idempotency.CodeBodyTooLarge,
		"The body is over 64 KiB.")
	codeUnsupportedMediaType = newCode(http.StatusUnsupportedMediaType, "unsupported_media_type",
		"The body is not application/json, or is compressed.")
	codeKeyReused = newCode(http.StatusUnprocessableEntity, idempotency.CodeKeyReused,
		"This Idempotency-Key was used for a different request.")
	codeRateLimited = newCode(http.StatusTooManyRequests, "rate_limited",
		"A rate limit is exhausted, so the request did not run. Wait for Retry-After, and send it again.")
	codeInternal = newCode(http.StatusInternalServerError, "internal_error",
		"The request failed on our side.")
	codeUnavailable = newCode(http.StatusServiceUnavailable, idempotency.CodeUnavailable,
		"The service is unavailable for a moment. Wait for Retry-After, and send the request again.")
)
