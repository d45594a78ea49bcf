package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/platform/dynamo"
)

func keysCommand() *cobra.Command {
	var a admin
	return a.group("keys", "Manage API keys",
		createKeyCommand(&a), listKeysCommand(&a), limitKeyCommand(&a), rollKeyCommand(&a), revokeKeyCommand(&a))
}

func createKeyCommand(a *admin) *cobra.Command {
	var agency, scope string
	var options accounts.KeyOptions
	cmd := a.command("create", "Create an API key, and show its secret once", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			// An empty value, as from a shell variable that was never set, must not make a key that may do everything.
			if scope == "" || (cmd.Flags().Changed("source") && options.Source == "") {
				return result{}, errors.New("--scope and --source must not be empty")
			}
			options.Scope = accounts.Scope(scope)
			key, err := d.Accounts.CreateKey(cmd.Context(), agency, options)
			return resultWithSecret(key), err
		})
	requiredString(cmd, &agency, "agency", "the agency's `ID`")
	flags := cmd.Flags()
	flags.StringVar(&options.Name, "name", "", "a name that says who uses the key")
	flags.StringVar(&scope, "scope", string(accounts.Full), "full, read (GET only) or ingest (only sends leads)")
	flags.StringVar(&options.Source, "source", "", "the only source that the key may send (default any)")
	flags.IntVar(&options.IngestLimit, "ingest-limit", 0, "allow this key at most `N` ingests a minute, from 1 to 59")
	return cmd
}

func listKeysCommand(a *admin) *cobra.Command {
	var agency string
	cmd := a.command("list", "List an agency's keys", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			if _, err := d.Table(dynamo.LimitsVariable); err != nil {
				return result{}, err
			}
			keys, err := d.Accounts.KeysWithUse(cmd.Context(), agency)
			rows := keyRows(keys...)
			rows[0] = append(rows[0], "LAST USED")
			for i, key := range keys {
				rows[i+1] = append(rows[i+1], timeOr(key.LastUsedAt, "not seen"))
			}
			return result{record: keys, rows: rows}, err
		})
	requiredString(cmd, &agency, "agency", "the agency's `ID`")
	return cmd
}

func limitKeyCommand(a *admin) *cobra.Command {
	cmd := a.command("limit ID N", "Allow a key at most N ingests a minute", 2,
		func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
			limit, err := strconv.Atoi(args[1])
			if err != nil {
				return result{}, errors.New("the limit must be a whole number, given after the key's id")
			}
			key, err := d.Accounts.SetIngestLimit(cmd.Context(), args[0], limit)
			return result{record: key, rows: keyRows(key)}, err
		})
	cmd.Long = `Allow a key at most N ingests a minute.

All of an agency's keys share 60 ingests a minute. A limit stops one key from using them all.
N is from 1 to 59, and 0 removes the limit. The change takes effect within 30 seconds.`
	return cmd
}

func rollKeyCommand(a *admin) *cobra.Command {
	var grace time.Duration
	cmd := a.command("roll ID", "Give a key a new secret, and show it once", 1,
		func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
			key, err := d.Accounts.RollKey(cmd.Context(), args[0], grace)
			return resultWithSecret(key), err
		})
	cmd.Long = `Give a key a new secret, and show it once.

The old secret keeps working for the grace period. Rolling again does not shorten that period.
After a leak, pass --grace 0: every earlier secret then stops working within 30 seconds.`
	cmd.Flags().DurationVar(&grace, "grace", 24*time.Hour, "how long the old secret keeps working")
	return cmd
}

func revokeKeyCommand(a *admin) *cobra.Command {
	return a.command("revoke ID", "Disable a key for good, within 30 seconds", 1,
		func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
			key, err := d.Accounts.RevokeKey(cmd.Context(), args[0])
			return result{record: key, rows: keyRows(key)}, err
		})
}

func resultWithSecret(key accounts.NewKey) result {
	secretRow := []string{"Secret (shown only now): " + key.Secret}
	return result{record: key, rows: append(keyRows(key.Key), nil, secretRow)}
}

func keyRows(keys ...accounts.Key) [][]string {
	rows := [][]string{{"ID", "NAME", "SCOPE", "SOURCE", "INGEST LIMIT", "CREATED", "REVOKED"}}
	for _, key := range keys {
		limit := "none"
		if key.IngestLimit > 0 {
			limit = fmt.Sprintf("%d/min", key.IngestLimit)
		}
		source := cmp.Or(key.Source, "any")
		created := key.CreatedAt.Format(time.RFC3339)
		revoked := timeOr(key.RevokedAt, "no")
		rows = append(rows, []string{key.ID, key.Name, string(key.Scope), source, limit, created, revoked})
	}
	return rows
}

func timeOr(t *time.Time, none string) string {
	if t == nil {
		return none
	}
	return t.Format(time.RFC3339)
}
