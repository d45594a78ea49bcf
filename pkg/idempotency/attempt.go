package idempotency

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// An attempt takes one try of a request through the protocol: claim the key, run the work, then commit or release.
// The middleware and [Do] each create an attempt, give it their work, and translate its ending.
type attempt struct {
	*Guard
	deadline deadline
	// claim is nil for a request without a key. Such a request runs and commits, but has no record and no lease.
	claim   *claim
	work    func(context.Context) ending
	maxRuns int
	// onPanic is the ending that a panic of the work counts as.
	onPanic ending

	lease    *lease
	steps    *stepResults
	calls    stepCalls
	runs     int
	tookOver bool

	// fault is the first failure to report even if the answer does not show it, such as a failed save.
	fault   error
	faultMu sync.Mutex
}

// An ending says how an attempt ended, and what to answer.
//
// The work proposes one: Executed to store its response, or Released to free the key. The attempt replaces that ending
// if it cannot carry it out.
type ending struct {
	outcome  Outcome
	response response
	// err is the guard's reason to answer with an error in place of the response.
	err error
	// workErr is an error that the work returned. The caller gets it back unchanged.
	workErr error
}

// succeeded tells whether the staged writes should commit. An error response can be stored, but its writes never are.
func (e ending) succeeded() bool {
	return e.outcome == Executed && e.response.status < http.StatusBadRequest
}

// invitesCorrection tells whether the caller may follow this answer with a changed request under the same key.
func (e ending) invitesCorrection() bool {
	isCallersError := e.response.status != 0 && e.response.status < http.StatusInternalServerError
	return e.outcome == Released && (isCallersError || isRefusal(e.err))
}

func (g *Guard) newAttempt(ctx context.Context) *attempt {
	return &attempt{
		Guard:    g,
		deadline: newDeadline(ctx, g.cfg),
		maxRuns:  g.cfg.MaxRuns,
		onPanic:  ending{outcome: Released},
		calls:    stepCalls{latest: map[string]*stepCall{}},
	}
}

// execute is the whole protocol. Cancelling ctx cancels only the work: a claim or a commit is never left half way.
func (a *attempt) execute(ctx context.Context) ending {
	workCtx, cancel := a.deadline.forWork(ctx)
	defer cancel()
	ctx = context.WithoutCancel(ctx)

	// 1. Claim the key.
	previous, claimed, err := a.claimKey(ctx)
	switch {
	case errors.Is(err, ErrInFlight):
		return ending{outcome: InFlight, err: err}
	case err != nil:
		return a.finish(ctx, ending{outcome: Failed, err: err})
	case !claimed:
		return a.answerFrom(previous)
	}
	if err := a.steps.upgradeLegacy(ctx); err != nil {
		return a.finish(ctx, ending{outcome: Failed, err: err})
	}

	// 2. Run the work, and 3. commit its writes with its response. Run again if DynamoDB cancels the transaction.
	var end ending
	var writes []stagedWrite
	err = retry(workCtx, a.maxRuns, isCancellation, func() error {
		end, writes = a.runWork(workCtx)
		if len(writes) == 0 {
			return nil
		}
		return a.commit(ctx, end.response, writes)
	})

	// 4. Unless that committed, store the response by itself, or release the key.
	switch {
	case len(writes) == 0:
		return a.finish(ctx, end)
	case err == nil:
		return end
	case isRefusal(err):
		return a.finish(ctx, ending{outcome: Released, err: err})
	case errors.Is(err, errConditionFailed):
		return a.answerFromTable(ctx)
	}
	a.note(err) // it is reported even if the commit turns out to have landed
	return a.finish(ctx, ending{outcome: Failed, err: err})
}

// claimKey takes the lease if the key is free. Either way, it returns the record that was in the table.
func (a *attempt) claimKey(ctx context.Context) (previous record, claimed bool, err error) {
	a.steps = newStepResults(a.store, a.claim)
	if a.claim == nil {
		return record{}, true, nil
	}
	ctx, cancel := a.deadline.forWork(ctx)
	defer cancel()
	a.lease = newLease(a.store, *a.claim, a.cfg.MaxLease)
	previous, claimed, err = a.store.claim(ctx, *a.claim, a.lease.end())
	if claimed {
		a.tookOver = previous.Status == statusInFlight && previous.Owner != a.claim.owner
		a.steps.inherit(previous)
	}
	return previous, claimed, err
}

// runWork calls the work once, and renews the lease meanwhile. It returns the staged writes only if they should commit.
func (a *attempt) runWork(ctx context.Context) (ending, []stagedWrite) {
	a.runs++
	current := &run{attempt: a}
	stopRenewing := a.lease.keepAlive(ctx, a.note)
	panicked := true
	defer func() {
		stopRenewing()
		// The panic is not recovered, so it reaches the caller with its stack.
		if panicked {
			_, _ = current.close()
			a.finish(context.WithoutCancel(ctx), a.onPanic)
		}
	}()
	end := a.work(withRun(ctx, current))
	panicked = false

	writes, err := current.close()
	a.note(err)
	switch {
	case err != nil && end.succeeded():
		return ending{outcome: Released, err: err}, nil
	case err != nil:
		// The work's own error is the answer. It is never stored, because Stage or Once may have caused it.
		end.outcome = Released
	case end.succeeded():
		return end, writes
	}
	return end, nil
}

