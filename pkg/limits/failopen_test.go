package limits_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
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
