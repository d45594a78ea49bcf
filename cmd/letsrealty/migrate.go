package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/migrate"
)

func migrateCommand() *cobra.Command {
	var a admin
	cmd := a.command("migrate", "Convert stored data to this release's format", 0, runMigration)
	cmd.Long = `Convert stored data to this release's format.

It is safe to run beside live traffic, to interrupt, and to repeat. make deploy runs it for you.`
	return a.withFlags(cmd)
}

func runMigration(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
	service, err := d.App()
	if err != nil {
		return result{}, err
	}
	showProgress := rate.Sometimes{Interval: 2 * time.Second}
	migration := service.Migrator()
	migration.Progress = func(r migrate.Report) {
		showProgress.Do(func() {
			fmt.Fprintf(cmd.ErrOrStderr(), "agencies done: %d, leads so far: %d\n", r.Agencies, r.Leads)
		})
	}
	report, err := migration.All(cmd.Context())
	if err != nil {
		return result{}, resumable(err)
	}
	summary := fmt.Sprintf("All data is in this release's format. Agencies: %d. Leads: %d.", report.Agencies, report.Leads)
	return result{record: report, rows: lines(summary)}, nil
}
