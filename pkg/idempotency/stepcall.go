package idempotency

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

type stepKey struct{}

// A stepCall is one call of [Once] in one run. The run's lock guards it.
type stepCall struct {
	name string
	// parent is the step with whose context it was called, if any.
	parent *stepCall
	// ended tells that the step's function has returned, and mayRetry that it failed.
	ended, mayRetry bool
	// writesLost tells that its own writes may not be all that it meant to stage.
	writesLost bool
}

func (c *stepCall) isWithin(outer *stepCall) bool {
	return c != nil && (c == outer || c.parent.isWithin(outer))
}

func stepOf(ctx context.Context) *stepCall {
	call, _ := ctx.Value(stepKey{}).(*stepCall)
	return call
}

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
		if earlier.writesLost {
			// What it may have staged with the handler's context cannot be taken back, and would be staged twice.
			return nil, r.failLocked(fmt.Errorf("step %q: %w", name, ErrStepWritesLost))
		}
		// The new try will stage its own writes, and call its own inner steps.
		r.staged = slices.DeleteFunc(r.staged, func(w stagedWrite) bool { return w.step.isWithin(earlier) })
		maps.DeleteFunc(r.calls, func(_ string, c *stepCall) bool { return c.isWithin(earlier) })
	}
	r.calls[name] = &stepCall{name: name, parent: stepOf(ctx)}
	return r.calls[name], nil
}

func (r *run) endStep(call *stepCall, mayRetry bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	call.ended, call.mayRetry = true, mayRetry
}

// resultOf ends a step, and returns its result without the value.
func (r *run) resultOf(call *stepCall) *stepResult {
	r.mu.Lock()
	defer r.mu.Unlock()
	call.ended = true
	result := &stepResult{name: call.name, writesLost: call.writesLost}
	for _, w := range r.staged {
		if w.step == call {
			result.writes = append(result.writes, w)
		}
	}
	return result
}

// checkOwner makes sure that a later run cannot miss a write in silence. The caller holds the lock.
func (r *run) checkOwner(owner *stepCall) error {
	if owner != nil && owner.ended && !owner.mayRetry {
		// The step's record has been written without it.
		r.attempt.steps.remember(&stepResult{name: owner.name, writesLost: true}, true)
		return r.failLocked(fmt.Errorf("step %q staged after it had returned: %w", owner.name, ErrStepWritesLost))
	}
	// A step is a closure, and can use the handler's context by mistake. Nothing tells that from a write of the handler's
	// own, made beside the step.
	for _, call := range r.calls {
		call.writesLost = call.writesLost || (owner == nil && !call.ended)
	}
	return nil
}

// stageRecorded stages what a step staged in the run that made it.
func (r *run) stageRecorded(call *stepCall, recorded *stepResult) error {
	if recorded.writesLost {
		return ErrStepWritesLost
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.add(recorded.writes, call)
}

// stageUnreachedSteps adds the writes of the recorded steps that this run has not called, such as those inside a step
// whose result it reused.
func (r *run) stageUnreachedSteps(ctx context.Context) {
	for _, name := range r.attempt.steps.withWrites() {
		r.mu.Lock()
		isReached := r.calls[name] != nil
		r.mu.Unlock()
		if isReached {
			continue
		}
		recorded, err := r.attempt.findStep(ctx, name)
		if recorded != nil {
			err = r.stageRecorded(&stepCall{name: name}, recorded)
		}
		if err != nil {
			_ = r.fail(fmt.Errorf("step %q: %w", name, err)) // close returns it
		}
	}
}
