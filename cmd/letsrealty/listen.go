package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/listen"
)

const listenHelp = `Prints each new change to the agency's leads as a line of JSON. It polls the API at
LETSREALTY_API_URL once a second, with the key in LETSREALTY_API_KEY.

With --forward-to it also posts each change to that URL, signed like a real webhook, so that you can
test a receiver on your own machine. It prints the signing secret when it starts. To choose the
secret yourself, set LETSREALTY_WEBHOOK_SECRET.`

func listenCommand() *cobra.Command {
	options := listen.Options{Interval: time.Second, RetryAfter: 5 * time.Second}
	cmd := &cobra.Command{
		Use:     "listen",
		Short:   "Print the agency's changes as they happen, or forward them as webhooks",
		Long:    listenHelp,
		Example: "  letsrealty listen --forward-to http://127.0.0.1:4000",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := targetFromEnv()
			if err != nil {
				return err
			}
			options.URL = t.url
			options.APIKey = t.apiKey
			options.Secret = os.Getenv("LETSREALTY_WEBHOOK_SECRET")
			options.Changes = cmd.OutOrStdout()
			options.Log = cmd.ErrOrStderr()
			return listen.Run(cmd.Context(), options)
		},
	}
	cmd.Flags().StringVar(&options.ForwardTo, "forward-to", "", "post each change to this `URL`, as a signed webhook")
	return cmd
}
