package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/idempotency"
)

// A keyFate is what became of one Idempotency-Key.
type keyFate struct {
	State idempotency.State `json:"state"`
	// KeyHash is the idempotency_key_hash of the request's log lines.
	KeyHash     string    `json:"key_hash"`
	LeaseUntil  time.Time `json:"lease_until,omitzero"`
	Status      int       `json:"status,omitempty"`
	CompletedAt time.Time `json:"completed_at,omitzero"`
	Location    string    `json:"location,omitempty"`
}

func idempotencyCommand() *cobra.Command {
	var a admin
	var keyID string
	show := a.command("show KEY", "Show what became of an Idempotency-Key", 1,
		func(cmd *cobra.Command, d *stack.Deployment, args []string) (result, error) {
			key, err := idempotency.ParseKey(args[0])
			if err != nil {
				return result{}, err
			}
			if _, err := d.Accounts.Key(cmd.Context(), keyID); err != nil {
				return result{}, err
			}
			table, err := d.Table(dynamo.IdempotencyVariable)
			if err != nil {
				return result{}, err
			}
			guard, err := idempotency.New(idempotency.Config{Client: d.DB, Table: table})
			if err != nil {
				return result{}, err
			}
			status, err := guard.Inspect(cmd.Context(), keyID, key)
			fate := keyFate{
				State: status.State, KeyHash: status.KeyHash, LeaseUntil: status.LeaseUntil.UTC(),
				Status: status.ResponseStatus, CompletedAt: status.CompletedAt.UTC(), Location: status.Header.Get("Location"),
			}
			return result{record: fate, rows: fate.rows(time.Now())}, err
		})
	requiredString(show, &keyID, "key-id", "the `ID` of the API key that sent it")
	return a.group("idempotency", "Look at kept requests", show)
}

func (f keyFate) rows(now time.Time) [][]string {
	var rows [][]string
	switch {
	case f.State == idempotency.StateCompleted:
		rows = [][]string{
			{"State", "completed: a retry gets this response"}, {"Status", fmt.Sprint(f.Status)},
			{"Time", f.CompletedAt.Format(time.RFC3339)}, {"Location", cmp.Or(f.Location, "none")},
		}
	case f.State == idempotency.StateInFlight && now.Before(f.LeaseUntil):
		rows = [][]string{
			{"State", "in flight: a retry gets 409 until " + f.LeaseUntil.Format(time.RFC3339) + " at the latest"},
		}
	case f.State == idempotency.StateInFlight:
		rows = [][]string{{"State", "in flight, but its attempt died without a result: a retry runs"}}
	default:
		rows = [][]string{{"State", "unknown: it never arrived, it failed, or it is over 24 hours old"}}
	}
	return append(rows, []string{"Key hash", f.KeyHash})
}
