package client_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

// The server is the real limiter alone, because hundreds of stored leads would only slow the test.
func TestABulkCallerLeavesRoomForAFormAndWastesLittle(t *testing.T) {
	t.Parallel()
	const minutes = 4
	for seed := range uint64(8) {
		rng, withForm := rand.New(rand.NewPCG(seed, 0)), seed > 1
		latency := time.Duration(rng.IntN(400)) * time.Millisecond
		synctest.Test(t, func(t *testing.T) {
			limiter, err := limits.New(limits.Config{
				Budget: "ingest",
				Client: dynamotest.New(t, limits.TableDefinition("limits")).Client(), Table: "limits",
				Policies: []limits.Policy{{Name: "ingest", Quota: 60, Window: time.Minute}},
			})
			if err != nil {
				t.Fatal(err)
			}
			api := dynamotest.InProcess(limits.Middleware{Limiter: limiter, Key: func(*http.Request) string { return "a" }}.
				Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
			ctx, cancel := context.WithTimeout(t.Context(), minutes*time.Minute)
			defer cancel()
			request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1/v1/leads:ingest", nil)
			admitted := func(transport http.RoundTripper) bool {
				res, err := transport.RoundTrip(request)
				return err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK
			}

			var form sync.WaitGroup
			want := 0.95 * 60 * minutes
			if withForm {
				want = 0.9 * (60 - 12) * minutes
				form.Go(func() {
					for time.Sleep(time.Duration(rng.IntN(5000)) * time.Millisecond); ctx.Err() == nil; time.Sleep(5 * time.Second) {
						if !admitted(api) {
							t.Errorf("seed %d: the form was refused at %s", seed, time.Now().Format(time.TimeOnly))
						}
					}
				})
			}
			bulk := &client.Transport{
				Reserve: 0.25,
				Base: dynamotest.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
					defer time.Sleep(latency)
					return api(r)
				}),
			}
			loaded := 0
			for admitted(bulk) {
				loaded++
			}
			form.Wait()
			result := fmt.Sprintf("seed %d, form %t: loaded %d in %d minutes", seed, withForm, loaded, minutes)
			t.Log(result)
			if float64(loaded) < want {
				t.Errorf("%s, want %.0f", result, want)
			}
		})
	}
}
