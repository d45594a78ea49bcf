package bench

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/dynamotest/engine"
	"letsrealty.io/api/pkg/limits"
)

// BenchmarkMemoryOverDistinctCallers keeps one instance, and replaces the engine under
// it every few callers, so that the heap that is measured is the instance's alone.
func BenchmarkMemoryOverDistinctCallers(b *testing.B) {
	var current http.Handler
	db := clientOf(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.ServeHTTP(w, r) }))
	tables := dynamo.LocalTables()
	now := new(dynamotest.Clock).Now
	service := must(
		app.New(app.Config{DB: db, Tables: tables, Now: now, Log: func(context.Context, telemetry.Request) {}}),
	)
	store := service.Accounts
	handler := must(service.Handler())
	// With a quota of one, every caller also leaves an exhausted window to remember.
	strict := must(limits.New(limits.Config{
		Budget: "api", Client: db, Table: tables.Limits, Now: now,
		Policies: []limits.Policy{{Name: "one", Quota: 1, Window: time.Minute}},
	}))

	heapAfter := func(callers int) float64 {
		for n := range callers {
			if n%20 == 0 {
				current = engine.Handler()
				if err := tables.Create(b.Context(), db); err != nil {
					b.Fatal(err)
				}
			}
			agency := must(store.CreateAgency(b.Context(), "Agency", "CR"))
			key := must(store.CreateKey(b.Context(), agency.ID, accounts.KeyOptions{}))
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, ingestRequest(key.Secret))
			if w.Code != http.StatusCreated {
				b.Fatal(w.Body)
			}
			must(strict.Allow(b.Context(), key.AgencyID))
		}
		current = nil
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		runtime.KeepAlive([]any{handler, strict})
		return float64(stats.HeapAlloc) / 1e6
	}
	// The instance's caches hold 4,096 entries, so they are full at the first measurement.
	few := heapAfter(5_000)
	many := heapAfter(10_000)
	report(b, few, "MB-at-5k")
	report(b, many, "MB-at-15k")
	wantAtMost(b, many/few, "x-at-5k", 1.15)
}
