package limits

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// QuotaExceededType is the RFC 9457 problem type of a refusal.
const QuotaExceededType = "https://iana.org/assignments/http-problem-types#quota-exceeded"

// Middleware puts a Limiter in front of a handler.
type Middleware struct {
	// Limiter decides. Required.
	Limiter *Limiter
	// Key names whose quota a request spends. Required.
	Key func(*http.Request) string
	// Cost says how much a request spends. The default is 1. A cost that can never be admitted gets 400.
	Cost func(*http.Request) int
	// FailOpen serves requests, uncounted, while DynamoDB cannot be reached: that is, on [ErrUnavailable] and on no
	// other error. By default they get 503.
	FailOpen bool
	// Refused writes the response to a refusal, whose headers are already set.
	// The default is a 429 in application/problem+json.
	Refused func(http.ResponseWriter, *http.Request, Decision)
	// Unavailable writes the response when there is no decision. The default is application/problem+json: a 503 for
	// [ErrUnavailable] and [ErrQuotas], whose Retry-After is already set, and a 500 for a mistake in the configuration.
	Unavailable func(http.ResponseWriter, *http.Request, error)
	// Observe, if set, is told of each decision or failure, for logs and metrics.
	Observe func(*http.Request, Decision, error)
}

// Wrap returns next behind the limiter. It panics if a required field is missing.
//
// Limiters can be stacked, such as one by address around one by customer. The headers then list the policies of
// all, and report the tightest. What an outer limiter has admitted stays spent if an inner one refuses it.
func (m Middleware) Wrap(next http.Handler) http.Handler {
	if m.Limiter == nil || m.Key == nil {
		panic("limits: Middleware needs a Limiter and a Key")
	}
	if m.Cost == nil {
		m.Cost = func(*http.Request) int { return 1 }
	}
	if m.Refused == nil {
		m.Refused = writeRefusal
	}
	if m.Unavailable == nil {
		m.Unavailable = writeUnavailable
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cost := m.Cost(r)
		decision, err := m.Limiter.AllowN(r.Context(), m.Key(r), cost)
		policies := decision.Policies
		if policies == nil {
			policies = m.Limiter.cfg.Policies
		}
		stacked := stackOf(r).listing(policies)
		setPolicyHeader(w.Header(), stacked.policies)
		if m.Observe != nil {
			m.Observe(r, decision, err)
		}
		switch {
		case errors.Is(err, ErrInvalidCost):
			writeInvalidCost(w, cost)
		// A deadline of the request's own fails the call too, and must not be a way around the limit.
		case errors.Is(err, ErrUnavailable) && m.FailOpen && r.Context().Err() == nil:
			next.ServeHTTP(w, stacked.onto(r))
		case err != nil:
			if isPassing(err) {
				w.Header().Set("Retry-After", "1")
			}
			m.Unavailable(w, r, err)
		default:
			stacked, decision = stacked.with(decision, cost)
			if decision.SetHeaders(w.Header()); decision.Allowed {
				next.ServeHTTP(w, stacked.onto(r))
			} else {
				m.Refused(w, r, decision)
			}
		}
	})
}

func isPassing(err error) bool {
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrQuotas) || errors.Is(err, context.Canceled)
}

type problem struct {
	Type     string   `json:"type"`
	Title    string   `json:"title"`
	Status   int      `json:"status"`
	Detail   string   `json:"detail"`
	Violated []string `json:"violated-policies,omitempty"`
}

func (p problem) write(w http.ResponseWriter) {
	p.Title = http.StatusText(p.Status)
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // fails only if the caller has gone
}

func writeRefusal(w http.ResponseWriter, _ *http.Request, d Decision) {
	problem{
		Type:     QuotaExceededType,
		Status:   http.StatusTooManyRequests,
		Detail:   fmt.Sprintf("The rate limit is spent. Retry in %d s.", d.ResetSeconds()),
		Violated: d.Violated,
	}.write(w)
}

func writeInvalidCost(w http.ResponseWriter, cost int) {
	problem{
		Type:   "about:blank",
		Status: http.StatusBadRequest,
		Detail: fmt.Sprintf("The request costs %d, which the rate limit can never admit.", cost),
	}.write(w)
}

func writeUnavailable(w http.ResponseWriter, _ *http.Request, err error) {
	status, detail := http.StatusInternalServerError, "The rate limit is not set up correctly on our side."
	if isPassing(err) {
		status, detail = http.StatusServiceUnavailable, "The rate limit could not be checked. Retry shortly."
	}
	problem{Type: "about:blank", Status: status, Detail: detail}.write(w)
}
