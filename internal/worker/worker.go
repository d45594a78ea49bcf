// Package worker does what no request starts: it delivers webhooks, and runs the schedule.
package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/webhooks"
)

// Timeout is the time-out of the worker function, and of a turn of the schedule anywhere else.
const Timeout = time.Minute

// LoopbackVariable lets a worker beside a local engine deliver to this machine, if it is "true".
const LoopbackVariable = "LETSREALTY_WEBHOOKS_LOOPBACK"

// A Job is the deliveries of one agency.
type Job = leads.Reminders

// A Worker is safe for concurrent use.
type Worker struct {
	Deliverer webhooks.Deliverer
	Leads     *leads.Store
	// Migrate upgrades the stored data that a deploy has not, and returns how many leads it looked at.
	Migrate func(context.Context) (leads int, err error)
	// RequestTimeout is the longest that a request can run. An erasure that is older has been interrupted.
	RequestTimeout time.Duration
	Now            func() time.Time
	// Dispatch has a job run elsewhere, and returns at once, so that a slow receiver holds up nothing here. Without
	// it, jobs run side by side in the call that found them.
	Dispatch func(context.Context, Job) error
}

// Deliver runs a job.
func (w Worker) Deliver(ctx context.Context, job Job) error {
	return w.Deliverer.Deliver(ctx, job)
}

// Wake dispatches a job for each of the agencies that has an enabled endpoint.
func (w Worker) Wake(ctx context.Context, agencyIDs ...string) error {
	var jobs []Job
	var failures []error
	for _, id := range slices.Compact(slices.Sorted(slices.Values(agencyIDs))) {
		endpoints, err := w.Deliverer.Store.List(ctx, id)
		if failures = append(
			failures,
			err,
		); slices.ContainsFunc(
			endpoints,
			func(e webhooks.Endpoint) bool { return !e.IsDisabled },
		) {
			jobs = append(jobs, Job{AgencyID: id})
		}
	}
	return errors.Join(append(failures, w.dispatch(ctx, jobs))...)
}

// DispatchDue dispatches a job for each agency with a reminder that is due, and tells how long the oldest has been.
func (w Worker) DispatchDue(ctx context.Context) (lag time.Duration, err error) {
	jobs, since, err := w.Leads.DueReminders(ctx)
	if len(jobs) > 0 {
		lag = w.Now().Sub(since)
	}
	return lag, errors.Join(err, w.dispatch(ctx, jobs))
}

func (w Worker) dispatch(ctx context.Context, jobs []Job) error {
	start := w.Dispatch
	if start == nil {
		start = w.Deliver
	}
	failures := make([]error, len(jobs))
	var running sync.WaitGroup
	for i, job := range jobs {
		running.Go(func() { failures[i] = start(ctx, job) })
	}
	running.Wait()
	return errors.Join(failures...)
}

// RunSchedule is one turn of the schedule.
func (w Worker) RunSchedule(ctx context.Context) (result telemetry.Schedule) {
	var chores sync.WaitGroup
	chores.Go(func() { result = w.RunChores(ctx) })
	lag, err := w.DispatchDue(ctx)
	chores.Wait()
	result.WebhookLag, result.Error = lag, errors.Join(result.Error, err)
	return result
}
