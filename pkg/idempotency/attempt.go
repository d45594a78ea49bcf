package idempotency

import (
	"context"
	"errors"
	"time"
)

// An attempt takes one request through the protocol: claim the key, run the work, then commit or release.
// It knows nothing of HTTP. [Guard.Wrap] and [Do] translate to and from it.
type attempt struct {
	*Guard
	// key is the caller's key, and claim is this attempt's identity in its record. Without a key, claim is nil.
	key   string
	claim *claim
	work  func(context.Context) result
	// deadline is when the request should have been answered.
	deadline time.Time
	// reserve is the time before the deadline that is set aside to commit and respond.
	reserve time.Duration
	// onPanic is the result that a panic of the work counts as.
	onPanic result

	steps  *steps
	lease  *lease
	report Report
}

// A verdict says what to do with the result of a run.
type verdict int

const (
	// succeeded commits the staged writes, and keeps the response.
	succeeded verdict = iota
	// failedForGood drops the staged writes, and keeps the response.
	failedForGood
	// rejected frees the key for a corrected request, and must not be reported unless the key is free.
	rejected
	// failed frees the key if it can.
	failed
	// undecided leaves the key in flight, for the attempt's owner to settle.
	undecided
)

// A result is what one run of the work produced: a response, or an error in its place.
type result struct {
	verdict  verdict
	response response
	err      error
}

// execute returns the response to give, or the reason why there is none. When ctx is cancelled, only the work
// hears of it: a claim or a commit is never abandoned half way.
func (a *attempt) execute(ctx context.Context) (response, error) {
	a.report.Outcome, a.steps = Failed, newSteps()
	workCtx, cancel := context.WithDeadline(ctx, a.workDeadline())
	defer cancel()
	ctx = context.WithoutCancel(ctx)

	if a.claim != nil {
		before, claimed, err := a.takeKey(ctx)
		switch {
		case errors.Is(err, ErrContended):
			return a.refuse(InFlight, ErrInFlight)
		case err != nil:
			return a.abandon(ctx, err)
		case !claimed:
			return a.answerFrom(before)
		}
	}
	for {
		res, staged := a.runOnce(workCtx)
		if res.verdict != succeeded || len(staged.writes) == 0 {
			return a.finishWithoutWrites(ctx, res)
		}
		err := a.commit(ctx, res.response, staged)
		refused, isRefusal := errors.AsType[refusal](err)
		switch {
		case err == nil:
			return a.succeed(res.response)
		case isRefusal:
			return a.finishWithoutWrites(ctx, result{verdict: rejected, err: refused})
		case errors.Is(err, errNotHeld):
			return a.answerFromTable(ctx)
		case !isWorthARerun(err) || a.report.Runs >= a.cfg.MaxRuns || !backOff(workCtx, a.report.Runs):
			return a.abandon(ctx, err)
		}
	}
}

// takeKey claims the key. If the key is not free, it returns the record that is in the way.
func (a *attempt) takeKey(ctx context.Context) (before record, claimed bool, err error) {
	ctx, cancel := context.WithDeadline(ctx, a.workDeadline())
	defer cancel()
	a.lease = newLease(a.Guard, *a.claim, a.deadline)
	if before, claimed, err = a.store.claim(ctx, *a.claim, a.lease.end()); !claimed {
		return before, false, err
	}
	a.report.TookOver = before.status == statusInFlight && before.holder != a.claim.holder
	if before.origin != "" && before.expired {
		// The key starts afresh, so the steps of the expired request must not count for this one.
		before, err = record{}, asUnavailable(a.store.restart(ctx, *a.claim))
	}
	a.steps.inherit(*a.claim, before)
	return record{}, true, err
}

// runOnce runs the work, renewing the lease if the work overruns.
func (a *attempt) runOnce(ctx context.Context) (res result, staged stagedWrites) {
	a.report.Runs++
	current := &run{attempt: a}
	stopRenewing := a.lease.renewWhileRunning(ctx)
	returned := false
	defer func() {
		stopRenewing()
		// A panic goes on to the caller with its stack. Only the key is settled here.
		if !returned && a.claim != nil {
			a.report.Err = a.settle(context.WithoutCancel(ctx), a.onPanic)
		}
	}()
	res = a.work(context.WithValue(ctx, runKey{}, current))
	returned = true
	staged, err := current.close()
	if err != nil {
		a.report.Err = err
		// The work's own error stands, but is never kept, because its cause was not the request.
		if res.verdict == succeeded || res.verdict == undecided {
			res = result{err: err}
		}
		res.verdict = failed
	}
	return res, staged
}

// commit applies the staged writes, together with the record of the response if there is a key.
func (a *attempt) commit(ctx context.Context, res response, staged stagedWrites) error {
	ctx, cancel := a.commitContext(ctx)
	defer cancel()
	return a.store.commit(ctx, a.completed(res), staged)
}

