package limits

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"

	"letsrealty.io/api/pkg/internal/web"
)

// Middleware puts a Limiter in front of an HTTP handler.
type Middleware struct {
	// Limiter decides the requests. Required.
	Limiter *Limiter
	// Key says whose quota a request spends, such as the authenticated customer's. See also [ByAddress].
	// A request with an empty key gets 500. Required.
	Key func(*http.Request) string
	// Cost says how much a request spends. The default is 1. A cost that can never be admitted gets 400.
	// Return 0 to exempt a request: it is served without a call of Key, so no quota applies to it, not even a quota of 0.
	Cost func(*http.Request) int
	// Estimate replaces Cost when the cost is known only afterwards. The middleware reserves the estimate, and settles
	// what the handler passes to [ReportUse]. If the handler panics or reports nothing, the estimate stands. If an
	// idempotency guard answers in the handler's place, as for a replay, the estimate is refunded.
	Estimate func(*http.Request) Costs
	// FailOpen counts requests in the process's memory while calls fail with [ErrUnavailable], and tries DynamoDB again
	// every 2 to 30 s. Each process can then admit a whole quota. A request with a deadline waits for DynamoDB for at
	// most half of its time. If FailOpen is not set, a request gets 503 whenever its call fails with ErrUnavailable.
	FailOpen bool
	// Refused writes the response to a refused request. The headers are already set.
	// The default is a 429 in application/problem+json.
	Refused func(http.ResponseWriter, *http.Request, Decision)
	// Unavailable writes the response when no decision could be made. The default is application/problem+json: a 503 for
	// [ErrUnavailable] and [ErrQuotas], whose Retry-After is already set, and a 500 for a mistake in the set-up.
	Unavailable func(http.ResponseWriter, *http.Request, error)
	// Observe receives each decision or failure, for logs and metrics. Under FailOpen it can receive both at once. If a
	// settlement fails, it is called a second time, with [ErrNotSettled]. The default logs failures with log/slog.
	Observe func(*http.Request, Decision, error)
}

// Wrap returns a handler that calls next only for admitted requests. It panics if a required field is missing.
//
// Limiters can be stacked, such as one by address around one by customer. The headers then list the policies of every
// limiter that ran, and report the tightest. If an inner limiter refuses a request, what the outer one charged stays
// spent, except for an Estimate.
func (m Middleware) Wrap(next http.Handler) http.Handler {
	if m.Limiter == nil || m.Key == nil {
		panic("limits: Middleware needs a Limiter and a Key")
	}
	if m.Cost != nil && m.Estimate != nil {
		panic("limits: Middleware takes Cost or Estimate, not both")
	}
	if m.Cost == nil {
		m.Cost = func(*http.Request) int { return 1 }
	}
	if m.Observe == nil {
		m.Observe = m.logFailure
	}
	if m.Refused == nil {
		m.Refused = writeRefusal
	}
	if m.Unavailable == nil {
		m.Unavailable = writeFailure
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { m.serve(w, r, next) })
}

func (m Middleware) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	d, meter, err := m.decide(r)
	if d.policies == nil { // the key's own quotas were not looked up
		d.policies = m.Limiter.cfg.Policies
	}
	stacked := stackOf(r.Context())
	reported := stacked.push(d)
	setPolicyHeader(w.Header(), stacked.policies)
	m.Observe(r, d, err)
	setCountHeaders(w.Header(), reported)
	if !d.Allowed {
		stacked.refundEstimates(r.Context())
		m.reject(w, r, reported, err)
		return
	}

	if meter != nil {
		stacked.meters = append(slices.Clip(stacked.meters), meter)
	}
	inner := r.WithContext(stacked.into(r.Context()))
	defer web.RemoveUploads(r, inner)
	next.ServeHTTP(w, inner)
	if meter != nil {
		if err := meter.finish(r.Context()); err != nil {
			m.Observe(r, d, err)
		}
	}
}

// decide also returns a meter if the middleware has an Estimate.
func (m Middleware) decide(r *http.Request) (Decision, *meter, error) {
	if m.Estimate != nil {
		estimate := m.Estimate(r)
		reservation, d, err := m.Limiter.reserve(r.Context(), m.Key(r), estimate, m.FailOpen)
		return d, &meter{reservation: reservation, estimate: estimate, used: Costs{}}, err
	}
	cost := m.Cost(r)
	if cost == 0 { // a free request, such as a CORS preflight, may have no caller for Key to find
		return Decision{Allowed: true, Remaining: Unlimited}, nil, nil
	}
	d, err := m.Limiter.allow(r.Context(), m.Key(r), cost, m.FailOpen)
	return d, nil, err
}

func (m Middleware) reject(w http.ResponseWriter, r *http.Request, d Decision, err error) {
	switch {
	case err == nil || d.Local:
		m.Refused(w, r, d)
	case statusOf(err) == http.StatusBadRequest:
		writeFailure(w, r, err)
	case statusOf(err) == http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
		m.Unavailable(w, r, err)
	default:
		m.Unavailable(w, r, err)
	}
}

// logFailure logs the errors that the caller did not cause.
func (m Middleware) logFailure(r *http.Request, d Decision, err error) {
	if err != nil && statusOf(err) != http.StatusBadRequest && !errors.Is(err, context.Canceled) {
		slog.ErrorContext(r.Context(), "limits: a failure", "budget", m.Limiter.cfg.Budget, "local", d.Local, "error", err)
	}
}
