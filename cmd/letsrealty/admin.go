package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/platform/each"
)

// admin holds the flags that the operator's commands share. It finds the tables and prints the result for them.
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
	cmd.PersistentFlags().StringVar(
		&a.stack,
		"stack",
		"",
		"the `NAME` of the deployed stack (default: the tables named in the environment)",
	)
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

// An action is the work of one command. If it prints its own output, it returns a result without a record.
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

// lines returns rows that print each text on a line of its own.
func lines(texts ...string) [][]string {
	return each.Map(texts, func(text string) []string { return []string{text} })
}

// resumable adds to an error that the command can be run again without harm.
func resumable(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted; run the same command again to continue")
	}
	return fmt.Errorf("stopped before the end; run the same command again to continue: %w", err)
}

// ask shows a prompt and returns the line that the user types, without surrounding spaces. After Ctrl-C it returns "".
func ask(cmd *cobra.Command, prompt string) string {
	fmt.Fprint(cmd.ErrOrStderr(), prompt)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // the last line may have no line break
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line
	case <-cmd.Context().Done():
		return ""
	}
}
