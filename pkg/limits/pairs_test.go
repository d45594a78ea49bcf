package limits_test

import (
	"context"
	"errors"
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

// Twelve requests meet a quota of 6. Each feature changes how they arrive, or what they must get.
func TestEveryPairOfFeaturesAdmitsExactlyWhatItShould(t *testing.T) {
	features := []string{
		"FailOpen",
		"costs",
		"sliding",
		"batching",
		"stacking",
		"an outage",
		"throttling",
		"a cost of 0",
		"by address",
		"a missing table",
		"slow writes",
		"a plan",
		"a plan with 0",
		"an unlimited policy",
		"a mistyped plan",
		"a failing plan",
	}
	for i, first := range features {
		for _, second := range features[i:] {
			t.Run(first+" with "+second, func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					checkFeatures(t, func(feature string) bool { return feature == first || feature == second })
				})
			})
		}
	}
}

func planOf(has func(string) bool) (map[string]int, error) {
	plan := map[string]int{}
	if has("a plan") {
		plan["minute"] = 4
	}
	if has("an unlimited policy") {
		plan["hour"] = limits.Unlimited
	}
	if has("a plan with 0") {
		plan["minute"] = 0
	}
	if has("a mistyped plan") {
		plan["minuet"] = 5
	}
	if has("a failing plan") {
		return nil, errors.New("the billing service is down")
	}
	return plan, nil
}

func checkFeatures(t *testing.T, has func(string) bool) {
	db := testdb.Embedded(t)
	cost := 1
	quota := 6
	if has("costs") {
		cost = 2
	}
	if has("a plan") {
		quota = 4
	}
	limiter := configured(t, db, limits.Config{
		Policies: []limits.Policy{
			{Name: "minute", Quota: 6, Window: time.Minute, Sliding: has("sliding")},
			{Name: "hour", Quota: 1000, Window: time.Hour},
		},
		Quotas:  func(context.Context, string) (map[string]int, error) { return planOf(has) },
		Timeout: 10 * time.Second,
	}, func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		time.Sleep(time.Millisecond)
		switch {
		case has("an outage"):
			return dynamotest.Failure("InternalServerError"), nil
		case has("throttling"):
			return dynamotest.Failure("ThrottlingException"), nil
		case has("a missing table"):
			return dynamotest.Failure("ResourceNotFoundException"), nil
		case has("slow writes"):
			time.Sleep(1100 * time.Millisecond)
		}
		return send()
	})
	key := func(*http.Request) string { return "customer" }
	if has("by address") {
		key = limits.ByAddress()
	}
	handler := limits.Middleware{
		Limiter: limiter, Key: key, FailOpen: has("FailOpen"), Observe: ignore,
		Cost: func(*http.Request) int {
			if has("a cost of 0") {
				return 0
			}
			return cost
		},
	}.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	if has("stacking") {
		outer := configured(t, db, limits.Config{Policies: []limits.Policy{{Name: "address", Quota: 99, Window: time.Hour}}})
		handler = limits.Middleware{Limiter: outer, Key: key}.Wrap(handler)
	}

	want := map[int]int{200: quota / cost, 429: 12 - quota/cost}
	switch {
	case has("a cost of 0"):
		want = map[int]int{200: 12}
	case has("a failing plan"):
		want = map[int]int{503: 12}
	case has("a mistyped plan"):
		want = map[int]int{500: 12}
	case has("a plan with 0"):
		want = map[int]int{429: 12}
	case (has("an outage") || has("throttling")) && has("FailOpen"):
	case has("an outage") || has("throttling"):
		want = map[int]int{503: 12}
	case has("a missing table"):
		want = map[int]int{500: 12}
	}

	responses := make([]*httptest.ResponseRecorder, 12)
	var callers sync.WaitGroup
	for i := range responses {
		responses[i] = httptest.NewRecorder()
		callers.Go(func() { handler.ServeHTTP(responses[i], httptest.NewRequest(http.MethodGet, "/", nil)) })
		if !has("batching") {
			callers.Wait()
		}
	}
	callers.Wait()
	got := map[int]int{}
	for _, w := range responses {
		got[w.Code]++
		listed := w.Header().Get("RateLimit-Policy")
		wait := w.Header().Get("Retry-After")
		isCounted := want[429] > 0
		if strings.Contains(listed, "address") != has("stacking") || (w.Code == 429 && (wait == "" || wait == "0")) ||
			(isCounted && strings.Contains(listed, "hour") == has("an unlimited policy")) {
			t.Errorf("%d with %v", w.Code, w.Header())
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got the statuses %v, want %v", got, want)
	}
}

func TestAKeyWithNoLimitHasNoHeadersAndMakesNoCall(t *testing.T) {
	t.Parallel()
	var calls dynamotest.Recorder
	w := serve(t.Context(), limits.Middleware{Limiter: configured(t, testdb.Embedded(t), limits.Config{
		Policies: burstAndMinute,
		Quotas: func(context.Context, string) (map[string]int, error) {
			return map[string]int{"burst": limits.Unlimited, "minute": limits.Unlimited}, nil
		},
	}, calls.Intercept)})
	if made := len(calls.Take()); w.Code != 204 || len(w.Header()) > 0 || made > 0 {
		t.Errorf("%d %v, with %d calls", w.Code, w.Header(), made)
	}
}
