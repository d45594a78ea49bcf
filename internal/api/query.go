package api

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads/lead"
)

func queryParameters(op *huma.Operation) []string {
	var names []string
	for _, parameter := range op.Parameters {
		if parameter.In == "query" {
			names = append(names, parameter.Name)
		}
	}
	return names
}

// checkedQuery refuses unknown, repeated and empty query parameters. Ignoring a mistyped filter would return the
// wrong people.
func checkedQuery(known []string, next http.Handler) http.Handler {
	unknown := "is not a parameter; this route has none"
	if len(known) > 0 {
		unknown = "is not a parameter; use " + strings.Join(known, ", ")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, err := url.ParseQuery(r.URL.RawQuery)
		var faults []lead.FieldError
		if err != nil {
			faults = append(faults, lead.FieldError{Field: "query", Message: "must be percent-encoded"})
		}
		for name, values := range sent {
			switch {
			case strings.HasPrefix(name, "_"): // a cache-buster
			case !slices.Contains(known, name):
				faults = append(faults, lead.FieldError{Field: cmp.Or(name, "query"), Message: unknown})
			case len(values) > 1:
				faults = append(faults, lead.FieldError{Field: name, Message: "must be sent only once"})
			case strings.TrimSpace(values[0]) == "" && name != "cursor":
				faults = append(faults, lead.FieldError{Field: name, Message: "must have a value, or be left out"})
			}
		}
		if len(faults) > 0 {
			invalid(faults...).write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// withPlusSigns undoes what happens to a plus sign that a caller did not escape: it arrives as a space.
func withPlusSigns(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), " ", "+") }

// timeBound reads a filter's time, or adds a fault. It returns nil for a filter that was not sent.
func timeBound(field, text string, faults *[]lead.FieldError) *time.Time {
	if text == "" {
		return nil
	}
	instant, err := lead.ParseInstant(withPlusSigns(text))
	if err != nil {
		*faults = append(*faults, lead.FieldError{Field: field, Message: err.Error()})
	}
	return &instant
}
