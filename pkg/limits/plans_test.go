package limits_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

func configured(
	t *testing.T,
	db *testdb.DB,
	cfg limits.Config,
	interceptors ...dynamotest.Interceptor,
) *limits.Limiter {
	t.Helper()
	cfg.Client = db.Client(interceptors...)
	cfg.Table = db.Tables.Limits
	limiter, err := newShaped(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return limiter
}

func TestCostsPeeksAndAChangeOfPlan(t *testing.T) {
	t.Parallel()
	for _, sliding := range []bool{false, true} {
		var calls dynamotest.Recorder
		quota := 10
		limiter := configured(t, testdb.New(t), limits.Config{
			Policies: []limits.Policy{{Name: "minute", Quota: 1, Window: time.Minute, Sliding: sliding}},
			Quotas:   func(context.Context, string) (map[string]int, error) { return map[string]int{"minute": quota}, nil },
			Now:      new(dynamotest.Clock).Now,
		}, calls.Intercept)
		const peek = -100
		for _, step := range []struct {
			quota, cost, remaining, calls int
			allowed, invalid              bool
		}{
			{quota: 10, cost: peek, allowed: true, remaining: 10, calls: 1},
			{quota: 10, cost: 7, allowed: true, remaining: 3, calls: 1},
			{quota: 10, cost: 4, remaining: 3},
			{quota: 10, cost: 3, allowed: true, calls: 1},
			{quota: 10, cost: peek, calls: 1},
			{quota: 10, cost: 11, invalid: true},
			{quota: 10, cost: -1, invalid: true},
			{quota: 15, cost: 1, allowed: true, remaining: 4, calls: 1},
			{quota: 5, cost: 1},
		} {
			quota = step.quota
			var d limits.Decision
			var err error
			if step.cost == peek {
				d, err = limiter.Peek(t.Context(), "customer")
			} else {
				d, err = limiter.AllowN(t.Context(), "customer", step.cost)
			}
			made := len(calls.Take())
			if d.Allowed != step.allowed || d.Remaining != step.remaining || made != step.calls ||
				errors.Is(err, limits.ErrInvalidCost) != step.invalid || (err != nil) != step.invalid {
				t.Errorf("sliding %t, %+v: got %+v (%v) in %d calls", sliding, step, d, err, made)
			}
		}
	}
}

func TestAHotKeySharesWritesAndStaysExact(t *testing.T) {
	t.Parallel()
	for _, sliding := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var calls dynamotest.Recorder
			slow := func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
				time.Sleep(4 * time.Millisecond)
				return send()
			}
			db := testdb.Embedded(t)
			cfg := limits.Config{
				Policies: []limits.Policy{{Name: "hour", Quota: 9001, Window: time.Hour, Sliding: sliding}},
			}
			instances := []*limits.Limiter{
				configured(t, db, cfg, calls.Intercept, slow),
				configured(t, db, cfg, calls.Intercept, slow),
			}
			var mu sync.Mutex
			var wg sync.WaitGroup
			remainders := map[int]bool{}
			for caller := range 200 {
				wg.Go(func() {
					for range 50 {
						d, err := instances[caller%2].Allow(t.Context(), "hot")
						mu.Lock()
						if err != nil || (d.Allowed && remainders[d.Remaining]) {
							t.Errorf("got %+v (%v)", d, err)
						} else if d.Allowed {
							remainders[d.Remaining] = true
						}
						mu.Unlock()
					}
				})
			}
			wg.Wait()
			if writes := len(calls.Take()); len(remainders) != 9001 || writes > 10_000/20 {
				t.Errorf("%d admitted in %d writes", len(remainders), writes)
			}
		})
	}
}

func TestALoneRequestWaitsForNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter := configured(t, testdb.Embedded(t), limits.Config{Policies: burstAndMinute})
		start := time.Now()
		for range 3 {
			if d, err := limiter.Allow(t.Context(), "customer"); !d.Allowed || time.Since(start) > 0 {
				t.Errorf("%+v (%v) after %s on the fake clock", d, err, time.Since(start))
			}
		}
	})
}

