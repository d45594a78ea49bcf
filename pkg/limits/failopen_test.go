package limits_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

// answerAfter delays each call, unless its context ends first.
func answerAfter(delay time.Duration) dynamotest.Interceptor {
	return func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		select {
		case <-time.After(delay):
			return send()
		case <-c.Context.Done():
			return dynamotest.Reply{}, c.Context.Err()
		}
	}
}

func TestFailOpenOpensInTimeForARequestWithADeadline(t *testing.T) {
	t.Parallel()
	for _, deadline := range []time.Duration{100 * time.Millisecond, 2 * time.Second, 3 * time.Second, time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			limiter := configured(t, testdb.Embedded(t), limits.Config{Policies: fiveAnHour}, answerAfter(time.Hour))
			m := limits.Middleware{Limiter: limiter, FailOpen: true, Observe: ignore}
			start := time.Now()
			var statuses []int
			for range 6 {
				ctx, cancel := context.WithTimeout(t.Context(), deadline)
				statuses = append(statuses, serve(ctx, m).Code)
				cancel()
			}
			if fmt.Sprint(statuses) != "[204 204 204 204 204 429]" {
				t.Errorf("with a deadline of %s, got %v", deadline, statuses)
			}
			// Only the first request waits, and it leaves its handler half of the time.
			if waited, want := time.Since(start), min(deadline/2, 3*time.Second); waited != want {
				t.Errorf("with a deadline of %s, the requests waited %s, want %s", deadline, waited, want)
			}
		})
	}
}

func TestFailOpenTakesOnlyALongWaitForAnOutage(t *testing.T) {
	t.Parallel()
	for deadline, want := range map[time.Duration]string{
		10 * time.Millisecond: "[true false]", // the other key is still counted in DynamoDB
		2 * time.Second:       "[true true]",
	} {
		synctest.Test(t, func(t *testing.T) {
			var local []bool
			handler := limits.Middleware{
				Limiter:  configured(t, testdb.Embedded(t), limits.Config{Policies: fiveAnHour}, answerAfter(deadline)),
				FailOpen: true,
				Key:      func(r *http.Request) string { return r.URL.Path },
				Observe:  func(_ *http.Request, d limits.Decision, _ error) { local = append(local, d.Local) },
			}.Wrap(http.NotFoundHandler())
			hurried, cancel := context.WithTimeout(t.Context(), deadline)
			defer cancel()
			handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(hurried, http.MethodGet, "/hurried", nil))
			handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/other", nil))
			if fmt.Sprint(local) != want {
				t.Errorf("with a deadline of %s, counted locally: %v, want %s", deadline, local, want)
			}
		})
	}
}

func TestFailOpenGoesOnCountingAndSeldomWaitsForAHungStore(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		hangs := false
		m := limits.Middleware{FailOpen: true, Observe: ignore, Limiter: configured(t, testdb.Embedded(t),
			limits.Config{Policies: fiveAnHour}, func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
				if hangs {
					<-c.Context.Done()
					return dynamotest.Reply{}, c.Context.Err()
				}
				return send()
			})}
		var got []string
		next := func(count int) {
			for range count {
				w := serve(t.Context(), m)
				got = append(got, fmt.Sprint(w.Code, "/", w.Header().Get("X-RateLimit-Remaining")))
			}
		}
		next(1)
		hangs = true
		start := time.Now()
		next(3)
		if time.Since(start) > 3*time.Second {
			t.Errorf("three requests waited %s", time.Since(start))
		}
		hangs = false
		time.Sleep(time.Minute)
		next(2)
		if strings.Join(got, " ") != "204/4 204/3 204/2 204/1 204/0 429/0" {
			t.Errorf("got %s", got)
		}
		if d, err := m.Limiter.Peek(t.Context(), "customer"); d.Remaining != 3 {
			t.Errorf("DynamoDB was not used again: %+v (%v)", d, err)
		}
	})
}

func TestAThrottledKeyCostsNoOtherItsExactCount(t *testing.T) {
	t.Parallel()
	throttles := true
	limiter := configured(t, testdb.New(t), limits.Config{Policies: fiveAnHour, Now: new(dynamotest.Clock).Now},
		func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			if throttles {
				return dynamotest.Failure("ThrottlingException"), nil
			}
			return send()
		})
	var local []bool
	handler := limits.Middleware{
		Limiter: limiter, FailOpen: true, Key: func(r *http.Request) string { return r.URL.Path },
		Observe: func(_ *http.Request, d limits.Decision, _ error) { local = append(local, d.Local) },
	}.Wrap(http.NotFoundHandler())
	for _, key := range []string{"/hot", "/other", "/hot"} {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, key, nil))
		throttles = false
	}
	if fmt.Sprint(local) != "[true false true]" {
		t.Errorf("counted locally: %v", local)
	}
}

func TestFailsClosedUnlessAskedToFailOpen(t *testing.T) {
	t.Parallel()
	down := dynamotest.FailWhen(func(dynamotest.Call) bool { return true })
	limiter := newLimiter(t, testdb.New(t), nil, down)
	for failOpen, want := range map[bool]int{false: 503, true: 204} {
		var observed error
		w := serve(t.Context(), limits.Middleware{
			Limiter: limiter, FailOpen: failOpen,
			Observe: func(_ *http.Request, _ limits.Decision, err error) { observed = err },
		})
		if w.Code != want || observed == nil || (w.Header().Get("RateLimit") != "") != failOpen ||
			w.Header().Get("RateLimit-Policy") == "" {
			t.Errorf("FailOpen %t: %d %v, observed %v", failOpen, w.Code, w.Header(), observed)
		}
	}
}

func TestHangingUpIsNoWayToFailOpen(t *testing.T) {
	t.Parallel()
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if w := serve(gone, limits.Middleware{Limiter: newLimiter(t, testdb.New(t), nil), FailOpen: true}); w.Code != 503 {
		t.Errorf("status %d", w.Code)
	}
}

func TestOnlyAFailedProbeLengthensTheTimeOfLocalCounting(t *testing.T) {
	t.Parallel()
	for _, exception := range []string{"InternalServerError", "ThrottlingException"} { // one for each breaker
		synctest.Test(t, func(t *testing.T) {
			var clock dynamotest.Clock
			start := clock.Now()
			fail := func(dynamotest.Call, dynamotest.Send) (dynamotest.Reply, error) {
				return dynamotest.Failure(exception), nil
			}
			cfg := limits.Config{Now: clock.Now, Policies: []limits.Policy{{Name: "hour", Quota: 999, Window: time.Hour}}}
			m := limits.Middleware{
				Limiter:  configured(t, testdb.Embedded(t), cfg, answerAfter(time.Millisecond), fail),
				FailOpen: true,
				Observe:  ignore,
			}
			var blip sync.WaitGroup
			for range 8 {
				blip.Go(func() { serve(t.Context(), m) })
			}
			blip.Wait()

			var probes []time.Duration
			m.Observe = func(_ *http.Request, _ limits.Decision, err error) {
				if err != nil {
					probes = append(probes, clock.Now().Sub(start))
				}
			}
			for range 90 {
				clock.Advance(time.Second)
				serve(t.Context(), m)
			}
			if got, want := fmt.Sprint(probes), "[2s 6s 14s 30s 1m0s 1m30s]"; got != want {
				t.Errorf("after %s, DynamoDB was probed at %s, want %s", exception, got, want)
			}
		})
	}
}
