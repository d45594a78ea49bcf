package limits

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"letsrealty.io/api/pkg/internal/web"
)

// QuotaExceededType is the RFC 9457 problem type of a refusal.
const QuotaExceededType = "https://iana.org/assignments/http-problem-types#quota-exceeded"

// SetPolicyHeader sets only RateLimit-Policy. Use it for a response that has no counts to report, such as a 401.
func (l *Limiter) SetPolicyHeader(h http.Header) { setPolicyHeader(h, l.cfg.Policies) }

// Header names are written here as net/http stores them, which saves it a conversion in each request.
func setPolicyHeader(h http.Header, policies []Policy) {
	var items []string
	for _, p := range policies {
		if p.isLimited() {
			items = append(items, `"`+p.Name+`";q=`+strconv.Itoa(p.Quota)+";w="+strconv.FormatInt(p.seconds(), 10))
		}
	}
	h.Del("Ratelimit-Policy")
	if items != nil {
		h.Set("Ratelimit-Policy", strings.Join(items, ", "))
	}
}

func setCountHeaders(h http.Header, d Decision) {
	if !d.hasPolicy() {
		if !d.Allowed { // there was no decision, so an outer limiter's counts may not be the tightest
			for _, name := range []string{"Ratelimit", "X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset"} {
				h.Del(name)
			}
		}
		return
	}
	remaining := strconv.Itoa(d.Remaining)
	reset := strconv.Itoa(d.ResetSeconds())
	h.Set("Ratelimit", `"`+d.Policy.Name+`";r=`+remaining+";t="+reset)
	h.Set("X-Ratelimit-Limit", strconv.Itoa(d.Policy.Quota))
	h.Set("X-Ratelimit-Remaining", remaining)
	h.Set("X-Ratelimit-Reset", reset)
	if !d.Allowed {
		h.Set("Retry-After", reset)
	}
}

func writeRefusal(w http.ResponseWriter, _ *http.Request, d Decision) {
	detail := fmt.Sprintf("The rate limit is exhausted. Retry in %d s.", d.ResetSeconds())
	web.Problem{Type: QuotaExceededType, Status: http.StatusTooManyRequests, Detail: detail, Violated: d.Violated}.Write(w)
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errUnknownPolicy): // only the service's own code can name a policy
		return http.StatusInternalServerError
	case errors.Is(err, ErrInvalidCost):
		return http.StatusBadRequest
	case errors.Is(err, ErrUnavailable), errors.Is(err, ErrQuotas), errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func writeFailure(w http.ResponseWriter, _ *http.Request, err error) {
	p := web.Problem{Status: statusOf(err), Detail: "The rate limit is not set up correctly on our side."}
	switch p.Status {
	case http.StatusBadRequest:
		_, why, _ := strings.Cut(err.Error(), ErrInvalidCost.Error())
		p.Detail = "The rate limit can never admit the request's cost" + why + "."
	case http.StatusServiceUnavailable:
		p.Detail = "The rate limit could not be checked. Retry shortly."
	}
	p.Write(w)
}