func TestACancelledCallerFailsNobodyElse(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter := configured(t, testdb.Embedded(t), limits.Config{Policies: burstAndMinute},
			func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
				select {
				case <-time.After(10 * time.Millisecond):
					return send()
				case <-c.Context.Done():
					return dynamotest.Reply{}, c.Context.Err()
				}
			})
		var wg sync.WaitGroup
		// The first gives up during its own write, and the second during the write that it shares with the third.
		for _, patience := range []time.Duration{5 * time.Millisecond, 8 * time.Millisecond, time.Second} {
			wg.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if d, err := limiter.Allow(ctx, "customer"); d.Allowed != (patience == time.Second) {
					t.Errorf("after %s: %+v (%v)", patience, d, err)
				}
			})
			synctest.Wait()
		}
		wg.Wait()
	})
}

func TestStackedLimitersListAllPoliciesAndReportTheTightest(t *testing.T) {
	t.Parallel()
	db := testdb.New(t)
	now := new(dynamotest.Clock).Now
	wrap := func(p limits.Policy, next http.Handler) http.Handler {
		return limits.Middleware{
			Limiter: configured(t, db, limits.Config{Policies: []limits.Policy{p}, Now: now}),
			Key:     func(*http.Request) string { return "k" },
			Cost:    func(r *http.Request) int { return len(r.URL.Path) },
		}.Wrap(next)
	}
	handler := wrap(limits.Policy{Name: "address", Quota: 6, Window: time.Hour},
		wrap(limits.Policy{Name: "customer", Quota: 3, Window: time.Minute}, http.NotFoundHandler()))
	for _, step := range []struct{ path, want string }{
		{path: "/a", want: `404 "address";r=4;t=3600 `},
		{path: "/", want: `404 "customer";r=0;t=60 `},
		{path: "/", want: `429 "customer";r=0;t=60 60`},
		{path: "/a", want: `429 "address";r=0;t=3600 3600`},
	} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, step.path, nil))
		got := fmt.Sprint(w.Code, " ", w.Header().Get("RateLimit"), " ", w.Header().Get("Retry-After"))
		if policies := w.Header().Get("RateLimit-Policy"); got != step.want ||
			policies != `"address";q=6;w=3600, "customer";q=3;w=60` {
			t.Errorf("got %s with %s, want %s", got, policies, step.want)
		}
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/too-costly", nil))
	if w.Code != 400 ||
		w.Header().Get("Retry-After") != "" {
		t.Errorf("a cost that can never fit got %d %v", w.Code, w.Header())
	}
}

func TestItemsStaySmall(t *testing.T) {
	t.Parallel()
	second := limits.Policy{Name: "second", Quota: 1000, Window: time.Second}
	hour := limits.Policy{Name: "hour", Quota: 100_000, Window: time.Hour}
	sliding := []limits.Policy{
		{
			Name:    "burst",
			Quota:   10,
			Window:  time.Second,
			Sliding: true,
		},
		{Name: "minute", Quota: 300, Window: time.Minute, Sliding: true},
	}
	for _, c := range []struct {
		policies                    []limits.Policy
		gap                         time.Duration
		writes, instances, maxBytes int
	}{
		{policies: []limits.Policy{second, hour}, gap: time.Second, writes: 150, instances: 3, maxBytes: 1024},
		{policies: []limits.Policy{second, hour}, gap: 9 * time.Second, writes: 120, instances: 120, maxBytes: 1024},
		{policies: []limits.Policy{second, {Name: "day", Quota: 50_000, Window: 24 * time.Hour}}, gap: 400 * time.Second, writes: 120, instances: 3, maxBytes: 1024},
		{policies: sliding, gap: 220 * time.Millisecond, writes: 40, instances: 3, maxBytes: 1024},
		{policies: sliding, gap: time.Hour, writes: 8, instances: 1, maxBytes: 1024},
		{policies: sliding, gap: time.Hour, writes: 20, instances: 20, maxBytes: 2 << 10},
	} {
		var clock dynamotest.Clock
		db := testdb.New(t)
		largest := 0
		var instances []*limits.Limiter
		for range c.instances {
			instances = append(instances, configured(t, db, limits.Config{Policies: c.policies, Now: clock.Now}))
		}
		for n := range c.writes {
			clock.Advance(c.gap)
			if d, err := instances[n%c.instances].Allow(t.Context(), "customer"); !d.Allowed {
				t.Fatalf("%+v: %+v (%v)", c, d, err)
			}
			largest = max(largest, dynamotest.Size(db.Items(t, db.Tables.Limits)[0]))
		}
		t.Logf("%+v: %d bytes", c, largest)
		if largest > c.maxBytes {
			t.Errorf("%+v: the item grew to %d bytes", c, largest)
		}
	}
}
