package main

import (
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/accounts"
)

func agenciesCommand() *cobra.Command {
	var a admin
	var name, country string
	create := a.command("create", "Add an agency", 0, func(cmd *cobra.Command, store *accounts.Store, _ []string) (result, error) {
		agency, err := store.CreateAgency(cmd.Context(), name, country)
		return result{agency, agencyRows(agency)}, err
	})
	requiredString(create, &name, "name", "the agency's name")
	requiredString(create, &country, "country", "the country in which its phones are read, such as CR")

	list := a.command("list", "List the agencies", 0, func(cmd *cobra.Command, store *accounts.Store, _ []string) (result, error) {
		agencies, err := store.Agencies(cmd.Context())
		return result{agencies, agencyRows(agencies...)}, err
	})
	return a.group("agencies", "Manage agencies", create, list)
}

func agencyRows(agencies ...accounts.Agency) [][]string {
	rows := [][]string{{"ID", "NAME", "COUNTRY", "CREATED"}}
	for _, agency := range agencies {
		rows = append(rows, []string{agency.ID, agency.Name, agency.Country, agency.CreatedAt.Format(time.RFC3339)})
	}
	return rows
}
