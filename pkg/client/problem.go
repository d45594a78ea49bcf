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
	// CodeGateway marks an error that came from something in front of the API.
	CodeGateway = "gateway_error"
)

// A Problem is an error response that retries did not, or could not, get past.
type Problem struct {
	Status           int          `json:"status"`
	Type             string       `json:"type"`
	Title            string       `json:"title"`
	Code             string       `json:"code"`
	Detail           string       `json:"detail"`
	Errors           []FieldError `json:"errors"`
	ViolatedPolicies []string     `json:"violated-policies"`
	// LeadID is, for [CodeContactTaken], the lead that has the contact, and for [CodeLeadMerged] the survivor.
	LeadID string `json:"lead_id,omitempty"`
	// ErasedAt and KeyID are, for [CodeLeadNotFound], the receipt of a lead that was erased.
	ErasedAt time.Time `json:"erased_at,omitzero"`
	KeyID    string    `json:"key_id,omitempty"`
	// IdempotencyKey is what [IdempotencyKeyOf] returns.
	IdempotencyKey string `json:"-"`
	// RequestID is what to quote when reporting the error.
	RequestID string `json:"-"`
	// RetryAfter is zero if the response named no wait.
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
	p.Status, p.RetryAfter = res.StatusCode, retryAfter(res.Header)
	p.RequestID = cmp.Or(res.Header.Get("X-Request-Id"), res.Header.Get("Apigw-Requestid"))
	return &p
}
