package main

import (
	"bufio"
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
		Use: "imports", Short: "List the agency's loads, and undo them", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(listImportsCommand(), undoCommand())
	return cmd
}

func loadRows(loads []imports.Load) [][]string {
	rows := [][]string{{"ID", "SOURCE", "STARTED", "ROWS"}}
	for _, l := range loads {
		if l.Rows > 0 {
			rows = append(rows, []string{l.ID, l.Source, l.StartedAt.Format(time.RFC3339), strconv.Itoa(l.Rows)})
		}
	}
	return rows
}

func listImportsCommand() *cobra.Command {
	var a admin
	cmd := &cobra.Command{
		Use: "list", Short: "List the loads of the agency of LETSREALTY_API_KEY", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, _, err := connect(cmd.Context())
			if err != nil {
				return err
			}
			loads, err := imports.List(cmd.Context(), t.client(bulkTransport(nil)))
			if err != nil {
				return err
			}
			return a.print(cmd.OutOrStdout(), result{record: loads, rows: loadRows(loads)})
		},
	}
	cmd.Flags().BoolVar(&a.asJSON, "json", false, "print JSON")
	return cmd
}

func undoCommand() *cobra.Command {
	var dryRun, yes bool
	cmd := &cobra.Command{
		Use:   "undo ID...",
		Short: "Retract the activities of loads",
		Long:  "Stop it whenever you like: the same command goes on where it was.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			t, _, err := connect(cmd.Context())
			if err != nil {
				return err
			}
			out, transport := cmd.OutOrStdout(), bulkTransport(nil)
			undo, err := imports.PlanUndo(cmd.Context(), t.client(transport), ids)
			if err != nil {
				return err
			}
			if undo.Rows == 0 {
				fmt.Fprintln(out, "Nothing is left to undo.")
				return nil
			}
			_ = new(admin).print(out, result{rows: loadRows(undo.Loads)}) // only for people to read
			fmt.Fprintf(out, "This removes %s from %s, such as %.60q.\n"+
				"A lead with no other activity is deleted. Any other stays, without what only these rows gave it.\n",
				importer.Counted(undo.Rows, "row"), importer.Counted(undo.Leads, "lead"), undo.Names)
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
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be removed")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask")
	return cmd
}

func confirmed(cmd *cobra.Command) bool {
	fmt.Fprint(cmd.ErrOrStderr(), "Remove them? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answer <- line
	}()
	select {
	case line := <-answer:
		return slices.Contains([]string{"y", "yes", "s", "si", "sí"}, strings.ToLower(strings.TrimSpace(line)))
	case <-cmd.Context().Done():
		return false
	}
}

func runUndo(cmd *cobra.Command, undo *imports.Undo, transport *client.Transport) error {
	const perMinute = 300
	shown := newProgress(
		cmd.ErrOrStderr(),
		undo.Rows,
		"removed",
		func(rows int) string { return importer.TimeFor(rows, perMinute) },
	)
	transport.OnRetry = shown.retrying
	retracted, err := undo.Run(cmd.Context(), shown.advance)
	shown.end()
	fmt.Fprintf(cmd.OutOrStdout(), "%d retracted\n", retracted)
	return explainStop(cmd.Context(), err)
}
