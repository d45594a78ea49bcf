package api

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads"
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

// checkedQuery refuses a misspelled parameter, because ignoring a filter would return the wrong people. Other
// unknown parameters pass, since released callers may send them.
func checkedQuery(known []string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var faults []leads.FieldError
		for pair := range strings.SplitSeq(r.URL.RawQuery, "&") {
			name, _, _ := strings.Cut(pair, "=")
			name, _ = url.QueryUnescape(name)
			if slices.Contains(known, name) {
				// net/url drops a pair that it cannot read, which would also ignore the parameter.
				if _, err := url.ParseQuery(pair); err != nil {
					faults = append(faults, leads.FieldError{Field: "query", Message: "must be percent-encoded"})
				}
			} else if i := slices.IndexFunc(known, func(right string) bool { return isNearMiss(name, right) }); i >= 0 {
				faults = append(faults, leads.FieldError{Field: name, Message: "is not a parameter; use " + known[i]})
			}
		}
		if len(faults) > 0 {
			invalid(faults...).write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// isNearMiss ignores case and punctuation, and allows one letter to be wrong, missing, added or swapped with
// its neighbour. The name under which a response gives the cursor is a near miss too.
func isNearMiss(sent, right string) bool {
	if right == "cursor" && isNearMiss(sent, "next_cursor") {
		return true
	}
	a, b := lettersOf(sent), lettersOf(right)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || (len(a) <= 1 && len(b) <= 1)
}

func lettersOf(name string) []rune {
	return slices.DeleteFunc([]rune(strings.ToLower(name)), func(r rune) bool { return !unicode.IsLetter(r) })
}
