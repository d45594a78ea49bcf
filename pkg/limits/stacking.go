package limits

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Stacked limiters find each other's work in the response's headers, so they need not know of each other.

// listAfter adds policies to those that outer limiters have listed.
func listAfter(outer, policies string) string {
	switch {
	case outer == "":
		return policies
	case strings.Contains(", "+outer+", ", ", "+policies+", "):
		return outer
	}
	return outer + ", " + policies
}

// reportedStanding reads back the decision of an outer limiter, which has admitted the request.
func reportedStanding(h http.Header, cost int) (s standing, found bool) {
	reported := h.Get("RateLimit")
	if reported == "" {
		return s, false
	}
	var reset, window int
	if _, err := fmt.Sscanf(reported, "%q;r=%d;t=%d", &s.Policy.Name, &s.Remaining, &reset); err != nil {
		return s, false
	}
	s.Policy.Quota, _ = strconv.Atoi(h.Get("X-RateLimit-Limit"))
	_, rest, _ := strings.Cut(h.Get("RateLimit-Policy"), fmt.Sprintf("%q;q=%d;w=", s.Policy.Name, s.Policy.Quota))
	_, _ = fmt.Sscanf(rest, "%d", &window) // it only breaks ties
	s.Policy.Window, s.Reset = time.Duration(window)*time.Second, time.Duration(reset)*time.Second
	s.blocks, s.onArrival = s.Remaining == 0, s.Remaining+cost
	return s, s.Policy.Quota > 0
}

// tightestOfStack returns the decision to report: d, with an outer limiter's policy if that is tighter.
func tightestOfStack(h http.Header, d Decision, cost int) Decision {
	outer, found := reportedStanding(h, cost)
	own := standing{Decision: d, blocks: !d.Allowed || d.Remaining == 0, onArrival: d.Remaining + cost}
	own.Reset = time.Duration(d.ResetSeconds()) * time.Second
	if found && outer.tighterThan(own) {
		d.Policy, d.Reset = outer.Policy, outer.Reset
		d.Remaining = outer.Remaining
	}
	if found && outer.blocks {
		d.Remaining = 0
	}
	return d
}
