package idempotency

import (
	"context"
	"errors"
	"fmt"
)

const maxStepBytes = 64 << 10

// Once runs a step with an outside effect, such as a payment, and records its result as JSON. A later run of the same
// request gets the recorded result and does not call step, whether that run is a rerun, a retry, or a takeover from a
// process that died. A request without an Idempotency-Key remembers its steps only across its reruns.
//
// The process can still die between the effect and its record. To cover that gap, send providerKey to the provider as
// the idempotency key of your call. It is the same on every attempt, and differs between requests and between steps.
//
// Each step of a run needs its own name, or it fails with [ErrDuplicateStep]. A step that returns an error is not
// recorded, and can be tried again under the same name. If that step has steps inside it, give them the step's context,
// so that they count as tried again too.
//
// A step returns a value and does nothing else to the request. If [Stage] is called while a step is running, the step
// and the request fail. Call Stage only after Once has returned.
//
// Every run, the first included, gets the result as decoded from the stored JSON. So a number inside an any is a
// [encoding/json.Number], and a time has its offset but not the name of its zone. A type with fields that JSON leaves
// out fails with [ErrResultType] before the step runs. A result over 64 KiB, or a stored result with a field that T no
// longer has, fails with [ErrStepResultLost]. These errors fail the request even if the work ignores them.
//
// After a step has begun, the caller can use its Idempotency-Key only to retry the very same request. A changed request
// gets 422, or [ErrKeyReused]. This holds even if the step failed, because a time-out does not say whether the provider
// acted. So validate the request before the first step.
//
// The guard never undoes a step. The package's documentation says how to refund a payment.
func Once[T any](
	ctx context.Context, name string, step func(ctx context.Context, providerKey string) (T, error),
) (T, error) {
	var none T
	r := runOf(ctx)
	if r == nil {
		return none, ErrNotGuarded
	}
	fail := func(err error) (T, error) { return none, r.fail(fmt.Errorf("step %q: %w", name, err)) }
	if err := checkType[T](); err != nil {
		return fail(err)
	}
	current := &stepCall{name: name, run: r, done: make(chan struct{})}
	current.outer, _ = ctx.Value(stepCallKey{}).(*stepCall)
	if err := r.beginStep(current); err != nil {
		return fail(err)
	}
	defer close(current.done)

	storeCtx := context.WithoutCancel(ctx)
	var err error
	if current.result, err = r.steps.find(storeCtx, name); err != nil {
		return fail(err)
	}
	if current.result == nil {
		if err := r.lease.confirm(storeCtx); err != nil {
			return fail(err)
		}
		value, err := step(context.WithValue(ctx, stepCallKey{}, current), r.steps.keyOf(name))
		if r.hasStagedInStep() {
			return fail(errStageInStep)
		}
		if err != nil {
			return value, err
		}
		current.result = encodeValue(value)
		if len(current.result) > maxStepBytes {
			current.result = []byte(lostValue)
		}
		saveCtx, cancel := r.deadline.forCommit(storeCtx)
		defer cancel()
		if err := r.steps.save(saveCtx, r.lease, name, current.result); err != nil {
			return fail(fmt.Errorf("it ran, but was not recorded: %w", err))
		}
	}
	value, err := decodeValue[T](current.result)
	if err != nil {
		return fail(fmt.Errorf("%w: %w", ErrStepResultLost, err))
	}
	return value, nil
}

func (r *run) beginStep(c *stepCall) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.closed:
		return ErrNotGuarded
	case r.steps.belongToAnother:
		return ErrKeyReused
	case errors.Is(r.err, errStageInStep): // this step would run and not be recorded
		return errStageInStep
	}
	return r.calls.begin(c)
}
