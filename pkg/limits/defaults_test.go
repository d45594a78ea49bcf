package limits_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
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

func TestACostOf0IsAdmittedUnlessTheQuotaIs0(t *testing.T) {
	t.Parallel()
	for quota, want := range map[int]bool{0: false, 1: true, limits.Unlimited: true} {
		var calls dynamotest.Recorder
		limiter := configured(t, testdb.New(t), limits.Config{
			Policies: fiveAnHour,
			Quotas:   func(context.Context, string) (map[string]int, error) { return map[string]int{"hour": quota}, nil },
		}, calls.Intercept)
		allowed, allowErr := limiter.AllowN(t.Context(), "customer", 0)
		if made := len(calls.Take()); allowed.Allowed != want || allowErr != nil || made > 0 {
			t.Errorf("with a quota of %d, AllowN gave %+v (%v) after %d calls", quota, allowed, allowErr, made)
		}
		_, reserved, err := limiter.Reserve(t.Context(), "customer", limits.Costs{"hour": 0})
		if reserved.Allowed != want || err != nil {
			t.Errorf("with a quota of %d, Reserve gave %+v (%v)", quota, reserved, err)
		}
	}
}
