package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

const (
	generalPolicy = `"burst";q=10;w=1, "minute";q=300;w=60`
	ingestPolicy  = `"ingest";q=60;w=60`
	ownersBody    = apitest.OwnersBody
)

// A fixture is a deployment with one instance and one agency, on a clock that stands still.
type fixture struct {
	*apitest.Deployment
	caller
	clock *dynamotest.Clock
	calls *dynamotest.Recorder
}

func setUp(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	f := fixture{clock: &dynamotest.Clock{}, calls: &dynamotest.Recorder{}}
	f.Deployment = apitest.New(t, testdb.New(t), f.clock.Now)
	f.caller = caller{t: t, url: f.Serve(f.calls.Intercept), key: f.NewAgency()}
	return f
}

// via returns a fixture with the same API key on a new instance, whose DynamoDB calls pass through the interceptors.
func (f fixture) via(interceptors ...dynamotest.Interceptor) caller {
	return caller{t: f.t, url: f.Serve(interceptors...), key: f.key}
}

func (f fixture) nextSecond() { f.clock.Advance(time.Second) }

func (f fixture) wantStored(leadCount, activityCount int) {
	f.t.Helper()
	if all, activities := f.Stored(f.key.AgencyID); len(all) != leadCount || len(activities) != activityCount {
		f.t.Errorf("stored %d leads and %d activities, want %d and %d", len(all), len(activities), leadCount, activityCount)
	}
}

type caller struct {
	t   *testing.T
	url string
	key accounts.NewKey
}

func (c caller) as(key accounts.NewKey) caller {
	c.key = key
	return c
}

// do takes headers as name, value pairs, which replace the usual ones.
func (c caller) do(method, path, body string, headers ...string) response {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+c.key.Secret)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	res, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer func() { _ = res.Body.Close() }()
	text, err := io.ReadAll(res.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	if res.Header.Get("X-Request-Id") == "" {
		c.t.Errorf("%s %s: no X-Request-Id", method, path)
	}
	r := response{t: c.t, status: res.StatusCode, header: res.Header, body: string(text)}
	r.wantDeclared(request)
	return r
}

func (c caller) get(path string) response {
	c.t.Helper()
	return c.do(http.MethodGet, path, "")
}

func (c caller) post(path, key, body string) response {
	c.t.Helper()
	if key == "" {
		return c.do(http.MethodPost, path, body)
	}
	return c.do(http.MethodPost, path, body, "Idempotency-Key", key)
}

func (c caller) ingest(key, body string) response {
	c.t.Helper()
	return c.post(api.IngestPath, key, body)
}

// lead ingests a person and returns their lead.
func (c caller) lead(status int, person string) api.Lead {
	c.t.Helper()
	return parse[api.Ingested](c.ingest("", event(person)).want(status)).Lead
}

func event(person string) string {
	return `{"source":"web","type":"inquiry","person":` + person + `}`
}

func personNumber(n int) string { return fmt.Sprintf(`{"phone":"8888 %04d"}`, n) }

type response struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// want checks the status, and headers as name, value pairs; an empty value means absent.
func (r response) want(status int, headers ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %.500s", r.status, status, r.body)
	}
	for i := 0; i < len(headers); i += 2 {
		if got := r.header.Get(headers[i]); got != headers[i+1] {
			r.t.Errorf("%s: %q, want %q", headers[i], got, headers[i+1])
		}
	}
	return r
}

func (r response) wantProblem(status int, code string, headers ...string) api.Problem {
	r.t.Helper()
	p := parse[api.Problem](r.want(status, append(headers, "Content-Type", "application/problem+json")...))
	if p.Code != code || p.Status != status || p.Detail == "" || p.Title == "" || p.Type == "" {
		r.t.Errorf("problem %s, want a whole one with code %s", r.body, code)
	}
	return p
}

func (r response) wantReplayOf(first response) {
	r.t.Helper()
	r.want(first.status, "Idempotent-Replayed", "true",
		"Content-Type", first.header.Get("Content-Type"), "Location", first.header.Get("Location"))
	if r.body != first.body {
		r.t.Errorf("replayed\n%s\nwant\n%s", r.body, first.body)
	}
}

func parse[T any](r response) T {
	r.t.Helper()
	var value T
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		r.t.Fatalf("%v: %s", err, r.body)
	}
	return value
}

// concurrently makes n requests and counts their statuses. It runs only eight at once, because the engine serves one
// call at a time, and more would time out.
func concurrently(n int, send func(i int) response) map[int]int {
	var mu sync.Mutex
	var wg sync.WaitGroup
	statuses := map[int]int{}
	slots := make(chan struct{}, 8)
	for i := range n {
		wg.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			status := send(i).status
			mu.Lock()
			defer mu.Unlock()
			statuses[status]++
		})
	}
	wg.Wait()
	return statuses
}
