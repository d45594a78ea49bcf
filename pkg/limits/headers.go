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
func (l *Limiter) SetPolicyHeader(h http.Header) { setPolicyHeader(h, l.cfg.Policies) }

// SetHeaders sets RateLimit and X-RateLimit-*, and Retry-After for a refusal. If no policy applied, it sets nothing.
func (d Decision) SetHeaders(h http.Header) {
	if d.Policy == (Policy{}) {
		return
	}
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

func setPolicyHeader(h http.Header, policies []Policy) {
	var items []string
	for _, p := range limitedOf(policies) {
		items = append(items, fmt.Sprintf("%q;q=%d;w=%d", p.Name, p.Quota, p.seconds()))
	}
	if h.Del("RateLimit-Policy"); items != nil {
		h.Set("RateLimit-Policy", strings.Join(items, ", "))
	}
}
