package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/audit"
	"letsrealty.io/api/internal/cli/stack"
)

func auditCommand() *cobra.Command {
	var a admin
	var agency string
	var repair bool
	cmd := a.command("audit", "Check that the stored leads are consistent, and list or repair the faults", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			agencies, err := agenciesToAudit(cmd.Context(), d, agency)
			if err != nil {
				return result{}, err
			}
			report, err := audit.Run(cmd.Context(), d.Leads, agencies, repair, cmd.ErrOrStderr())
			printed := result{record: report}
			for _, finding := range report.Faults {
				printed.rows = append(printed.rows, []string{finding.String()})
			}
			printed.rows = append(printed.rows, []string{report.String()})
			// The report is printed even after an error, because it lists what was repaired until then.
			printErr := a.print(cmd.OutOrStdout(), printed)
			if err := cmp.Or(err, printErr); err != nil {
				return result{}, err
			}
			if report.Left > 0 {
				return result{}, fmt.Errorf("faults left: %d", report.Left)
			}
			return result{}, nil
		})
	cmd.Flags().StringVar(&agency, "agency", "", "check only the agency with this `ID`")
	cmd.Flags().BoolVar(&repair, "repair", false, "repair the faults that have an automatic repair")
	return a.withFlags(cmd)
}

func agenciesToAudit(ctx context.Context, d *stack.Deployment, only string) ([]accounts.Agency, error) {
	if only == "" {
		return d.Accounts.Agencies(ctx)
	}
	agency, err := d.Accounts.Agency(ctx, only)
	return []accounts.Agency{agency}, err
}
