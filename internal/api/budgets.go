package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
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
	// exhaustedIn maps an agency's id to the latest minute in which this instance saw its budget exhausted.
	exhaustedIn *sync.Map
}

func newBudgets(cfg Config) (map[budgetName]rateLimit, error) {
	budgets := map[budgetName]rateLimit{}
	for _, b := range Budgets() {
		// A Lambda instance serves one request at a time, so there is never anything to batch.
		limiter, err := cfg.NewLimiter(limits.Config{Budget: b.Name, Policies: b.Policies, Unbatched: true})
		if err != nil {
			return nil, err
		}
		limit := rateLimit{exhaustedIn: &sync.Map{}, agency: limits.Middleware{
			Limiter:     limiter,
			Key:         agencyIDOf,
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
// A key's own limit and the agency's budget are separate counters, and a request that the second refuses stays counted
// by the first. So the key's limit goes first, to protect the agency's budget, unless that budget is known to be
// exhausted. The key is then overcharged by at most one request on each instance, in a minute in which nothing more
// can be admitted. A refund would be exact, but would cost two writes for every request of a vendor in a loop.
func (l rateLimit) wrap(next http.Handler) http.Handler {
	if l.key == nil {
		return l.agency.Wrap(next)
	}
	agency := l.listingBothPolicies(l.agency)
	agency.Observe = l.noteExhaustion
	key := l.listingBothPolicies(limits.Middleware{
		Limiter: l.key,
		Key:     func(r *http.Request) string { return callerOf(r.Context()).Key.ID },
		Observe: logDecision,
	})
	agencyOnly := agency.Wrap(next)
	keyThenAgency := key.Wrap(agencyOnly)
	agencyThenKey := agency.Wrap(key.Wrap(next))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case callerOf(r.Context()).Key.IngestLimit == 0:
			agencyOnly.ServeHTTP(w, r)
		case l.isKnownExhausted(r):
			agencyThenKey.ServeHTTP(w, r)
		default:
			keyThenAgency.ServeHTTP(w, r)
		}
	})
}

func agencyIDOf(r *http.Request) string { return callerOf(r.Context()).Agency.ID }

// minuteOf returns the window of the ingest budget in which the request began.
func minuteOf(r *http.Request) int64 { return stateOf(r.Context()).log.Start.Unix() / 60 }

func (l rateLimit) noteExhaustion(r *http.Request, d limits.Decision, err error) {
	logDecision(r, d, err)
	if err == nil && d.Remaining == 0 {
		l.exhaustedIn.Store(agencyIDOf(r), minuteOf(r))
	}
}

func (l rateLimit) isKnownExhausted(r *http.Request) bool {
	minute, _ := l.exhaustedIn.Load(agencyIDOf(r))
	return minute == minuteOf(r)
}

// listingBothPolicies makes a middleware list a limited key's policy and the agency's when it answers a request itself.
// The other limiter may not have run, and so cannot have listed its own policy.
func (l rateLimit) listingBothPolicies(m limits.Middleware) limits.Middleware {
	listBoth := func(w http.ResponseWriter, r *http.Request) {
		const name = "RateLimit-Policy"
		quota := callerOf(r.Context()).Key.IngestLimit
		if quota == 0 {
			return
		}
		l.agency.Limiter.SetPolicyHeader(w.Header())
		ofAgency := w.Header().Get(name)
		w.Header().Set(name, fmt.Sprintf("%q;q=%d;w=60, %s", keyLimit, quota, ofAgency))
	}
	m.Refused = func(w http.ResponseWriter, r *http.Request, d limits.Decision) {
		listBoth(w, r)
		writeRefusal(w, r, d)
	}
	m.Unavailable = func(w http.ResponseWriter, r *http.Request, err error) {
		listBoth(w, r)
		writeLimitFailure(w, r, err)
	}
	return m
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
