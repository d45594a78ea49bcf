package main

import (
	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/dev"
)

func devCommand() *cobra.Command {
	var opts dev.Options
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Serve the whole API locally, with a demo agency and key",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return dev.Run(cmd.Context(), opts, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Addr, "addr", "127.0.0.1:3000", "address of the API")
	flags.StringVar(&opts.DynamoDBAddr, "dynamodb-addr", "127.0.0.1:8000", "address of the embedded DynamoDB engine")
	flags.StringVar(&opts.DynamoDBEndpoint, "dynamodb-endpoint", "", "use the local engine at this `URL` instead")
	flags.StringVar(&opts.EnvFile, "env-file", "", "once ready, write the other commands' settings to this `PATH`")
	flags.StringVar(&opts.Data, "data", "", "keep the tables and the demo key in this `DIR`, across restarts")
	return cmd
}
