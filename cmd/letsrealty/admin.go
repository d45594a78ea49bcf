package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/stack"
)

// admin is what the operator's commands share: finding the tables, and printing records.
type admin struct {
	stack  string
	asJSON bool
}

// A result is what a command prints: the record for --json, and otherwise the rows of a table, headings first.
type result struct {
	record any
	rows   [][]string
}

func (a *admin) withFlags(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentFlags().StringVar(&a.stack, "stack", "", "work on the deployed stack of this `NAME`")
	cmd.PersistentFlags().BoolVar(&a.asJSON, "json", false, "print JSON")
	return cmd
}

func (a *admin) group(use, short string, commands ...*cobra.Command) *cobra.Command {
	// Without Args and RunE, cobra answers a mistyped subcommand with help and success.
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return a.withFlags(cmd)
}

// An action is the work of one command. It returns no record if it has written its own output.
type action func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error)

func (a *admin) command(use, short string, argCount int, run action) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(argCount),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := stack.Open(cmd.Context(), a.stack, os.Getenv)
			if err != nil {
				return err
			}
			res, err := run(cmd, d, args)
			if err != nil || res.record == nil {
				return d.Explain(err)
			}
			return a.print(cmd.OutOrStdout(), res)
		},
	}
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
