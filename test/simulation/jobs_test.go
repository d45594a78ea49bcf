package simulation

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/idempotency"
)

// A workshop runs jobs through idempotency.Do. Each job charges a card with Once, and then stages a receipt and
// one more item.
type workshop struct {
	*world

	jobsMu sync.Mutex
	// By job: the provider's key, whether a charge has been recorded, and the attempts that are running it.
	providerKeys map[string]string
	recorded     map[string]bool
	running      map[string]map[*attempt]bool
}

func newWorkshop(w *world) *workshop {
	return &workshop{
		world:        w,
		providerKeys: map[string]string{},
		recorded:     map[string]bool{},
		running:      map[string]map[*attempt]bool{},
	}
}

func jobOf(key string, overruns bool) request {
	return request{path: "/job", body: "{}", key: key, overruns: overruns}
}

// newWorker answers in HTTP statuses only so that the world's callers can drive it.
func (s *workshop) newWorker(skew time.Duration) *instance {
	guard, err := idempotency.New(idempotency.Config{
		Client:           s.Client(s.network, s.dynamoDB),
		Table:            s.Tables.Idempotency,
		ObserveOperation: func(idempotency.Operation, idempotency.Report) {},
		Now:              func() time.Time { return time.Now().Add(skew) },
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return &instance{skew: skew, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a := attemptOf(r.Context())
		result, err := idempotency.Do(r.Context(), guard,
			idempotency.Operation{Scope: "jobs", Key: a.key, Payload: []byte(a.body)}, s.work)
		w.Header().Set("Retry-After", "1")
		switch {
		case errors.Is(err, idempotency.ErrInFlight):
			w.WriteHeader(http.StatusConflict)
		case errors.Is(err, idempotency.ErrKeyReused):
			w.WriteHeader(http.StatusUnprocessableEntity)
		case err != nil:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, result)
	})}
}

func (s *workshop) work(ctx context.Context) (string, error) {
	a := attemptOf(ctx)
	defer s.enter(a)()
	receipt, err := idempotency.Once(ctx, "charge", func(_ context.Context, key string) (string, error) {
		s.jobsMu.Lock()
		defer s.jobsMu.Unlock()
		if s.recorded[a.key] && !a.dead.Load() {
			s.failf(a, "a recorded step ran again")
		}
		if first := s.providerKeys[a.key]; first != "" && first != key {
			s.failf(a, "the provider's key changed")
		}
		s.providerKeys[a.key] = key
		return "receipt " + key, nil
	})
	if err != nil {
		return "", err
	}
	s.jobsMu.Lock()
	s.recorded[a.key] = true
	s.jobsMu.Unlock()
	if a.overruns {
		time.Sleep(max(time.Until(a.deadline), 0) + 4*time.Second + s.upTo(100*time.Millisecond))
	}
	return receipt + rand.Text(), errors.Join(s.stage(ctx, "receipt of "+a.key), s.stage(ctx, a.key))
}

func (s *workshop) stage(ctx context.Context, job string) error {
	item := dynamo.Item{"pk": dynamo.Text(rand.Text()), "job": dynamo.Text(job)}
	return idempotency.Stage(ctx, types.TransactWriteItem{Put: &types.Put{TableName: &s.Tables.Keys, Item: item}})
}

func (s *workshop) hasCharged(job string) bool {
	s.jobsMu.Lock()
	defer s.jobsMu.Unlock()
	return s.recorded[job]
}

// enter checks that a job is never taken from an attempt that is alive and has met no fault.
func (s *workshop) enter(a *attempt) (leave func()) {
	s.jobsMu.Lock()
	defer s.jobsMu.Unlock()
	for other := range s.running[a.key] {
		s.mu.Lock()
		faultless := len(other.faults)+len(a.faults) == 0
		s.mu.Unlock()
		if faultless {
			s.failf(a, "a job ran twice at once")
		}
	}
	if s.running[a.key] == nil {
		s.running[a.key] = map[*attempt]bool{}
	}
	s.running[a.key][a] = true
	return func() {
		s.jobsMu.Lock()
		defer s.jobsMu.Unlock()
		delete(s.running[a.key], a)
	}
}

func (s *workshop) checkJobs() {
	s.late.Wait()
	effects, results := map[string]int{}, map[string]string{}
	for _, item := range s.Items(s.t, s.Tables.Keys) {
		effects[dynamo.TextOf(item["job"])]++
	}
	for _, a := range s.attempts {
		if receipts := effects["receipt of "+a.key]; effects[a.key] != 1 || receipts != 1 {
			s.failf(a, "a job had %d effects and %d receipts", effects[a.key], receipts)
		}
		if a.succeeded() {
			body := a.response.Body.String()
			if first := results[a.key]; (first != "" && first != body) ||
				!strings.HasPrefix(body, "receipt "+s.providerKeys[a.key]) {
				s.failf(a, "a job's result differs from the first")
			}
			results[a.key] = body
		}
	}
}

func TestEveryFaultAtEveryCallOfAJob(t *testing.T) {
	for _, overruns := range []bool{false, true} {
		strikeEveryCall(t, fmt.Sprint("overruns ", overruns), func(t *testing.T, p plan) *attempt {
			s := newWorkshop(newWorld(t, 1))
			job, healthy := jobOf("job", overruns), s.newWorker(0)
			var rival sync.WaitGroup
			after(&rival, time.Second, func() { s.retry(job, healthy.withoutFaults) })
			first := s.try(job, s.newWorker(0), p)
			rival.Wait()
			s.checkJobs()
			return first
		})
	}
}

func TestSimulationOfJobs(t *testing.T) {
	forEachSeed(t, *requests/200, func(e *episode) {
		s := newWorkshop(e.world)
		for range 3 {
			e.instances = append(e.instances, s.newWorker(e.upTo(time.Second)))
		}
		var deliveries sync.WaitGroup
		for n := range 8 {
			for range 2 {
				after(&deliveries, e.upTo(time.Second), func() { e.succeed(jobOf(fmt.Sprint("job ", n), n%3 == 0)) })
			}
		}
		// Once a card has been charged, the job's key takes no other payload, whatever has failed since.
		for n := range 16 {
			changed := jobOf(fmt.Sprint("job ", n%8), false)
			changed.body = `{"changed":true}`
			after(&deliveries, e.upTo(40*time.Second), func() {
				if !s.hasCharged(changed.key) {
					return
				}
				if a := s.try(changed, e.instances[0], e.randomFaults()); a.succeeded() {
					s.failf(a, "a changed payload ran")
				}
			})
		}
		deliveries.Wait()
		s.checkJobs()
		for _, a := range s.attempts[:1] {
			time.Sleep(25 * time.Hour)
			expired := s.providerKeys[a.key]
			s.providerKeys[a.key], s.recorded[a.key] = "", false
			e.succeed(jobOf(a.key, false))
			if s.providerKeys[a.key] == "" || s.providerKeys[a.key] == expired {
				s.failf(a, "an expired step came back")
			}
		}
		s.late.Wait()
	})
}
