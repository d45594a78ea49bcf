package main

import (
	"net/http"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/check"
)

const checkHelp = `Tests the deployment at LETSREALTY_API_URL, and prints "ok" or "FAIL" for each promise: authentication,
rate limits, idempotency, and correcting, merging and erasing leads. LETSREALTY_API_KEY must have the full scope.

The test changes the agency's data a little:
  - It adds two activities to a test lead, ` + check.TestEmail + `, which stays.
  - It creates two more leads, and erases them.
  - It sends requests until it gets 429, so the agency's other callers may be refused for about a second.

With a key that has a low ingest limit of its own, the test waits for that limit and can take minutes.`

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Test that a running deployment keeps the API's promises",
		Long:  checkHelp,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := targetFromEnv()
			if err != nil {
				return err
			}
			deployment := check.Target{URL: t.url, APIKey: t.apiKey, Transport: http.DefaultTransport}
			return check.Run(cmd.Context(), deployment, cmd.OutOrStdout())
		},
	}
}
