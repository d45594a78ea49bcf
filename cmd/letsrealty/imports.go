package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/importer"
	"letsrealty.io/api/internal/cli/imports"
	"letsrealty.io/api/pkg/client"
)

func importsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "imports",
		Short: "List the agency's imports, or undo them",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(listImportsCommand(), undoCommand())
	return cmd
}

func importRows(all []imports.Import) [][]string {
	rows := [][]string{{"ID", "SOURCE", "STARTED", "ROWS"}}
	for _, i := range all {
		if i.Rows > 0 {
			rows = append(rows, []string{i.ID, i.Source, i.StartedAt.Format(time.RFC3339), strconv.Itoa(i.Rows)})
		}
	}
	return rows
}

func listImportsCommand() *cobra.Command {
	var a admin
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the agency's imports, oldest first",
		Long: "Lists the imports of the agency that LETSREALTY_API_KEY belongs to, oldest first.\n" +
			"Each run of \"letsrealty import\" has its own id. An import that has been undone is not listed.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, _, err := connect(cmd.Context())
			if err != nil {
				return err
			}
			all, err := imports.List(cmd.Context(), t.client(bulkTransport(nil)))
			if err != nil {
				return err
			}
			return a.print(cmd.OutOrStdout(), result{record: all, rows: importRows(all)})
		},
	}
	cmd.Flags().BoolVar(&a.asJSON, "json", false, "print JSON")
	return cmd
}

const undoHelp = `Removes the activities that the imports added. "letsrealty imports list" shows their ids.

A lead with no other activity is deleted. Other leads stay, but lose the names and contacts that came only
from those imports. The command first shows how many leads it affects, and how many of them people have
worked on since. Then it asks before it removes anything.

You can stop it at any time. Run the same command again to continue.`

func undoCommand() *cobra.Command {
	var dryRun, yes bool
	cmd := &cobra.Command{
		Use:   "undo ID...",
		Short: "Remove what one or more imports added",
		Long:  undoHelp,
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			ctx := cmd.Context()
			out := cmd.OutOrStdout()
			t, _, err := connect(ctx)
			if err != nil {
				return err
			}
			transport := bulkTransport(nil)
			undo, err := imports.PlanUndo(ctx, t.client(transport), ids)
			if err != nil {
				return err
			}
			if undo.Rows == 0 {
				fmt.Fprintln(out, "Nothing is left to undo.")
				return nil
			}
			work, err := undo.FindLaterWork(ctx)
			if err != nil {
				return err
			}
			if err := new(admin).print(out, result{rows: importRows(undo.Imports)}); err != nil {
				return err
			}
			describeUndo(out, undo, work)
			if dryRun {
				fmt.Fprintln(out, "Dry run: nothing was removed.")
				return nil
			}
			if !yes && !confirmed(cmd) {
				return errors.New("nothing was removed: answer yes, or pass --yes")
			}
			return runUndo(cmd, undo, transport)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be removed, and stop")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask for confirmation")
	return cmd
}

func confirmed(cmd *cobra.Command) bool {
	answer := strings.ToLower(ask(cmd, "Remove them? [y/N] "))
	return slices.Contains([]string{"y", "yes", "s", "si", "sí"}, answer)
}

func runUndo(cmd *cobra.Command, undo *imports.Undo, transport *client.Transport) error {
	const perMinute = 300
	timeFor := func(rows int) string { return importer.TimeFor(rows, perMinute) }
	shown := newProgress(cmd.ErrOrStderr(), undo.Rows, "removed", timeFor)
	transport.OnRetry = shown.retrying
	retracted, err := undo.Run(cmd.Context(), shown.advance)
	shown.end()
	fmt.Fprintf(cmd.OutOrStdout(), "%d retracted\n", retracted)
	return explainStop(cmd.Context(), err)
}
