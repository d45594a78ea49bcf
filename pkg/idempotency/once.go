package idempotency

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

const maxStepBytes = 64 << 10

// Once runs a step with an outside effect, such as a payment, and records its result as JSON. A later run of the same
// request gets the recorded result and does not call step, whether that run is a rerun, a retry, or a takeover from a
// process that died. A step that returns an error is not recorded, and can be tried again. Each step of a run needs its
// own name. A request without a key remembers its steps only across its reruns.
//
// The process can still die between the effect and its record. To cover that gap, pass key to the provider as its
// idempotency key. It is the same on every attempt, and differs between requests and between steps.
//
// A step returns a value and does nothing else to the request. If [Stage] is called while a step is running, the step
// and the request fail. Stage after Once has returned.
//
// Every run, the first included, gets the result as decoded from the stored JSON. So a number inside an any is a
// [encoding/json.Number], and a time has its offset but not the name of its zone. A type with fields that JSON leaves
// out fails with [ErrResultType] before the step runs. A result over 64 KiB, or a stored result with a field that T no
// longer has, fails with [ErrStepResultLost]. These errors fail the request even if the work ignores them.
//
// A step that has begun binds the idempotency key to its request, even if the step fails, because a time-out does not
// say whether the provider acted. A changed request then gets [ErrKeyReused]. So validate before the first step.
func Once[T any](ctx context.Context, name string, step func(ctx context.Context, key string) (T, error)) (T, error) {
	var none T
	r := runOf(ctx)
	if r == nil {
		return none, ErrNotGuarded
	}
	fail := func(err error) (T, error) { return none, r.fail(fmt.Errorf("step %q: %w", name, err)) }
	if err := checkType[T](); err != nil {
		return fail(err)
	}
	if err := r.beginStep(name); err != nil {
		return fail(err)
	}
	var stored []byte
	defer func() { r.endStep(name, stored != nil) }()

	storeCtx := context.WithoutCancel(ctx)
	stored, err := r.steps.find(storeCtx, name)
	if err != nil {
		return fail(err)
	}
	if stored == nil {
		if err := r.lease.confirm(storeCtx); err != nil {
			return fail(err)
		}
		value, err := step(ctx, r.steps.keyOf(name))
		if r.hasStagedInStep() {
			return fail(errStageInStep)
		}
		if err != nil {
			return value, err
		}
		stored = encodeValue(value)
		if len(stored) > maxStepBytes {
			stored = []byte(lostValue)
		}
		if err := r.recordStep(storeCtx, name, stored); err != nil {
			return fail(fmt.Errorf("it ran, but was not recorded: %w", err))
		}
	}
	value, err := decodeValue[T](stored)
	if err != nil {
		return fail(fmt.Errorf("%w: %w", ErrStepResultLost, err))
	}
	return value, nil
}

func (r *run) beginStep(name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.closed:
		return ErrNotGuarded
	case r.steps.belongToAnother:
		return ErrKeyReused
	case errors.Is(r.err, errStageInStep): // this step would run and not be recorded
		return errStageInStep
	case slices.Contains(r.stepNames, name) || !r.steps.begin(name):
		return ErrDuplicateStep
	}
	r.stepNames = append(r.stepNames, name)
	return nil
}

func (r *run) endStep(name string, hasResult bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps.end(name)
	// The work may try a failed step again, and that will call the steps inside it again too.
	if i := slices.Index(r.stepNames, name); !hasResult && i >= 0 {
		r.stepNames = r.stepNames[:i]
	}
}

func (r *run) recordStep(ctx context.Context, name string, result []byte) error {
	ctx, cancel := r.deadline.forCommit(ctx)
	defer cancel()
	return r.steps.save(ctx, r.lease, name, result)
}
