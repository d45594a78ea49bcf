package api

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads/lead"
)

// etagOf covers the id too, because after a merge one path answers with another lead.
func etagOf(l lead.Lead) string {
	sum := sha256.Sum256(fmt.Append(nil, l.ID, l.Revision))
	return fmt.Sprintf(`"%x"`, sum[:8])
}

// Conditional is the header of the routes that change a lead.
type Conditional struct {
	IfMatch string `header:"If-Match" doc:"The lead's ETag. The request fails with 412 if the lead has changed since."`
	// isSent tells an empty header, as from a variable that was never set, from none.
	isSent bool
}

// holds also accepts a tag without its quotes, and one that a compressing proxy has marked as weak.
func (c Conditional) holds(l lead.Lead) bool {
	for tag := range strings.SplitSeq(c.IfMatch, ",") {
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		if tag == "*" || `"`+strings.Trim(tag, `"`)+`"` == etagOf(l) {
			return true
		}
	}
	return !c.isSent
}

func (c *Conditional) read(ctx huma.Context) {
	lines := headerLines(ctx, "If-Match")
	c.IfMatch, c.isSent = strings.Join(lines, ","), lines != nil
}

// Resolve implements huma.Resolver.
func (r *changeRequest) Resolve(ctx huma.Context) []error {
	r.read(ctx)
	return r.Payload.Resolve(ctx)
}

// Resolve implements huma.Resolver.
func (r *eraseRequest) Resolve(ctx huma.Context) []error {
	r.read(ctx)
	return nil
}

type leadReply struct {
	ETag string `header:"ETag" doc:"This version of the lead, for If-Match."`
	Body Lead
}

func replyWith(l lead.Lead) *leadReply {
	return &leadReply{ETag: etagOf(l), Body: WireLead(l)}
}
