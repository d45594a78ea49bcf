package client_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"letsrealty.io/api/pkg/client"
)

// A slowNetwork delays each direction at random, so that replies overtake each other.
type slowNetwork struct {
	next    roundTrip
	latency time.Duration

	mu       sync.Mutex
	rng      *rand.Rand
	refusals int
	admitted map[string]int // by budget and minute
}

func newSlowNetwork(next roundTrip, latency time.Duration) *slowNetwork {
	return &slowNetwork{next: next, latency: latency, rng: rand.New(rand.NewPCG(1, 2)), admitted: map[string]int{}}
}

func (n *slowNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	n.mu.Lock()
	there, back := time.Duration(n.rng.Int64N(int64(n.latency))), time.Duration(n.rng.Int64N(int64(n.latency)))
	n.mu.Unlock()
	time.Sleep(there)
	defer time.Sleep(back)
	res, err := n.next(r)
	n.mu.Lock()
	defer n.mu.Unlock()
	if err == nil && res.StatusCode == http.StatusTooManyRequests {
		n.refusals++
	} else {
		n.admitted[fmt.Sprint(r.Method, time.Now().Minute())]++
	}
	return res, err
}

// work makes total calls from several goroutines.
func work(t *testing.T, wg *sync.WaitGroup, goroutines, total int, call func() error) {
	var started atomic.Int64
	for range goroutines {
		wg.Go(func() {
			for started.Add(1) <= int64(total) {
				if err := call(); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

// ingestCheaply is charged like any ingest, but is refused before it fills the engine.
func ingestCheaply(t *testing.T, c *client.Client) func() error {
	return func() error {
		if _, err := c.Ingest(t.Context(), client.Event{}); err == nil ||
			err.(*client.Problem).Status != 400 { //nolint:errorlint // never wrapped
			return fmt.Errorf("want a 400, got %w", err)
		}
		return nil
	}
}

func TestAloneItSeesNo429AndUsesTheWholeOfBothBudgets(t *testing.T) {
	for _, c := range []struct {
		goroutines     int
		latency, start time.Duration
	}{
		{1, 50 * time.Millisecond, 0},
		{4, 5 * time.Millisecond, 59500 * time.Millisecond},
		{32, 80 * time.Millisecond, 17300 * time.Millisecond},
		{100, 400 * time.Millisecond, 45 * time.Second}, // one at a time would get half the quota
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, s *server) {
				time.Sleep(c.start)
				network := newSlowNetwork(s.direct, c.latency)
				api := s.client(network)
				var wg sync.WaitGroup
				work(t, &wg, c.goroutines, 3*300, func() error { _, err := api.Me(t.Context()); return err })
				work(t, &wg, c.goroutines, 3*60, ingestCheaply(t, api))
				wg.Wait()
				if network.refusals > 0 {
					t.Errorf("%d refusals", network.refusals)
				}
				// The load starts part-way through minute 0, so only minute 1 is used in full.
				for method, quota := range map[string]int{"GET": 300, "POST": 60} {
					if used := network.admitted[method+"1"]; used*100 < quota*98 {
						t.Errorf("%s used %d of %d", method, used, quota)
					}
				}
				t.Log(network.admitted)
			})
		})
	}
}

func TestCallersThatShareAnAgencyAllFinish(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *server) {
		network := newSlowNetwork(s.direct, 40*time.Millisecond)
		var wg sync.WaitGroup
		for n := range 4 {
			api := s.client(network)
			work(t, &wg, 8, 40, func() error { _, err := api.Ingest(t.Context(), event(n)); return err })
			work(t, &wg, 8, 100, func() error { _, err := api.Me(t.Context()); return err })
		}
		start := time.Now()
		wg.Wait()
		if _, activities := s.Stored(s.agency); len(activities) != 160 || network.refusals == 0 ||
			time.Since(start) > 3*time.Minute {
			t.Errorf("%d activities and %d refusals in %s on the fake clock",
				len(activities), network.refusals, time.Since(start))
		}
	})
}
