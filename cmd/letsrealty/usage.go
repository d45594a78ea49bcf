package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/cli/usage"
)

const usageHelp = `Shows how many of an agency's requests were admitted in each minute of the last hour.

There are two budgets: "ingest" for POST /v1/leads:ingest, and "general" for every other request.
The EXHAUSTED column names the limits that ran out, so callers may have got 429 in that minute.
The command reads the tables directly, and spends none of the agency's quota.`

func usageCommand() *cobra.Command {
	var a admin
	var agencyID string
	cmd := a.command("usage --agency ID", "Show how much of its rate limits an agency used in the last hour", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			report, err := usage.Read(cmd.Context(), d, agencyID)
			return result{record: report, rows: usageRows(report)}, err
		})
	cmd.Long = usageHelp
	requiredString(cmd, &agencyID, "agency", "the agency's `ID`")
	return a.withFlags(cmd)
}

// usageRows leaves out the minutes with no requests.
func usageRows(report usage.Report) [][]string {
	rows := [][]string{{"BUDGET", "MINUTE", "SPENT", "BUSIEST SECOND", "EXHAUSTED"}}
	for _, budget := range report.Budgets {
		before := len(rows)
		for _, m := range budget.Minutes {
			if m.Spent == 0 {
				continue
			}
			busiest := "-"
			if m.BusiestSecond > 0 {
				busiest = strconv.Itoa(m.BusiestSecond)
			}
			spent := fmt.Sprintf("%d of %d", m.Spent, budget.Quota)
			exhausted := strings.Join(m.Exhausted, ", ")
			rows = append(rows, []string{budget.Name, m.Start.Format(time.RFC3339), spent, busiest, exhausted})
		}
		if len(rows) == before {
			rows = append(rows, []string{budget.Name, "the last hour", "0", "-", ""})
		}
	}
	return rows
}
