package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/pkg/limits"
)

type budgetName = string

// The names of the budgets. They are part of the keys of stored counters, so renaming one resets its counts.
const (
	GeneralBudget budgetName = "general"
	IngestBudget  budgetName = "ingest"
)

// A Budget is a set of rate-limit policies that a request is counted against together. Each agency has its own
// counters for each budget, and all of its keys share them.
type Budget struct {
	Name     string
	Policies []limits.Policy
}

// Budgets lists the budgets, which are the same for every agency.
func Budgets() []Budget {
	return []Budget{
		{Name: GeneralBudget, Policies: []limits.Policy{
			{Name: "burst", Quota: 10, Window: time.Second},
			{Name: "minute", Quota: 300, Window: time.Minute},
		}},
		{Name: IngestBudget, Policies: []limits.Policy{
			{Name: "ingest", Quota: accounts.AgencyIngestQuota, Window: time.Minute},
		}},
	}
}

// keyLimit names both the budget and the policy of the ingest limit that an operator can give to a single key.
const keyLimit = "key"

func keyPolicy(quota int) limits.Policy {
	return limits.Policy{Name: keyLimit, Quota: quota, Window: time.Minute}
}

// A rateLimit enforces one budget.
type rateLimit struct {
	agency limits.Middleware
	// key counts the requests of the keys that have a limit of their own. It is nil for the general budget.
	key *limits.Limiter
}

func newBudgets(cfg Config) (map[budgetName]rateLimit, error) {
	budgets := map[budgetName]rateLimit{}
	for _, b := range Budgets() {
		// A Lambda instance serves one request at a time, so there is never anything to batch.
		limiter, err := cfg.NewLimiter(limits.Config{Budget: b.Name, Policies: b.Policies, Unbatched: true})
		if err != nil {
			return nil, err
		}
		limit := rateLimit{agency: limits.Middleware{
			Limiter:     limiter,
			Key:         func(r *http.Request) string { return callerOf(r.Context()).Agency.ID },
			Refused:     writeRefusal,
			Unavailable: writeLimitFailure,
			Observe:     logDecision,
		}}
		if b.Name == IngestBudget {
			if limit.key, err = newKeyLimiter(cfg); err != nil {
				return nil, err
			}
		}
		budgets[b.Name] = limit
	}
	return budgets, nil
}

func newKeyLimiter(cfg Config) (*limits.Limiter, error) {
	return cfg.NewLimiter(limits.Config{
		Budget:   keyLimit,
		Policies: []limits.Policy{keyPolicy(limits.Unlimited)},
		Quotas: func(ctx context.Context, _ string) (map[string]int, error) {
			return map[string]int{keyLimit: callerOf(ctx).Key.IngestLimit}, nil
		},
		Unbatched: true,
	})
}

// wrap puts next behind the rate limit. The request must already be authenticated.
//
// A key's own limit is checked first, so that its refusals spend nothing of the agency's budget. The key's count is
// only a reservation, which is refunded if the agency's budget does not admit the request.
func (l rateLimit) wrap(next http.Handler) http.Handler {
	agencyOnly := l.agency.Wrap(next)
	if l.key == nil {
		return agencyOnly
	}
	keyThenAgency := l.keyMiddleware().Wrap(l.agency.Wrap(chargeKey(next)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if callerOf(r.Context()).Key.IngestLimit > 0 {
			keyThenAgency.ServeHTTP(w, r)
		} else {
			agencyOnly.ServeHTTP(w, r)
		}
	})
}

// chargeKey confirms the key's reservation once next has answered. The limiter would otherwise refund a request that
// the idempotency guard answers, and a vendor that repeats one request would never reach its limit.
func chargeKey(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r)
		_ = limits.ReportUse(r.Context(), keyCost(r)) // this fails only outside keyMiddleware
	})
}

func keyCost(*http.Request) limits.Costs { return limits.Costs{keyLimit: 1} }

func (l rateLimit) keyMiddleware() limits.Middleware {
	// When the key's limiter answers a request itself, the agency's limiter never runs and so cannot list its policy.
	listBothPolicies := func(w http.ResponseWriter, r *http.Request) {
		const name = "RateLimit-Policy"
		l.agency.Limiter.SetPolicyHeader(w.Header())
		ofAgency := w.Header().Get(name)
		quota := callerOf(r.Context()).Key.IngestLimit
		w.Header().Set(name, fmt.Sprintf("%q;q=%d;w=60, %s", keyLimit, quota, ofAgency))
	}
	return limits.Middleware{
		Limiter:  l.key,
		Estimate: keyCost,
		Key:      func(r *http.Request) string { return callerOf(r.Context()).Key.ID },
		Refused: func(w http.ResponseWriter, r *http.Request, d limits.Decision) {
			listBothPolicies(w, r)
			writeRefusal(w, r, d)
		},
		Unavailable: func(w http.ResponseWriter, r *http.Request, err error) {
			listBothPolicies(w, r)
			writeLimitFailure(w, r, err)
		},
		Observe: logDecision,
	}
}

func writeRefusal(w http.ResponseWriter, r *http.Request, d limits.Decision) {
	if refuseIfSuspended(w, r) {
		return
	}
	var cause string
	if slices.Contains(d.Violated, keyLimit) {
		cause = fmt.Sprintf("This key has reached its own limit of %d ingests a minute.", d.Policy.Quota)
	} else {
		// d.Policy could be the key's own limit, if this request was the last that it admitted.
		longest := d.Violated[len(d.Violated)-1]
		cause = fmt.Sprintf("The agency has reached its %q limit, which all of its keys share.", longest)
	}
	p := newProblem(codeRateLimited, fmt.Sprintf("%s Retry in %d s.", cause, d.ResetSeconds()))
	p.Type = limits.QuotaExceededType
	p.ViolatedPolicies = d.Violated
	p.write(w)
}

func writeLimitFailure(w http.ResponseWriter, r *http.Request, err error) {
	failure(r.Context(), err).write(w)
}

func logDecision(r *http.Request, d limits.Decision, err error) {
	if errors.Is(err, limits.ErrNotSettled) {
		return // a refund has failed, and the log must still say why the request was refused
	}
	log := &stateOf(r.Context()).log
	log.Violated = d.Violated
	switch {
	case err != nil:
		log.Limit = telemetry.LimitFailed
	case d.Allowed:
		log.Limit = telemetry.LimitAdmitted
	case d.Remembered:
		log.Limit = telemetry.LimitRemembered
	default:
		log.Limit = telemetry.LimitRefused
	}
}
