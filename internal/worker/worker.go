// Package worker runs the background work: delivering webhooks, finishing interrupted erasures and migrating data.
//
// [Worker.Handle] receives each of the worker function's events. To add a periodic background job, add a chore in
// chores.go. A [webhooks.Job] is something else: an invocation of the worker that only delivers webhooks.
package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/webhooks"
)

// Timeout is the time-out of the worker's Lambda function.
const Timeout = time.Minute

// LoopbackVariable names the environment variable that, when "true", lets a worker on a local DynamoDB engine deliver
// webhooks to this machine.
const LoopbackVariable = "LETSREALTY_WEBHOOKS_LOOPBACK"

// A Worker runs background work. Package app builds it, and it is safe for concurrent use.
type Worker struct {
	webhooks.Deliverer
	Leads *leads.Store
	// Migrate upgrades any data that the deploy left unmigrated, and returns how many leads it looked at.
	Migrate func(context.Context) (leads int, err error)
	// RequestTimeout is the longest that a request can run. An unfinished erasure that is older has been interrupted.
	RequestTimeout time.Duration
	Now            func() time.Time
}

// RunSchedule runs one turn of the schedule: it starts the webhook deliveries that are due, and does the chores.
func (w Worker) RunSchedule(ctx context.Context) (result telemetry.Schedule) {
	var chores sync.WaitGroup
	chores.Go(func() { result = w.RunChores(ctx) })
	lag, err := w.DispatchDue(ctx)
	chores.Wait()
	result.WebhookLag = lag
	result.Error = errors.Join(result.Error, err)
	return result
}
