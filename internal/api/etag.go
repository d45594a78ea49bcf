package api

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"letsrealty.io/api/internal/leads"
)

// etagOf covers the id too, because after a merge one path answers with another lead.
func etagOf(lead leads.Lead) string {
	sum := sha256.Sum256(fmt.Append(nil, lead.ID, lead.Revision))
	return fmt.Sprintf(`"%x"`, sum[:8])
}

// Conditional is the header of the routes that change a lead.
type Conditional struct {
	IfMatch string `header:"If-Match" doc:"The lead's ETag. The request fails with 412 if the lead has changed since."`
}

// holds also accepts a tag without its quotes, and one that a compressing proxy has marked as weak.
func (c Conditional) holds(lead leads.Lead) bool {
	for tag := range strings.SplitSeq(c.IfMatch, ",") {
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		if tag == "*" || `"`+strings.Trim(tag, `"`)+`"` == etagOf(lead) {
			return true
		}
	}
	return c.IfMatch == ""
}

type leadReply struct {
	ETag string `header:"ETag" doc:"This version of the lead, for If-Match."`
	Body Lead
}

func replyWith(lead leads.Lead) *leadReply {
	return &leadReply{ETag: etagOf(lead), Body: WireLead(lead)}
}
