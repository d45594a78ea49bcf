package dev

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/internal/worker"
)

// deliveries stands in for two parts of AWS that webhooks use: the table's stream, and invoking the worker function.
type deliveries struct {
	worker worker.Worker
	log    io.Writer
	// tasks takes work to run in the background, until stopped is closed.
	tasks   chan func(context.Context) error
	stopped <-chan struct{}
	// withEndpoints holds the agencies that are known to have had an endpoint, so that other agencies' writes cost no
	// extra call. The schedule finds the endpoints that another process created.
	withEndpoints sync.Map
}

// start runs the worker's jobs in goroutines. stop cancels them, and waits until they have ended.
func (d *deliveries) start(ctx context.Context, w worker.Worker) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	d.tasks = make(chan func(context.Context) error)
	d.stopped = ctx.Done()
	d.worker = w
	d.worker.Invoke = d.invoke

	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case task := <-d.tasks:
				running.Go(func() { d.run(ctx, task) })
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func (d *deliveries) run(ctx context.Context, task func(context.Context) error) {
	if err := task(ctx); err != nil && ctx.Err() == nil {
		fmt.Fprintln(d.log, "letsrealty: deliver webhooks:", err)
	}
}

func (d *deliveries) inBackground(task func(context.Context) error) error {
	select {
	case d.tasks <- task:
		return nil
	case <-d.stopped:
		return context.Canceled
	}
}

func (d *deliveries) invoke(_ context.Context, job webhooks.Job) error {
	for _, agencyID := range job.AgencyIDs {
		d.withEndpoints.Store(agencyID, true)
	}
	return d.inBackground(func(ctx context.Context) error { return d.worker.RunJob(ctx, job) })
}

// afterRequest triggers delivery once a request has written something, as the stream would.
func (d *deliveries) afterRequest(r telemetry.Request) {
	if strings.HasPrefix(r.Route, "GET ") || r.Status/100 != 2 {
		return
	}
	if strings.Contains(r.Route, " /v1/webhooks") {
		d.withEndpoints.Store(r.AgencyID, true)
	}
	if _, hasEndpoints := d.withEndpoints.Load(r.AgencyID); hasEndpoints {
		// This fails only while the server is stopping.
		_ = d.inBackground(func(ctx context.Context) error { return d.worker.Trigger(ctx, r.AgencyID) })
	}
}
