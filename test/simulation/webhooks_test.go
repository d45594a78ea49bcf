package simulation

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/internal/worker"
)

// A receiver keeps a copy from its deliveries alone. While it is flaky it refuses some, hangs on some, and takes some
// without its answer getting through.
type receiver struct {
	*episode
	mu      sync.Mutex
	isFlaky bool
	apitest.Copy
	last int
	seen map[string]bool
}

func (r *receiver) RoundTrip(request *http.Request) (*http.Response, error) {
	var change api.Change
	if err := json.NewDecoder(request.Body).Decode(&change); err != nil || attemptOf(request.Context()).dead.Load() {
		return nil, io.ErrUnexpectedEOF
	}
	time.Sleep(r.upTo(300 * time.Millisecond))
	r.mu.Lock()
	luck := r.intN(30)
	if !r.isFlaky {
		luck = 3
	}
	if id := request.Header.Get("Webhook-Id"); luck > 1 && !r.seen[id] {
		if number, _ := strconv.Atoi(strings.TrimPrefix(change.ID, "chg_")); number != r.last+1 {
			r.t.Errorf("a receiver missed a change: it got %d after %d", number, r.last)
		}
		r.seen[id], r.last = true, r.last+1
		r.Apply(api.Changes{Data: []api.Change{change}})
	}
	r.mu.Unlock()
	switch luck {
	case 0:
		return &http.Response{StatusCode: http.StatusBadGateway, Body: http.NoBody}, nil
	case 1:
		<-request.Context().Done()
		fallthrough
	case 2:
		return nil, io.ErrUnexpectedEOF
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

// deliverWebhooks has clerks at work, and three workers at once whose calls fail and who die.
func (e *episode) deliverWebhooks() {
	e.instances = append(e.instances, e.newInstance(0), e.newInstance(time.Second))
	desk, r := &desk{episode: e, apiKey: e.NewAgency()}, &receiver{episode: e, isFlaky: true, seen: map[string]bool{}}
	e.succeed(request{apiKey: desk.apiKey, path: "/v1/webhooks", key: "endpoint", body: `{"url":"https://example.com"}`})
	var jobs sync.WaitGroup
	var work func(plan, func(context.Context, worker.Worker) error)
	work = func(p plan, do func(context.Context, worker.Worker) error) {
		a := &attempt{
			world:    e.world,
			instance: e.instances[0],
			plan:     p,
			deadline: time.Now().Add(worker.Timeout),
			hangUp:   func() {},
		}
		ctx, cancel := context.WithDeadline(context.WithValue(e.t.Context(), attemptKey{}, a), a.deadline)
		defer cancel()
		cfg, skew := e.Config(e.network, e.dynamoDB), e.upTo(2*time.Second)-time.Second
		cfg.Now = func() time.Time { return time.Now().Add(skew) }
		service, err := app.New(cfg)
		if err != nil {
			e.t.Error(err)
			return
		}
		w := service.Worker(r, func(context.Context, telemetry.Delivery) {})
		w.Invoke = func(_ context.Context, job webhooks.Job) error {
			jobPlan := p
			if p != nil {
				jobPlan = e.randomFaults()
			}
			after(&jobs, e.upTo(100*time.Millisecond), func() {
				work(jobPlan, func(ctx context.Context, w worker.Worker) error { return w.RunJob(ctx, job) })
			})
			return nil
		}
		if err := do(ctx, w); err != nil && p == nil {
			e.t.Error(err)
		}
	}
	onSchedule := func(ctx context.Context, w worker.Worker) error {
		_, err := w.DispatchDue(ctx)
		return err
	}
	onStream := func(ctx context.Context, w worker.Worker) error { return w.Trigger(ctx, desk.apiKey.AgencyID) }
	var busy sync.WaitGroup
	for n := range 3 {
		after(&busy, e.upTo(time.Second), func() { desk.work(n) })
		after(&busy, e.upTo(time.Second), func() {
			for range 25 {
				work(e.randomFaults(), []func(context.Context, worker.Worker) error{onStream, onSchedule}[e.intN(2)])
				time.Sleep(e.upTo(8 * time.Second))
			}
		})
	}
	busy.Wait()
	e.runSchedule()
	r.mu.Lock()
	r.isFlaky = false
	r.mu.Unlock()
	for range 65 {
		time.Sleep(time.Minute)
		work(nil, onSchedule)
	}
	jobs.Wait()
	e.WantCopy(desk.apiKey.AgencyID, &r.Copy)
}

func TestFlakyReceiversEndWithACopyOfTheTable(t *testing.T) {
	forEachSeed(t, *requests/500, (*episode).deliverWebhooks)
}
