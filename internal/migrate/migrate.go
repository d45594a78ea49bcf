// Package migrate brings a deployment's stored data to today's format, one agency after another.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads"
)

// A Deployment is the tables to migrate.
type Deployment struct {
	Accounts *accounts.Store
	Leads    *leads.Store
	// IdempotencyTable names the table of stored responses, and Retention is how long they stay there.
	IdempotencyTable string
	Retention        time.Duration
	// Progress, if set, is told of each lead that has been looked at.
	Progress func(Report)
}

// A Report counts what has been looked at so far.
type Report struct {
	Agencies int `json:"agencies"`
	Leads    int `json:"leads"`
}

// All looks at every agency, even one that is marked as migrated: its leads may have been restored from a backup since.
func (d Deployment) All(ctx context.Context) (Report, error) {
	return d.run(ctx, func(accounts.Agency) bool { return false })
}

// Remaining migrates the agencies that are not marked as migrated. If there are none, it makes one call.
func (d Deployment) Remaining(ctx context.Context) (Report, error) {
	return d.run(ctx, accounts.Agency.IsMigrated)
}

func (d Deployment) run(ctx context.Context, skips func(accounts.Agency) bool) (report Report, err error) {
	agencies, err := d.Accounts.Agencies(ctx)
	agencies = slices.DeleteFunc(agencies, skips)
	if err == nil && slices.ContainsFunc(agencies, func(a accounts.Agency) bool { return !a.IsMigrated() }) {
		err = d.Leads.ListKeptResponses(ctx, d.IdempotencyTable, d.Retention)
	}
	if err != nil {
		return report, err
	}
	// One agency's damaged data must not keep the others waiting.
	var failures []error
	for _, agency := range agencies {
		err := d.Leads.Agency(agency.ID, agency.Country).Migrate(ctx, func(leads int) {
			if report.Leads += leads; d.Progress != nil {
				d.Progress(report)
			}
		})
		if err == nil && !agency.IsMigrated() {
			// Each key used to hold a copy of its agency.
			err = d.Accounts.SetMigrated(ctx, agency.ID, "agency")
		}
		if err == nil {
			report.Agencies++
		} else if failures = append(failures, fmt.Errorf("migrate %s: %w", agency.ID, err)); ctx.Err() != nil {
			break
		}
	}
	return report, errors.Join(failures...)
}
