package main

import (
	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/dev"
)

const devHelp = `Runs the whole API, webhooks included, on a built-in stand-in for DynamoDB. It needs no AWS account.
It creates a demo agency in Costa Rica, and prints an API key and a request to try.

The data is lost when the server stops, unless you pass --data. To use the other commands with this
server, pass --env-file, and source that file in another terminal.`

func devCommand() *cobra.Command {
	var opts dev.Options
	cmd := &cobra.Command{
		Use:     "dev",
		Short:   "Run the API on this machine, with a demo agency and API key",
		Long:    devHelp,
		Example: "  letsrealty dev --env-file dev.env --data dev-data",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return dev.Run(cmd.Context(), opts, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Addr, "addr", "127.0.0.1:3000", "serve the API at this `HOST:PORT`")
	flags.StringVar(
		&opts.DynamoDBAddr,
		"dynamodb-addr",
		"127.0.0.1:8000",
		"serve the built-in DynamoDB engine at this `HOST:PORT`",
	)
	flags.StringVar(
		&opts.DynamoDBEndpoint,
		"dynamodb-endpoint",
		"",
		"use the local DynamoDB at this `URL`, not the built-in one",
	)
	flags.StringVar(&opts.EnvFile, "env-file", "", "write the URL, key and table names to this `PATH`, as shell exports")
	flags.StringVar(&opts.Data, "data", "", "save the data and the demo key in this `DIR`, to survive restarts")
	return cmd
}
