package main

import (
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/stack"
)

func agenciesCommand() *cobra.Command {
	var a admin
	var name, country string
	create := a.command("create", "Add an agency", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			agency, err := d.Accounts.CreateAgency(cmd.Context(), name, country)
			return result{record: agency, rows: agencyRows(agency)}, err
		})
	requiredString(create, &name, "name", "the agency's name")
	requiredString(create, &country, "country", "the country in which its phones are read, such as CR")

	list := a.command("list", "List the agencies", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			agencies, err := d.Accounts.Agencies(cmd.Context())
			return result{record: agencies, rows: agencyRows(agencies...)}, err
		})
	setSuspended := func(suspended bool) action {
		return func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
			agency, err := d.Accounts.SetSuspended(cmd.Context(), args[0], suspended)
			return result{record: agency, rows: agencyRows(agency)}, err
		}
	}
	return a.group("agencies", "Manage agencies", create, list,
		a.command("suspend ID", "Refuse all of an agency's keys, within 30 s", 1, setSuspended(true)),
		a.command("resume ID", "End a suspension, within 30 s", 1, setSuspended(false)))
}

func agencyRows(agencies ...accounts.Agency) [][]string {
	rows := [][]string{{"ID", "NAME", "COUNTRY", "CREATED", "SUSPENDED"}}
	for _, agency := range agencies {
		rows = append(
			rows,
			[]string{
				agency.ID,
				agency.Name,
				agency.Country,
				agency.CreatedAt.Format(time.RFC3339),
				timeOr(agency.SuspendedAt, "no"),
			},
		)
	}
	return rows
}
