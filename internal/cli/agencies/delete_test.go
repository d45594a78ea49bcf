package agencies_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/agencies"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/frozen"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

// A fixture is a deployment with one instance of the API. Use it inside a synctest bubble, where waiting takes no time.
type fixture struct {
	*apitest.Deployment
	t        *testing.T
	instance http.Handler
	requests atomic.Int64
}

func setUp(t *testing.T, interceptors ...dynamotest.Interceptor) *fixture {
	d := apitest.New(t, testdb.Embedded(t), time.Now)
	return &fixture{Deployment: d, t: t, instance: d.Handler(interceptors...)}
}

// send makes a request with an Idempotency-Key of its own, so that its response is stored.
func (f *fixture) send(key accounts.NewKey, method, path, body string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+key.Secret)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Idempotency-Key", fmt.Sprint(f.requests.Add(1)))
	w := httptest.NewRecorder()
	f.instance.ServeHTTP(w, r)
	return w
}

// write makes a request that must succeed, and returns the id of the lead or endpoint in its response.
func (f *fixture) write(key accounts.NewKey, method, path, body string) string {
	f.t.Helper()
	time.Sleep(200 * time.Millisecond) // stays under the burst limit
	w := f.send(key, method, path, body)
	if w.Code >= 300 {
		f.t.Fatalf("%s %s: %d %s", method, path, w.Code, w.Body)
	}
	var got struct {
		ID   string
		Lead struct{ ID string }
	}
	_ = json.Unmarshal(w.Body.Bytes(), &got) // a 204 has no body
	return got.ID + got.Lead.ID
}

func event(name string, phone int) string {
	return fmt.Sprintf(`{"source":"web","type":"call","external_id":"%[1]s-%[2]d","import_id":"first",`+
		`"person":{"name":%[1]q,"phone":"8888 %04[2]d"}}`, name, phone)
}

// fill gives a new agency one of each kind of stored data. Each text that it stores contains the word.
func (f *fixture) fill(word string) accounts.NewKey {
	agency, err := f.Accounts.CreateAgency(f.t.Context(), word+" Realty", "CR")
	if err != nil {
		f.t.Fatal(err)
	}
	key := f.NewKeyWith(agency.ID, accounts.KeyOptions{Name: word})
	vendor := f.NewKeyWith(agency.ID, accounts.KeyOptions{Scope: accounts.Ingest, IngestLimit: 5})

	endpoint := `{"url":"https://example.com/` + word + `"}`
	f.write(key, "POST", "/v1/webhooks/"+f.write(key, "POST", "/v1/webhooks", endpoint)+"/roll", "")
	// The long URL makes the stored response a compressed one.
	longEndpoint := `{"url":"https://example.com/` + strings.Repeat(word, 200) + `"}`
	f.write(key, "DELETE", "/v1/webhooks/"+f.write(key, "POST", "/v1/webhooks", longEndpoint), "")

	ingest := func(name string, phone int) string {
		return f.write(key, "POST", api.IngestPath, event(name+" "+word, phone))
	}
	lead := "/v1/leads/" + ingest("Ana", 1)
	ingest("Pedro", 1) // shares her phone
	f.write(vendor, "POST", api.IngestPath, event("Eva "+word, 2))
	f.write(key, "POST", lead+"/notes", `{"text":"`+word+`"}`)
	f.write(key, "PATCH", lead, `{"source":"`+word+`"}`)
	f.write(key, "POST", lead+"/merge", `{"lead_id":"`+ingest("Anita", 3)+`"}`)
	f.write(key, "DELETE", "/v1/leads/"+ingest("Erased", 4), "")
	f.write(key, "GET", "/v1/changes", "")
	f.AbandonErasure(key, ingest("Half", 5))
	return key
}

func (f *fixture) deleter(interceptors ...dynamotest.Interceptor) agencies.Deleter {
	return agencies.Deleter{
		App:              f.App(interceptors...),
		DB:               f.Client(interceptors...),
		IdempotencyTable: f.Tables.Idempotency,
		Now:              time.Now,
		Progress:         io.Discard,
	}
}

func (f *fixture) delete(ctx context.Context, agencyID string, interceptors ...dynamotest.Interceptor) error {
	_, err := f.deleter(interceptors...).Delete(ctx, agencyID)
	return err
}

// items returns everything in the keys and leads tables, and the stored responses that still have a body.
func (f *fixture) items() map[string]map[string]any {
	all := map[string]map[string]any{}
	for _, table := range []string{f.Tables.Keys, f.Tables.Leads, f.Tables.Idempotency} {
		var items []map[string]any
		if err := attributevalue.UnmarshalListOfMaps(f.Items(f.t, table), &items); err != nil {
			f.t.Fatal(err)
		}
		for _, item := range items {
			body, _ := item["body"].([]byte)
			// The answer to an ingest key holds only an activity's random id.
			isEmpty := item["gzip_body"] == nil && (body == nil || strings.HasPrefix(string(body), `{"activity":{"id":"act_`))
			if table != f.Tables.Idempotency || !isEmpty {
				all[fmt.Sprint(table, " ", item["pk"], " ", item["sk"])] = item
			}
		}
	}
	return all
}

