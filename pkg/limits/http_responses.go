package limits

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// These are in the letter case that net/http would convert them to for each request.
const (
	policyHeader    = "Ratelimit-Policy"
	tightestHeader  = "Ratelimit"
	limitHeader     = "X-Ratelimit-Limit"
	remainingHeader = "X-Ratelimit-Remaining"
	resetHeader     = "X-Ratelimit-Reset"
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
	h.Set(tightestHeader, `"`+d.Policy.Name+`";r=`+remaining+";t="+reset)
	h.Set(limitHeader, strconv.Itoa(d.Policy.Quota))
	h.Set(remainingHeader, remaining)
	h.Set(resetHeader, reset)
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
		items = append(items, `"`+p.Name+`";q=`+strconv.Itoa(p.Quota)+";w="+strconv.FormatInt(p.seconds(), 10))
	}
	if h.Del(policyHeader); items != nil {
		h.Set(policyHeader, strings.Join(items, ", "))
	}
}
