package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/limits"
)

type agencyUsage struct {
	AgencyID string        `json:"agency_id"`
	Budgets  []budgetUsage `json:"budgets"`
}

type budgetUsage struct {
	Name string `json:"name"`
	// Quota is that of a minute.
	Quota   int           `json:"quota"`
	Minutes []minuteUsage `json:"minutes"`
}

type minuteUsage struct {
	Start time.Time `json:"start"`
	Spent int       `json:"spent"`
	// BusiestSecond is only for a budget that has a limit for each second.
	BusiestSecond int `json:"busiest_second,omitempty"`
	// Exhausted names the policies that had nothing left at some point, and so could have refused requests.
	Exhausted []string `json:"exhausted,omitempty"`
}

func usageCommand() *cobra.Command {
	var a admin
	var agency string
	cmd := a.command("usage", "Show what an agency has spent of each budget in the last hour", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			if _, err := d.Accounts.Agency(cmd.Context(), agency); err != nil {
				return result{}, err
			}
			usage := agencyUsage{AgencyID: agency}
			for _, budget := range api.Budgets() {
				spent, err := readUsage(cmd.Context(), d, budget, agency)
				if err != nil {
					return result{}, err
				}
				usage.Budgets = append(usage.Budgets, spent)
			}
			return result{record: usage, rows: usage.rows()}, nil
		})
	requiredString(cmd, &agency, "agency", "the agency's `ID`")
	return a.withFlags(cmd)
}

func readUsage(ctx context.Context, d *stack.Deployment, budget api.Budget, agencyID string) (budgetUsage, error) {
	usage := budgetUsage{Name: budget.Name}
	table, err := d.Table(dynamo.LimitsVariable)
	if err != nil {
		return usage, err
	}
	limiter, err := limits.New(limits.Config{Client: d.DB, Table: table, Budget: budget.Name, Policies: budget.Policies})
	if err != nil {
		return usage, err
	}
	history, err := limiter.History(ctx, d.DB, agencyID)
	for _, window := range history {
		minute := minuteUsage{Start: window.Start.UTC()}
		for i, policy := range budget.Policies {
			if policy.Window == time.Minute {
				usage.Quota, minute.Spent = policy.Quota, window.Spent[i]
			} else {
				minute.BusiestSecond = window.Spent[i]
			}
			if window.Spent[i] >= policy.Quota {
				minute.Exhausted = append(minute.Exhausted, policy.Name)
			}
		}
		usage.Minutes = append(usage.Minutes, minute)
	}
	return usage, err
}

func (u agencyUsage) rows() [][]string {
	rows := [][]string{{"BUDGET", "MINUTE", "SPENT", "BUSIEST SECOND", "EXHAUSTED"}}
	for _, budget := range u.Budgets {
		before := len(rows)
		for _, m := range budget.Minutes {
			if m.Spent == 0 {
				continue
			}
			busiest := "-"
			if m.BusiestSecond > 0 {
				busiest = fmt.Sprint(m.BusiestSecond)
			}
			rows = append(rows, []string{
				budget.Name,
				m.Start.Format(time.RFC3339),
				fmt.Sprint(m.Spent, " of ", budget.Quota),
				busiest,
				strings.Join(m.Exhausted, ", "),
			})
		}
		if len(rows) == before {
			rows = append(rows, []string{budget.Name, "the last hour", "0", "-", ""})
		}
	}
	return rows
}
