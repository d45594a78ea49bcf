package worker

import (
	"context"
	"errors"

	"letsrealty.io/api/internal/platform/telemetry"
)

// RunChores finishes abandoned erasures, and migrates what a deploy has left. Each gets
// a share of the time, and the next turn goes on with what did not fit.
func (w Worker) RunChores(ctx context.Context) telemetry.Schedule {
	result := telemetry.Schedule{Start: w.Now()}
	erasing, cancel := context.WithTimeout(ctx, Timeout/4)
	defer cancel()
	// An erasure is abandoned once its request must have ended.
	erasures, erasureErr := w.Leads.FinishErasures(erasing, w.RequestTimeout)

	migrating, cancel := context.WithTimeout(ctx, Timeout/2)
	defer cancel()
	migrated, migrationErr := w.Migrate(migrating)
	if migrating.Err() != nil {
		migrationErr = nil
	}
	result.Finished, result.Overdue, result.Migrated = erasures.Finished, erasures.Overdue, migrated
	result.Error = errors.Join(erasureErr, migrationErr)
	return result
}
