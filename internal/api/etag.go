package api

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads/lead"
)

// etagOf returns the ETag of this revision of a lead. The id is part of the hash, because after a merge the absorbed
// lead's path answers with the surviving lead.
func etagOf(l lead.Lead) string {
	sum := sha256.Sum256(fmt.Append(nil, l.ID, l.Revision))
	return fmt.Sprintf(`"%x"`, sum[:8])
}

// Conditional is the If-Match header. The input of every route that changes a lead embeds it.
type Conditional struct {
	IfMatch string `header:"If-Match" doc:"The lead's ETag. The request fails with 412 if the lead has changed since."`
	// isSent distinguishes an empty header from a missing one. An empty header usually comes from a variable that was
	// never set, and must not turn the check off.
	isSent bool
}

// Resolve implements huma.Resolver. It reads every line of the header, where huma alone would read only the first.
func (c *Conditional) Resolve(ctx huma.Context) []error {
	lines := headerLines(ctx, "If-Match")
	c.IfMatch = strings.Join(lines, ",")
	c.isSent = lines != nil
	return nil
}

// holds reports whether the header matches the lead, or was not sent. It also accepts a tag without its quotes, and a
// tag that a compressing proxy has marked as weak.
func (c Conditional) holds(l lead.Lead) bool {
	for tag := range strings.SplitSeq(c.IfMatch, ",") {
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		quoted := `"` + strings.Trim(tag, `"`) + `"`
		if tag == "*" || quoted == etagOf(l) {
			return true
		}
	}
	return !c.isSent
}

type leadReply struct {
	ETag string `header:"ETag" doc:"This version of the lead, for If-Match."`
	Body Lead
}

func replyWith(l lead.Lead) *leadReply {
	return &leadReply{ETag: etagOf(l), Body: WireLead(l)}
}
