package limits

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// SetPolicyHeader sets RateLimit-Policy alone, for a response that has no counts to
// report, such as one to a caller who could not be identified.
func (l *Limiter) SetPolicyHeader(h http.Header) {
	h.Set("RateLimit-Policy", l.policyHeader)
}

// SetHeaders sets RateLimit and X-RateLimit-*, and Retry-After for a refusal.
func (d Decision) SetHeaders(h http.Header) {
	remaining := strconv.Itoa(d.Remaining)
	reset := strconv.Itoa(d.ResetSeconds())
	h.Set("RateLimit", `"`+d.Policy.Name+`";r=`+remaining+";t="+reset)
	h.Set("X-RateLimit-Limit", strconv.Itoa(d.Policy.Quota))
	h.Set("X-RateLimit-Remaining", remaining)
	h.Set("X-RateLimit-Reset", reset)
	if !d.Allowed {
		h.Set("Retry-After", reset)
	}
}

// ResetSeconds is Reset as the headers give it: rounded up, so that waiting it is enough.
func (d Decision) ResetSeconds() int {
	return int((d.Reset + time.Second - 1) / time.Second)
}

func formatPolicies(policies []Policy) string {
	items := make([]string, len(policies))
	for i, p := range policies {
		items[i] = fmt.Sprintf("%q;q=%d;w=%d", p.Name, p.Quota, p.seconds())
	}
	return strings.Join(items, ", ")
}