// wantOnly checks that the tables hold exactly the items in before, and the record that the key's agency was deleted.
func (f *fixture) wantOnly(before map[string]map[string]any, deleted accounts.NewKey) {
	f.t.Helper()
	after := f.items()
	recordKey := fmt.Sprint(f.Tables.Keys, " ", deleted.AgencyID, " ", nil)
	want := maps.Clone(before)
	want[recordKey] = map[string]any{
		"pk": deleted.AgencyID, "id": deleted.AgencyID, "deleted_at": after[recordKey]["deleted_at"],
	}
	if diff := cmp.Diff(want, after); diff != "" {
		f.t.Fatalf("the tables after the deletion (-want +got)\n%.3000s", diff)
	}
	f.WantNoTrace("Leaving", deleted.ID)
	if w := f.send(deleted, "GET", "/v1/me", ""); w.Code != http.StatusUnauthorized {
		f.t.Errorf("the deleted agency's key got %d", w.Code)
	}
}

func TestADeletionCutShortAtAnyCallIsFinishedByASecondRun(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := setUp(t)
		f.fill("Staying")
		before := f.items()
		leaving := f.fill("Leaving")
		reset := f.snapshot()

		var calls dynamotest.Recorder
		if err := f.delete(t.Context(), leaving.AgencyID, calls.Intercept); err != nil {
			t.Fatal(err)
		}
		f.wantOnly(before, leaving)
		count := len(calls.Take())
		t.Logf("a deletion makes %d calls", count)

		// Losing call n+1 has the same effect as losing only the reply to call n, so this covers both.
		for skip := range count {
			reset()
			if err := f.delete(t.Context(), leaving.AgencyID, dynamotest.Die(dynamotest.Death{Skip: skip})); err == nil {
				t.Fatalf("a deletion that lost call %d reported success", skip)
			}
			if err := f.delete(t.Context(), leaving.AgencyID); err != nil {
				t.Fatalf("after losing call %d: %v", skip, err)
			}
			f.wantOnly(before, leaving)
		}
		if err := f.delete(t.Context(), leaving.AgencyID); err != nil {
			t.Fatalf("repeating a finished deletion: %v", err)
		}
		f.wantOnly(before, leaving)
	})
}

// snapshot returns a function that puts back every item that the tables hold now.
func (f *fixture) snapshot() (reset func()) {
	saved := map[string][]types.WriteRequest{}
	for _, table := range []string{f.Tables.Keys, f.Tables.Leads, f.Tables.Limits, f.Tables.Idempotency} {
		for _, item := range f.Items(f.t, table) {
			saved[table] = append(saved[table], types.WriteRequest{PutRequest: &types.PutRequest{Item: item}})
		}
	}
	return func() {
		for table, puts := range saved {
			for batch := range slices.Chunk(puts, 25) {
				input := &dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{table: batch}}
				if _, err := f.Client().BatchWriteItem(f.t.Context(), input); err != nil {
					f.t.Fatal(err)
				}
			}
		}
	}
}

func TestAnInterruptedDeletionKeepsTheAgencyLockedOutAndIsListedAsUnfinished(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := setUp(t)
		leaving := f.fill("Leaving")
		ctx, cancel := context.WithTimeout(t.Context(), accounts.RevocationDelay)
		defer cancel()
		if err := f.delete(ctx, leaving.AgencyID); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
		if w := f.send(leaving, "GET", "/v1/me", ""); w.Code != http.StatusUnauthorized {
			t.Errorf("the key got %d", w.Code)
		}
		deletions, err := f.Accounts.Deletions(t.Context())
		if err != nil || len(deletions) != 1 || deletions[0].IsFinished() {
			t.Errorf("got %+v, %v", deletions, err)
		}

		resumed := time.Now()
		if err := f.delete(t.Context(), leaving.AgencyID); err != nil {
			t.Fatal(err)
		}
		if waited := time.Since(resumed); waited != api.Timeout {
			t.Errorf("the second run waited %s, and not just the rest of the first run's wait", waited)
		}
	})
}

