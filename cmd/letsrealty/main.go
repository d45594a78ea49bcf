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

const rootHelp = `Runs and operates the LetsRealty API, and imports and exports leads. To try the API, start with "letsrealty dev".

The commands import, imports, export, listen and check call the API. They read its address from
LETSREALTY_API_URL, and an API key from LETSREALTY_API_KEY.

The other commands are for operators, and work on the DynamoDB tables directly. They need AWS credentials
and --stack NAME, or the variables that "letsrealty dev --env-file" writes.`

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "letsrealty",
		Short:         "Run and operate the LetsRealty API, and import and export leads",
		Long:          rootHelp,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		devCommand(),
		agenciesCommand(),
		keysCommand(),
		importCommand(),
		importsCommand(),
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
