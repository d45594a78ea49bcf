package idempotency_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

func (s *service) forget(ranAt time.Time, interceptors ...dynamotest.Interceptor) error {
	cfg := shaped(s.cfg)
	cfg.Client = s.db.Client(interceptors...)
	guard, err := idempotency.New(cfg)
	if err != nil {
		return err
	}
	return guard.Forget(s.t.Context(), idempotency.KeyHash("customer", "k"), ranAt)
}

// showAna answers with a person's name in its body, in a header, and in the results of the named large steps.
func showAna(status int, steps ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, name := range steps {
			_, _ = idempotency.Once(r.Context(), name, func(context.Context, string) (string, error) {
				return strings.Repeat("Ana ", 200), nil
			})
		}
		w.Header().Set("Location", "/people/Ana")
		w.WriteHeader(status)
		fmt.Fprint(w, "Ana")
	}
}

func (s *service) wantForgotten() {
	s.t.Helper()
	items := s.db.Items(s.t, s.db.Tables.Idempotency)
	if len(items) != 1 || items[0]["headers"] != nil || items[0]["body"] != nil {
		s.t.Errorf("%d items are left, or the record has its response: %v", len(items), items)
	}
	retry := s.post("k")
	s.want(retry, answer{status: 410, replayed: true})
	if got := retry.Header().Get("Location"); got != "" {
		s.t.Errorf("the retry has the Location %s", got)
	}
}

func TestForgetRemovesTheBodyAndTheHeadersInOneCall(t *testing.T) {
	s := newService(t)
	s.handle = showAna(201)
	s.post("k")
	if s.report.KeyHash != idempotency.KeyHash("customer", "k") {
		t.Errorf("the report has the hash %s", s.report.KeyHash)
	}
	var calls dynamotest.Recorder
	err := s.forget(s.clock.Now(), calls.Intercept)
	if made := len(calls.Take()); err != nil || made != 1 {
		t.Errorf("%d calls (%v)", made, err)
	}
	s.wantForgotten()
}

func TestForgetRemovesTheLargeStepsOfEveryAttemptAndCanBeRepeated(t *testing.T) {
	s := newService(t)
	s.handle = showAna(503, "only in the failed attempt", "also only there")
	s.post("k")
	s.handle = showAna(201, "first of the attempt that dies", "second")
	s.post("k", dynamotest.Die(dynamotest.Death{Op: "PutItem", Skip: 2}))
	s.clock.Advance(time.Minute)
	s.handle = showAna(201, "first of the attempt that dies", "second", "third")
	s.want(s.post("k"), answer{status: 201})

	if err := s.forget(s.clock.Now(), dynamotest.Die(dynamotest.Death{Skip: 2})); err == nil {
		t.Error("a Forget that was cut short reported success")
	}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			if err := s.forget(s.clock.Now()); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	s.wantForgotten()
}

func TestForgetLeavesALaterRequestUnderTheSameKey(t *testing.T) {
	s := newService(t)
	ranAt := s.clock.Now()
	if err := s.forget(ranAt); err != nil || len(s.db.Items(t, s.db.Tables.Idempotency)) > 0 {
		t.Errorf("forgetting an unknown key gave %v, or wrote an item", err)
	}
	s.clock.Advance(25 * time.Hour)
	s.post("k")
	if err := s.forget(ranAt); err != nil {
		t.Error(err)
	}
	s.want(s.post("k"), answer{status: 200, replayed: true})
}
