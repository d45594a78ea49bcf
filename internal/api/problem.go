package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/webhooks"
)

const problemType = "application/problem+json"

// These two limits keep an error small, whatever the request holds.
const (
	maxFieldErrors  = 20
	maxQuotedLength = 100
)

// Problem is the body of every error (RFC 9457).
type Problem struct {
	Type             string       `json:"type"`
	Title            string       `json:"title"`
	Status           int          `json:"status"`
	Code             string       `json:"code" doc:"The kind of error. It never changes, so programs can act on it."`
	Detail           string       `json:"detail" doc:"What went wrong and what to do about it, for a person to read."`
	Errors           []FieldError `json:"errors,omitempty" doc:"The bad fields, up to 20 of them."`
	MoreErrors       int          `json:"more_errors,omitempty" doc:"The number of bad fields that errors leaves out."`
	LeadID           string       `json:"lead_id,omitempty" doc:"For contact_taken, the lead that has the contact. For lead_merged, the lead that this one was merged into."`
	ErasedAt         *time.Time   `json:"erased_at,omitempty" doc:"For lead_not_found, the time at which the lead was erased, if it was."`
	KeyID            string       `json:"key_id,omitempty" doc:"The API key that erased the lead, if that is known."`
	ViolatedPolicies []string     `json:"violated-policies,omitempty" doc:"For rate_limited, the names of the limits that refused the request."`
}

// A FieldError says what is wrong with one field of a request.
type FieldError struct {
	Field   string `json:"field" doc:"The field or parameter, such as person.phone or limit."`
	Message string `json:"message" doc:"What is wrong with the field."`
}

func newProblem(c code, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(c.status), Status: c.status, Code: c.name, Detail: detail}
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

// invalid returns a validation_failed problem that reports the first fault of each field.
func invalid(faults ...lead.FieldError) *Problem {
	slices.SortStableFunc(faults, func(a, b lead.FieldError) int { return cmp.Compare(a.Field, b.Field) })
	faults = slices.CompactFunc(faults, func(a, b lead.FieldError) bool { return a.Field == b.Field })
	p := newProblem(codeValidationFailed, "")
	p.MoreErrors = max(len(faults)-maxFieldErrors, 0)
	var parts []string
	for _, fault := range faults[:len(faults)-p.MoreErrors] {
		field := shorten(fault.Field)
		p.Errors = append(p.Errors, FieldError{Field: field, Message: fault.Message})
		parts = append(parts, field+": "+fault.Message)
	}
	if p.MoreErrors > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", p.MoreErrors))
	}
	p.Detail = strings.Join(parts, "; ") + "."
	return p
}

// shorten cuts a caller's text before an error repeats it.
func shorten(text string) string {
	if utf8.RuneCountInString(text) <= maxQuotedLength {
		return text
	}
	return string([]rune(text)[:maxQuotedLength]) + "…"
}

func internalError() *Problem {
	return newProblem(codeInternal,
		"The request failed on our side. Retry it, and report its X-Request-Id if that persists.")
}

// failure answers an error that is not the caller's fault. The cause goes to the log, never to the caller.
func failure(ctx context.Context, cause error) *Problem {
	noteFailure(ctx, cause)
	if dynamo.IsUnavailable(cause) || errors.Is(cause, context.Canceled) {
		return newProblem(codeUnavailable, "The service cannot reach its database. Retry shortly.")
	}
	return internalError()
}

func noteFailure(ctx context.Context, cause error) {
	log := &stateOf(ctx).log
	// A caller who hangs up cancels our call to DynamoDB, which must not raise the store's alarm.
	if dynamo.IsUnavailable(cause) && !errors.Is(cause, context.Canceled) {
		log.StoreError = cmp.Or(log.StoreError, cause)
	} else {
		log.Error = cmp.Or(log.Error, cause)
	}
}

// knownErrors has the response to each error that carries no data of its own.
var knownErrors = []struct {
	err    error
	code   code
	detail string
}{
	{lead.ErrNotFound, codeLeadNotFound, "The agency has no lead with the id in the path. GET /v1/leads lists them."},
	{lead.ErrNoActivity, codeActivityNotFound, "The lead has no activity with this id. GET its activities to list them."},
	{lead.ErrNoDuplicate, codeDuplicateNotFound, "The agency has no entry with this id. GET /v1/duplicates lists them."},
	{webhooks.ErrNotFound, codeWebhookNotFound, "The agency has no endpoint with this id. GET /v1/webhooks lists them."},
	{
		lead.ErrStale, codePreconditionFailed,
		"If-Match is not the lead's current ETag. Read the lead again, and send the new ETag.",
	},
	{
		lead.ErrTooManyContacts, codeTooManyContacts,
		"A lead has at most 5 phones, 5 emails and 5 shared contacts. Remove some with PATCH first.",
	},
	{lead.ErrTooManyMerges, codeTooManyMerges, fmt.Sprintf("At most %d leads can be merged into one.", lead.MaxMerged)},
	{
		lead.ErrTooLargeToSplit, codeTooLargeToSplit,
		"The split is too large, and nothing was changed. Move fewer activities at a time.",
	},
	{
		feed.ErrCursorExpired, codeCursorExpired,
		"The changes after this cursor are over 30 days old, or were lost in a restore. " +
			"Get a new cursor with cursor=now, and then read all leads and activities again.",
	},
}

// toProblem is the one place where a handler's error becomes an HTTP response.
func toProblem(ctx context.Context, err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if e, ok := errors.AsType[*lead.InvalidError](err); ok {
		return invalid(e.Faults...)
	}
	if e, ok := errors.AsType[*lead.ContactTakenError](err); ok {
		advice := ". Merge the two leads, remove the contact from the other lead first, or list it in shared_contacts."
		p := newProblem(codeContactTaken, e.Error()+advice)
		p.LeadID = e.LeadID
		p.Errors = []FieldError{{Field: e.Field, Message: "belongs to another lead"}}
		return p
	}
	if e, ok := errors.AsType[*lead.ErasedError](err); ok {
		p := newProblem(codeLeadNotFound, "The lead with the id in the path has been erased.")
		p.ErasedAt = &e.At
		p.KeyID = e.KeyID
		return p
	}
	if _, ok := errors.AsType[*lead.ErasedEventError](err); ok {
		return newProblem(
			codeErased,
			"This external_id was sent before, and its person has been erased. Do not send it again.",
		)
	}
	if e, ok := errors.AsType[*lead.MergedError](err); ok {
		p := newProblem(codeLeadMerged, "This lead was merged into "+e.SurvivorID+". To erase both, DELETE that lead. "+
			"To erase only this one, split it off first.")
		p.LeadID = e.SurvivorID
		return p
	}
	switch {
	case errors.Is(err, lead.ErrNotMigrated):
		noteFailure(ctx, err)
		return newProblem(codeUnavailable, "The agency's data is being upgraded. Retry shortly.")
	case errors.Is(err, lead.ErrOtherNotFound):
		p := newProblem(codeLeadNotFound, "The agency has no lead with the lead_id in the body. GET /v1/leads lists them.")
		p.Errors = []FieldError{{Field: "lead_id", Message: "is not a lead of this agency"}}
		return p
	case errors.Is(err, page.ErrBadCursor):
		return invalid(lead.FieldError{Field: "cursor", Message: "must be a next_cursor from this same list"})
	}
	for _, known := range knownErrors {
		if errors.Is(err, known.err) {
			return newProblem(known.code, known.detail)
		}
	}
	return failure(ctx, err)
}
