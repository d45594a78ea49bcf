package worker

import (
	"context"
	"errors"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/migrate"
	"letsrealty.io/api/internal/platform/telemetry"
)

// RunChores finishes abandoned erasures, and migrates what a deploy has left. Each gets
// a share of the time, and the next turn goes on with what did not fit.
func RunChores(ctx context.Context, cfg api.Config) telemetry.Schedule {
	result := telemetry.Schedule{Start: cfg.Now()}
	erasing, cancel := context.WithTimeout(ctx, Timeout/4)
	defer cancel()
	// An erasure is abandoned once its request must have ended.
	erasures, erasureErr := api.NewLeads(cfg.DB, cfg.Tables, cfg.Now).FinishErasures(erasing, api.Timeout)

	migrating, cancel := context.WithTimeout(ctx, Timeout/2)
	defer cancel()
	migrated, migrationErr := migrate.Deployment{DB: cfg.DB, Tables: cfg.Tables, Now: cfg.Now}.Remaining(migrating)
	if migrating.Err() != nil {
		migrationErr = nil
	}
	result.Finished, result.Overdue, result.Migrated = erasures.Finished, erasures.Overdue, migrated.Leads
	result.Error = errors.Join(erasureErr, migrationErr)
	return result
}
