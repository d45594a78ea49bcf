package limits

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A request waits for one decision.
type request struct {
	ctx context.Context
	demand
	// hasCalled tells that a write has been made for the request, so its refusal is not from memory alone.
	hasCalled bool
	// wasLate tells that a write for it came too late to count.
	wasLate bool
	done    chan outcome
	// left is closed when the caller has stopped waiting.
	left chan struct{}
}

type outcome struct {
	decision Decision
	// at is the date of an admission's charge.
	at  time.Time
	err error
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

// decide answers every request of a batch. One write is enough, unless the batch turns out to fit only in part.
func (l *Limiter) decide(ctx context.Context, key keyHash, batch []*request) {
	now := l.cfg.Now()
	last, _ := l.snapshots.Get(key)
	known := l.knownTally(last, now)
	for {
		chosen, rest, ch := choose(batch, known, now)
		if len(chosen) == 0 {
			return
		}
		seen, charged, err := l.counters.charge(ctx, key, now, ch, last)
		if err != nil {
			for _, r := range slices.Concat(chosen, rest) {
				r.done <- outcome{err: err}
			}
			return
		}
		slow := l.isSlow(now)
		switch {
		case !charged:
			batch = slices.Concat(chosen, rest)
		case slow && l.counters.wasOvertaken(seen, now):
			batch = slices.Concat(withoutThoseLateTwice(chosen), rest)
		default:
			batch = rest
			admit(chosen, seen.tally, now, ch)
			l.counters.sweep(ctx, &seen, now, ch)
		}
		l.snapshots.Add(key, &seen)
		for _, r := range batch {
			r.hasCalled = true
		}
		if last, known = &seen, seen.tally; slow {
			now = l.cfg.Now()
		}
	}
}

// isSlow tells that a write took longer than sliding windows allow for. If it was also overtaken, it is late: it
// has been charged, but does not count as an admission.
func (l *Limiter) isSlow(sent time.Time) bool {
	return l.slides && l.cfg.Now().Sub(sent) > l.cfg.MaxClockSkew
}

// withoutThoseLateTwice fails the requests whose second write was late, so that a slow network cannot spend a
// whole quota on them.
func withoutThoseLateTwice(late []*request) (again []*request) {
	for _, r := range late {
		if r.wasLate {
			r.done <- outcome{err: errLate}
			continue
		}
		r.wasLate, again = true, append(again, r)
	}
	return again
}

// choose answers the requests that have gone or cannot fit. Of the others it chooses, in order, those that fit
// together, and returns their charge. The rest wait for the result.
func choose(batch []*request, known tally, now time.Time) (chosen, rest []*request, ch charge) {
	ch = emptyCharge(len(known))
	for _, r := range batch {
		switch together := ch.with(r.demand); {
		case !r.fits(known, now):
			d := refused(r.demand, known, now)
			d.Remembered = !r.hasCalled
			r.done <- outcome{decision: d}
		case r.ctx.Err() != nil:
			r.done <- outcome{err: explain(r.ctx.Err())}
		case together.fits(r.policies, known, now):
			chosen, ch = append(chosen, r), together
		default:
			rest = append(rest, r)
		}
	}
	return chosen, rest, ch
}

// admit gives each request the decision that it would have had from a write of its own.
func admit(chosen []*request, after tally, now time.Time, ch charge) {
	// The tally has the whole charge, so each request sees it without the costs of those behind it.
	behind := make([]int, len(ch.costs))
	for i := range behind {
		behind[i] = -ch.costs[i]
	}
	for _, r := range chosen {
		for i, cost := range r.costs {
			behind[i] += cost
		}
		r.done <- outcome{at: now, decision: admitted(r.demand, after.plus(r.policies, now, behind), now)}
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
		return outcome{err: explain(r.ctx.Err())}
	}
}
