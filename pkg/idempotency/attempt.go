package idempotency

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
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
	// maxRuns bounds the calls of the work.
	maxRuns int
	// deadline is when the request should have been answered.
	deadline time.Time
	// reserve is the time before the deadline that is set aside to commit and respond.
	reserve time.Duration
	// leaseDeadline is how long the claim keeps the key before it must be renewed. It is deadline, except in a long job.
	leaseDeadline time.Time
	// onPanic is the result that a panic of the work counts as.
	onPanic result

	steps *steps
	lease *lease
	// fault is the first failure that the answer may not show, such as a failed save.
	fault error
	// faultMu guards fault, which steps and the lease note from goroutines of their own.
	faultMu sync.Mutex
	report  Report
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
)

// A result is what one run of the work produced: a response, or an error in its place.
type result struct {
	verdict  verdict
	response response
	err      error
}

// An ending is how an attempt came out: a response, or an error in its place.
type ending struct {
	outcome  Outcome
	response response
	err      error
}

// execute returns the response to give, or the reason why there is none.
func (a *attempt) execute(ctx context.Context) (response, error) {
	end := ending{outcome: Failed, err: ErrPanicked}
	defer func() { a.conclude(end) }()
	end = a.proceed(ctx)
	return end.response, end.err
}

// conclude is the only place that reports an outcome and its cause.
func (a *attempt) conclude(end ending) {
	if a.claim == nil && (end.outcome == Executed || end.outcome == Released) {
		end.outcome = Unkeyed
	}
	fault := a.firstFault()
	a.report.Outcome, a.report.Err, a.report.ownErr = end.outcome, fault, fault
	// An answer to what the caller sent is no failure.
	_, isRefusal := errors.AsType[refusal](end.err)
	isAnswer := isRefusal || end.outcome == InFlight || end.outcome == Reused ||
		(end.outcome == Invalid && answerTo(end.err).Status < http.StatusInternalServerError)
	if end.err != nil && !isAnswer && !errors.Is(fault, end.err) {
		a.report.Err = errors.Join(end.err, fault)
		if _, isOfWork := errors.AsType[workError](end.err); !isOfWork {
			a.report.ownErr = a.report.Err
		}
	}
}

func (a *attempt) note(fault error) {
	a.faultMu.Lock()
	defer a.faultMu.Unlock()
	a.fault = cmp.Or(a.fault, fault)
}

func (a *attempt) firstFault() error {
	a.faultMu.Lock()
	defer a.faultMu.Unlock()
	return a.fault
}

// proceed follows the protocol. When ctx is cancelled, only the work hears of it: a claim or a commit is never
// abandoned half way.
func (a *attempt) proceed(ctx context.Context) ending {
	a.steps = newSteps()
	workCtx, cancel := context.WithDeadline(ctx, a.workDeadline())
	defer cancel()
	ctx = context.WithoutCancel(ctx)

	if a.claim != nil {
		before, claimed, err := a.takeKey(ctx)
		switch {
		case errors.Is(err, ErrContended):
			return ending{outcome: InFlight, err: ErrInFlight}
		case err != nil:
			return a.abandon(ctx, err)
		case !claimed:
			return a.answerFrom(before)
		}
	}
	var end ending
	var cancelled error
	retry(workCtx, a.maxRuns, func() (again bool) {
		end, cancelled = a.runAndCommit(ctx, workCtx)
		return cancelled != nil
	})
	if cancelled != nil {
		return a.abandon(ctx, cancelled)
	}
	return end
}

// runAndCommit returns an error in place of an ending if DynamoDB cancelled the commit, so that a rerun may succeed.
func (a *attempt) runAndCommit(ctx, workCtx context.Context) (ending, error) {
	res, staged := a.runOnce(workCtx)
	if res.verdict != succeeded || len(staged) == 0 {
		return a.finishWithoutWrites(ctx, res), nil
	}
	err := a.commit(ctx, res.response, staged)
	refused, isRefusal := errors.AsType[refusal](err)
	switch {
	case err == nil:
		return ending{outcome: Executed, response: res.response}, nil
	case isRefusal:
		return a.finishWithoutWrites(ctx, result{verdict: rejected, err: refused}), nil
	case errors.Is(err, errNotHeld):
		return a.answerFromTable(ctx), nil
	case isWorthARerun(err):
		return ending{}, err
	}
	return a.abandon(ctx, err), nil
}

// takeKey claims the key. If the key is not free, it returns the record that is in the way.
func (a *attempt) takeKey(ctx context.Context) (before record, claimed bool, err error) {
	ctx, cancel := context.WithDeadline(ctx, a.workDeadline())
	defer cancel()
	a.lease = newLease(a.Guard, *a.claim, a.leaseDeadline, a.deadline)
	if before, claimed, err = a.store.claim(ctx, *a.claim, a.lease.end()); claimed {
		a.report.TookOver = before.status == statusInFlight && before.holder != a.claim.holder
		a.steps.inherit(*a.claim, before)
	}
	return before, claimed, err
}

