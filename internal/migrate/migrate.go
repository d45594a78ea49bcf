// Package migrate brings a deployment's stored data to today's format, one agency after another.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
)

// A Deployment is the tables to migrate.
type Deployment struct {
	DB     *dynamodb.Client
	Tables dynamo.Tables
	Now    func() time.Time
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
	store := accounts.NewStore(d.DB, d.Tables, d.Now)
	agencies, err := store.Agencies(ctx)
	agencies, stored := slices.DeleteFunc(agencies, skips), api.NewLeads(d.DB, d.Tables, d.Now)
	if err == nil && slices.ContainsFunc(agencies, func(a accounts.Agency) bool { return !a.IsMigrated() }) {
		err = stored.ListKeptResponses(ctx, d.Tables.Idempotency, api.Retention)
	}
	if err != nil {
		return report, err
	}
	// One agency's damaged data must not keep the others waiting.
	var failures []error
	for _, agency := range agencies {
		err := stored.Agency(agency.ID, agency.Country).Migrate(ctx, func(leads int) {
			if report.Leads += leads; d.Progress != nil {
				d.Progress(report)
			}
		})
		if err == nil && !agency.IsMigrated() {
			// Each key used to hold a copy of its agency.
			err = store.SetMigrated(ctx, agency.ID, "agency")
		}
		if err == nil {
			report.Agencies++
		} else if failures = append(failures, fmt.Errorf("migrate %s: %w", agency.ID, err)); ctx.Err() != nil {
			break
		}
	}
	return report, errors.Join(failures...)
}
