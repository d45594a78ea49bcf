package main

import (
	"cmp"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/inspect"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/pkg/idempotency"
)

const showIdempotencyHelp = `Shows whether the request that was sent with the Idempotency-Key KEY completed, is still running,
or is unknown, and what a retry would get. Records are stored for 24 hours.

It also prints the key's hash. Search the logs for that hash to find the request and its retries.`

func idempotencyCommand() *cobra.Command {
	var a admin
	var keyID string
	show := a.command("show KEY --key-id ID", "Show what happened to the request with an Idempotency-Key", 1,
		func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
			record, err := inspect.Key(cmd.Context(), d, keyID, args[0])
			return result{record: record, rows: idempotencyRows(record)}, err
		})
	show.Long = showIdempotencyHelp
	requiredString(show, &keyID, "key-id", "the `ID` of the API key that sent the request")
	return a.group("idempotency", "Look up requests by their Idempotency-Key", show)
}

func idempotencyRows(r inspect.Record) [][]string {
	rows := [][]string{{"State", r.Explain(time.Now())}}
	if r.State == idempotency.StateCompleted {
		rows = append(rows,
			[]string{"Status", strconv.Itoa(r.Status)},
			[]string{"Time", r.CompletedAt.Format(time.RFC3339)},
			[]string{"Location", cmp.Or(r.Location, "none")},
		)
	}
	return append(rows, []string{"Key hash", r.KeyHash})
}
