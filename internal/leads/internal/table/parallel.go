package table

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	// callsPerWorker keeps a handful of calls on one connection, because opening another takes longer than a call.
	callsPerWorker = 16
	maxWorkers     = 32
)

// inParallel calls f for each value, on up to maxWorkers goroutines. It stops at the first error, and returns it.
func inParallel[T any](ctx context.Context, values []T, f func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxWorkers)
	for share := range slices.Chunk(values, callsPerWorker) {
		group.Go(func() error {
			for _, value := range share {
				if err := f(ctx, value); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