// finishWithoutWrites ends a request that has nothing to commit.
func (a *attempt) finishWithoutWrites(ctx context.Context, res result) (response, error) {
	if a.claim == nil {
		a.report.Outcome = Unkeyed
		return res.response, res.err
	}
	if res.verdict == undecided {
		a.report.Outcome = Released
		return res.response, nil
	}
	err := a.settle(ctx, res)
	if errors.Is(err, errNotHeld) {
		// A write of this attempt may have landed after all, or another attempt's. All callers get that one result.
		var found record
		if found, err = a.read(ctx); found.status == statusCompleted && a.claim.matches(found) {
			return a.answerFrom(found)
		}
	}
	if err != nil {
		a.report.Err = err
	}
	switch {
	case res.verdict == succeeded || res.verdict == failedForGood:
		// The work has acted, whether or not its response was saved. An error would only invite a second run.
		return a.succeed(res.response)
	case res.verdict == rejected && err != nil:
		return a.refuse(Failed, err)
	}
	a.report.Outcome = Released
	return res.response, res.err
}

// settle saves the response or frees the key, as the verdict says.
func (a *attempt) settle(ctx context.Context, res result) error {
	if res.verdict == failed {
		return a.releaseAfterFailure(ctx)
	}
	ctx, cancel := a.commitContext(ctx)
	defer cancel()
	if res.verdict == rejected {
		return a.release(ctx)
	}
	return a.store.save(ctx, *a.completed(res.response))
}

// abandon follows a claim or a commit that may or may not have landed. Releasing the key settles which: from
// then on, a late commit fails its condition.
func (a *attempt) abandon(ctx context.Context, cause error) (response, error) {
	a.report.Err = cause
	if a.claim != nil && errors.Is(a.releaseAfterFailure(ctx), errNotHeld) && a.report.Runs > 0 {
		return a.answerFromTable(ctx)
	}
	return a.refuse(Failed, cause)
}

// release frees the key. The record stays if a later attempt could need what it says about steps.
func (a *attempt) release(ctx context.Context) error {
	if !a.steps.mayExist() {
		err := a.store.delete(ctx, *a.claim)
		// After a claim that got no answer, the record can turn out to be an earlier attempt's.
		if !errors.Is(err, errNotHeld) || a.report.Runs > 0 {
			return err
		}
	}
	return a.store.vacate(ctx, *a.claim, a.steps.unsaved())
}

func (a *attempt) releaseAfterFailure(ctx context.Context) error {
	ctx, cancel := a.cleanupContext(ctx)
	defer cancel()
	return a.release(ctx)
}

// answerFromTable follows the loss of the key, to this attempt's own commit or to another attempt.
func (a *attempt) answerFromTable(ctx context.Context) (response, error) {
	found, err := a.read(ctx)
	if err != nil {
		a.report.Err = err
		return a.refuse(Failed, err)
	}
	return a.answerFrom(found)
}

func (a *attempt) read(ctx context.Context) (record, error) {
	ctx, cancel := a.cleanupContext(ctx)
	defer cancel()
	return a.store.read(ctx, *a.claim)
}

// answerFrom answers from a record that this attempt does not hold.
func (a *attempt) answerFrom(found record) (response, error) {
	switch {
	case found.status != "" && !a.claim.matches(found):
		return a.refuse(Reused, ErrKeyReused)
	// An in-flight record of this attempt's own is a late copy of its claim, which landed after its release.
	case found.status == "", found.status == statusInFlight && found.holder == a.claim.holder:
		if a.report.Err != nil {
			return a.refuse(Failed, a.report.Err)
		}
		return a.refuse(Failed, asUnavailable(errNotHeld))
	case found.status != statusCompleted:
		return a.refuse(InFlight, ErrInFlight)
	}
	a.report.Outcome = Executed
	if found.holder != a.claim.holder {
		a.report.Outcome = Replayed
	}
	if found.bodyDropped {
		return found.response, ErrResultNotKept
	}
	return found.response, nil
}

// completed is the record that keeps a response, or nil without a key.
func (a *attempt) completed(res response) *record {
	if a.claim == nil {
		return nil
	}
	kept, whole := res.kept(a.cfg.KeepHeaders)
	return &record{claim: *a.claim, status: statusCompleted, response: kept, bodyDropped: !whole}
}

func (a *attempt) succeed(res response) (response, error) {
	a.report.Outcome = Executed
	if a.claim == nil {
		a.report.Outcome = Unkeyed
	}
	return res, nil
}

func (a *attempt) refuse(outcome Outcome, err error) (response, error) {
	a.report.Outcome = outcome
	return response{}, err
}