// runOnce runs the work, renewing the lease if the work overruns.
func (a *attempt) runOnce(ctx context.Context) (res result, staged stagedWrites) {
	a.report.Runs++
	current := &run{attempt: a, calls: map[string]*stepCall{}}
	stopRenewing := a.lease.renewWhileRunning(ctx, a.note)
	returned := false
	defer func() {
		stopRenewing()
		// A panic goes on to the caller with its stack. Only the key is settled here.
		if !returned && a.claim != nil {
			a.note(a.settle(context.WithoutCancel(ctx), a.onPanic))
		}
	}()
	res = a.work(context.WithValue(context.WithValue(ctx, runKey{}, current), stepKey{}, nil))
	returned = true
	if res.verdict == succeeded {
		current.stageUnreachedSteps(ctx)
	}
	staged, err := current.close()
	if err != nil {
		a.note(err)
		// The work's own error stands, but is never kept, because its cause was not the request.
		if res.verdict == succeeded {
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
func (a *attempt) finishWithoutWrites(ctx context.Context, res result) ending {
	if a.claim == nil {
		return ending{outcome: Released, response: res.response, err: res.err}
	}
	err := a.settle(ctx, res)
	if errors.Is(err, errNotHeld) {
		// A write of this attempt may have landed after all, or another attempt's. All callers get that one result.
		var found record
		if found, err = a.read(ctx); found.status == statusCompleted && a.claim.matches(found) {
			return a.answerFrom(found)
		}
		if res.verdict == succeeded || res.verdict == failedForGood {
			a.note(cmp.Or(err, asUnavailable(errNotHeld)))
		}
	}
	a.note(err)
	switch {
	case res.verdict == succeeded || res.verdict == failedForGood:
		// The work has acted, whether or not its response was saved. An error would only invite a second run.
		return ending{outcome: Executed, response: res.response, err: res.err}
	case res.verdict == rejected && err != nil:
		return ending{outcome: Failed, err: err}
	}
	return ending{outcome: Released, response: res.response, err: res.err}
}

// settle saves the response or frees the key, as the verdict says.
func (a *attempt) settle(ctx context.Context, res result) error {
	if res.verdict == failed {
		return a.releaseAfterFailure(ctx)
	}
	ctx, cancel := a.commitContext(ctx)
	defer cancel()
	if res.verdict == rejected {
		return a.release(ctx, a.steps.bindingAfterRejection())
	}
	return a.store.save(ctx, *a.completed(res.response))
}

// abandon follows a claim or a commit that may or may not have landed. Releasing the key settles which: from
// then on, a late commit fails its condition.
func (a *attempt) abandon(ctx context.Context, cause error) ending {
	a.note(cause)
	if a.claim != nil && errors.Is(a.releaseAfterFailure(ctx), errNotHeld) && a.report.Runs > 0 {
		return a.answerFromTable(ctx)
	}
	return ending{outcome: Failed, err: cause}
}

// release frees the key. The record stays if a later attempt could need what it says about steps.
func (a *attempt) release(ctx context.Context, next binding) error {
	if _, mayExist := a.steps.state(); !mayExist {
		err := a.store.delete(ctx, *a.claim)
		// After a claim that got no answer, the record can turn out to be an earlier attempt's.
		if !errors.Is(err, errNotHeld) || a.report.Runs > 0 {
			return err
		}
	}
	return a.store.vacate(ctx, *a.claim, a.steps.unsaved(), next)
}

// releaseAfterFailure keeps the key for this request if it has begun a step, which may have acted even if it failed.
func (a *attempt) releaseAfterFailure(ctx context.Context) error {
	ctx, cancel := a.cleanupContext(ctx)
	defer cancel()
	if begun, _ := a.steps.state(); begun {
		return a.release(ctx, sameRequest)
	}
	return a.release(ctx, asBefore)
}

// answerFromTable follows the loss of the key, to this attempt's own commit or to another attempt.
func (a *attempt) answerFromTable(ctx context.Context) ending {
	found, err := a.read(ctx)
	if err != nil {
		return ending{outcome: Failed, err: err}
	}
	return a.answerFrom(found)
}

func (a *attempt) read(ctx context.Context) (record, error) {
	ctx, cancel := a.cleanupContext(ctx)
	defer cancel()
	return a.store.read(ctx, *a.claim)
}

// answerFrom answers from a record that this attempt does not hold.
func (a *attempt) answerFrom(found record) ending {
	switch {
	case found.status != "" && !a.claim.matches(found), found.bound != "" && found.bound != a.claim.identity():
		return ending{outcome: Reused, err: ErrKeyReused}
	// An in-flight record of this attempt's own is a late copy of its claim, which landed after its release.
	case found.status == "", found.status == statusInFlight && found.holder == a.claim.holder:
		return ending{outcome: Failed, err: cmp.Or(a.firstFault(), asUnavailable(errNotHeld))}
	case found.status != statusCompleted:
		return ending{outcome: InFlight, err: ErrInFlight}
	}
	end := ending{outcome: Executed, response: found.response}
	if found.holder != a.claim.holder {
		end.outcome = Replayed
	}
	if found.bodyDropped {
		end.err = ErrResultNotKept
	}
	return end
}

// completed is the record that keeps a response, or nil without a key.
func (a *attempt) completed(res response) *record {
	if a.claim == nil {
		return nil
	}
	kept, whole := res.kept()
	return &record{claim: *a.claim, status: statusCompleted, response: kept, bodyDropped: !whole}
}
