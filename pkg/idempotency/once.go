package idempotency

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// MaxStepBytes is the most JSON that the result of one step may take. All the steps of a request share its
// record, which DynamoDB limits to 400 KB.
const MaxStepBytes = 64 << 10

// Once runs a step with an outside effect, such as a payment, and records its result as JSON. No later run of the
// same request repeats it: not a rerun, not the retry of a failed commit, and not an attempt that takes over from
// one that died. They get the recorded result. A step that returns an error is not recorded, and may be tried again.
//
// One gap remains: the process can die, or lose its lease, between the effect and its record. For that, pass key to
// the provider as its idempotency key. It is the same on every attempt, and differs between requests and steps.
//
// name must be unique within a run: a second step of that name fails with [ErrDuplicateStep]. That error, or a
// result that cannot be recorded, fails the request even if it is ignored.
//
// Writes that the step stages are recorded with its result, and staged again whenever the result is reused. They are
// repeated exactly, so stage a write outside the step if its condition depends on a read. A goroutine that the
// step starts must stage with the step's context.
//
// Once a step has begun, the key belongs to that request: after a 5xx, or an error from [Do], a changed request gets
// [ErrKeyReused] until the first one finishes or expires. After a 4xx, a corrected request is a new one. Its steps
// run, with new keys, and nothing undoes the earlier ones, so validate before the first step. The same holds after a
// death before the first step was recorded. A request without a key remembers its steps only across its own reruns.
func Once[T any](ctx context.Context, name string, step func(ctx context.Context, key string) (T, error)) (T, error) {
	var value, none T
	r, ok := ctx.Value(runKey{}).(*run)
	if !ok {
		return none, ErrNotGuarded
	}
	call, err := r.beginStep(ctx, name)
	if err != nil {
		return none, err
	}
	mayRetry := true // after a panic too
	defer func() { r.endStep(call, mayRetry) }()

	a := r.attempt
	key, recorded := a.steps.begin(name)
	if recorded != nil {
		mayRetry = false
		if err := r.reuse(call, recorded, &value); err != nil {
			return none, r.fail(fmt.Errorf("step %q: %w", name, err))
		}
		return value, nil
	}
	if err := a.lease.confirm(context.WithoutCancel(ctx)); err != nil {
		return none, r.fail(asLostKey(err))
	}
	callStep(func() { value, err = step(context.WithValue(ctx, stepKey{}, call), key) })
	if err != nil {
		return value, err
	}
	mayRetry = false
	if err := a.recordStep(ctx, key, value, r.effectsOf(call)); err != nil {
		return none, r.fail(fmt.Errorf("step %q ran, but was not recorded: %w", name, asLostKey(err)))
	}
	return value, nil
}

// reuse gives a run what a recorded step gave the run that made it.
func (r *run) reuse(call *stepCall, recorded *stepResult, value any) error {
	if recorded.writesLost {
		return ErrStepWritesLost
	}
	if err := json.Unmarshal(recorded.value, value); err != nil {
		return fmt.Errorf("idempotency: the recorded result does not fit its type: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.add(recorded.writes, call.ancestry())
}

func asLostKey(err error) error {
	if errors.Is(err, errNotHeld) {
		return fmt.Errorf("%w: %w", ErrInFlight, err)
	}
	return err
}

func (a *attempt) recordStep(ctx context.Context, key string, value any, result *stepResult) (err error) {
	if result.value, err = json.Marshal(value); err != nil {
		return fmt.Errorf("idempotency: %w", err)
	}
	if size := len(result.value); size > MaxStepBytes {
		return fmt.Errorf("%w: its result takes %d bytes, and may take %d", ErrInvalidWrites, size, MaxStepBytes)
	}
	if a.claim != nil {
		ctx, cancel := a.commitContext(context.WithoutCancel(ctx))
		defer cancel()
		err = a.store.saveStep(ctx, *a.claim, key, result.encode())
	}
	a.steps.remember(key, result, err != nil && !errors.Is(err, ErrInvalidWrites))
	return err
}
