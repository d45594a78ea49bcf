package idempotency

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
)

type stepKey struct{}

// A stepCall is one call of [Once] in one run. The run's lock guards it.
type stepCall struct {
	// around are the steps inside which it was called.
	around            []*stepCall
	running, mayRetry bool
	// unclear tells that a write was staged inside this step or one running beside it, and nothing shows which.
	unclear bool
}

func (c *stepCall) ancestry() []*stepCall { return append(slices.Clone(c.around), c) }

func (r *run) beginStep(ctx context.Context, name string) (*stepCall, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, ErrNotGuarded
	}
	if earlier := r.calls[name]; earlier != nil {
		if !earlier.mayRetry {
			return nil, r.failLocked(fmt.Errorf("%w: %q", ErrDuplicateStep, name))
		}
		// The new try will stage its own writes, and call its own inner steps.
		r.staged = slices.DeleteFunc(r.staged, func(w stagedWrite) bool { return slices.Contains(w.steps, earlier) })
		maps.DeleteFunc(r.calls, func(_ string, c *stepCall) bool { return slices.Contains(c.around, earlier) })
	}
	r.calls[name] = &stepCall{around: r.stepsAround(ctx), running: true}
	return r.calls[name], nil
}

func (r *run) endStep(call *stepCall, mayRetry bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	call.running, call.mayRetry = false, mayRetry
}

// effectsOf returns a step's result so far: what it has staged.
func (r *run) effectsOf(call *stepCall) *stepResult {
	r.mu.Lock()
	defer r.mu.Unlock()
	// After a failed Stage, the writes are not all that the step meant to stage.
	result := &stepResult{writesLost: call.unclear || slices.Contains(r.failedIn, call)}
	for _, w := range r.staged {
		if slices.Contains(w.steps, call) {
			result.writes = append(result.writes, w)
		}
	}
	return result
}

// stepsAround returns the steps inside which the caller runs. The context usually tells. But a step is a closure,
// and can as easily use the handler's context, so the stack is checked too: a write that was taken for the handler's
// own would be lost on a rerun.
func (r *run) stepsAround(ctx context.Context) []*stepCall {
	var byContext, running []*stepCall
	if call, ok := ctx.Value(stepKey{}).(*stepCall); ok && call.running {
		byContext = call.ancestry()
	}
	for _, call := range r.calls {
		if call.running {
			running = append(running, call)
		}
	}
	if len(running) <= len(byContext) {
		return byContext
	}
	switch depth := stepsOnStack() - r.outerSteps; {
	case depth <= len(byContext):
		return byContext
	case depth < len(running):
		for _, call := range running {
			call.unclear = true
		}
	}
	return running
}

// callStep marks a step on the stack.
//
//go:noinline
func callStep(step func()) { step() }

func stepsOnStack() (count int) {
	callers := make([]uintptr, 256)
	marker := reflect.ValueOf(callStep).Pointer()
	for _, pc := range callers[:runtime.Callers(0, callers)] {
		if f := runtime.FuncForPC(pc - 1); f != nil && f.Entry() == marker {
			count++
		}
	}
	return count
}
