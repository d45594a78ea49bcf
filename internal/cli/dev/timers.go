package dev

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// scheduleInterval is how often the worker's schedule runs, with every chore of package worker.
	// An unfinished erasure counts as interrupted after api.Timeout, so this interval finishes it within 15 s.
	scheduleInterval   = 2 * time.Second
	compactionInterval = 15 * time.Second
)

// every calls f at each interval until stop is called, and logs its failures.
func every(ctx context.Context, interval time.Duration, log io.Writer, f func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		ticks := time.Tick(interval)
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			if err := f(ctx); err != nil && ctx.Err() == nil {
				fmt.Fprintln(log, "letsrealty:", err)
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
