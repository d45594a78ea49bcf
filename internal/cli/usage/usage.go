// Package usage reports how much of its rate limits an agency has used in the last hour.
package usage

import (
	"context"
	"time"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/pkg/limits"
)

// A Report is an agency's use of each of its budgets.
type Report struct {
	AgencyID string   `json:"agency_id"`
	Budgets  []Budget `json:"budgets"`
}

// A Budget is the use of one budget in each minute of the last hour, oldest first.
type Budget struct {
	Name string `json:"name"`
	// Quota is the number of requests allowed in a minute.
	Quota   int      `json:"quota"`
	Minutes []Minute `json:"minutes"`
}

// A Minute counts the requests that were admitted in one minute.
type Minute struct {
	Start time.Time `json:"start"`
	Spent int       `json:"spent"`
	// BusiestSecond is the most requests in one second. It is 0 unless the budget has a per-second limit.
	BusiestSecond int `json:"busiest_second,omitempty"`
	// Exhausted names the policies that ran out at some point, and so may have refused requests.
	Exhausted []string `json:"exhausted,omitempty"`
}

// Read builds the report from the limits table. It spends none of the agency's quota.
func Read(ctx context.Context, d *stack.Deployment, agencyID string) (Report, error) {
	if _, err := d.Accounts.Agency(ctx, agencyID); err != nil {
		return Report{}, err
	}
	service, err := d.App()
	if err != nil {
		return Report{}, err
	}
	report := Report{AgencyID: agencyID}
	for _, budget := range api.Budgets() {
		limiter, err := service.NewLimiter(limits.Config{Budget: budget.Name, Policies: budget.Policies})
		if err != nil {
			return Report{}, err
		}
		history, err := limiter.History(ctx, d.DB, agencyID)
		if err != nil {
			return Report{}, err
		}
		report.Budgets = append(report.Budgets, summarize(budget, history))
	}
	return report, nil
}

func summarize(budget api.Budget, history []limits.Usage) Budget {
	summary := Budget{Name: budget.Name}
	for _, window := range history {
		minute := Minute{Start: window.Start.UTC()}
		for i, policy := range budget.Policies {
			spent := window.Spent[i]
			if policy.Window == time.Minute {
				summary.Quota = policy.Quota
				minute.Spent = spent
			} else {
				minute.BusiestSecond = spent
			}
			if spent >= policy.Quota {
				minute.Exhausted = append(minute.Exhausted, policy.Name)
			}
		}
		summary.Minutes = append(summary.Minutes, minute)
	}
	return summary
}
