package api

import (
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// Preferences holds the Prefer header (RFC 7240).
type Preferences struct {
	Prefer string `header:"Prefer" doc:"With handling=lenient, an event is accepted if at least one phone or email is valid. The response lists the invalid ones in ignored."`
}

// isLenient follows the first handling preference, as the RFC says.
func (p Preferences) isLenient() bool {
	for preference := range strings.SplitSeq(p.Prefer, ",") {
		preference, _, _ = strings.Cut(preference, ";")
		name, value, _ := strings.Cut(preference, "=")
		if strings.EqualFold(strings.TrimSpace(name), "handling") {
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
