package limits

import (
	"context"
	"net/http"
	"slices"
	"time"

	"letsrealty.io/api/pkg/internal/skipped"
)

type stackKey struct{}

// A stack is what the limiters around a handler have decided about its request. It travels in the request's context.
type stack struct {
	policies []Policy
	// tightest is nil until a limiter has a count to report.
	tightest *standing
	meters   []*meter
}

func stackOf(r *http.Request) stack {
	s, _ := r.Context().Value(stackKey{}).(stack)
	return s
}

func (s stack) onto(r *http.Request) *http.Request {
	ctx := context.WithValue(r.Context(), stackKey{}, s)
	if len(s.meters) > 0 {
		ctx = skipped.Listen(ctx, func() { s.reportNoWork(r.Context()) })
	}
	return r.WithContext(ctx)
}

func (s stack) reportNoWork(ctx context.Context) {
	for _, m := range s.meters {
		m.reportNoWork(ctx)
	}
}

func (s stack) listing(policies []Policy) stack {
	s.policies = slices.Clip(s.policies)
	for _, p := range policies {
		if !slices.Contains(s.policies, p) {
			s.policies = append(s.policies, p)
		}
	}
	return s
}

// with adds an inner limiter's decision, for which its tightest policy was charged cost. It also returns the
// decision to report: the inner one, with an outer limiter's policy if that is tighter.
func (s stack) with(d Decision, cost int) (stack, Decision) {
	if d.Policy == (Policy{}) {
		return s, d
	}
	own := standing{Decision: d, blocks: !d.Allowed || d.Remaining == 0, onArrival: d.Remaining + cost}
	// The limiters read the clock at different moments, so only the seconds in the headers can be compared.
	own.Reset = time.Duration(d.ResetSeconds()) * time.Second
	outer := s.tightest
	if outer != nil && outer.tighterThan(own) {
		d.Policy, d.Reset, d.Remaining = outer.Policy, outer.Reset, outer.Remaining
	} else {
		s.tightest = &own
	}
	if outer != nil && outer.blocks {
		d.Remaining = 0
	}
	return s, d
}
