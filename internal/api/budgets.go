package api

import (
	"fmt"
	"net/http"
	"time"

	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/pkg/limits"
)

type budgetName = string

// The names of the budgets. Stored counters have them in their keys.
const (
	GeneralBudget budgetName = "general"
	IngestBudget  budgetName = "ingest"
)

// A Budget is a set of policies that are charged together. Each agency has its own counters of each budget.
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
		{Name: IngestBudget, Policies: []limits.Policy{{Name: "ingest", Quota: 60, Window: time.Minute}}},
	}
}

func newBudgets(cfg Config) (map[budgetName]limits.Middleware, error) {
	budgets := map[budgetName]limits.Middleware{}
	for _, b := range Budgets() {
		limiter, err := limits.New(limits.Config{
			Client: cfg.DB, Table: cfg.Tables.Limits, Budget: b.Name, Policies: b.Policies, Now: cfg.Now,
			// A Lambda instance serves one request at a time, so there is never anything to batch.
			Unbatched: true,
		})
		if err != nil {
			return nil, err
		}
		budgets[b.Name] = limits.Middleware{
			Limiter:     limiter,
			Key:         func(r *http.Request) string { return callerOf(r.Context()).Agency.ID },
			Refused:     writeRefusal,
			Unavailable: func(w http.ResponseWriter, r *http.Request, err error) { failure(r.Context(), err).write(w) },
			Observe:     logDecision,
		}
	}
	return budgets, nil
}

func writeRefusal(w http.ResponseWriter, r *http.Request, d limits.Decision) {
	if refuseIfSuspended(w, r) {
		return
	}
	detail := fmt.Sprintf("The agency has spent its %q limit. Retry in %d s.", d.Policy.Name, d.ResetSeconds())
	p := newProblem(codeRateLimited, detail)
	p.Type, p.ViolatedPolicies = limits.QuotaExceededType, d.Violated
	p.write(w)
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
