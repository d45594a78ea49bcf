package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/platform/dynamo"
)

// admin is what `agencies` and `keys` share: finding the keys table, and printing records.
type admin struct {
	stack  string
	asJSON bool
}

// A result is a command's record, and the same as rows under a heading.
type result struct {
	record any
	rows   [][]string
}

func (a *admin) group(use, short string, commands ...*cobra.Command) *cobra.Command {
	// Without Args and RunE, cobra answers a mistyped subcommand with help and success.
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.PersistentFlags().StringVar(&a.stack, "stack", "", "work on the deployed stack of this `NAME`")
	cmd.PersistentFlags().BoolVar(&a.asJSON, "json", false, "print JSON")
	cmd.AddCommand(commands...)
	return cmd
}

func (a *admin) command(use, short string, argCount int, run func(*cobra.Command, *accounts.Store, []string) (result, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(argCount),
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := a.openStore(cmd.Context())
			if err != nil {
				return err
			}
			res, err := run(cmd, store, args)
			if err != nil {
				return err
			}
			return a.print(cmd.OutOrStdout(), res)
		},
	}
}

func (a *admin) openStore(ctx context.Context) (*accounts.Store, error) {
	table := os.Getenv(dynamo.KeysVariable)
	if table == "" && a.stack == "" {
		return nil, errors.New(dynamo.KeysVariable + " is not set: pass --stack NAME, or source the env file of `letsrealty dev`")
	}
	cfg, err := dynamo.LoadConfig(ctx, os.Getenv)
	if err != nil {
		return nil, err
	}
	if a.stack != "" {
		stacks := cfg
		if dynamo.IsLocal(os.Getenv(dynamo.EndpointVariable)) {
			endpoint := os.Getenv("AWS_ENDPOINT_URL_CLOUDFORMATION")
			if !dynamo.IsLocal(endpoint) {
				return nil, errors.New("--stack is for AWS, but " + dynamo.EndpointVariable + " names a local engine: use a shell without the env file of `letsrealty dev`")
			}
			stacks = dynamo.LocalConfig(endpoint)
		}
		if table, err = stack.Output(ctx, stacks, a.stack, stack.KeysTableOutput); err != nil {
			return nil, err
		}
	}
	return accounts.NewStore(dynamo.NewClient(cfg), table, time.Now), nil
}

func (a *admin) print(w io.Writer, res result) error {
	if a.asJSON {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(res.record)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range res.rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

func requiredString(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().StringVar(value, name, "", usage)
	cobra.CheckErr(cmd.MarkFlagRequired(name))
}
