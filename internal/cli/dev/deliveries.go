package dev

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/worker"
)

// deliveries stands in for the table's stream, which the embedded engine lacks, and for Lambda's invocations.
type deliveries struct {
	worker  worker.Worker
	log     io.Writer
	jobs    chan worker.Job
	running sync.WaitGroup
	// watched has the agencies that are known to have had an endpoint. The schedule finds those of other processes.
	watched sync.Map
}

// start runs each dispatched job in a goroutine, until stop is called.
func (d *deliveries) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	d.jobs = make(chan worker.Job)
	d.worker.Dispatch = func(_ context.Context, job worker.Job) error {
		select {
		case d.jobs <- job:
		case <-ctx.Done():
		}
		return nil
	}
	d.running.Go(func() {
		for {
			select {
			case job := <-d.jobs:
				d.running.Go(func() { d.run(ctx, job) })
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		d.running.Wait()
	}
}

func (d *deliveries) run(ctx context.Context, job worker.Job) {
	if err := d.worker.Deliver(ctx, job); err != nil && ctx.Err() == nil {
		fmt.Fprintln(d.log, "letsrealty: deliver webhooks:", err)
	}
	if _, isKnown := d.watched.Load(job.AgencyID); isKnown {
		return
	}
	endpoints, _ := d.worker.Deliverer.Store.List(ctx, job.AgencyID)
	if len(endpoints) > 0 {
		d.watched.Store(job.AgencyID, true)
	}
}

// after wakes the worker once a request has written something.
func (d *deliveries) after(ctx context.Context, r telemetry.Request) {
	if strings.HasPrefix(r.Route, "GET ") || r.Status/100 != 2 {
		return
	}
	if strings.Contains(r.Route, " /v1/webhooks") {
		d.watched.Store(r.AgencyID, true)
	}
	if _, isWatched := d.watched.Load(r.AgencyID); isWatched {
		_ = d.worker.Dispatch(ctx, worker.Job{AgencyID: r.AgencyID}) // it cannot fail
	}
}
