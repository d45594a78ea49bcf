package simulation

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
)

type request struct {
	apiKey     accounts.NewKey
	method     string // by default POST if there is a body, or else GET
	path, body string
	key        string
	ifMatch    string
	// addsNoActivity marks a correction, merge or erasure, or any request that may rightly be refused.
	addsNoActivity bool
	// overruns marks a job that goes on past its deadline, in a process that nothing kills.
	overruns bool
}

func (r request) build(ctx context.Context) *http.Request {
	method := http.MethodPost
	if r.body == "" {
		method = http.MethodGet
	}
	req := httptest.NewRequestWithContext(ctx, cmp.Or(r.method, method), r.path, strings.NewReader(r.body))
	req.Header.Set("Authorization", "Bearer "+r.apiKey.Secret)
	req.Header.Set("Content-Type", "application/json")
	if r.key != "" {
		req.Header.Set("Idempotency-Key", r.key)
	}
	if r.ifMatch != "" {
		req.Header.Set("If-Match", r.ifMatch)
	}
	return req
}

// A plan picks the fault, if any, of an attempt's nth HTTP request to DynamoDB.
type plan func(n int, c call) *fault

func noFaults(int, call) *fault { return nil }

// An attempt is one request to one instance, and all that became of it.
type attempt struct {
	request
	world           *world
	instance        *instance
	plan            plan
	start, deadline time.Time
	hangUp          func()

	sends              int
	faults             []string
	decidedAt          time.Time // by the instance's clock
	lastSeenAlive      time.Time // when it last sent a call before dying or ending
	doubtfulCharges    int
	appliedLate        bool
	turnedAway, cutOff bool
	response           *httptest.ResponseRecorder
	took               time.Duration

	// Faults set these, and one attempt can make several calls at once.
	dead, disconnected, metConflict atomic.Bool
}

type attemptKey struct{}

func attemptOf(ctx context.Context) *attempt { return ctx.Value(attemptKey{}).(*attempt) }

func (a *attempt) String() string {
	return fmt.Sprintf("%s key %q at %s with faults %q", a.path, a.key, a.start.Format(time.StampMilli), a.faults)
}

// status is what the caller saw: 0 for nothing.
func (a *attempt) status() int {
	if a.dead.Load() || a.disconnected.Load() {
		return 0
	}
	return a.response.Code
}

func (a *attempt) succeeded() bool { return a.status()/100 == 2 }

func (a *attempt) header(name string) string { return strings.Join(a.response.Header()[name], ",") }

func (a *attempt) seconds(header string) time.Duration {
	n, _ := strconv.Atoi(a.header(header))
	return time.Duration(n) * time.Second
}

// cutOffIfOverdue kills an attempt at its deadline, as Lambda would. The guard gives the commit of overdue work fresh
// time, so an attempt that is paused and then meets another fault may rightly still be running. No other may be.
func (a *attempt) cutOffIfOverdue() {
	a.world.mu.Lock()
	defer a.world.mu.Unlock()
	isPause := func(fault string) bool { return strings.HasPrefix(fault, pause) }
	isOther := func(fault string) bool { return !isPause(fault) }
	if a.path != "/job" && !time.Now().Before(a.deadline) &&
		slices.ContainsFunc(a.faults, isPause) && slices.ContainsFunc(a.faults, isOther) {
		a.dead.Store(true)
		a.cutOff = true
	}
}

// try makes one attempt, under the deadline that Lambda would give it.
func (w *world) try(r request, on *instance, p plan) *attempt {
	a := &attempt{request: r, world: w, instance: on, plan: p, start: time.Now(), response: httptest.NewRecorder()}
	a.deadline = a.start.Add(api.Timeout)
	ctx, cancel := context.WithDeadline(context.WithValue(w.t.Context(), attemptKey{}, a), a.deadline)
	defer cancel()
	a.hangUp = cancel
	w.mu.Lock()
	w.attempts = append(w.attempts, a)
	w.mu.Unlock()

	on.ServeHTTP(a.response, r.build(ctx))
	a.took = time.Since(a.start)
	a.cutOffIfOverdue()
	w.checkAttempt(a)
	return a
}

// retry does as the callers' guide says until it has a final answer.
func (w *world) retry(r request, next func() (*instance, plan)) *attempt {
	for tries := 1; ; tries++ {
		on, p := next()
		a := w.try(r, on, p)
		retriable := slices.Contains([]int{0, 409, 429, 503}, a.status())
		// A claim that lands after its own release holds the key, for its old body, until its lease ends.
		if a.status() == 422 &&
			w.recentRival(a, func(rival *attempt) bool { return rival.appliedLate && rival.body != a.body }) {
			retriable = true
		}
		if !retriable {
			return a
		}
		if tries == 200 {
			w.failf(a, "no final answer after %d tries", tries)
			return a
		}
		time.Sleep(a.seconds("Retry-After") + w.upTo(300*time.Millisecond))
	}
}

// recentRival tells whether another matching attempt with a's key was alive in the 15 s before it, or since.
func (w *world) recentRival(a *attempt, match func(*attempt) bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.attempts, func(other *attempt) bool {
		return other != a && other.key == a.key && a.start.Sub(other.lastSeenAlive) < 15*time.Second && match(other)
	})
}

// ingestOf and noteOf make requests whose one effect is an activity with the text id.
func ingestOf(apiKey accounts.NewKey, id string, person int) request {
	return request{apiKey: apiKey, path: api.IngestPath, key: id, body: fmt.Sprintf(
		`{"source":"simulation","type":"other","message":%q,"person":{"phone":"8888 %04d","email":"p%d@example.com"}}`,
		id,
		person,
		person,
	)}
}

func noteOf(apiKey accounts.NewKey, id, leadPath string) request {
	return request{apiKey: apiKey, path: leadPath + "/notes", key: id, body: fmt.Sprintf(`{"text":%q}`, id)}
}

func (r request) invalid() request {
	r.body = `{"unknown":1}`
	return r
}
