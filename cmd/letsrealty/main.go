// Command letsrealty runs the API locally, imports CRM exports, and checks and operates deployments.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // for import on a machine without a zone database

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for a clean stop
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "letsrealty:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "letsrealty",
		Short:         "Run, manage and load the LetsRealty API",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		devCommand(),
		agenciesCommand(),
		keysCommand(),
		importCommand(), importsCommand(),
		checkCommand(),
		usageCommand(),
		idempotencyCommand(),
		exportCommand(),
		auditCommand(),
		migrateCommand(),
		restoreCommand(),
		listenCommand(),
	)
	return root
}
