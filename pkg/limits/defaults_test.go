package limits_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

func ignore(*http.Request, limits.Decision, error) {}

var fiveAnHour = []limits.Policy{{Name: "hour", Quota: 5, Window: time.Hour}}

func TestBudgetIsRequired(t *testing.T) {
	t.Parallel()
	if _, err := limits.New(limits.Config{Client: dynamotest.Example(), Table: "t", Policies: fiveAnHour}); err == nil {
		t.Error("two such limiters would share their counts")
	}
}

func TestAnEmptyKeyIsAnErrorUnlessTheRequestIsFree(t *testing.T) {
	t.Parallel()
	var calls dynamotest.Recorder
	limiter := configured(t, testdb.New(t), limits.Config{Policies: fiveAnHour}, calls.Intercept)
	for cost, want := range map[int]int{0: 404, 1: 500} {
		w := httptest.NewRecorder()
		limits.Middleware{
			Limiter: limiter, FailOpen: true, Observe: ignore,
			Key: func(*http.Request) string { return "" }, Cost: func(*http.Request) int { return cost },
		}.Wrap(http.NotFoundHandler()).ServeHTTP(w, httptest.NewRequest(http.MethodOptions, "/", nil))
		if made := len(calls.Take()); w.Code != want || made > 0 {
			t.Errorf("a cost of %d got %d after %d calls", cost, w.Code, made)
		}
	}
	_, allowErr := limiter.Allow(t.Context(), "")
	_, peekErr := limiter.Peek(t.Context(), "")
	_, _, reserveErr := limiter.Reserve(t.Context(), "", nil)
	for _, err := range []error{allowErr, peekErr, reserveErr} {
		if err == nil || !strings.Contains(err.Error(), "the key is empty") {
			t.Errorf("got %v", err)
		}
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

// It is not parallel, because it replaces the default logger.
func TestMissingCredentialsAreNoOutageAndAreLogged(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	client := dynamodb.New(dynamotest.Example().Options(), func(o *dynamodb.Options) {
		o.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{}, fmt.Errorf("no role: %w", context.DeadlineExceeded)
		})
	})
	limiter, _ := limits.New(limits.Config{Client: client, Table: "t", Budget: "api", Policies: fiveAnHour})
	w := serve(t.Context(), limits.Middleware{Limiter: limiter, FailOpen: true})
	if w.Code != 500 || !strings.Contains(log.String(), "no role") {
		t.Errorf("status %d, and the log is %q", w.Code, &log)
	}
}

func TestWhatAGuardAnswersGivesItsEstimateBack(t *testing.T) {
	t.Parallel()
	for _, isDown := range []bool{false, true} {
		db := testdb.Embedded(t)
		clock := new(dynamotest.Clock)
		guard, _ := idempotency.New(idempotency.Config{
			Client: dynamotest.Example(idempotency.TableDefinition("records")), Table: "records",
			Scope: func(*http.Request) string { return "customer" },
		})
		var handler http.Handler
		var got []string
		post := func(body string) {
			w := httptest.NewRecorder()
			r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
			r.Header.Set(idempotency.KeyHeader, "k")
			handler.ServeHTTP(w, r)
			got = append(got, fmt.Sprint(w.Code, w.Header().Get("RateLimit")))
		}
		handler = limits.Middleware{
			Limiter: configured(t, db, meteredConfig(false, clock.Now),
				dynamotest.FailWhen(func(dynamotest.Call) bool { return isDown })),
			Key: limits.ByAddress(), Estimate: func(*http.Request) limits.Costs { return tokens(45) },
			FailOpen: true, Observe: ignore,
		}.Wrap(guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			post("1")
			_ = limits.ReportUse(r.Context(), tokens(50))
			w.WriteHeader(http.StatusCreated)
		})))
		for _, body := range []string{"1", "1", "2", "1"} {
			post(body)
		}
		want := `[409"tokens";r=10;t=60 201"tokens";r=55;t=60 201"tokens";r=5;t=60 422"tokens";r=5;t=60 201"tokens";r=5;t=60]`
		if fmt.Sprint(got) != want {
			t.Errorf("in an outage %t: got %s", isDown, got)
		}
	}
}

func TestByAddress(t *testing.T) {
	t.Parallel()
	key := limits.ByAddress(netip.MustParsePrefix("10.0.0.0/8"))
	for _, c := range []struct{ remote, forwarded, want string }{
		{"192.0.2.1:5000", "", "192.0.2.1"},
		{"192.0.2.1", "198.51.100.1", "192.0.2.1"},
		{"[::ffff:192.0.2.1]:5000", "", "192.0.2.1"},
		{"10.0.0.1:5000", "203.0.113.9, 198.51.100.1:443, 10.0.0.2", "198.51.100.1"},
		{"10.0.0.1:5000", "198.51.100.1, unknown", "10.0.0.1"},
		{"10.0.0.1:5000", "[2001:db8:0:1:a:b:c:d]", "2001:db8:0:1::/64"},
		{"[fe80::1%eth0]:5000", "", "fe80::/64"},
		{"", "203.0.113.9, 198.51.100.1", "198.51.100.1"}, // Lambda behind a load balancer
		{"", "198.51.100.1, 10.0.0.2", "198.51.100.1"},
		{"@", "198.51.100.1", "198.51.100.1"}, // a proxy on a Unix socket
		{"", "", ""},
	} {
		r := &http.Request{RemoteAddr: c.remote, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}
		if got := key(r); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	forwarded := &http.Request{Header: http.Header{"X-Forwarded-For": {"198.51.100.1"}}}
	if got := limits.ByAddress()(forwarded); got != "" {
		t.Errorf("with no trusted proxy, the header gave the key %q", got)
	}
}
