package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/audit"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
)

func auditCommand() *cobra.Command {
	var a admin
	var agency string
	options := leads.AuditOptions{ErasureTime: api.Timeout}
	cmd := a.command("audit", "Check the stored leads, and name or repair each fault", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			agencyIDs, err := agenciesToAudit(cmd.Context(), d, agency)
			if err != nil {
				return result{}, err
			}
			table, err := d.Table(dynamo.LeadsVariable)
			if err != nil {
				return result{}, err
			}
			report, err := audit.Run(cmd.Context(), leads.NewStore(d.DB, table, time.Now), agencyIDs, options, cmd.ErrOrStderr())
			printed := result{record: report}
			for _, finding := range report.Faults {
				printed.rows = append(printed.rows, []string{finding.String()})
			}
			printed.rows = append(printed.rows, []string{report.String()})
			if err = cmp.Or(err, a.print(cmd.OutOrStdout(), printed)); err == nil && report.Left > 0 {
				err = fmt.Errorf("faults left: %d", report.Left)
			}
			return result{}, err
		})
	cmd.Flags().StringVar(&agency, "agency", "", "check only the agency of this `ID`")
	cmd.Flags().BoolVar(&options.Repair, "repair", false, "put right each fault whose repair is clear")
	return a.withFlags(cmd)
}

func agenciesToAudit(ctx context.Context, d *stack.Deployment, only string) (ids []string, err error) {
	if only != "" {
		_, err := d.Accounts.Agency(ctx, only)
		return []string{only}, err
	}
	agencies, err := d.Accounts.Agencies(ctx)
	for _, agency := range agencies {
		ids = append(ids, agency.ID)
	}
	return ids, err
}
