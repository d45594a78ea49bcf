package template_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/frozen"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/internal/worker"
	"letsrealty.io/api/pkg/dynamotest"
)

// Every suite that uses apitest checks that a function's role allows the calls that the function makes. The tests here
// check the reverse: that a role allows nothing else.

// A gateway sends each request to the function that the template routes it to, and records each function's calls.
type gateway struct {
	*apitest.Deployment
	t        *testing.T
	clock    dynamotest.Clock
	key      accounts.NewKey
	handlers map[string]http.Handler
	calls    map[string]*dynamotest.Recorder
}

func newGateway(t *testing.T) *gateway {
	g := &gateway{t: t, calls: map[string]*dynamotest.Recorder{}}
	g.Deployment = apitest.New(t, testdb.Embedded(t), g.clock.Now)
	g.key = g.NewAgency()
	appOf := func(function string) *app.App {
		g.calls[function] = &dynamotest.Recorder{}
		// A lost reply makes a function read its own idempotency record.
		return g.App(g.calls[function].Intercept, dynamotest.Once("TransactWriteItems", dynamotest.LoseReply))
	}
	g.handlers = map[string]http.Handler{
		"IngestFunction": must(appOf("IngestFunction").IngestHandler()),
		"ApiFunction":    must(appOf("ApiFunction").Handler()),
	}
	return g
}

func (g *gateway) call(method, target, body string, want int) *httptest.ResponseRecorder {
	g.t.Helper()
	g.clock.Advance(time.Second)
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+g.key.Secret)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Idempotency-Key", g.clock.Now().String())
	w := httptest.NewRecorder()
	function := template.FunctionFor(method, target)
	g.handlers[function].ServeHTTP(w, r)

	shortName := strings.ToLower(strings.TrimSuffix(function, "Function"))
	wantSame(g.t, "the function that served "+target, shortName, w.Header().Get(api.FunctionHeader))
	if w.Code != want {
		g.t.Errorf("%s %s: %d, want %d", method, target, w.Code, want)
	}
	return w
}

func decode[T any](t *testing.T, w *httptest.ResponseRecorder) (value T) {
	t.Helper()
	if err := json.Unmarshal(w.Body.Bytes(), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func eventOf(name, phone string) string {
	return strings.NewReplacer("Luis", name, "8888 0000", phone).Replace(apitest.OwnersBody)
}

// ingestInEveryWay makes the ingests that between them need all of the ingest function's permissions.
func (g *gateway) ingestInEveryWay() {
	const phone = "8888 0000"
	ingest := func(name string, want int) (location string) {
		return g.call("POST", api.IngestPath, eventOf(name, phone), want).Header().Get("Location")
	}
	lead := ingest("Luis", 201)
	g.call("POST", lead+"/notes", `{"text":"hi"}`, 201)
	g.call("POST", "/v1/leads%3Aingest", eventOf("Luis", phone), 200)
	ingest("Luis", 200)

	// An ingest deletes the list of a phone's sharers when the last of them becomes the phone's owner.
	g.call("PATCH", lead, `{"phones":[],"shared_contacts":["`+phone+`"]}`, 200)
	ingest("Luis", 200)

	// It makes a transactional read when such a list names a lead that has just been erased.
	ingest("Luis Mora", 200)
	erased := dynamo.Item{"pk": dynamo.Text(g.key.AgencyID), "sk": dynamo.Text(path.Base(ingest("Eva Cruz", 201)))}
	must(g.Client().DeleteItem(g.t.Context(), &dynamodb.DeleteItemInput{TableName: &g.Tables.Leads, Key: erased}))
	ingest("Ana Soto", 201)

	// It checks an item that it does not write only for a phone that has a second spelling.
	g.call("POST", api.IngestPath, eventOf("Luis", "+54 11 5555 0100"), 201)
	g.call("POST", "/v1/leads%3Aingest", eventOf("Luis", "+54 11 5555 0101"), 201)
}

// callRoute calls a route of the OpenAPI document, with the ids of newly made records in its path.
func (g *gateway) callRoute(method, pattern, duplicateID string) {
	newPhone := "8888 " + g.clock.Now().Format("0405")
	added := decode[api.Ingested](g.t, g.call("POST", api.IngestPath, eventOf("Luis", newPhone), 201))
	id := duplicateID
	switch {
	case strings.HasPrefix(pattern, "/v1/leads/"):
		id = added.Lead.ID
	case strings.HasPrefix(pattern, "/v1/webhooks/"):
		id = decode[api.Webhook](g.t, g.call("POST", "/v1/webhooks", `{"url":"https://example.com"}`, 201)).ID
	}
	want := map[string]int{"GET": 200, "POST": 400, "PATCH": 200, "DELETE": 204}[method]
	if strings.HasSuffix(pattern, "/roll") {
		want = 200
	}
	target := strings.NewReplacer("{id}", id, "{activity_id}", added.Activity.ID).Replace(pattern)
	g.call(method, target, "{}", want)
}

func (g *gateway) wantEveryPermissionUsed(function string, calls *dynamotest.Recorder) {
	var used []string
	for _, call := range calls.Take() {
		for _, action := range call.Actions() {
			used = append(used, g.Grant(action))
		}
	}
	slices.Sort(used)
	wantSame(g.t, function, slices.Compact(used), template.Grants(function))
}

func TestEachFunctionServesItsRoutesAndUsesEveryPermission(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.ingestInEveryWay()
	duplicates := decode[api.List[api.Duplicate]](t, g.call("GET", "/v1/duplicates", "", 200))
	type document struct{ Paths map[string]map[string]any }
	for pattern, operations := range decode[document](t, g.call("GET", "/openapi.json", "", 200)).Paths {
		for method := range operations {
			method = strings.ToUpper(method)
			g.callRoute(method, pattern, duplicates.Data[0].ID)
			goesToIngest := template.FunctionFor(method, pattern) == "IngestFunction"
			wantSame(t, "the ingest function has "+pattern, pattern == api.IngestPath, goesToIngest)
		}
	}
	for function, calls := range g.calls {
		g.wantEveryPermissionUsed(function, calls)
		for _, grant := range template.Grants(function) {
			if strings.HasSuffix(grant, " KeysTable") && grant != "dynamodb:GetItem KeysTable" {
				t.Errorf("%s may %s", function, grant)
			}
		}
		for _, event := range template.Resources[function].Properties.Events {
			if event.Type == "HttpApi" {
				wantSame(t, "payload", "2.0", event.Properties["PayloadFormatVersion"])
			}
		}
	}
}

func TestTheWorkerUsesEveryPermission(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	added := decode[api.Ingested](t, g.call("POST", api.IngestPath, apitest.OwnersBody, 201))
	g.AbandonErasure(g.key, added.Lead.ID)
	g.clock.Advance(time.Minute)
	frozen.Load(t, g.Client(), "tables-v2-v3")

	var calls dynamotest.Recorder
	result := g.Worker(nil, calls.Intercept).RunChores(t.Context())
	wantSame(
		t,
		"erasures finished and leads migrated",
		"1 3 <nil>",
		fmt.Sprint(result.Finished, result.Migrated, result.Error),
	)
	g.wantEveryPermissionUsed("WorkerFunction", &calls)

	timeout := template.Resources["WorkerFunction"].Properties.Rest["Timeout"]
	wantSame(t, "the worker's time-out", int(worker.Timeout.Seconds()), timeout)
}
