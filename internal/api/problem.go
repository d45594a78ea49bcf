package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/pkg/idempotency"
)

const problemType = "application/problem+json"

// Problem is the body of every error (RFC 9457).
type Problem struct {
	Type             string             `json:"type"`
	Title            string             `json:"title"`
	Status           int                `json:"status"`
	Code             string             `json:"code" doc:"Stable, for programs."`
	Detail           string             `json:"detail" doc:"What to change, for people."`
	Errors           []leads.FieldError `json:"errors,omitempty" doc:"Every bad field of a request that failed validation."`
	ViolatedPolicies []string           `json:"violated-policies,omitempty" doc:"The policies that refused the request."`
}

func newProblem(status int, code, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return problemType }

func (p *Problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = huma.DefaultJSONFormat.Marshal(w, p) // fails only if the caller has gone
}

func invalid(faults ...leads.FieldError) *Problem {
	slices.SortStableFunc(faults, func(a, b leads.FieldError) int { return cmp.Compare(a.Field, b.Field) })
	parts := make([]string, len(faults))
	for i, fault := range faults {
		parts[i] = fault.Field + ": " + fault.Message
	}
	p := newProblem(http.StatusBadRequest, "validation_failed", strings.Join(parts, "; ")+".")
	p.Errors = faults
	return p
}

func internalError() *Problem {
	return newProblem(http.StatusInternalServerError, "internal_error", "The request failed on our side. Retry it, and report its X-Request-Id if that persists.")
}

// unavailable puts the cause in the log, and keeps it from the caller.
func unavailable(ctx context.Context, cause error) *Problem {
	// A caller who hung up says nothing of DynamoDB, and must not raise its alarm.
	if !errors.Is(cause, context.Canceled) {
		stateOf(ctx).log.StoreError = cause
	}
	return newProblem(http.StatusServiceUnavailable, idempotency.CodeUnavailable, "The service cannot reach its store. Retry shortly.")
}

// toProblem is the one place where a handler's error becomes HTTP.
func toProblem(ctx context.Context, err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	switch {
	case errors.Is(err, leads.ErrNotFound):
		return newProblem(http.StatusNotFound, "lead_not_found", "The agency has no lead with this id. GET /v1/leads lists them.")
	case errors.Is(err, leads.ErrBadCursor):
		return invalid(leads.FieldError{Field: "cursor", Message: "must be a next_cursor of this same list"})
	}
	return unavailable(ctx, err)
}

// Huma takes these two settings only as globals.
func init() {
	huma.ValidateStrictCasing = true
	// Huma makes an error itself only for a bad parameter, as a 422, which here means key reuse.
	huma.NewError = func(status int, _ string, errs ...error) huma.StatusError {
		if status >= http.StatusInternalServerError {
			return internalError()
		}
		return invalid(fieldErrors(errs)...)
	}
}
