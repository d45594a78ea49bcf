package client

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"
)

// A pacer decides when the requests of one budget may go.
//
// If the agency has no other callers, the API admits the next request unless the last response said r=0, and in that
// case waiting t seconds is enough. This rule is all that is needed to send requests one at a time. To have several in
// flight, the pacer also keeps a lower bound on each policy's remaining quota, because a response reports only one policy.
type pacer struct {
	// reserve is Transport.Reserve. If it is set, requests go one at a time, and none goes before notBefore.
	reserve   float64
	notBefore time.Time

	mu       sync.Mutex
	learned  bool // some response has shown what the policies are, or that there are none
	policies map[string]*policyState
	inFlight int
	finished int
	changed  chan struct{} // closed and replaced whenever a request finishes
}

type policyState struct {
	quota  int
	window time.Duration
	// reports are the responses about this policy whose window may still be open.
	reports []report
	// unreported are the recent requests that got no response, or a response about another policy.
	unreported []unreportedRequest
}

type report struct {
	remaining int
	until     time.Time
	// unseen counts the requests that got no rate-limit headers, and that the server may have counted after this one.
	unseen int
}

// An unreportedRequest may have spent quota, but brought no news of how much is left.
type unreportedRequest struct {
	// order is the number of requests that had finished before it.
	order int
	until time.Time
}

func newPacer(reserve float64) *pacer {
	return &pacer{reserve: reserve, policies: map[string]*policyState{}, changed: make(chan struct{})}
}

// wait blocks until a request may go. Call finish with its response, or nil if it has none.
func (p *pacer) wait(ctx context.Context) (finish func(*http.Response), err error) {
	for {
		p.mu.Lock()
		ready, nextExpiry := p.ready(time.Now())
		changed := p.changed
		finishedBefore := p.finished
		if ready {
			p.inFlight++
		}
		p.mu.Unlock()
		if ready {
			return func(res *http.Response) { p.finish(res, finishedBefore) }, nil
		}
		var expired <-chan time.Time
		if !nextExpiry.IsZero() {
			expired = time.After(time.Until(nextExpiry))
		}
		select {
		case <-changed:
		case <-expired:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// ready tells whether a request may go now. If not, it also returns when to check again.
func (p *pacer) ready(now time.Time) (ready bool, nextExpiry time.Time) {
	if now.Before(p.notBefore) {
		return false, p.notBefore
	}
	ready = p.inFlight == 0 || (p.learned && p.reserve == 0)
	for _, policy := range p.policies {
		policy.forget(now)
		exhausted := slices.ContainsFunc(policy.reports, func(r report) bool { return r.remaining == 0 })
		if exhausted || (p.inFlight > 0 && policy.leastLeft() <= p.inFlight) {
			ready = false
			expiry := policy.nextExpiry()
			if nextExpiry.IsZero() || (!expiry.IsZero() && expiry.Before(nextExpiry)) {
				nextExpiry = expiry
			}
		}
	}
	return ready, nextExpiry
}

func (p *pacer) finish(res *http.Response, finishedBefore int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	var reported []limitItem
	if res != nil {
		for _, item := range parseLimits(res.Header, "RateLimit-Policy", "q", "w") {
			if p.policies[item.name] == nil {
				p.policies[item.name] = &policyState{}
			}
			p.policies[item.name].quota = item.count
			p.policies[item.name].window = item.period
		}
		p.learned = p.learned || len(p.policies) > 0 || res.StatusCode < http.StatusBadRequest
		reported = parseLimits(res.Header, "RateLimit", "r", "t")
		if reported == nil {
			// A proposed revision of the header's draft renames r and t to a and w.
			reported = parseLimits(res.Header, "RateLimit", "a", "w")
		}
	}
	for name, policy := range p.policies {
		if i := slices.IndexFunc(reported, func(item limitItem) bool { return item.name == name }); i >= 0 {
			policy.addReport(report{remaining: reported[i].count, until: now.Add(reported[i].period)}, finishedBefore)
			if p.reserve > 0 {
				p.notBefore = now.Add(reserveWait(p.reserve, policy, reported[i]))
			}
		} else if res == nil || res.StatusCode != http.StatusTooManyRequests { // a refusal spends nothing
			policy.addUnreported(unreportedRequest{order: p.finished, until: now.Add(policy.window)})
		}
	}
	p.inFlight--
	p.finished++
	close(p.changed)
	p.changed = make(chan struct{})
}

func (s *policyState) addReport(r report, finishedBefore int) {
	for _, request := range s.unreported {
		if request.order >= finishedBefore {
			r.unseen++
		}
	}
	s.reports = append(s.reports, r)
}

func (s *policyState) addUnreported(request unreportedRequest) {
	s.unreported = append(s.unreported, request)
	for i := range s.reports {
		s.reports[i].unseen++
	}
}

func (s *policyState) forget(now time.Time) {
	s.reports = slices.DeleteFunc(s.reports, func(r report) bool { return !now.Before(r.until) })
	s.unreported = slices.DeleteFunc(
		s.unreported,
		func(request unreportedRequest) bool { return !now.Before(request.until) },
	)
}

// leastLeft is a lower bound on the remaining quota, if there are no other callers. It ignores the requests in flight.
func (s *policyState) leastLeft() int {
	if len(s.reports) == 0 {
		return s.quota - len(s.unreported)
	}
	least := s.quota
	for _, r := range s.reports {
		least = min(least, r.remaining-r.unseen)
	}
	return least
}

func (s *policyState) nextExpiry() time.Time {
	var expiries []time.Time
	for _, r := range s.reports {
		expiries = append(expiries, r.until)
	}
	if len(s.unreported) > 0 {
		expiries = append(expiries, s.unreported[0].until)
	}
	if len(expiries) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(expiries, time.Time.Compare)
}
