package main

import (
	"net/http"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/check"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Try the API's promises on a running deployment",
		Long: "Tries the deployment at LETSREALTY_API_URL with LETSREALTY_API_KEY, and prints a line for each rule.\n" +
			"It adds two activities to one test lead, " + check.TestEmail + ", makes and erases two more,\nand briefly spends the agency's general budget.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := targetFromEnv()
			if err != nil {
				return err
			}
			return check.Run(cmd.Context(), check.Target{URL: t.url, APIKey: t.apiKey, Transport: http.DefaultTransport},
				cmd.OutOrStdout())
		},
	}
}
