package compat

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/repo"
	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest/engine"
)

// A version is one build of the command, serving the API on the shared engine.
type version struct {
	binary, endpoint, url string
}

// A deployment is a release and today's code on the same tables, as in the middle of a deploy.
type deployment struct {
	released, today version
	// source is the release's checkout, and isFirst tells that it is the first release.
	source  string
	isFirst bool
	// failingSweeps has the agencies whose batch deletes fail.
	failingSweeps *sync.Map
}

func deploy(t *testing.T, commit string) deployment {
	d := deployment{source: repo.Checkout(t, commit), isFirst: commit == repo.Releases(t)[0], failingSweeps: &sync.Map{}}
	tables := engine.Handler()
	db := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if _, fails := d.failingSweeps.Load(string(agencyID.Find(body))); fails &&
			strings.HasSuffix(r.Header.Get("X-Amz-Target"), "BatchWriteItem") {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		tables.ServeHTTP(w, r)
	}))
	t.Cleanup(db.Close)
	d.released, d.today = start(t, d.source, db.URL), start(t, repo.Path("."), db.URL)
	return d
}

var agencyID = regexp.MustCompile(`agency_\w{26}`)

func start(t *testing.T, source, endpoint string) version {
	v := version{binary: filepath.Join(t.TempDir(), "letsrealty"), endpoint: endpoint}
	repo.Go(t, source, "build", "-trimpath", "-buildvcs=false", "-o", v.binary, "./cmd/letsrealty")
	env, _ := v.serve(t, "--dynamodb-endpoint", endpoint)
	v.url = env["LETSREALTY_API_URL"]
	return v
}

// serve runs dev until the test ends, and returns the variables of its env file.
func (v version) serve(t *testing.T, args ...string) (map[string]string, *os.Process) {
	envFile := filepath.Join(t.TempDir(), "dev.env")
	dev := v.command(t, nil, append([]string{"dev", "--addr", "127.0.0.1:0", "--env-file", envFile}, args...)...)
	if err := dev.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dev.Wait() }) // the end of the test's context kills it
	for range 3000 {
		if text, err := os.ReadFile(envFile); err == nil {
			env := map[string]string{}
			for word := range strings.FieldsSeq(string(text)) {
				name, value, _ := strings.Cut(word, "=")
				env[name] = value
			}
			return env, dev.Process
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatal("dev wrote no env file")
	return nil, nil
}

func (v version) command(t *testing.T, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), v.binary, args...)
	cmd.Env = append(dynamo.LocalTables().LocalEnv(v.endpoint), env...)
	return cmd
}

func (v version) run(t *testing.T, env []string, args ...string) string {
	t.Helper()
	out, err := v.command(t, env, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("letsrealty %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

type account struct{ agencyID, secret string }

func (v version) newAccount(t *testing.T, country string) account {
	t.Helper()
	agency := parse[struct{ ID string }](t,
		v.run(t, nil, "agencies", "create", "--name", "A", "--country", country, "--json"))
	return v.newKey(t, agency.ID)
}

func (v version) newKey(t *testing.T, agencyID string) account {
	t.Helper()
	key := parse[struct{ Secret string }](t, v.run(t, nil, "keys", "create", "--agency", agencyID, "--json"))
	return account{agencyID: agencyID, secret: key.Secret}
}

func (a account) env(url string) []string {
	return []string{"LETSREALTY_API_URL=" + url, "LETSREALTY_API_KEY=" + a.secret}
}

// A caller sends one account's requests to one version, and keeps to the rate limits.
type caller struct {
	t           *testing.T
	url, secret string
	transport   *client.Transport
}

func (v version) as(t *testing.T, a account) caller {
	return caller{t: t, url: v.url, secret: a.secret, transport: &client.Transport{MaxAttempts: 1}}
}

type request struct {
	method, path, body, key string
	want                    int
}

type response struct {
	body   string
	header http.Header
}

func (c caller) send(r request) response {
	c.t.Helper()
	req, err := http.NewRequestWithContext(c.t.Context(), r.method, c.url+r.path, strings.NewReader(r.body))
	if err != nil {
		c.t.Fatal(err)
	}
	req.Header = http.Header{"Authorization": {"Bearer " + c.secret}, "Content-Type": {"application/json"}}
	if r.key != "" {
		req.Header.Set("Idempotency-Key", r.key)
	}
	res, err := c.transport.RoundTrip(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer func() { _ = res.Body.Close() }()
	body, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode != r.want {
		c.t.Fatalf("%s %s %s: status %d, want %d: %s (%v)", r.method, r.path, r.body, res.StatusCode, r.want, body, err)
	}
	return response{body: string(body), header: res.Header}
}

func (c caller) get(path string) string {
	c.t.Helper()
	return c.send(request{method: http.MethodGet, path: path, want: http.StatusOK}).body
}

func ingestOf(person string, want int) request {
	body := `{"source":"web","type":"inquiry","person":` + person + `}`
	return request{method: http.MethodPost, path: "/v1/leads:ingest", body: body, want: want}
}

func (c caller) ingest(person string, want int) client.Ingested {
	c.t.Helper()
	return parse[client.Ingested](c.t, c.send(ingestOf(person, want)).body)
}

func (c caller) leads(query string) client.Page[client.Lead] {
	c.t.Helper()
	return parse[client.Page[client.Lead]](c.t, c.get("/v1/leads?"+query))
}

func parse[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return value
}
