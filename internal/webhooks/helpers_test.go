package webhooks_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

// A fixture is an agency on a clock that stands still, and a receiver that is reached without a socket.
type fixture struct {
	*apitest.Deployment
	t       *testing.T
	clock   *dynamotest.Clock
	key     accounts.NewKey
	handler http.Handler

	mu       sync.Mutex
	received []delivery
	// answer, if set, answers in place of a 200.
	answer func(http.ResponseWriter, delivery)
}

type delivery struct {
	api.Change
	body   []byte
	header http.Header
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, clock: &dynamotest.Clock{}}
	f.Deployment = apitest.New(t, testdb.New(t), f.clock.Now)
	f.key, f.handler = f.NewAgency(), f.Handler()
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantSame[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func call[T any](f *fixture, want int, method, path, body string) (value T) {
	f.t.Helper()
	f.clock.Advance(110 * time.Millisecond)
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header = http.Header{"Authorization": {"Bearer " + f.key.Secret}, "Content-Type": {"application/json"}}
	if f.handler.ServeHTTP(w, r); w.Code != want {
		f.t.Fatalf("%s %s: got %d, want %d: %.300s", method, path, w.Code, want, w.Body)
	}
	_ = json.Unmarshal(w.Body.Bytes(), &value) // a 204 has none
	return value
}

func (f *fixture) create(settings string) api.Webhook {
	f.t.Helper()
	return call[api.Webhook](f, 201, "POST", "/v1/webhooks", `{"url":"https://example.com/secret-path"`+settings+`}`)
}

func (f *fixture) get(e api.Webhook) api.Webhook {
	f.t.Helper()
	return call[api.Webhook](f, 200, "GET", "/v1/webhooks/"+e.ID, "")
}

func (f *fixture) edit(e api.Webhook, body string) {
	f.t.Helper()
	call[api.Webhook](f, 200, "PATCH", "/v1/webhooks/"+e.ID, body)
}

// ingest adds a new person, which is two changes.
func (f *fixture) ingest(n int, more string) api.Lead {
	f.t.Helper()
	return call[api.Ingested](f, 201, "POST", api.IngestPath,
		fmt.Sprintf(`{"source":"web","type":"call","person":{"name":"Zoila Núñez","phone":"8888 %04d"}%s}`, n, more)).Lead
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d := delivery{body: must(io.ReadAll(r.Body)), header: r.Header}
	if err := json.Unmarshal(d.body, &d.Change); err != nil {
		f.t.Error(err)
	}
	f.mu.Lock()
	f.received = append(f.received, d)
	f.mu.Unlock()
	if f.answer != nil {
		f.answer(w, d)
	}
}

// turn is one of the schedule, on a table with no stream.
func (f *fixture) turn(interceptors ...dynamotest.Interceptor) error {
	_, err := f.Worker(dynamotest.InProcess(f), interceptors...).DispatchDue(f.t.Context())
	return err
}

// wantTurn takes a turn, and checks the numbers of the changes that were sent since the last check.
func (f *fixture) wantTurn(numbers string) (sent []delivery) {
	f.t.Helper()
	if err := f.turn(); err != nil {
		f.t.Fatal(err)
	}
	var got []string
	for _, d := range f.received {
		got = append(got, strings.TrimLeft(d.ID, "chg_0"))
	}
	wantSame(f.t, numbers, strings.Join(got, " "))
	sent, f.received = f.received, nil
	return sent
}

func answerWith(status int) func(http.ResponseWriter, delivery) {
	return func(w http.ResponseWriter, _ delivery) { w.WriteHeader(status) }
}
