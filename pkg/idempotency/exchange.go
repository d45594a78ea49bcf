package idempotency

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// leaseGrace allows for clocks that differ. Safety does not rest on it: a holder that
// has lost its key cannot write.
const leaseGrace = 2 * time.Second

// An exchange takes one request through claim, run, and commit or release. Its steps
// get two contexts: work for the claim and the handler, and the longer finish for the rest.
type exchange struct {
	*Guard
	next     http.Handler
	w        http.ResponseWriter
	r        *http.Request
	body     []byte
	hold     *hold  // nil without a key
	bytewise string // the fingerprint that the first format gave a body with a byte-order mark
	deadline time.Time
	report   Report
}

func (x *exchange) serve(work, finish context.Context) {
	if x.hold != nil && !x.claim(work, finish) {
		return
	}
	for {
		res, writes := x.run(work, finish)
		if res.status >= http.StatusBadRequest || len(writes) == 0 {
			x.finishWithoutWrites(finish, res)
			return
		}
		err := x.store.commit(finish, x.completed(res), writes)
		switch {
		case err == nil:
			x.succeed(res)
		case errors.Is(err, errContended) && x.report.Runs < x.cfg.MaxRuns && backOff(work, x.report.Runs):
			continue
		case errors.Is(err, errNotHeld):
			x.answerFromTable(finish)
		default:
			x.abandon(finish, err)
		}
		return
	}
}

// claim takes the key, or answers the request and returns false.
func (x *exchange) claim(work, finish context.Context) bool {
	before, claimed, err := x.store.claim(work, *x.hold, time.Until(x.deadline)+leaseGrace)
	switch {
	case errors.Is(err, errContended):
		x.refuse(InFlight, errInFlight)
	case err != nil:
		x.abandon(finish, err)
	case !claimed:
		x.answerFrom(before)
	default:
		x.report.TookOver = before.status == statusInFlight && before.holder != x.hold.holder
	}
	return claimed
}

func (x *exchange) run(work, finish context.Context) (*response, []types.TransactWriteItem) {
	x.report.Runs++
	staged := &stage{}
	r := x.r.Clone(context.WithValue(work, stageKey{}, staged))
	r.Body = io.NopCloser(bytes.NewReader(x.body))
	res := &response{header: x.w.Header().Clone()}

	returned := false
	defer func() {
		// A panic goes on to the server with its stack; only the key is settled here.
		if !returned && x.hold != nil {
			x.report.Err = x.settle(finish, &response{status: http.StatusInternalServerError})
		}
	}()
	x.next.ServeHTTP(res, r)
	returned = true
	res.WriteHeader(http.StatusOK)
	return res, staged.close()
}

func (x *exchange) keeps(res *response) bool {
	return res.status < http.StatusBadRequest || (res.status >= http.StatusInternalServerError && x.cfg.KeepServerErrors)
}

// settle saves a response that has no writes to commit, or frees its key.
func (x *exchange) settle(ctx context.Context, res *response) error {
	if x.keeps(res) {
		return x.store.save(ctx, *x.completed(res))
	}
	if res.status >= http.StatusInternalServerError {
		var cancel context.CancelFunc
		ctx, cancel = x.afterFailure(ctx)
		defer cancel()
	}
	return x.store.release(ctx, *x.hold)
}

func (x *exchange) finishWithoutWrites(ctx context.Context, res *response) {
	if x.hold == nil {
		x.succeed(res)
		return
	}
	err := x.settle(ctx, res)
	if errors.Is(err, errNotHeld) {
		// This request's own save or earlier commit may have landed, or another holder's:
		// either way all callers get one result.
		var found record
		if found, err = x.store.read(ctx, *x.hold); found.status == statusCompleted && found.fingerprint == x.hold.fingerprint {
			x.answerFrom(found)
			return
		}
	}
	x.report.Err = err
	switch {
	case x.keeps(res):
		// Saved or not, the handler has acted: an error would only invite a second run.
		x.succeed(res)
	case err != nil && res.status < http.StatusInternalServerError:
		// A 4xx promises that the key is free for the corrected request, and it is not.
		x.refuse(Failed, errUnavailable)
	default:
		x.report.Outcome = Released
		res.send(x.w)
	}
}

// abandon follows a claim or commit that may or may not have landed. Releasing decides
// it: once the record is gone, a late commit fails its condition.
func (x *exchange) abandon(ctx context.Context, cause error) {
	x.report.Err = cause
	if x.hold != nil {
		ctx, cancel := x.afterFailure(ctx)
		defer cancel()
		if err := x.store.release(ctx, *x.hold); errors.Is(err, errNotHeld) && x.report.Runs > 0 {
			x.answerFromTable(ctx)
			return
		}
	}
	x.refuse(Failed, errUnavailable)
}

// afterFailure keeps the caller from waiting in full for a store that has probably just failed.
func (x *exchange) afterFailure(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, x.cfg.StoreTimeout/2)
}

// answerFromTable follows the loss of the key, to this request's own commit or to another holder.
func (x *exchange) answerFromTable(ctx context.Context) {
	found, err := x.store.read(ctx, *x.hold)
	if err != nil {
		x.report.Err = err
	}
	x.answerFrom(found)
}

func (x *exchange) answerFrom(found record) {
	switch {
	case found.status == "":
		x.refuse(Failed, errUnavailable)
	case found.fingerprint != x.hold.fingerprint && found.fingerprint != x.bytewise:
		x.refuse(Reused, errKeyReused)
	case found.status == statusInFlight && found.holder == x.hold.holder:
		// A late copy of this request's claim, landing after its release.
		x.refuse(Failed, errUnavailable)
	case found.status != statusCompleted:
		x.refuse(InFlight, errInFlight)
	default:
		x.report.Outcome = Executed
		if found.holder != x.hold.holder {
			x.report.Outcome = Replayed
			x.w.Header().Set(ReplayedHeader, "true")
		}
		if found.bodyDropped {
			maps.Copy(x.w.Header(), found.response.header)
			x.refuse(x.report.Outcome, errResponseNotKept)
			return
		}
		found.response.send(x.w)
	}
}

// completed is the record that keeps res, or nil without a key.
func (x *exchange) completed(res *response) *record {
	if x.hold == nil {
		return nil
	}
	kept, whole := res.kept(x.cfg.KeepHeaders)
	return &record{hold: *x.hold, status: statusCompleted, response: kept, bodyDropped: !whole}
}

func (x *exchange) succeed(res *response) {
	x.report.Outcome = Executed
	if x.hold == nil {
		x.report.Outcome = Unkeyed
	}
	res.send(x.w)
}

func (x *exchange) refuse(outcome Outcome, e Error) {
	x.report.Outcome = outcome
	if e.Status == http.StatusConflict || e.Status == http.StatusServiceUnavailable {
		x.w.Header().Set("Retry-After", "1")
	}
	x.cfg.WriteError(x.w, x.r, &e)
}
