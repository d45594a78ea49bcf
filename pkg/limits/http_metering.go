package limits

import (
	"context"
	"errors"
	"sync"
)

// ReportUse tells a [Middleware] with an Estimate what a request really cost. ctx must be the request's context, and
// may be cancelled. A later report for a policy replaces an earlier one, and the middleware settles them when the
// handler returns.
//
// Work that outlives the handler, such as a goroutine, can report too. If the handler returned without any report, the
// first later call of ReportUse settles the reservation itself. Once it is settled, a further report is an error.
//
// Under stacked limiters, each takes the costs of its own policies. An unknown policy or a negative cost fails with
// [ErrInvalidCost], and no part of that report counts.
func ReportUse(ctx context.Context, used Costs) error {
	meters := stackOf(ctx).meters
	if len(meters) == 0 {
		return errors.New("limits: ReportUse needs the context of an *http.Request under Middleware.Estimate")
	}
	var policies []Policy
	for _, m := range meters {
		policies = append(policies, m.reservation.decision.policies...)
	}
	if err := used.validate(policies); err != nil {
		return err
	}
	var failures []error
	for _, m := range meters {
		failures = append(failures, m.report(ctx, used))
	}
	return errors.Join(failures...)
}

// A meter collects the reports for one limiter's reservation while the handler runs.
type meter struct {
	reservation *Reservation
	estimate    Costs

	mu       sync.Mutex
	used     Costs
	finished bool
}

func (m *meter) report(ctx context.Context, used Costs) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	hasOwnPolicy := false
	for name, cost := range used {
		if indexOf(m.reservation.decision.policies, name) >= 0 {
			m.used[name] = cost
			hasOwnPolicy = true
		}
	}
	if m.finished && hasOwnPolicy {
		return m.reservation.Settle(ctx, m.used)
	}
	return nil
}

// finish settles what has been reported. It is called when the handler returns.
func (m *meter) finish(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.finished = true
	if len(m.used) == 0 {
		return nil
	}
	return m.reservation.Settle(ctx, m.used)
}
