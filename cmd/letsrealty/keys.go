package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/platform/dynamo"
)

func keysCommand() *cobra.Command {
	var a admin
	var agency string
	var options accounts.KeyOptions
	var grace time.Duration
	create := a.command("create", "Add an API key and show its secret, once", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			// An empty value, as from a variable that was never set, must not make a key that may do everything.
			if options.Scope == "" || (cmd.Flags().Changed("source") && options.Source == "") {
				return result{}, errors.New("--scope and --source must not be empty")
			}
			return withSecret(d.Accounts.CreateKey(cmd.Context(), agency, options))
		})
	requiredString(create, &agency, "agency", "the agency's `ID`")
	create.Flags().StringVar(&options.Name, "name", "", "what the key is for")
	create.Flags().StringVar(
		(*string)(&options.Scope),
		"scope",
		string(accounts.Full),
		"full, read, or ingest for a vendor",
	)
	create.Flags().StringVar(&options.Source, "source", "", "the only source that the key may send")

	roll := a.command("roll ID", "Give a key a new secret, and show it once", 1,
		func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
			return withSecret(d.Accounts.RollKey(cmd.Context(), args[0], grace))
		})
	roll.Flags().DurationVar(
		&grace,
		"grace",
		24*time.Hour,
		"how long the old secret goes on working; 0 ends it within 30 s",
	)

	list := a.command("list", "List an agency's keys", 0,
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
	requiredString(list, &agency, "agency", "the agency's `ID`")

	revoke := a.command("revoke ID", "End a key, within 30 s", 1,
		func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
			key, err := d.Accounts.RevokeKey(cmd.Context(), args[0])
			return result{record: key, rows: keyRows(key)}, err
		})
	return a.group("keys", "Manage API keys", create, list, roll, revoke)
}

func withSecret(key accounts.NewKey, err error) (result, error) {
	return result{
		record: key,
		rows:   append(keyRows(key.Key), nil, []string{"Secret (shown only now): " + key.Secret}),
	}, err
}

func keyRows(keys ...accounts.Key) [][]string {
	rows := [][]string{{"ID", "NAME", "SCOPE", "SOURCE", "CREATED", "REVOKED"}}
	for _, key := range keys {
		rows = append(rows, []string{
			key.ID, key.Name, string(key.Scope), cmp.Or(key.Source, "any"), key.CreatedAt.Format(time.RFC3339),
			timeOr(key.RevokedAt, "no"),
		})
	}
	return rows
}

func timeOr(t *time.Time, none string) string {
	if t == nil {
		return none
	}
	return t.Format(time.RFC3339)
}
