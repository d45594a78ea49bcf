package webhooks

import (
	"context"
	"regexp"
	"slices"
	"time"

	"letsrealty.io/api/internal/platform/dynamo"
)

// This file reads and migrates what release 115fac2 stored. That release kept no list of agencies. It had a "watched"
// item in each agency's partition, and at least one reminder for each agency with an enabled endpoint.

const (
	endpointFormat     = 5
	remindersPartition = "reminders"
	watchedSortKey     = "watched"
)

// upgrade converts an endpoint that was decoded from an item of release 115fac2. It runs on every read of such an
// item, so requests and deliveries do not wait for the migration.
func (e *Endpoint) upgrade(item dynamo.Item) {
	// The receiver's own text followed the status or the words "No answer".
	e.LastError = regexp.MustCompile(`(?s)(Status \d+|No answer).*`).ReplaceAllString(e.LastError, "$1.")

	secret := dynamo.TextOf(item["former_secret"])
	rolledAt, err := time.Parse(time.RFC3339, dynamo.TextOf(item["rolled_at"]))
	if secret != "" && err == nil {
		e.OldSecrets = []OldSecret{{Secret: secret, Until: rolledAt.Add(rollGrace)}}
	}
}

// MigrateAgency rewrites an agency's endpoints in today's format, and lists the agency if one is enabled. It is safe
// to repeat, and to run beside requests and deliveries.
func (s *Store) MigrateAgency(ctx context.Context, agencyID string) error {
	var endpoints []Endpoint
	err := dynamo.UntilDone(ctx, func() (done bool, err error) {
		endpoints, err = s.List(ctx, agencyID)
		if err != nil {
			return false, err
		}
		for _, e := range endpoints {
			if e.Format == endpointFormat {
				continue
			}
			if saved, err := s.save(ctx, &e); !saved {
				return false, err
			}
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(endpoints, Endpoint.Enabled) {
		if err := s.putAll(ctx, []dynamo.Item{listEntry(agencyID)}); err != nil {
			return err
		}
	}
	return s.deleteAll(ctx, []dynamo.Item{keyOf(agencyID, watchedSortKey)})
}

// MigrateReminders removes the "reminder" items with which release 115fac2 scheduled deliveries. It first migrates each
// agency that they name. If there are none, it makes one call.
func (s *Store) MigrateReminders(ctx context.Context) error {
	var migrated []string
	for {
		reminders, err := s.query(ctx, remindersPartition, dynamo.MaxBatchWrites)
		if err != nil || len(reminders) == 0 {
			return err
		}
		for _, reminder := range reminders {
			agencyID := dynamo.TextOf(reminder["agency"])
			if slices.Contains(migrated, agencyID) {
				continue
			}
			if err := s.MigrateAgency(ctx, agencyID); err != nil {
				return err
			}
			migrated = append(migrated, agencyID)
		}
		if err := s.deleteAll(ctx, reminders); err != nil {
			return err
		}
	}
}
