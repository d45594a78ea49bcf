package idempotency

import (
	"context"
	"errors"
	"sync"

	"letsrealty.io/api/pkg/internal/runkey"
)

// A run is one call of the work. [Stage] and [Once] find it in the work's context.
type run struct {
	*attempt

	mu     sync.Mutex
	writes []stagedWrite
	// err has the failures of Stage and Once. They fail the run, even if the work ignores them.
	err    error
	closed bool
}

func withRun(ctx context.Context, r *run) context.Context {
	return context.WithValue(ctx, runkey.Key, r) //nolint:staticcheck // runkey says why it is a string
}

// runOf returns nil outside guarded work.
func runOf(ctx context.Context) *run {
	r, _ := ctx.Value(runkey.Key).(*run)
	return r
}

// fail fails the run if err is not nil, and returns err.
func (r *run) fail(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = errors.Join(r.err, err)
	return err
}

func (r *run) hasStagedInStep() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Is(r.err, errStageInStep)
}

func (r *run) close() ([]stagedWrite, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	return r.writes, r.err
}
