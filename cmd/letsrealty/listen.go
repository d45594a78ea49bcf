package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/listen"
)

func listenCommand() *cobra.Command {
	options := listen.Options{Interval: time.Second, RetryAfter: 5 * time.Second}
	cmd := &cobra.Command{
		Use:   "listen",
		Short: "Print the agency's changes as they come, or send them to a local program",
		Long: "Follows the deployment at LETSREALTY_API_URL with LETSREALTY_API_KEY, at one request a second.\n" +
			"It signs with LETSREALTY_WEBHOOK_SECRET if that is set, and prints the secret that it uses.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := targetFromEnv()
			if err != nil {
				return err
			}
			options.URL, options.APIKey, options.Secret = t.url, t.apiKey, os.Getenv("LETSREALTY_WEBHOOK_SECRET")
			options.Changes, options.Log = cmd.OutOrStdout(), cmd.ErrOrStderr()
			return listen.Run(cmd.Context(), options)
		},
	}
	cmd.Flags().StringVar(&options.ForwardTo, "forward-to", "", "post each change to this `URL`, signed as a webhook is")
	return cmd
}
