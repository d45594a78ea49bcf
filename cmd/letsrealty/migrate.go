package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/migrate"
)

func migrateCommand() *cobra.Command {
	var a admin
	return a.withFlags(a.command("migrate", "Bring stored data to this release's format", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			service, err := d.App()
			if err != nil {
				return result{}, err
			}
			var shown time.Time
			migration := service.Migrator()
			migration.Progress = func(r migrate.Report) {
				if time.Since(shown) > 2*time.Second {
					shown = time.Now()
					fmt.Fprintf(cmd.ErrOrStderr(), "agencies done: %d, leads so far: %d\n", r.Agencies, r.Leads)
				}
			}
			report, err := migration.All(cmd.Context())
			if err != nil {
				return result{}, fmt.Errorf("stopped, and the same command will go on from here: %w", err)
			}
			summary := fmt.Sprintf(
				"Everything has this release's format. Agencies: %d. Leads: %d.",
				report.Agencies,
				report.Leads,
			)
			return result{record: report, rows: [][]string{{summary}}}, nil
		}))
}
