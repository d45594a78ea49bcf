package idempotency

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// MaxStepBytes is the most JSON that is kept of a step's result, and also of the writes that it stages.
const MaxStepBytes = 64 << 10

// Once runs a step with an outside effect, such as a payment, and records its result as JSON. No later run of the
// same request repeats it: not a rerun, not the retry of a failed commit, and not an attempt that takes over from
// one that died. They get the recorded result. A step that returns an error is not recorded, and may be tried again.
//
// One gap remains: the process can die, or lose its lease, between the effect and its record. For that, pass key to
// the provider as its idempotency key. It is the same on every attempt, and differs between requests and steps.
//
// A recorded step binds the key to its request, whatever the answer: a changed request gets [ErrKeyReused] until the
// record expires. So validate before the first step. A request without a key remembers its steps only across its reruns.
//
// Writes that the step stages with its own context are recorded with it, and commit with the request even if a later
// run does not reach the step. They are repeated exactly, so stage a write after the step if its condition depends on
// a read.
//
// These mistakes fail the request, even if the error is ignored:
//   - two steps of one name in a run ([ErrDuplicateStep]), or a type that JSON cannot bring back ([ErrResultType]);
//   - in a later run only, a result that was too large or did not come back from JSON as it was ([ErrStepResultLost]),
//     or a write that was staged with the handler's context while the step ran ([ErrStepWritesLost]). The first run
//     goes on, and reports the mistake to [Config.Observe].
func Once[T any](ctx context.Context, name string, step func(ctx context.Context, key string) (T, error)) (T, error) {
	var none T
	r, ok := ctx.Value(runKey{}).(*run)
	if !ok {
		return none, ErrNotGuarded
	}
	fail := func(err error) (T, error) { return none, r.fail(fmt.Errorf("step %q: %w", name, asLostKey(err))) }
	if err := checkType[T](); err != nil {
		return fail(err)
	}
	call, err := r.beginStep(ctx, name)
	if err != nil {
		return none, err
	}
	mayRetry := true // after a panic too
	defer func() { r.endStep(call, mayRetry) }()

	a := r.attempt
	recorded, err := a.findStep(ctx, name)
	if err != nil {
		return fail(err)
	}
	if recorded != nil {
		mayRetry = false
		value, err := valueOf[T](recorded)
		if err = errors.Join(err, r.stageRecorded(call, recorded)); err != nil {
			return fail(err)
		}
		return value, nil
	}
	if err := a.lease.confirm(context.WithoutCancel(ctx)); err != nil {
		return fail(err)
	}
	value, err := step(context.WithValue(ctx, stepKey{}, call), a.steps.keyOf(name))
	if err != nil {
		return value, err
	}
	mayRetry = false
	result := r.resultOf(call)
	if result.value, err = encodeValue(value); len(result.value) > MaxStepBytes {
		err = fmt.Errorf("it takes %d bytes, and may take %d", len(result.value), MaxStepBytes)
	}
	if err != nil {
		result.value, result.unkept = nil, value
		a.note(fmt.Errorf("step %q: %w: %w", name, ErrStepResultLost, err))
	}
	if err := a.recordStep(ctx, result); err != nil {
		return fail(fmt.Errorf("it ran, but was not recorded: %w", err))
	}
	return value, nil
}

func valueOf[T any](recorded *stepResult) (value T, err error) {
	if recorded.value == nil {
		value, isInMemory := recorded.unkept.(T)
		if !isInMemory {
			return value, ErrStepResultLost
		}
		return value, nil
	}
	if err := json.Unmarshal(recorded.value, &value); err != nil {
		return value, fmt.Errorf("%w: it does not fit its type: %w", ErrStepResultLost, err)
	}
	return value, nil
}

func asLostKey(err error) error {
	if errors.Is(err, errNotHeld) {
		return fmt.Errorf("%w: %w", ErrInFlight, err)
	}
	return err
}

// findStep returns nil if the step has not been recorded.
func (a *attempt) findStep(ctx context.Context, name string) (*stepResult, error) {
	recorded, mayHaveItem := a.steps.begin(name)
	if recorded != nil || !mayHaveItem {
		return recorded, nil
	}
	recorded, err := a.store.readStepItem(context.WithoutCancel(ctx), *a.claim, a.steps.keyOf(name))
	if recorded != nil {
		recorded.name = name
		a.steps.remember(recorded, false)
	}
	return recorded, err
}

func (a *attempt) recordStep(ctx context.Context, result *stepResult) (err error) {
	encoded := result.encode()
	if decodeStep(encoded).writesLost {
		a.note(fmt.Errorf("step %q: %w", result.name, ErrStepWritesLost))
	}
	if a.claim != nil {
		ctx, cancel := a.commitContext(context.WithoutCancel(ctx))
		defer cancel()
		err = a.saveStep(ctx, result, encoded)
	}
	a.steps.remember(result, err != nil)
	return err
}

func (a *attempt) saveStep(ctx context.Context, result *stepResult, encoded []byte) (err error) {
	key := a.steps.keyOf(result.name)
	if a.steps.fitsRecord(len(encoded)) {
		return a.store.saveStep(ctx, *a.claim, key, encoded)
	}
	// One pointer tells later attempts to look for items. A step with writes has its own, so that they are found even
	// if the step is not reached.
	if a.steps.hasPointer() && !result.hasWrites() {
		err = a.lease.confirm(ctx)
	} else if err = a.store.saveStep(ctx, *a.claim, key, result.pointer()); err == nil {
		a.steps.notePointer()
	}
	if err != nil {
		return err
	}
	return a.store.saveStepItem(ctx, *a.claim, key, encoded)
}