func TestADeletionLeavesNothingOfIngestsAndDeliveriesThatRunBesideIt(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		// Slow commits keep requests in flight for seconds after their key was last accepted.
		slowCommits := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			if c.Op == "TransactWriteItems" || c.Op == "BatchGetItem" {
				time.Sleep(1500 * time.Millisecond)
			}
			return send()
		}
		f := setUp(t, slowCommits)
		leaving := f.fill("Leaving")
		staying := f.NewAgency()
		f.write(staying, "POST", "/v1/webhooks", `{"url":"https://example.com/staying"}`)

		var mu sync.Mutex
		lastDelivery := map[string]time.Time{}
		receiver := dynamotest.InProcess(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			mu.Lock()
			lastDelivery[r.URL.Path] = time.Now()
			mu.Unlock()
			time.Sleep(2 * time.Second)
		}))

		running, stop := context.WithCancel(t.Context())
		var traffic sync.WaitGroup
		every := func(interval time.Duration, work func(n int)) {
			traffic.Go(func() {
				for n := 100; running.Err() == nil; n++ {
					traffic.Go(func() { work(n) })
					time.Sleep(interval)
				}
			})
		}
		var began atomic.Bool
		var lateWrites, stayingWrites atomic.Int64
		every(2*time.Second, func(n int) {
			w := f.send(leaving, "POST", api.IngestPath, event("Leaving", n))
			if w.Code == http.StatusCreated && began.Load() {
				lateWrites.Add(1)
			}
		})
		every(7*time.Second, func(int) { f.send(leaving, "POST", "/v1/webhooks", `{"url":"https://example.com/Leaving"}`) })
		every(5*time.Second, func(n int) {
			if w := f.send(staying, "POST", api.IngestPath, event("Staying", n)); w.Code != http.StatusCreated {
				t.Errorf("the other agency got %d %s", w.Code, w.Body)
			}
			stayingWrites.Add(1)
		})
		every(5*time.Second, func(int) { f.Worker(receiver).RunSchedule(t.Context()) })

		// A new instance reads the key just before the deletion, so it accepts the key for as long as any can.
		time.Sleep(10 * time.Second)
		lastMoment := &fixture{Deployment: f.Deployment, t: t, instance: f.Handler(slowCommits)}
		lastMoment.requests.Store(1_000_000)
		lastMoment.send(leaving, "GET", "/v1/me", "")
		traffic.Go(func() {
			time.Sleep(25*time.Second - time.Millisecond)
			if w := lastMoment.send(leaving, "POST", api.IngestPath, event("Leaving", 99)); w.Code != http.StatusCreated {
				t.Errorf("the last request got %d, so it did not race with the deletion", w.Code)
			}
		})
		beganAt := time.Now()
		began.Store(true)
		if err := f.delete(t.Context(), leaving.AgencyID); err != nil {
			t.Error(err)
		}
		endedAt := time.Now()
		time.Sleep(10 * time.Second)
		stop()
		traffic.Wait()

		if lateWrites.Load() == 0 || lastDelivery["/Leaving"].IsZero() {
			t.Fatal("no ingest or no delivery ran beside the deletion")
		}
		if late := lastDelivery["/Leaving"].Sub(beganAt); late > 5*time.Second {
			t.Errorf("a delivery was sent %s after the deletion began", late)
		}
		if !lastDelivery["/staying"].After(endedAt) {
			t.Error("the other agency's deliveries stopped")
		}
		f.WantNoTrace("Leaving", leaving.ID)
		if traces := f.Traces(leaving.AgencyID); len(traces) != 1 {
			t.Errorf("want only the record of the deletion, got %q", traces)
		}
		if leads, _ := f.Stored(staying.AgencyID); len(leads) != int(stayingWrites.Load()) {
			t.Errorf("the other agency has %d leads after %d ingests", len(leads), stayingWrites.Load())
		}
		f.WantSound(staying.AgencyID)
	})
}

func TestAgenciesThatEarlierReleasesStoredAreDeletedWhole(t *testing.T) {
	t.Parallel()
	for snapshot, needsMigration := range map[string]bool{"tables-v1": true, "tables-v3": true, "tables-v4": false} {
		t.Run(snapshot, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := setUp(t)
				stored := frozen.Load(t, f.Client(), snapshot)
				time.Sleep(time.Until(stored.At))
				if needsMigration {
					if err := f.delete(t.Context(), stored.Agencies[0].ID); !errors.Is(err, lead.ErrNotMigrated) {
						t.Fatalf("before the migration: %v", err)
					}
					if _, err := f.App().Migrator().All(t.Context()); err != nil {
						t.Fatal(err)
					}
				}
				all, err := f.Accounts.Agencies(t.Context())
				if err != nil || len(all) < len(stored.Agencies) {
					t.Fatal(all, err)
				}
				for _, agency := range all {
					if err := f.delete(t.Context(), agency.ID); err != nil {
						t.Fatal(err)
					}
				}
				f.WantNoTrace("phone", "email", "whsec_", "secret_hash", "lead_", "https://")
			})
		})
	}
}

func TestADeletionShowsItsProgress(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := setUp(t)
		agencyID := f.fill("Leaving").AgencyID
		var progress strings.Builder
		deleter := f.deleter()
		deleter.Progress = &progress
		if _, err := deleter.Delete(t.Context(), agencyID); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"waiting ", "deleting the leads of " + agencyID} {
			if !strings.Contains(progress.String(), want) {
				t.Errorf("the progress has no %q:\n%s", want, &progress)
			}
		}
	})
}
