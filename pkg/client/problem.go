package client

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// The values of [Problem.Code] that a caller may want to act on.
const (
	CodeUnauthorized       = "unauthorized"
	CodeValidationFailed   = "validation_failed"
	CodeBodyTooLarge       = "body_too_large"
	CodeLeadNotFound       = "lead_not_found"
	CodeLeadMerged         = "lead_merged"
	CodeForbidden          = "forbidden"
	CodeResponseNotKept    = "response_not_kept"
	CodeKeyInFlight        = "idempotency_key_in_flight"
	CodeKeyReused          = "idempotency_key_reused"
	CodeRateLimited        = "rate_limited"
	CodeUnavailable        = "unavailable"
	CodeAgencySuspended    = "agency_suspended"
	CodeContactTaken       = "contact_taken"
	CodeTooManyContacts    = "too_many_contacts"
	CodePreconditionFailed = "precondition_failed"
	CodeCursorExpired      = "cursor_expired"
	CodeTooLargeToSplit    = "too_large_to_split"
	CodeDuplicateNotFound  = "duplicate_not_found"
	CodeWebhookNotFound    = "webhook_not_found"
	CodeActivityNotFound   = "activity_not_found"
	CodeErased             = "erased"
	// CodeGateway marks an error that came from a gateway or proxy, and not from the API itself.
	CodeGateway = "gateway_error"
)

// A Problem is an error response from the API. The Client returns it when a retry cannot help, or when its retries have
// run out.
type Problem struct {
	Status           int          `json:"status"`
	Type             string       `json:"type"`
	Title            string       `json:"title"`
	Code             string       `json:"code"`
	Detail           string       `json:"detail"`
	Errors           []FieldError `json:"errors"`
	ViolatedPolicies []string     `json:"violated-policies"`
	// LeadID is, for [CodeContactTaken], the lead that owns the contact. For [CodeLeadMerged] it is the lead that
	// absorbed the requested one.
	LeadID string `json:"lead_id,omitempty"`
	// ErasedAt and KeyID say when and with which API key a lead was erased, for [CodeLeadNotFound].
	ErasedAt time.Time `json:"erased_at,omitzero"`
	KeyID    string    `json:"key_id,omitempty"`
	// IdempotencyKey is the generated key to retry with, if the request may have taken effect. See [IdempotencyKeyOf].
	IdempotencyKey string `json:"-"`
	// RequestID identifies the request in the API's logs. Include it when you report the error.
	RequestID string `json:"-"`
	// RetryAfter is the response's Retry-After header, or zero.
	RetryAfter time.Duration `json:"-"`
}

// A FieldError says what to change in one field.
type FieldError struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (p *Problem) Error() string {
	return fmt.Sprintf("%d %s: %s%s", p.Status, p.Code, p.Detail, retryHint(p.IdempotencyKey))
}

func problemOf(res *http.Response, body []byte) *Problem {
	var parsed struct {
		Problem
		Message string `json:"message"` // API Gateway's own errors
	}
	_ = json.Unmarshal(body, &parsed) // a proxy's HTML leaves it empty
	p := parsed.Problem
	if p.Code == "" {
		title := http.StatusText(res.StatusCode)
		p = Problem{Title: title, Code: CodeGateway, Detail: cmp.Or(parsed.Message, title)}
	}
	p.Status = res.StatusCode
	p.RetryAfter = retryAfter(res.Header)
	p.RequestID = cmp.Or(res.Header.Get("X-Request-Id"), res.Header.Get("Apigw-Requestid"))
	return &p
}
