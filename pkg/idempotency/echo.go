package idempotency

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"
)

// Echo writes the error that a handler returns only after all middleware has returned. To the guard, such a handler
// looks like one that succeeded and wrote nothing. So it keeps the key in flight until it knows which it was.

// lateErrorWait is how long echo gets to write an error. It is less than what is left of any lease.
const lateErrorWait = time.Second

// writesErrorsLater recognises echo's response writer.
func writesErrorsLater(w http.ResponseWriter) bool {
	_, isEcho := w.(interface {
		Before(func())
		After(func())
	})
	return isEcho
}

// awaitLateError frees the key if echo writes an error. If none comes, it keeps the handler's empty 200.
func (x *exchange) awaitLateError(empty response) {
	ctx := context.WithoutCancel(x.r.Context())
	var once sync.Once
	settle := func(v verdict) {
		if x.claim == nil {
			return
		}
		once.Do(func() {
			if err := x.settle(ctx, result{verdict: v, response: empty}); err != nil && !errors.Is(err, errNotHeld) {
				x.cfg.Observe(x.r, Report{Outcome: Failed, Runs: x.report.Runs, Err: err})
			}
		})
	}
	timer := time.AfterFunc(lateErrorWait, func() { settle(succeeded) })
	x.awaited.forward(x.w, func() {
		timer.Stop()
		settle(failed)
	})
}
