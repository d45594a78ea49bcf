package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/audit"
	"letsrealty.io/api/internal/cli/restore"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/each"
)

func restoreCommand() *cobra.Command {
	var a admin
	var to, only string
	cmd := a.command("restore", "Go back to a backup, except for erasures, revocations and suspensions", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			options := restore.Options{
				DB:       d.DB,
				Leads:    only != "keys",
				Keys:     only != "leads",
				Now:      time.Now,
				Progress: cmd.ErrOrStderr(),
			}
			var err error
			if options.To, err = lead.ParseInstant(to); err != nil {
				return result{}, fmt.Errorf("--to %w", err)
			}
			if options.To = options.To.Truncate(time.Second); options.To.After(time.Now()) {
				return result{}, errors.New("--to is in the future")
			}
			if only != "" && only != "leads" && only != "keys" {
				return result{}, errors.New("--only must be leads or keys")
			}
			if options.InUse, err = d.Tables(); err != nil {
				return result{}, err
			}
			report, err := restore.Run(cmd.Context(), options)
			if err != nil {
				return result{}, fmt.Errorf("stopped, and the same command will go on from here: %w", err)
			}
			if err = a.print(
				cmd.OutOrStdout(),
				result{record: report, rows: restoreRows(report)},
			); err == nil &&
				report.Audit.Left > 0 {
				err = fmt.Errorf("faults left in the restored table: %d", report.Audit.Left)
			}
			return result{}, err
		})
	requiredString(cmd, &to, "to", "the RFC 3339 `TIME` to go back to, within the last 35 days")
	cmd.Flags().StringVar(&only, "only", "", "restore only the leads, or only the keys")
	return a.withFlags(cmd)
}

func restoreRows(r restore.Report) [][]string {
	lines := each.Map(r.Audit.Faults, audit.Finding.String)
	lines = append(
		lines,
		fmt.Sprintf("Erased again: %d. Revocations, rolls and suspensions kept: %d.", r.Erased, r.KeptChanges),
	)
	if len(r.Lost) > 0 {
		lines = append(lines, "Created since, and not in the restored table: "+strings.Join(r.Lost, " "))
	}
	if r.IsSwitched {
		lines = append(lines, "The stack uses the restored tables:", "  "+r.Switch)
	} else {
		lines = append(lines, "To switch, add this to parameter_overrides in samconfig.toml, run make deploy, "+
			"and then this command again:", "  "+r.Switch)
	}
	lines = append(lines, "To switch back, run this command again, and deploy with:", "  "+r.SwitchBack)
	return each.Map(lines, func(line string) []string { return []string{line} })
}
