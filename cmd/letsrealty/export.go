package main

import (
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/export"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
)

func exportCommand() *cobra.Command {
	var a admin
	var agency string
	cmd := a.command("export", "Write an agency's leads and their activities as JSON Lines", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			if _, err := d.Accounts.Agency(cmd.Context(), agency); err != nil {
				return result{}, err
			}
			table, err := d.Table(dynamo.LeadsVariable)
			if err != nil {
				return result{}, err
			}
			return result{}, export.Write(cmd.Context(), cmd.OutOrStdout(), leads.NewStore(d.DB, table, time.Now).Agency(agency))
		})
	requiredString(cmd, &agency, "agency", "the agency's `ID`")
	return a.withFlags(cmd)
}
