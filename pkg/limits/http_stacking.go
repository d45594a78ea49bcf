package limits

import (
	"context"
	"slices"
	"time"

	"letsrealty.io/api/pkg/internal/skipped"
)

// A stack is what the limiters around a handler have decided about a request. It travels in the request's context.
type stack struct {
	policies []Policy
	tightest Decision
	meters   []*meter
}

type stackKey struct{}

func stackOf(ctx context.Context) stack {
	s, _ := ctx.Value(stackKey{}).(stack)
	return s
}

func (s stack) into(ctx context.Context) context.Context {
	if len(s.meters) > 0 {
		outer := ctx
		ctx = skipped.Listen(ctx, func() { s.refundEstimates(outer) })
	}
	return context.WithValue(ctx, stackKey{}, s)
}

// push adds an inner limiter's decision. It returns the decision to report, which describes an outer limiter's policy
// if that is tighter.
func (s *stack) push(d Decision) (reported Decision) {
	for _, p := range d.policies {
		if !slices.Contains(s.policies, p) {
			s.policies = append(slices.Clip(s.policies), p)
		}
	}
	if !d.hasPolicy() {
		return d
	}
	outer := s.tightest
	s.tightest = d
	// The limiters read the clock at different moments, so only the seconds in the headers can be compared.
	s.tightest.Reset = time.Duration(d.ResetSeconds()) * time.Second
	if outer.hasPolicy() && outer.tighterThan(s.tightest) {
		s.tightest = outer
		d.Policy = outer.Policy
		d.Remaining = outer.Remaining
		d.Reset = outer.Reset
	}
	if outer.isFull {
		d.Remaining = 0
	}
	return d
}

// refundEstimates reports no use for a request that will not reach its handler.
func (s stack) refundEstimates(ctx context.Context) {
	for _, m := range s.meters {
		nothing := Costs{}
		for name := range m.estimate {
			nothing[name] = 0
		}
		_ = m.report(ctx, nothing) // it can fail only after the handler has returned
	}
}