func (a *attempt) commit(ctx context.Context, res response, writes []stagedWrite) error {
	ctx, cancel := a.deadline.forCommit(ctx)
	defer cancel()
	return a.store.commit(ctx, a.completion(res), writes)
}

// completion returns the write that stores the response, or nil for a request without a key.
func (a *attempt) completion(res response) *types.Put {
	if a.claim == nil {
		return nil
	}
	return a.store.completion(*a.claim, res.forReplay(a.cfg.KeepHeaders), a.steps.itemKeys())
}

// finish stores the response or releases the key, for an attempt that has no confirmed commit.
//
// If a commit got no reply, the release decides what became of it. After a release, a late commit fails its condition,
// and after a commit, the release fails.
func (a *attempt) finish(ctx context.Context, end ending) ending {
	// A request that has used up its time before running leaves the key to its lease.
	if a.claim == nil || (a.runs == 0 && a.deadline.hasPassed()) {
		return end
	}
	err := a.saveOrRelease(ctx, end)
	if errors.Is(err, errConditionFailed) {
		if a.runs == 0 { // the claim never landed
			return end
		}
		// This attempt's commit may have landed after all, or another attempt's. Every caller gets that one response.
		var found record
		found, err = a.read(ctx)
		if found.Status == statusCompleted && a.claim.matches(found) {
			return a.answerFrom(found)
		}
		if end.outcome == Executed {
			a.note(cmp.Or(err, errConditionFailed))
		}
	}
	a.note(err)
	// The key is still taken, so the corrected request would get 422. Ask for a retry of this one.
	if err != nil && end.invitesCorrection() {
		return ending{outcome: Failed, err: err}
	}
	// A success is sent even if it could not be stored. The work has acted, and an error would invite a second run.
	return end
}

func (a *attempt) saveOrRelease(ctx context.Context, end ending) error {
	bound := a.deadline.forCleanup
	if end.outcome == Executed || end.invitesCorrection() {
		bound = a.deadline.forCommit
	}
	ctx, cancel := bound(ctx)
	defer cancel()
	if end.outcome == Executed {
		return a.store.save(ctx, a.completion(end.response))
	}
	return a.release(ctx)
}

// release frees the key. It deletes the record, unless a later attempt could need what the record says about steps.
func (a *attempt) release(ctx context.Context) error {
	if running := a.calls.running(); running != nil {
		go a.releaseAfter(context.WithoutCancel(ctx), running)
		return nil
	}
	if !a.calls.anyBegun() && !a.steps.isInherited {
		err := a.store.delete(ctx, *a.claim)
		// After a claim that got no reply, the record can turn out to be an earlier attempt's. That record must stay.
		if !errors.Is(err, errConditionFailed) || a.runs > 0 {
			return err
		}
	}
	return a.steps.vacate(ctx, a.calls.anyBegun())
}

// releaseAfter keeps the key until the steps that outlived the work have returned, so that a retry cannot run them
// at the same time. Steps outlive the work under http.TimeoutHandler, for example.
func (a *attempt) releaseAfter(ctx context.Context, running []*stepCall) {
	stopRenewing := a.lease.keepAlive(ctx, a.note)
	for _, c := range running {
		<-c.done
	}
	stopRenewing()
	_ = a.steps.vacate(ctx, true) // the request has been answered, and if this fails the lease runs out
}

// answerFromTable answers after the lease was lost, either to this attempt's own commit or to another attempt.
func (a *attempt) answerFromTable(ctx context.Context) ending {
	found, err := a.read(ctx)
	if err != nil {
		return ending{outcome: Failed, err: err}
	}
	return a.answerFrom(found)
}

func (a *attempt) read(ctx context.Context) (record, error) {
	ctx, cancel := a.deadline.forCleanup(ctx)
	defer cancel()
	return a.store.read(ctx, a.claim.id)
}

// answerFrom answers from a record whose lease this attempt does not own.
func (a *attempt) answerFrom(found record) ending {
	isFree := found.Status == ""
	isOwn := found.Owner == a.claim.owner
	isBoundToAnother := found.Bound != "" && found.Bound != a.claim.fingerprint
	switch {
	case isBoundToAnother, !isFree && !a.claim.matches(found):
		return ending{outcome: Reused, err: ErrKeyReused}
	// An in-flight record of this attempt is a delayed copy of its claim, which landed after it had lost the key.
	case isFree, isOwn && found.Status == statusInFlight:
		return ending{outcome: Failed, err: errConditionFailed}
	case found.Status != statusCompleted:
		return ending{outcome: InFlight, err: ErrInFlight}
	}
	stored, err := found.response()
	if err != nil {
		return ending{outcome: Failed, err: err}
	}
	end := ending{outcome: Replayed, response: stored}
	if isOwn {
		end.outcome = Executed
	}
	if found.BodyDropped {
		end.err = ErrResultNotKept
	}
	return end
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
