package worker

import (
	"context"
	"errors"
	"time"

	"letsrealty.io/api/internal/platform/telemetry"
)

// A chore is a background job that the schedule runs once a minute, and every 2 s under `letsrealty dev`. It must be
// safe to stop at any point, because the next turn goes on with whatever did not fit. It must also be safe to run twice
// at once, because turns can overlap.
type chore struct {
	// run does the work, and notes what it did in the turn's log line.
	run       func(Worker, context.Context, *telemetry.Schedule) error
	timeLimit time.Duration
}

// chores run one after another, so their time limits must add up to less than Timeout. To add a chore:
//
//  1. Write it as a method of Worker, and list it here. If it needs another store, add a field to Worker and fill it
//     in internal/app/worker.go.
//  2. Add what it should log to [telemetry.Schedule] and to LogSchedule.
//  3. Grant its DynamoDB calls to WorkerRole in template.yaml.
var chores = []chore{
	{run: Worker.finishErasures, timeLimit: 15 * time.Second},
	{run: Worker.migrate, timeLimit: 30 * time.Second},
}

// RunChores runs each chore once. A chore that fails does not stop the others.
func (w Worker) RunChores(ctx context.Context) telemetry.Schedule {
	result := telemetry.Schedule{Start: w.Now()}
	for _, c := range chores {
		limited, cancel := context.WithTimeout(ctx, c.timeLimit)
		err := c.run(w, limited, &result)
		cancel()
		result.Error = errors.Join(result.Error, err)
	}
	return result
}

func (w Worker) finishErasures(ctx context.Context, result *telemetry.Schedule) error {
	erasures, err := w.Leads.FinishErasures(ctx, w.RequestTimeout)
	result.Finished, result.Overdue = erasures.Finished, erasures.Overdue
	return err
}

func (w Worker) migrate(ctx context.Context, result *telemetry.Schedule) (err error) {
	result.Migrated, err = w.Migrate(ctx)
	// A large migration takes many turns, so running out of time is not a failure.
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil
	}
	return err
}
