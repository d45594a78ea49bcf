package idempotency

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

// An Operation identifies one job for [Do].
type Operation struct {
	// Key identifies the job, such as by a message's id. Scope keeps the keys of different senders or kinds of job
	// apart. Both are required.
	Scope, Key string
	// Payload is the job's input. The same Key with another Payload fails with [ErrKeyReused].
	// JSON is compared as a value, and anything else byte for byte.
	Payload []byte
}

// Do is the guard without HTTP, for queues, events and jobs. It calls run and stores the result as JSON. Later calls
// for the same operation return the stored result and do not call run. [Stage] and [Once] work inside run, which is
// called again if a condition that it staged fails.
//
// Every call, the first included, gets the result as decoded from its JSON: see [Once] for what that means for T.
//
// If run returns an error, nothing is written, the key is released, and Do returns that error. Do can also fail with
// [ErrInFlight], [ErrKeyReused] or this package's other errors.
//
// Cancelling ctx cancels run's context, but never a commit that has begun.
func Do[T any](ctx context.Context, g *Guard, op Operation, run func(context.Context) (T, error)) (T, error) {
	var none T
	a := g.newAttempt(ctx)
	a.work = func(ctx context.Context) ending {
		value, err := run(ctx)
		if err != nil {
			return ending{outcome: Released, workErr: err}
		}
		return ending{outcome: Executed, response: response{status: http.StatusOK, body: encodeValue(value)}}
	}
	end := ending{outcome: Failed, err: errPanicked}
	defer func() { g.cfg.ObserveOperation(op, a.report(end)) }()
	end = executeJob[T](ctx, a, op)

	if refused, ok := errors.AsType[refusal](end.err); ok {
		return none, refused.error
	}
	if end.err != nil {
		return none, end.err
	}
	if end.workErr != nil {
		return none, end.workErr
	}
	value, err := decodeValue[T](end.response.body)
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrResultNotKept, err)
		a.note(err)
	}
	return value, err
}

func executeJob[T any](ctx context.Context, a *attempt, op Operation) ending {
	if op.Key == "" {
		return ending{outcome: Invalid, err: mistake("the operation has no Key")}
	}
	if op.Scope == "" {
		return ending{outcome: Invalid, err: ErrEmptyScope}
	}
	if err := checkType[T](); err != nil {
		return ending{outcome: Invalid, err: err}
	}
	if err := ctx.Err(); err != nil {
		return ending{outcome: Failed, err: err}
	}
	a.claim = newClaim(op.Scope, op.Key, fingerprintOf(nil, op.Payload))
	return a.execute(ctx)
}
