package main

import (
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/stack"
)

func keysCommand() *cobra.Command {
	var a admin
	var agency, name string
	create := a.command("create", "Add an API key and show its secret, once", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			key, err := d.Accounts.CreateKey(cmd.Context(), agency, name)
			rows := append(keyRows(key.Key), nil, []string{"Secret (shown only now): " + key.Secret})
			return result{record: key, rows: rows}, err
		})
	requiredString(create, &agency, "agency", "the agency's `ID`")
	create.Flags().StringVar(&name, "name", "", "what the key is for")

	list := a.command("list", "List an agency's keys", 0,
		func(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
			keys, err := d.Accounts.Keys(cmd.Context(), agency)
			return result{record: keys, rows: keyRows(keys...)}, err
		})
	requiredString(list, &agency, "agency", "the agency's `ID`")

	revoke := a.command("revoke ID", "End a key, within 30 s", 1,
		func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
			key, err := d.Accounts.RevokeKey(cmd.Context(), args[0])
			return result{record: key, rows: keyRows(key)}, err
		})
	return a.group("keys", "Manage API keys", create, list, revoke)
}

func keyRows(keys ...accounts.Key) [][]string {
	rows := [][]string{{"ID", "NAME", "CREATED", "REVOKED"}}
	for _, key := range keys {
		revoked := "no"
		if key.RevokedAt != nil {
			revoked = key.RevokedAt.Format(time.RFC3339)
		}
		rows = append(rows, []string{key.ID, key.Name, key.CreatedAt.Format(time.RFC3339), revoked})
	}
	return rows
}
