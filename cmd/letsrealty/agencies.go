package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/agencies"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/leads/lead"
)

func agenciesCommand() *cobra.Command {
	var a admin
	return a.group("agencies", "Manage agencies",
		createAgencyCommand(&a),
		a.command("list", "List the agencies", 0, listAgencies),
		a.command("suspend ID", "Refuse all of an agency's keys, within 30 seconds", 1, setSuspended(true)),
		a.command("resume ID", "End a suspension, within 30 seconds", 1, setSuspended(false)),
		deleteAgencyCommand(&a))
}

func createAgencyCommand(a *admin) *cobra.Command {
	var name, country string
	cmd := a.command("create", "Create an agency", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			agency, err := d.Accounts.CreateAgency(cmd.Context(), name, country)
			return result{record: agency, rows: agencyRows(agency)}, err
		})
	requiredString(cmd, &name, "name", "the agency's name")
	requiredString(cmd, &country, "country", "the country to assume for phone numbers without a country code, such as CR")
	return cmd
}

func listAgencies(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
	deletions, err := d.Accounts.Deletions(cmd.Context())
	if err != nil {
		return result{}, err
	}
	for _, deletion := range deletions {
		if !deletion.IsFinished() {
			fmt.Fprintf(cmd.ErrOrStderr(), "The deletion of %q is unfinished. To finish it, run agencies delete %s\n",
				deletion.Name, deletion.AgencyID)
		}
	}
	all, err := d.Accounts.Agencies(cmd.Context())
	return result{record: all, rows: agencyRows(all...)}, err
}

func setSuspended(suspended bool) action {
	return func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
		agency, err := d.Accounts.SetSuspended(cmd.Context(), args[0], suspended)
		return result{record: agency, rows: agencyRows(agency)}, err
	}
}

func deleteAgencyCommand(a *admin) *cobra.Command {
	var yes bool
	cmd := a.command("delete ID", "Delete an agency and all of its data, for good", 1,
		func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
			id := args[0]
			service, err := d.App()
			if err != nil {
				return result{}, err
			}
			name, err := d.Accounts.AgencyName(cmd.Context(), id)
			if err != nil {
				return result{}, err
			}
			// An agency whose deletion has finished has no name, and nothing left to lose.
			if !yes && name != "" && !a.confirmDeletion(cmd, id, name) {
				return result{}, errors.New("nothing was deleted: type the agency's name exactly, or pass --yes")
			}
			tables, _ := d.Tables() // App has checked them
			deleter := agencies.Deleter{
				App:              service,
				DB:               d.DB,
				IdempotencyTable: tables.Idempotency,
				Now:              time.Now,
				Progress:         cmd.ErrOrStderr(),
			}
			deleted, err := deleter.Delete(cmd.Context(), id)
			if errors.Is(err, lead.ErrNotMigrated) {
				return result{}, err
			}
			if err != nil {
				return result{}, resumable(err)
			}
			return result{record: deleted[0], rows: lines("Deleted " + id + " and all of its data.")}, nil
		})
	cmd.Long = `Delete an agency with its keys, webhook endpoints, leads and stored responses.

This cannot be undone, not even by letsrealty restore. To keep a copy of the leads, first run:

  letsrealty export --agency ID --output leads.jsonl

The command locks the agency out, waits 40 seconds for running requests to end, and then removes the data.
If it is interrupted, run it again to finish.`
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask for the agency's name")
	return cmd
}

func (a *admin) confirmDeletion(cmd *cobra.Command, id, name string) bool {
	export := "letsrealty export --agency " + id + " --output leads.jsonl"
	if a.stack != "" {
		export += " --stack " + a.stack
	}
	fmt.Fprintf(
		cmd.ErrOrStderr(),
		`This deletes the agency %q with its keys, webhook endpoints, leads and stored responses.
It cannot be undone, not even by a restore. To keep a copy of the leads, stop now and run:

  %s

`,
		name,
		export,
	)
	return ask(cmd, "Type the agency's name to delete it: ") == name
}

func agencyRows(agencies ...accounts.Agency) [][]string {
	rows := [][]string{{"ID", "NAME", "COUNTRY", "CREATED", "SUSPENDED"}}
	for _, agency := range agencies {
		created := agency.CreatedAt.Format(time.RFC3339)
		suspended := timeOr(agency.SuspendedAt, "no")
		rows = append(rows, []string{agency.ID, agency.Name, agency.Country, created, suspended})
	}
	return rows
}
