package main

import (
	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/export"
	"letsrealty.io/api/internal/cli/stack"
)

func exportCommand() *cobra.Command {
	var a admin
	var agency, leadID string
	cmd := a.command("export", "Write an agency's leads and their activities as JSON Lines", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			record, err := d.Accounts.Agency(cmd.Context(), agency)
			if err != nil {
				return result{}, err
			}
			stored, err := d.Leads(record)
			if err != nil {
				return result{}, err
			}
			if cmd.Flags().Changed("lead") {
				return result{}, export.WriteOne(cmd.Context(), cmd.OutOrStdout(), stored, leadID)
			}
			return result{}, export.Write(cmd.Context(), cmd.OutOrStdout(), stored)
		})
	requiredString(cmd, &agency, "agency", "the agency's `ID`")
	cmd.Flags().StringVar(&leadID, "lead", "", "write only the lead of this `ID`, as for a person's access request")
	return a.withFlags(cmd)
}
