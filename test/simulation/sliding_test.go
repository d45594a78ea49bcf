package simulation

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"letsrealty.io/api/pkg/limits"
)

// An admission happened at some moment between from and to, by the clock of the instance that decided.
type admission struct {
	from, to time.Time
	cost     int
}

// Bursts of callers make each instance batch its writes, and every fault of the network can strike them.
func TestSimulationOfSlidingWindowsAndBatches(t *testing.T) {
	policies := []limits.Policy{
		{Name: "burst", Quota: 20, Window: time.Second, Sliding: true},
		{Name: "steady", Quota: 90, Window: 6 * time.Second, Sliding: true},
		{Name: "day", Quota: 250, Window: 24 * time.Hour},
	}
	forEachSeed(t, *requests/500, func(e *episode) {
		var mu sync.Mutex
		var admitted []admission
		var callers sync.WaitGroup
		for range 3 {
			on := &instance{skew: e.upTo(900 * time.Millisecond)}
			now := func() time.Time { return time.Now().Add(on.skew) }
			// Requests of one batch can have different quotas, while a change of plan spreads.
			plan := func(context.Context, string) (map[string]int, error) {
				return map[string]int{"burst": []int{0, 10, 20, 20, 20, 20}[e.intN(6)]}, nil
			}
			limiter, err := limits.New(
				limits.Config{
					Budget:   "api",
					Client:   e.Client(e.network),
					Table:    e.Tables.Limits,
					Policies: policies,
					Now:      now,
					Quotas:   plan,
				},
			)
			if err != nil {
				e.t.Fatal(err)
			}
			for range 30 {
				burst := e.upTo(20 * time.Second)
				for range 6 {
					after(&callers, burst+e.upTo(3*time.Millisecond), func() {
						ctx, cancel := context.WithCancel(e.t.Context())
						defer cancel()
						a := &attempt{
							world:    e.world,
							instance: on,
							plan:     e.randomFaults(),
							deadline: time.Now().Add(3 * time.Second),
							hangUp:   cancel,
						}
						from := now()
						cost := 1 + e.intN(3)
						if d, _ := limiter.AllowN(context.WithValue(ctx, attemptKey{}, a), "hot", cost); d.Allowed {
							mu.Lock()
							defer mu.Unlock()
							admitted = append(admitted, admission{from: from, to: now(), cost: cost})
						}
					})
				}
			}
		}
		callers.Wait()
		time.Sleep(2 * time.Minute) // for writes that are still on their way
		e.late.Wait()
		for _, p := range policies {
			if err := checkStretches(p, admitted); err != nil {
				e.t.Error(err)
			}
		}
		if len(admitted) < 50 {
			e.t.Errorf("only %d requests were admitted, so the limits were hardly tried", len(admitted))
		}
	})
}

func checkStretches(p limits.Policy, admitted []admission) error {
	for _, first := range admitted {
		total := 0
		for a := range slices.Values(admitted) {
			if !a.from.Before(first.from) && a.to.Sub(first.from) < p.Window {
				total += a.cost
			}
		}
		if total > p.Quota {
			return fmt.Errorf("a stretch of %s admitted %d, over its quota of %d", p.Window, total, p.Quota)
		}
	}
	return nil
}
