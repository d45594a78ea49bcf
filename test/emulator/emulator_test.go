//go:build emulator

// These tests need the emulator and the bundles that `make test-lambda` builds.
package emulator_test

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/cli/dev"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/testkit/emulator"
	"letsrealty.io/api/internal/testkit/repo"
	"letsrealty.io/api/pkg/client"
)

func start(t *testing.T, bundles ...string) []*emulator.Function {
	t.Helper()
	return startOn(t, startEngine(t), bundles...)
}

func startEngine(t *testing.T) (endpoint string) {
	t.Helper()
	endpoint, stop, err := emulator.StartEngine(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return endpoint
}

func startOn(t *testing.T, endpoint string, bundles ...string) (functions []*emulator.Function) {
	t.Helper()
	for _, bundle := range bundles {
		function, err := emulator.Start(t.Context(), repo.Path(".local/bin/aws-lambda-rie"), bundle, endpoint, t.Output())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(function.Stop)
		functions = append(functions, function)
	}
	return functions
}

type step struct {
	function *emulator.Function
	event    string
	edit     []string // old, new
	status   int
	inBody   string
	replayed bool
}

// invokeWithinLimits sends an event, and after a 429 sends it once more when Retry-After has passed.
// The binaries run on the real clock, where a fast machine can spend the ten requests of one second.
func invokeWithinLimits(t *testing.T, function *emulator.Function, event []byte) events.APIGatewayV2HTTPResponse {
	t.Helper()
	got, err := function.Invoke(t.Context(), event)
	if err == nil && got.StatusCode == http.StatusTooManyRequests {
		seconds, parseErr := strconv.Atoi(got.Headers["Retry-After"])
		if parseErr != nil {
			t.Fatalf("a 429 has no usable Retry-After: %+v", got)
		}
		time.Sleep(time.Duration(seconds) * time.Second)
		got, err = function.Invoke(t.Context(), event)
	}
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func (s step) run(t *testing.T) (body string) {
	t.Helper()
	text, err := os.ReadFile(repo.Path("events/" + s.event + ".json"))
	if err != nil {
		t.Fatal(err)
	}
	got := invokeWithinLimits(t, s.function, []byte(strings.NewReplacer(s.edit...).Replace(string(text))))
	if got.StatusCode != s.status || !strings.Contains(got.Body, s.inBody) ||
		(got.Headers["Idempotent-Replayed"] == "true") != s.replayed {
		t.Errorf("%s %q: got %+v", s.event, s.edit, got)
	}
	want := map[string]string{
		"RateLimit-Policy": `"burst";q=10;w=1, "minute";q=300;w=60`,
		"Content-Type":     "application/json",
	}
	if strings.HasPrefix(s.event, "ingest") {
		want["RateLimit-Policy"], want["X-RateLimit-Limit"] = `"ingest";q=60;w=60`, "60"
	}
	if s.status == 204 {
		delete(want, "Content-Type")
	}
	if s.status >= 400 {
		want["Content-Type"] = "application/problem+json"
	}
	if s.status == 401 {
		want["WWW-Authenticate"] = "Bearer"
	}
	for name, value := range want {
		if got.Headers[name] != value {
			t.Errorf("%s: %s is %q, want %q", s.event, name, got.Headers[name], value)
		}
	}
	if (got.Headers["RateLimit"] == "") != (s.status == 401) || !strings.HasPrefix(got.Headers["X-Request-Id"], "req_") {
		t.Errorf("%s: headers %v", s.event, got.Headers)
	}
	return got.Body
}

func TestEverySampleEventOnTheRealBinaries(t *testing.T) {
	functions := start(t, repo.Path(".local/bundles/IngestFunction"), repo.Path(".local/bundles/ApiFunction"),
		repo.Path(".local/bundles/WorkerFunction"))
	ingest, api, worker := functions[0], functions[1], functions[2]
	first := step{function: ingest, event: "ingest", status: 201, inBody: "+50688880000"}.run(t)
	sent := map[string]bool{"ingest": true}
	for _, s := range []step{
		{function: ingest, event: "ingest-replay", status: 201, inBody: first, replayed: true},
		{function: api, event: "ingest-replay", edit: []string{"leads:ingest", "leads%3Aingest"}, status: 201, inBody: first, replayed: true},
		{function: ingest, event: "ingest-reused-key", status: 422, inBody: "idempotency_key_reused"},
		{function: ingest, event: "ingest-invalid", status: 400, inBody: "needs a phone or an email"},
		{function: ingest, event: "ingest-base64", status: 201, inBody: "¿Sigue disponible?"},
		{function: ingest, event: "ingest-base64", edit: []string{"Idempotency-Key", "idempotency-key"}, status: 201, replayed: true},
		{function: ingest, event: "ingest-base64", edit: []string{"web,2026,1", "web,2026,2"}, status: 200},
		{function: api, event: "list-leads", status: 200, inBody: "+50688880000"},
		{function: api, event: "list-leads", edit: []string{"/v1/leads", "/v1/leads/100%", "limit=", "_limit="}, status: 404, inBody: "lead_not_found"},
		{function: api, event: "list-leads", edit: []string{"/v1/leads", "/v1/leads?limit=1#x"}, status: 404, inBody: "route_not_found"},
		{function: api, event: "bad-api-key", status: 401, inBody: "unauthorized"},
	} {
		s.run(t)
		sent[s.event] = true
	}
	other := step{
		function: ingest,
		event:    "ingest",
		edit:     []string{"8888 0000", "8888 0009", "000123", "9"},
		status:   201,
	}.run(t)
	leadID := regexp.MustCompile(`lead_[0-9A-Z]{26}`)
	ids := []string{
		"lead_" + strings.Repeat("0", 26),
		leadID.FindString(first),
		"lead_" + strings.Repeat("1", 26),
		leadID.FindString(other),
	}
	for _, s := range []step{
		{function: api, event: "correct-lead", edit: ids, status: 200, inBody: "Luis Prueba"},
		{function: api, event: "merge-leads", edit: ids, status: 200, inBody: "+50688880009"},
		{function: api, event: "split-lead", edit: ids, status: 201, inBody: "+50688880009"},
		{function: api, event: "list-duplicates", status: 200, inBody: `"data":[]`},
		{function: api, event: "dismiss-duplicate", status: 404, inBody: "duplicate_not_found"},
		{function: api, event: "erase-lead", edit: ids, status: 204},
		{function: api, event: "erase-lead", edit: ids, status: 204, replayed: true},
		{function: api, event: "list-changes", status: 200, inBody: "lead.erased"},
	} {
		s.run(t)
		sent[s.event] = true
	}
	scheduled, _ := os.ReadFile(repo.Path("events/finish-erasures.json"))
	if got, err := worker.Invoke(t.Context(), scheduled); err != nil || got.Body != `{"finished":0,"migrated":0}` {
		t.Errorf("the schedule's event gave %+v (%v)", got, err)
	}
	sent["finish-erasures"] = true
	sent["leads-stream"], sent["deliver"] = true, true // by the next test
	if files, _ := filepath.Glob(repo.Path("events/*.json")); len(files) != len(sent) {
		t.Errorf("events/ has %d events and %d were sent", len(files), len(sent))
	}
}

func TestEachOfTheWorkersEventsDelivers(t *testing.T) {
	endpoint := startEngine(t)
	worker := startOn(t, endpoint, repo.Path(".local/bundles/WorkerFunction"))[0]
	var received atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received.Add(1) }))
	defer receiver.Close()
	db := dynamo.NewClient(dynamo.LocalConfig(endpoint))
	key := must(dev.Seed(t.Context(), db, false))
	server := httptest.NewServer(must(must(app.New(app.Config{
		DB:            db,
		Tables:        dynamo.LocalTables(),
		Now:           time.Now,
		Log:           func(context.Context, telemetry.Request) {},
		LocalWebhooks: true,
	})).Handler()))
	defer server.Close()
	c := must(client.New(server.URL, key.Secret))
	must(
		c.CreateWebhook(
			t.Context(),
			client.WebhookSettings{URL: receiver.URL, Types: []client.ChangeType{client.ActivityCreated}},
		),
	)
	for i, name := range []string{"leads-stream", "finish-erasures", "finish-erasures", "deliver"} {
		must(c.Ingest(t.Context(), client.Event{Source: "web", Type: client.Call, Person: client.Person{Phone: "8888 0000"}}))
		event := string(must(os.ReadFile(repo.Path("events/" + name + ".json"))))
		must(worker.Invoke(t.Context(), []byte(regexp.MustCompile(`agency_\w+`).ReplaceAllString(event, key.AgencyID))))
		if got := received.Load(); got != int64(i+1) {
			t.Errorf("after %s there were %d deliveries, want %d", name, got, i+1)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAPanicIsA500AndTheInstanceLivesOn(t *testing.T) {
	bundle := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", filepath.Join(bundle, "bootstrap"),
		"./testdata/panicking").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	function := start(t, bundle)[0]
	step{function: function, event: "ingest", status: 500, inBody: "internal_error"}.run(t)
	// The fault strikes once in a process, so this shows that it is the same one.
	step{function: function, event: "ingest", status: 201}.run(t)
}

// A binary keeps the name of each function that it links, for stack traces.
func TestTheIngestFunctionLinksOnlyWhatItUses(t *testing.T) {
	binaries, _ := filepath.Glob(repo.Path(".local/bundles/IngestFunction/bootstrap*"))
	var linked []byte
	for _, path := range binaries {
		linked = append(linked, must(os.ReadFile(path))...)
	}
	for name, want := range map[string]bool{
		"api.(*server).ingestLead": true,
		"api.(*server).mergeLeads": false,
		"worker.Worker.RunChores":  false,
		"migrate.Deployment.run":   false,
		// A dependency that looks up methods by reflection makes the linker keep all of the SDK's operations.
		"dynamodb.(*Client).RestoreTableFromBackup": false,
	} {
		if got := bytes.Contains(linked, []byte(name)); got != want {
			t.Errorf("links %s: %t, want %t", name, got, want)
		}
	}
}
