package limits_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

func TestAHotKeySharesWritesAndStaysExact(t *testing.T) {
	t.Parallel()
	for _, sliding := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var calls dynamotest.Recorder
			slow := func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
				time.Sleep(4 * time.Millisecond)
				return send()
			}
			db := testdb.Embedded(t)
			cfg := limits.Config{
				Policies: []limits.Policy{{Name: "hour", Quota: 9001, Window: time.Hour, Sliding: sliding}},
			}
			instances := []*limits.Limiter{
				configured(t, db, cfg, calls.Intercept, slow),
				configured(t, db, cfg, calls.Intercept, slow),
			}
			var mu sync.Mutex
			var wg sync.WaitGroup
			remainders := map[int]bool{}
			for caller := range 200 {
				wg.Go(func() {
					for range 50 {
						d, err := instances[caller%2].Allow(t.Context(), "hot")
						mu.Lock()
						if err != nil || (d.Allowed && remainders[d.Remaining]) {
							t.Errorf("got %+v (%v)", d, err)
						} else if d.Allowed {
							remainders[d.Remaining] = true
						}
						mu.Unlock()
					}
				})
			}
			wg.Wait()
			if writes := len(calls.Take()); len(remainders) != 9001 || writes > 10_000/20 {
				t.Errorf("%d admitted in %d writes", len(remainders), writes)
			}
		})
	}
}

func TestALoneRequestWaitsForNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter := configured(t, testdb.Embedded(t), limits.Config{Policies: burstAndMinute})
		start := time.Now()
		for range 3 {
			if d, err := limiter.Allow(t.Context(), "customer"); !d.Allowed || time.Since(start) > 0 {
				t.Errorf("%+v (%v) after %s on the fake clock", d, err, time.Since(start))
			}
		}
	})
}

func TestACancelledCallerFailsNobodyElse(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter := configured(t, testdb.Embedded(t), limits.Config{Policies: burstAndMinute},
			func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
				select {
				case <-time.After(10 * time.Millisecond):
					return send()
				case <-c.Context.Done():
					return dynamotest.Reply{}, c.Context.Err()
				}
			})
		var wg sync.WaitGroup
		// The first gives up during its own write, and the second during the write that it shares with the third.
		for _, patience := range []time.Duration{5 * time.Millisecond, 8 * time.Millisecond, time.Second} {
			wg.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if d, err := limiter.Allow(ctx, "customer"); d.Allowed != (patience == time.Second) {
					t.Errorf("after %s: %+v (%v)", patience, d, err)
				}
			})
			synctest.Wait()
		}
		wg.Wait()
	})
}

func TestEachRequestOfABatchIsHeldToItsOwnQuota(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var quota int
		cfg := limits.Config{
			Policies: fiveAnHour,
			Quotas:   func(context.Context, string) (map[string]int, error) { return map[string]int{"hour": quota}, nil },
		}
		db := testdb.Embedded(t)
		limiter := configured(t, db, cfg, answerAfter(10*time.Millisecond))
		rival := configured(t, db, cfg)
		admitted := make([]bool, 4)
		var wg sync.WaitGroup
		for i, ownQuota := range []int{9, 3, 9, 3} { // the last three wait for the first one's write
			quota = ownQuota
			wg.Go(func() {
				d, _ := limiter.Allow(t.Context(), "customer")
				admitted[i] = d.Allowed
			})
			synctest.Wait()
		}
		// Another process takes the count to 3 while the batch is on its way.
		time.Sleep(15 * time.Millisecond)
		_, _ = rival.AllowN(t.Context(), "customer", 2)
		wg.Wait()
		if want := []bool{true, false, true, false}; !slices.Equal(admitted, want) {
			t.Errorf("admitted %v, want %v", admitted, want)
		}
	})
}
