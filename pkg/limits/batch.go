package limits

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A request waits for one decision.
type request struct {
	ctx      context.Context
	policies []Policy
	cost     int
	// hasCalled tells that a write has been made for the request, so its refusal is not from memory alone.
	hasCalled bool
	done      chan outcome
	// left is closed when the caller has stopped waiting.
	left chan struct{}
}

type outcome struct {
	decision Decision
	err      error
}

// queues has an entry for each key with a write in flight. It lists the requests that have come since.
type queues struct {
	mu      sync.Mutex
	waiting map[keyHash][]*request
}

// join queues the request if a write for its key is in flight. If not, the caller must make one, and then call next.
func (q *queues) join(key keyHash, r *request) (queued bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, queued = q.waiting[key]; queued {
		q.waiting[key] = append(q.waiting[key], r)
	} else {
		q.waiting[key] = nil
	}
	return queued
}

// next takes the key's waiting requests. If it returns any, the caller must decide them, and then call next again.
func (q *queues) next(key keyHash) []*request {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.waiting[key]
	if q.waiting[key] = nil; batch == nil {
		delete(q.waiting, key)
	}
	return batch
}

// submit decides a request at once if its key is idle, and otherwise with the others that wait for the key.
func (l *Limiter) submit(key keyHash, r *request) {
	if l.cfg.Unbatched {
		l.decide(r.ctx, key, []*request{r})
		return
	}
	if l.queues.join(key, r) {
		return
	}
	defer func() {
		if batch := l.queues.next(key); batch != nil {
			go l.drain(key, batch)
		}
	}()
	l.decide(r.ctx, key, []*request{r})
}

func (l *Limiter) drain(key keyHash, batch []*request) {
	for ; batch != nil; batch = l.queues.next(key) {
		// The write belongs to the whole batch, so no one caller can cancel it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(batch[0].ctx), l.cfg.Timeout)
		l.decide(ctx, key, batch)
		cancel()
		// Let the callers wake before the next batch is taken. Otherwise busy callers would split into two groups that
		// take turns, each with half the rate.
		for _, r := range batch {
			<-r.left
		}
		runtime.Gosched()
	}
}

var errNoItem = errors.New(
	"the write was refused without its item: the engine must support ReturnValuesOnConditionCheckFailure",
)

// decide answers every request of a batch. One write is enough, unless the batch turns out to fit only in part.
func (l *Limiter) decide(ctx context.Context, key keyHash, batch []*request) {
	now := l.cfg.Now()
	last, _ := l.snapshots.Get(key)
	for {
		known := l.knownTally(last, now)
		var chosen []*request
		if chosen, batch = choose(batch, known, now); len(chosen) == 0 {
			return
		}
		ch := chargeOf(chosen)
		seen, charged, err := l.counters.charge(ctx, key, now, ch, last)
		if err == nil && !charged && ch.fits(l.cfg.Policies, seen.tally, now) {
			err = errNoItem
		}
		if err != nil {
			for _, r := range slices.Concat(chosen, batch) {
				r.done <- outcome{err: err}
			}
			return
		}
		l.snapshots.Add(key, &seen)
		late := l.isLate(now)
		if charged && !late {
			admit(chosen, seen.tally, now, ch.cost)
		} else {
			batch = slices.Concat(chosen, batch)
		}
		for _, r := range batch {
			r.hasCalled = true
		}
		if last == nil {
			_ = l.counters.sweep(ctx, seen, now) // the next process to see the item tries again
		}
		if last = &seen; late {
			now = l.cfg.Now()
		}
	}
}

// isLate tells that a write took longer than sliding windows allow for. The counters that it was checked against
// may have been removed meanwhile, so it does not count as an admission.
func (l *Limiter) isLate(sent time.Time) bool {
	return l.slides && l.cfg.Now().Sub(sent) > l.cfg.MaxClockSkew
}

// choose answers the requests that have gone or cannot fit. Of the others it chooses, in order, those that fit
// together, and returns the rest to wait for the result.
func choose(batch []*request, known tally, now time.Time) (chosen, rest []*request) {
	total := 0
	for _, r := range batch {
		switch {
		case !known.fits(r.policies, now, r.cost):
			d := refused(r.policies, known, now, r.cost)
			d.Remembered = !r.hasCalled
			r.done <- outcome{decision: d}
		case r.ctx.Err() != nil:
			r.done <- outcome{err: r.ctx.Err()}
		case r.cost <= math.MaxInt-total && known.fits(r.policies, now, total+r.cost):
			chosen, total = append(chosen, r), total+r.cost
		default:
			rest = append(rest, r)
		}
	}
	return chosen, rest
}

// chargeOf returns the charge that holds only if each request, taken in order, fits its own quotas.
func chargeOf(chosen []*request) charge {
	ch := charge{atMost: slices.Repeat([]int{math.MaxInt}, len(chosen[0].policies))}
	for _, r := range chosen {
		ch.cost += r.cost
		for i, p := range r.policies {
			ch.atMost[i] = min(ch.atMost[i], p.Quota-ch.cost)
		}
	}
	return ch
}

func (ch charge) fits(policies []Policy, t tally, now time.Time) bool {
	for i, p := range policies {
		if t[i].usedIn(p, p.slotAt(now)) > ch.atMost[i] {
			return false
		}
	}
	return true
}

// admit gives each request the decision that it would have had from a write of its own.
func admit(chosen []*request, after tally, now time.Time, total int) {
	later := total
	for _, r := range chosen {
		later -= r.cost
		r.done <- outcome{decision: admitted(r.policies, after.plus(r.policies, now, -later), now, r.cost)}
	}
}

// wait prefers an answer that has arrived to the end of the context.
func (r *request) wait() outcome {
	defer close(r.left)
	select {
	case result := <-r.done:
		return result
	case <-r.ctx.Done():
	}
	select {
	case result := <-r.done:
		return result
	default:
		return outcome{err: r.ctx.Err()}
	}
}
