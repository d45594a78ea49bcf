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
	cfg := dynamo.LocalConfig("http://127.0.0.1:8000")
	cfg.HTTPClient = &http.Client{
		Transport: dynamotest.InProcess(
			http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.ServeHTTP(w, r) }),
		),
	}
	db, tables, now := dynamo.NewClient(cfg), dynamo.LocalTables(), new(dynamotest.Clock).Now
	service := must(app.New(app.Config{DB: db, Tables: tables, Now: now, Log: func(context.Context, telemetry.Request) {}}))
	store, handler := service.Accounts, must(service.Handler())
	// With a quota of one, every caller also leaves a spent window to remember.
	strict := must(
		limits.New(
			limits.Config{
				Budget:   "api",
				Client:   db,
				Table:    tables.Limits,
				Now:      now,
				Policies: []limits.Policy{{Name: "one", Quota: 1, Window: time.Minute}},
			},
		),
	)

	heapAfter := func(callers int) float64 {
		for n := range callers {
			if n%20 == 0 {
				current = engine.Handler()
				if err := tables.Create(b.Context(), db); err != nil {
					b.Fatal(err)
				}
			}
			key := must(
				store.CreateKey(b.Context(), must(store.CreateAgency(b.Context(), "Agency", "CR")).ID, accounts.KeyOptions{}),
			)
			w := httptest.NewRecorder()
			if handler.ServeHTTP(w, ingestRequest(key.Secret)); w.Code != http.StatusCreated {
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
	few, many := heapAfter(10_000), heapAfter(90_000)
	b.ReportMetric(few, "MB-at-10k")
	b.ReportMetric(many, "MB-at-100k")
	report(b, many/few, "x", 1.1)
}
