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

// An adopter is a service that uses the libraries on its own table, a minute after a release wrote the snapshot.
// The release's handlers, steps and jobs all returned text that begins with "first". Today's return "again".
type adopter struct {
	*dynamotest.DB
	now time.Time
}

func newAdopter(t *testing.T, snapshot string) *adopter {
	db := dynamotest.New(t, dynamotest.Table("app", "PK", "SK"))
	return &adopter{DB: db, now: frozen.Load(t, db.Client(), snapshot).At.Add(time.Minute)}
}

// forEachGuard runs the test under the TTL attribute that the release used, under another, and under the default.
func forEachGuard(t *testing.T, snapshot string, test func(*testing.T, *adopter, *idempotency.Guard)) {
	for _, ttl := range []string{"ttl", "corrected", ""} {
		t.Run(snapshot+"/"+ttl, func(t *testing.T) {
			a := newAdopter(t, snapshot)
			guard, err := idempotency.New(idempotency.Config{
				Client: a.Client(), Table: "app", PartitionKey: "PK", SortKey: "SK", TTLAttribute: ttl,
				Now: func() time.Time { return a.now }, Scope: func(*http.Request) string { return "customer" },
				Observe: func(*http.Request, idempotency.Report) {}, // the expected failures need no log
			})
			if err != nil {
				t.Fatal(err)
			}
			test(t, a, guard)
		})
	}
}

func payAgain(context.Context, string) (string, error) { return "again", nil }

// retry repeats the release's request to the path, whose Idempotency-Key was the path too.
func retry(guard *idempotency.Guard, path string) *httptest.ResponseRecorder {
	contentType := "application/json"
	body := `{"a":1}`
	if path == "/form" {
		contentType = "multipart/form-data; boundary=c"
		body = "--c\r\nContent-Disposition: form-data; name=f\r\n\r\n1\r\n--c--\r\n"
	}
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	r.Header = http.Header{"Content-Type": {contentType}, "Idempotency-Key": {path}}
	w := httptest.NewRecorder()
	guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		receipt, _ := idempotency.Once(r.Context(), "pay", payAgain)
		fmt.Fprint(w, receipt)
	})).ServeHTTP(w, r)
	return w
}

func TestStoredResponsesAndStepsDoNotRunAgain(t *testing.T) {
	for snapshot, paths := range map[string][]string{
		"libraries-v3": {"/large", "/form"},
		"libraries-v4": {"/small", "/large", "/form", "/step", "/large-step", "/compressed-step"},
	} {
		forEachGuard(t, snapshot, func(t *testing.T, _ *adopter, guard *idempotency.Guard) {
			for _, path := range paths {
				if w := retry(guard, path); !strings.HasPrefix(w.Body.String(), "first") {
					t.Errorf("%s ran again: %d %s", path, w.Code, w.Body)
				}
			}
		})
	}
}

func TestAResponseWithoutItsBodyStaysGone(t *testing.T) {
	forEachGuard(t, "libraries-v4", func(t *testing.T, _ *adopter, guard *idempotency.Guard) {
		for _, path := range []string{"/dropped", "/forgotten"} {
			if w := retry(guard, path); w.Code != http.StatusGone {
				t.Errorf("%s: %d %s", path, w.Code, w.Body)
			}
		}
	})
}

func TestAStoredStepWithStagedWritesFailsClearlyAndRunsNothing(t *testing.T) {
	for snapshot, paths := range map[string][]string{
		"libraries-v3": {"/charge"},
		"libraries-v4": {"/charge", "/large-charge"},
	} {
		for _, path := range paths {
			forEachGuard(t, snapshot, func(t *testing.T, a *adopter, guard *idempotency.Guard) {
				isReceipt := func(item dynamo.Item) bool { return dynamo.TextOf(item["PK"]) == "receipt" }
				for range 2 {
					w := retry(guard, path)
					isClear := w.Code == http.StatusInternalServerError && strings.Contains(w.Body.String(), "staged writes")
					if !isClear || slices.ContainsFunc(a.Items(t, "app"), isReceipt) {
						t.Errorf("%s got %d %s, or its write was committed", path, w.Code, w.Body)
					}
				}
			})
		}
	}
}

func TestAJobKeepsItsResultUntilItExpires(t *testing.T) {
	for snapshot, keys := range map[string][]string{"libraries-v3": {"k"}, "libraries-v4": {"k", "failed"}} {
		for _, key := range keys {
			forEachGuard(t, snapshot, func(t *testing.T, a *adopter, guard *idempotency.Guard) {
				for _, want := range []string{"first", "again"} {
					got, err := idempotency.Do(t.Context(), guard, idempotency.Operation{Scope: "jobs", Key: key},
						func(ctx context.Context) (string, error) { return idempotency.Once(ctx, "pay", payAgain) })
					if got != want {
						t.Errorf("job %s gave %q (%v), want %q", key, got, err, want)
					}
					a.now = a.now.Add(25 * time.Hour)
				}
			})
		}
	}
}

// The key "reserver" spent its 4 as one reservation that was settled, and one that never was.
func TestTheBudgetInTheUpgradeStepKeepsTheCounts(t *testing.T) {
	for snapshot, keys := range map[string][]string{"libraries-v3": {"customer"}, "libraries-v4": {"customer", "reserver"}} {
		a := newAdopter(t, snapshot)
		for _, sliding := range []bool{false, true} {
			limiter, err := limits.New(limits.Config{
				Client: a.Client(), Table: "app", PartitionKey: "PK", SortKey: "SK", TTLAttribute: "ttl",
				Budget: "burst+hour", Now: func() time.Time { return a.now }, Policies: []limits.Policy{
					{Name: "burst", Quota: 10, Window: time.Second}, {Name: "hour", Quota: 6, Window: time.Hour, Sliding: sliding},
				},
			})
			if err != nil {
				t.Fatal(err)
			}
			for _, key := range keys {
				if d, err := limiter.Allow(t.Context(), key); d.Remaining != 1 {
					t.Errorf("%s, %s: 4 of 6 were spent, and the next request got %+v (%v)", snapshot, key, d, err)
				}
			}
		}
	}
}
