package compat

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/frozen"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

func TestTheLibrariesRecordsOpenEvenUnderAnotherTTLAttribute(t *testing.T) {
	for _, ttl := range []string{"ttl", "corrected", ""} {
		db := dynamotest.New(t, dynamotest.Table("app", "PK", "SK"))
		now := frozen.Load(t, db.Client(), "libraries-v3").At.Add(time.Minute)
		guard, err := idempotency.New(idempotency.Config{
			Client: db.Client(), Table: "app", PartitionKey: "PK", SortKey: "SK", TTLAttribute: ttl,
			Now: func() time.Time { return now }, Scope: func(*http.Request) string { return "customer" },
		})
		if err != nil {
			t.Fatal(err)
		}
		handler := guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			receipt, _ := idempotency.Once(
				r.Context(),
				"pay",
				func(context.Context, string) (string, error) { return "again", nil },
			)
			fmt.Fprint(w, receipt)
		}))
		for _, c := range []struct{ path, contentType, body string }{
			{"/large", "application/json", `{"a":1}`},
			{"/charge", "application/json", `{"a":1}`},
			{"/form", "multipart/form-data; boundary=c", "--c\r\nContent-Disposition: form-data; name=f\r\n\r\n1\r\n--c--\r\n"},
		} {
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, c.path, strings.NewReader(c.body))
			r.Header = http.Header{"Content-Type": {c.contentType}, "Idempotency-Key": {c.path}}
			if handler.ServeHTTP(w, r); !strings.HasPrefix(w.Body.String(), "first") {
				t.Errorf("%s ran again under %q: %d %s", c.path, ttl, w.Code, w.Body)
			}
		}
		job := func() string {
			got, _ := idempotency.Do(t.Context(), guard, idempotency.Operation{Scope: "jobs", Key: "k"},
				func(context.Context) (string, error) { return "again", nil })
			return got
		}
		got := job()
		now = now.Add(25 * time.Hour)
		got += " " + job()
		isReceipt := func(item dynamo.Item) bool { return dynamo.TextOf(item["PK"]) == "receipt" }
		if got != "first again" || !slices.ContainsFunc(db.Items(t, "app"), isReceipt) {
			t.Errorf("under %q: got %s, or the step's write is lost", ttl, got)
		}
	}
}

func TestTheBudgetInTheUpgradeStepKeepsTheCounts(t *testing.T) {
	db := dynamotest.New(t, dynamotest.Table("app", "PK", "SK"))
	now := frozen.Load(t, db.Client(), "libraries-v3").At.Add(time.Minute)
	for _, sliding := range []bool{false, true} {
		limiter, err := limits.New(limits.Config{
			Client: db.Client(), Table: "app", PartitionKey: "PK", SortKey: "SK", TTLAttribute: "ttl",
			Budget: "burst+hour", Now: func() time.Time { return now }, Policies: []limits.Policy{
				{Name: "burst", Quota: 10, Window: time.Second}, {Name: "hour", Quota: 6, Window: time.Hour, Sliding: sliding},
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		if d, err := limiter.Allow(t.Context(), "customer"); d.Remaining != 1 {
			t.Errorf("4 of 6 were spent, and the next request got %+v (%v)", d, err)
		}
	}
}
