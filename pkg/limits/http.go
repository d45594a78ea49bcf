package limits

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
)

// QuotaExceededType is the RFC 9457 problem type of a refusal.
const QuotaExceededType = "https://iana.org/assignments/http-problem-types#quota-exceeded"

// Middleware puts a Limiter in front of a handler.
type Middleware struct {
	// Limiter decides. Required.
	Limiter *Limiter
	// Key names whose quota a request spends, such as the authenticated customer or [ByAddress]. An empty key gets 500.
	// Required.
	Key func(*http.Request) string
	// Cost says how much a request spends. The default is 1. A cost of 0 is served and not counted, and one that
	// can never be admitted gets 400.
	Cost func(*http.Request) int
	// Estimate takes the place of Cost where the cost is known only afterwards. The middleware reserves the estimate,
	// and settles what the handler gives to [ReportUse]. A handler that panics or reports nothing keeps the estimate.
	// A request that an idempotency guard answers in the handler's place, such as a replay, gives it back.
	Estimate func(*http.Request) Costs
	// FailOpen counts the same policies in the process's own memory while DynamoDB cannot be reached or throttles, and
	// tries it again every 2 to 30 s. Each process can then admit a whole quota. By default such requests get 503.
	FailOpen bool
	// Refused writes the response to a refusal, whose headers are already set.
	// The default is a 429 in application/problem+json.
	Refused func(http.ResponseWriter, *http.Request, Decision)
	// Unavailable writes the response when there is no decision. The default is application/problem+json: a 503 for
	// [ErrUnavailable] and [ErrQuotas], whose Retry-After is already set, and a 500 for a mistake in the configuration.
	Unavailable func(http.ResponseWriter, *http.Request, error)
	// Observe is told of each decision or failure, for logs and metrics. Under FailOpen it can get both at once. If a
	// settlement fails, it is called a second time, with [ErrNotSettled]. The default logs failures with log/slog.
	Observe func(*http.Request, Decision, error)
}

// Wrap returns next behind the limiter. It panics if a required field is missing.
//
// Limiters can be stacked, such as one by address around one by customer. The headers then list the policies of
// all, and report the tightest. What an outer limiter has admitted stays spent if an inner one refuses it, except
// the costs of an Estimate.
func (m Middleware) Wrap(next http.Handler) http.Handler {
	if m.Limiter == nil || m.Key == nil {
		panic("limits: Middleware needs a Limiter and a Key")
	}
	if m.Cost != nil && m.Estimate != nil {
		panic("limits: Middleware takes Cost or Estimate, not both")
	}
	if m.Observe == nil {
		m.Observe = m.logFailure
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
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { m.serve(w, r, next) })
}

func (m Middleware) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	a, err := m.admit(r)
	policies := a.Policies
	if policies == nil {
		policies = m.Limiter.cfg.Policies
	}
	stacked := stackOf(r).listing(policies)
	setPolicyHeader(w.Header(), stacked.policies)
	m.Observe(r, a.Decision, err)
	stacked, reported := stacked.with(a.Decision, a.cost)
	reported.SetHeaders(w.Header())

	if !a.Allowed {
		if a.Local {
			err = nil
		}
		stacked.reportNoWork(r.Context())
		m.turnAway(w, r, reported, err)
		return
	}
	if a.meter != nil {
		stacked.meters = append(slices.Clip(stacked.meters), a.meter)
	}
	inner := stacked.onto(r)
	defer func() {
		// The server removes an upload's temporary files only for its own copy of the request.
		if inner.MultipartForm != nil && r.MultipartForm == nil {
			_ = inner.MultipartForm.RemoveAll()
		}
	}()
	next.ServeHTTP(w, inner)
	if a.meter == nil {
		return
	}
	if err := a.meter.finish(r.Context()); err != nil {
		m.Observe(r, a.Decision, err)
	}
}

// logFailure leaves out what the caller has caused.
func (m Middleware) logFailure(r *http.Request, d Decision, err error) {
	if err != nil && !errors.Is(err, ErrInvalidCost) && !errors.Is(err, context.Canceled) {
		slog.ErrorContext(r.Context(), "limits: a failure", "budget", m.Limiter.cfg.Budget, "local", d.Local, "error", err)
	}
}

func (m Middleware) turnAway(w http.ResponseWriter, r *http.Request, d Decision, err error) {
	switch {
	case err == nil:
		m.Refused(w, r, d)
	case errors.Is(err, ErrInvalidCost):
		writeInvalidCost(w, err)
	case isPassing(err):
		w.Header().Set("Retry-After", "1")
		fallthrough
	default:
		m.Unavailable(w, r, err)
	}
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

func writeInvalidCost(w http.ResponseWriter, err error) {
	_, why, _ := strings.Cut(err.Error(), ErrInvalidCost.Error())
	problem{
		Type:   "about:blank",
		Status: http.StatusBadRequest,
		Detail: "The rate limit can never admit the request's cost" + why + ".",
	}.write(w)
}

func writeUnavailable(w http.ResponseWriter, _ *http.Request, err error) {
	status, detail := http.StatusInternalServerError, "The rate limit is not set up correctly on our side."
	if isPassing(err) {
		status, detail = http.StatusServiceUnavailable, "The rate limit could not be checked. Retry shortly."
	}
	problem{Type: "about:blank", Status: status, Detail: detail}.write(w)
}
