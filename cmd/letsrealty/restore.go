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
	cmd := a.command("restore", "Restore the leads and keys as they were at an earlier time", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			at, err := parseRestoreTime(to)
			if err != nil {
				return result{}, err
			}
			if only != "" && only != "leads" && only != "keys" {
				return result{}, errors.New("--only must be leads or keys")
			}
			inUse, err := d.Tables()
			if err != nil {
				return result{}, err
			}
			report, err := restore.Run(cmd.Context(), restore.Options{
				DB:       d.DB,
				InUse:    inUse,
				Own:      d.OwnTables(),
				To:       at,
				Leads:    only != "keys",
				Keys:     only != "leads",
				Now:      time.Now,
				Progress: cmd.ErrOrStderr(),
			})
			if errors.Is(err, restore.ErrNoBackup) {
				return result{}, err
			}
			if err != nil {
				return result{}, resumable(err)
			}
			if err := a.print(cmd.OutOrStdout(), result{record: report, rows: restoreRows(report)}); err != nil {
				return result{}, err
			}
			if report.Audit.Left > 0 {
				return result{}, fmt.Errorf("faults left in the restored table: %d", report.Audit.Left)
			}
			return result{}, nil
		})
	cmd.Long = `Restore the leads and keys as they were at an earlier time, into new tables.

Erased people and deleted agencies do not come back. Revocations, rolls, ingest limits and suspensions stay.
The stack keeps using its current tables until you deploy with the parameters that this command prints.
If it is interrupted, run it again to continue. docs/runbook.md has all the steps.`
	requiredString(cmd, &to, "to", "the `TIME` to go back to, such as 2027-01-15T09:00:00Z, within the last 35 days")
	cmd.Flags().StringVar(&only, "only", "", `restore only "leads", or only "keys" (default both)`)
	return a.withFlags(cmd)
}

func parseRestoreTime(text string) (time.Time, error) {
	at, err := lead.ParseInstant(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("--to %w", err)
	}
	at = at.Truncate(time.Second)
	if at.After(time.Now()) {
		return time.Time{}, errors.New("--to is in the future")
	}
	return at, nil
}

func restoreRows(r restore.Report) [][]string {
	texts := each.Map(r.Audit.Faults, audit.Finding.String)
	texts = append(texts,
		fmt.Sprintf("Leads erased again: %d.", r.Erased),
		fmt.Sprintf("Revocations, rolls, ingest limits and suspensions kept: %d.", r.KeptChanges))
	if len(r.Lost) > 0 {
		texts = append(texts, "Created after the backup, and so not restored: "+strings.Join(r.Lost, " "))
	}
	if r.IsSwitched {
		texts = append(texts, "The stack now uses the restored tables, with these parameters:")
	} else {
		texts = append(texts, "To switch to the restored tables, put these parameters in parameter_overrides in "+
			"samconfig.toml, run make deploy, and then run this command again:")
	}
	texts = append(texts,
		"  "+r.Switch,
		"To switch back later, run this command again, and then deploy with these parameters instead:",
		"  "+r.SwitchBack)
	return lines(texts...)
}
