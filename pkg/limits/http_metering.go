package limits

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
)

// ErrNotMetered is returned by [ReportUse] for a request that has passed no [Middleware] with an Estimate.
var ErrNotMetered = errors.New("limits: ReportUse needs the context of a request under Middleware.Estimate")

// ReportUse tells the middleware what a request really cost. ctx is the request's, and may be cancelled. A later
// report for a policy replaces an earlier one, and the last is settled when the handler returns. A report that comes
// after that is settled at once, if there has been none.
//
// Under stacked limiters each takes its own policies. A name that none has, or a negative cost, fails with
// [ErrInvalidCost], and nothing of that report counts.
func ReportUse(ctx context.Context, used Costs) error {
	s, _ := ctx.Value(stackKey{}).(stack)
	if len(s.meters) == 0 {
		return ErrNotMetered
	}
	var policies []Policy
	for _, m := range s.meters {
		policies = append(policies, m.policies...)
	}
	if _, err := used.over(policies, make([]int, len(policies))); err != nil {
		return err
	}
	var failures []error
	for _, m := range s.meters {
		failures = append(failures, m.report(ctx, used))
	}
	return errors.Join(failures...)
}

// A meter holds one limiter's reservation while the handler runs.
type meter struct {
	policies    []Policy
	estimate    Costs
	reservation *Reservation

	mu       sync.Mutex
	used     Costs
	returned bool
}

func (m *meter) report(ctx context.Context, used Costs) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	isConcerned := false
	for name, cost := range used {
		if indexOf(m.policies, name) >= 0 {
			m.used[name], isConcerned = cost, true
		}
	}
	if m.returned && isConcerned {
		return m.settle(ctx)
	}
	return nil
}

// reportNoWork gives back the estimate of a request that never reached its handler.
func (m *meter) reportNoWork(ctx context.Context) {
	nothing := Costs{}
	for name := range m.estimate {
		nothing[name] = 0
	}
	_ = m.report(ctx, nothing) // it only fails after the handler has returned
}

func (m *meter) finish(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.returned = true
	return m.settle(ctx)
}

func (m *meter) settle(ctx context.Context) error {
	if len(m.used) == 0 {
		return nil
	}
	return m.reservation.Settle(ctx, m.used)
}

// An admission is a limiter's answer to an HTTP request.
type admission struct {
	Decision
	// cost is what the request spends of the decision's policy.
	cost int
	// meter is set under Middleware.Estimate.
	meter *meter
}

func (m Middleware) admit(r *http.Request) (a admission, err error) {
	spend := m.Limiter.spend
	if m.FailOpen {
		spend = m.Limiter.spendOrFallBack
	}
	if m.Estimate == nil {
		key := ""
		// A free request, such as a preflight, may have no caller for Key to find.
		if a.cost = m.Cost(r); a.cost != 0 {
			key = m.Key(r)
		}
		a.Decision, err = m.Limiter.allowN(r.Context(), key, a.cost, spend)
		return a, err
	}
	a.meter = &meter{policies: m.Limiter.cfg.Policies, estimate: m.Estimate(r), used: Costs{}}
	for name := range a.meter.estimate {
		// Only the service's own code can name a policy, so this is no mistake of the caller's.
		if indexOf(a.meter.policies, name) < 0 {
			return a, fmt.Errorf("limits: Estimate: there is no policy %q", name)
		}
	}
	a.meter.reservation, a.Decision, err = m.Limiter.reserve(r.Context(), m.Key(r), a.meter.estimate, spend)
	a.cost = 1
	if cost, isEstimated := a.meter.estimate[a.Policy.Name]; isEstimated {
		a.cost = cost
	}
	return a, err
}
