package api

import (
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// Preferences is the Prefer header (RFC 7240).
type Preferences struct {
	Prefer string `header:"Prefer" doc:"With handling=lenient, a malformed contact beside a usable one is named in ignored."`
}

// isLenient follows the first handling preference, as the RFC says.
func (p Preferences) isLenient() bool {
	for preference := range strings.SplitSeq(p.Prefer, ",") {
		preference, _, _ = strings.Cut(preference, ";")
		if name, value, _ := strings.Cut(preference, "="); strings.EqualFold(strings.TrimSpace(name), "handling") {
			return strings.EqualFold(strings.Trim(value, " \t\""), "lenient")
		}
	}
	return false
}

// headerLines returns every line of a request's header. Huma gives only the first, and no sign of an empty one.
func headerLines(ctx huma.Context, name string) (lines []string) {
	ctx.EachHeader(func(sent, value string) {
		if strings.EqualFold(sent, name) {
			lines = append(lines, value)
		}
	})
	return lines
}

// Resolve implements huma.Resolver.
func (r *ingestRequest) Resolve(ctx huma.Context) []error {
	r.Prefer = strings.Join(headerLines(ctx, "Prefer"), ",")
	return r.Payload.Resolve(ctx)
}
