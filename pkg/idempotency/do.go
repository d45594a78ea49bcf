package idempotency

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// An Operation identifies one piece of work for [Do].
type Operation struct {
	// Scope names whose keys Key is among, such as one kind of job for one customer. Both are required.
	Scope, Key string
	// Payload is what the work is about. The same Key with another Payload fails with [ErrKeyReused].
	// JSON is compared as a value, and anything else byte for byte.
	Payload []byte
}

// Do is the guard without HTTP, for queues, events and jobs. It calls run, and keeps its result as JSON. Later
// calls for the operation return that result, and do not call run. [Stage] and [Once] work inside run, which is
// called again if a condition that it staged fails.
//
// The result must come back from JSON as it is. A type that cannot is refused with [ErrResultType] before run is called.
// A value that does not, such as NaN or an int64 in a map[string]any, is returned once, and later calls get
// [ErrResultNotKept].
//
// If run returns an error, nothing is written or kept, the key is free, and Do returns that error. Do can also
// fail with [ErrInFlight], [ErrKeyReused] or this package's other errors.
//
// run has ctx's time, less a little for the commit, up to [Config.MaxLease] or a [Config.Timeout] that is set.
// Cancelling ctx cancels run's context, but never a commit that has begun.
func Do[T any](ctx context.Context, g *Guard, op Operation, run func(context.Context) (T, error)) (T, error) {
	var none, value T
	a := g.newAttempt(ctx, g.jobTimeout)
	defer func() { g.cfg.ObserveOperation(op, a.report) }()
	fail := func(outcome Outcome, err error) (T, error) {
		a.conclude(ending{outcome: outcome, err: err})
		return none, err
	}
	if op.Key == "" {
		return fail(Invalid, errors.New("idempotency: the operation has no Key"))
	}
	if err := checkType[T](); err != nil {
		return fail(Invalid, err)
	}
	if err := ctx.Err(); err != nil {
		return fail(Failed, err)
	}
	if err := a.setKey(op.Scope, op.Key, fingerprintOf(nil, op.Payload)); err != nil {
		return fail(Invalid, err)
	}
	a.work = func(ctx context.Context) result {
		var err error
		if value, err = run(ctx); err != nil {
			return result{verdict: failed, err: workError{err}}
		}
		encoded, err := encodeValue(value)
		if err != nil {
			a.note(fmt.Errorf("%w: %w", ErrResultNotKept, err))
		}
		return result{response: response{status: http.StatusOK, body: encoded, isFresh: true, hasNoBody: err != nil}}
	}
	res, err := a.execute(ctx)
	if own, ok := errors.AsType[workError](err); ok {
		err = own.error
	} else if refused, ok := errors.AsType[refusal](err); ok {
		err = refused.error
	}
	if err != nil {
		return none, err
	}
	if res.isFresh {
		return value, nil
	}
	var kept T
	if err := json.Unmarshal(res.body, &kept); err != nil {
		return fail(Failed, fmt.Errorf("idempotency: the kept result does not fit its type: %w", err))
	}
	return kept, nil
}
