// Package migrate brings a deployment's stored data to this release's format, one agency after another.
//
// It only decides what to migrate, and in which order. The packages that own the data know their earlier formats: see
// internal/leads/migrate, and upgrade.go in internal/webhooks.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/webhooks"
)

// A Deployment is the set of stores to migrate. Migrating is safe to repeat, to interrupt, and to run beside traffic.
type Deployment struct {
	Accounts *accounts.Store
	Leads    *leads.Store
	Webhooks *webhooks.Store
	// IdempotencyTable names the table of stored responses, and Retention is how long they stay there.
	IdempotencyTable string
	Retention        time.Duration
	// Progress, if set, is called with the counts so far as the migration goes on.
	Progress func(Report)
}

// A Report counts the agencies and the leads that a migration has looked at.
type Report struct {
	Agencies int `json:"agencies"`
	Leads    int `json:"leads"`
}

// All migrates every agency. That includes agencies that are marked as migrated, because their leads may have been
// restored from a backup since.
func (d Deployment) All(ctx context.Context) (Report, error) {
	return d.run(ctx, func(accounts.Agency) bool { return false })
}

// Remaining migrates only what is known to be left. If nothing is, it makes two calls.
func (d Deployment) Remaining(ctx context.Context) (Report, error) {
	return d.run(ctx, accounts.Agency.IsMigrated)
}

func (d Deployment) run(ctx context.Context, skips func(accounts.Agency) bool) (report Report, err error) {
	// This comes first, because the schedule cannot retry an agency's webhooks until it is done.
	failures := []error{d.Webhooks.MigrateReminders(ctx)}

	agencies, err := d.Accounts.Agencies(ctx)
	if err != nil {
		return report, err
	}
	agencies = slices.DeleteFunc(agencies, skips)
	if slices.ContainsFunc(agencies, func(a accounts.Agency) bool { return !a.IsMigrated() }) {
		if err := d.Leads.ListStoredResponses(ctx, d.IdempotencyTable, d.Retention); err != nil {
			return report, err
		}
	}
	for _, agency := range agencies {
		err := d.migrateAgency(ctx, agency, &report)
		if err == nil {
			report.Agencies++
			continue
		}
		// One agency's damaged data must not keep the others waiting.
		failures = append(failures, fmt.Errorf("migrate %s: %w", agency.ID, err))
		if ctx.Err() != nil {
			break
		}
	}
	return report, errors.Join(failures...)
}

func (d Deployment) migrateAgency(ctx context.Context, agency accounts.Agency, report *Report) error {
	if err := d.Webhooks.MigrateAgency(ctx, agency.ID); err != nil {
		return err
	}
	err := d.Leads.Agency(agency.ID, agency.Country).Migrate(ctx, func(leads int) {
		report.Leads += leads
		if d.Progress != nil {
			d.Progress(*report)
		}
	})
	if err != nil || agency.IsMigrated() {
		return err
	}
	// Earlier releases stored a copy of the agency on each of its keys, in this attribute.
	return d.Accounts.SetMigrated(ctx, agency.ID, "agency")
}
