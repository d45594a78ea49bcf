package limits

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"time"
)

// A process has at most one write in flight for a key. Requests that arrive meanwhile queue up, and share the next.

// A request is a charge that waits for its decision.
type request struct {
	ctx    context.Context
	charge charge
	// wasLate tells that a write for the request has arrived too late to count.
	wasLate bool

	// answered is closed when decision and err are set, and returned is closed when the caller has stopped waiting.
	answered, returned chan struct{}
	decision           Decision
	err                error
}

func (r *request) answer(d Decision, err error) {
	r.decision = d
	r.err = err
	close(r.answered)
}

// wait returns the answer if there is one, even if the context has ended too.
func (r *request) wait() (Decision, error) {
	defer close(r.returned)
	select {
	case <-r.answered:
	case <-r.ctx.Done():
	}
	select {
	case <-r.answered:
		return r.decision, r.err
	default:
		return Decision{}, classify(r.ctx.Err())
	}
}

// join queues the request if a write for the key is in flight. If not, the caller must write, and then call next.
func (k *keyState) join(r *request) (queued bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	queued = k.isWriting
	if queued {
		k.waiting = append(k.waiting, r)
	}
	k.isWriting = true
	return queued
}

// next takes the waiting requests. If it returns any, the caller must decide them, and then call next again.
func (k *keyState) next() []*request {
	k.mu.Lock()
	defer k.mu.Unlock()
	batch := k.waiting
	k.waiting = nil
	k.isWriting = batch != nil
	return batch
}

// submit decides a charge at once if its key is idle, and otherwise in the key's next batch.
func (l *Limiter) submit(ctx context.Context, k *keyState, ch charge) (Decision, error) {
	r := &request{ctx: ctx, charge: ch, answered: make(chan struct{}), returned: make(chan struct{})}
	if !l.cfg.Unbatched {
		if k.join(r) {
			return r.wait()
		}
		defer func() {
			if batch := k.next(); batch != nil {
				go l.drain(k, batch)
			}
		}()
	}
	l.decide(ctx, k, []*request{r})
	return r.wait()
}

// drain decides one batch after another, until the key's queue is empty.
func (l *Limiter) drain(k *keyState, batch []*request) {
	for ; batch != nil; batch = k.next() {
		// The write belongs to the whole batch, so no single caller can cancel it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(batch[0].ctx), l.cfg.Timeout)
		l.decide(ctx, k, batch)
		cancel()
		// Let the callers run before the next batch is taken. Otherwise busy callers would split into two groups
		// that take turns, each at half the rate.
		for _, r := range batch {
			<-r.returned
		}
		runtime.Gosched()
	}
}

// decide answers every request of a batch. It writes the requests that fit the known counts as one charge. The write
// returns the true counts whether or not it succeeds, and any requests that are left are decided against those.
func (l *Limiter) decide(ctx context.Context, k *keyState, batch []*request) {
	now := l.cfg.Now()
	last := k.lastSeen()
	known := last.lowerBound(now)
	for fromMemory := true; ; fromMemory = false {
		chosen, rest, total := choose(batch, known, fromMemory, now)
		if len(chosen) == 0 {
			return
		}
		seen, charged, err := l.store.apply(ctx, k.hash, now, total, last)
		isSlow := slices.ContainsFunc(l.cfg.Policies, Policy.slides) && l.cfg.Now().Sub(now) > l.cfg.MaxClockSkew
		switch {
		case err != nil:
			for _, r := range slices.Concat(chosen, rest) {
				r.answer(Decision{}, err)
			}
			return
		case !charged:
			batch = slices.Concat(chosen, rest)
		case isSlow && l.store.wasOvertaken(seen, now):
			batch = slices.Concat(retryLateOnce(chosen), rest)
		default:
			batch = rest
			admit(chosen, total, seen.counts, now)
			l.store.sweep(ctx, &seen, total.costs)
		}
		k.remember(seen)
		last = seen
		known = seen.counts
		if isSlow {
			now = l.cfg.Now()
		}
	}
}

// choose first answers the requests that cannot fit or whose callers have gone. Of the others it chooses, in order,
// those that fit together, and returns their total. The rest must wait for the result of that charge.
func choose(batch []*request, known counts, fromMemory bool, now time.Time) (chosen, rest []*request, total charge) {
	for _, r := range batch {
		// Quotas differ if the key's plan has just changed, and one write can check only one set of them.
		hasSameQuotas := len(chosen) == 0 || slices.Equal(r.charge.policies, total.policies)
		together := total.plus(r.charge)
		switch {
		case !r.charge.fits(known, now):
			refusal := r.charge.refused(known, now)
			refusal.Remembered = fromMemory
			r.answer(refusal, nil)
		case r.ctx.Err() != nil:
			r.answer(Decision{}, classify(r.ctx.Err()))
		case hasSameQuotas && together.fits(known, now):
			chosen = append(chosen, r)
			total = together
		default:
			rest = append(rest, r)
		}
	}
	return chosen, rest, total
}

// admit gives each request the decision that it would have had from a write of its own.
func admit(chosen []*request, total charge, after counts, now time.Time) {
	running := maps.Clone(after)
	running.add(total.policies, now, total.costs.negated())
	for _, r := range chosen {
		running.add(total.policies, now, r.charge.costs)
		r.answer(r.charge.admitted(running, now), nil)
	}
}

// retryLateOnce returns the requests that may be written again after a late write, which was charged but admits nobody.
// It fails those that were late before, so that a slow network cannot spend a whole quota on them.
func retryLateOnce(late []*request) (again []*request) {
	for _, r := range late {
		if r.wasLate {
			r.answer(Decision{}, errLate)
			continue
		}
		r.wasLate = true
		again = append(again, r)
	}
	return again
}
