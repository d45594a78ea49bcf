package template_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/cli/stack"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/lambda"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/frozen"
	"letsrealty.io/api/internal/testkit/repo"
	"letsrealty.io/api/internal/testkit/samtemplate"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/internal/worker"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

var functions = map[string]func(*app.App) (http.Handler, error){
	"IngestFunction": (*app.App).IngestHandler,
	"ApiFunction":    (*app.App).Handler,
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var template = must(samtemplate.Load())

func wantSame(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +template)\n%s", what, diff)
	}
}

// Every suite that uses apitest checks that a function has the permissions that it uses. This test checks that it
// has no others, and that the gateway sends each route to a function that serves it.
func TestEachFunctionServesItsRoutesAndUsesEveryPermission(t *testing.T) {
	var clock dynamotest.Clock
	d := apitest.New(t, testdb.Embedded(t), clock.Now)
	key := d.NewAgency()
	handlers, used := map[string]http.Handler{}, map[string]map[string]bool{}
	for name, routes := range functions {
		used[name] = map[string]bool{}
		note := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			for _, action := range c.Actions() {
				used[name][d.Grant(action)] = true
			}
			return send()
		}
		// A lost reply makes a function read its own record.
		handlers[name] = must(routes(d.App(note, dynamotest.Once("TransactWriteItems", dynamotest.LoseReply))))
	}
	call := func(method, path, body string, want int) *httptest.ResponseRecorder {
		t.Helper()
		clock.Advance(time.Second)
		w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, strings.NewReader(body))
		r.Header = http.Header{
			"Authorization":   {"Bearer " + key.Secret},
			"Content-Type":    {"application/json"},
			"Idempotency-Key": {clock.Now().String()},
		}
		handlers[template.FunctionFor(method, path)].ServeHTTP(w, r)
		served := strings.ToLower(strings.TrimSuffix(template.FunctionFor(method, path), "Function"))
		wantSame(t, "the function that served "+path, served, w.Header().Get(api.FunctionHeader))
		if w.Code != want {
			t.Errorf("%s %s: %d, want %d", method, path, w.Code, want)
		}
		return w
	}
	lead := call("POST", api.IngestPath, apitest.OwnersBody, 201).Header().Get("Location")
	call("POST", lead+"/notes", `{"text":"hi"}`, 201)
	call("POST", "/v1/leads%3Aingest", apitest.OwnersBody, 200)
	call("POST", api.IngestPath, apitest.OwnersBody, 200)
	anotherPerson := func() string { return strings.Replace(apitest.OwnersBody, "0000", clock.Now().Format("0405"), 1) }
	// An ingest deletes a list when its last sharer becomes the owner.
	call("PATCH", lead, `{"phones":[],"shared_contacts":["8888 0000"]}`, 200)
	call("POST", api.IngestPath, apitest.OwnersBody, 200)
	// It reads transactionally when a list names a lead that has just been erased.
	relative := func(name string) string { return strings.Replace(apitest.OwnersBody, "Luis", name, 1) }
	call("POST", api.IngestPath, relative("Luis Mora"), 200)
	_, erased, _ := strings.Cut(call("POST", api.IngestPath, relative("Eva Cruz"), 201).Header().Get("Location"), "leads/")
	must(d.Client().DeleteItem(t.Context(), &dynamodb.DeleteItemInput{
		TableName: &d.Tables.Leads, Key: dynamo.Item{"pk": dynamo.Text(key.AgencyID), "sk": dynamo.Text(erased)},
	}))
	call("POST", api.IngestPath, relative("Ana Soto"), 201)
	var duplicates api.List[api.Duplicate]
	if err := json.Unmarshal(call("GET", "/v1/duplicates", "", 200).Body.Bytes(), &duplicates); err != nil {
		t.Fatal(err)
	}
	var document struct{ Paths map[string]map[string]any }
	if err := json.Unmarshal(call("GET", "/openapi.json", "", 200).Body.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	for path, operations := range document.Paths {
		for method := range operations {
			var added api.Ingested
			_ = json.Unmarshal(call("POST", api.IngestPath, anotherPerson(), 201).Body.Bytes(), &added)
			lead := "/v1/leads/" + added.Lead.ID
			want := map[string]int{"get": 200, "post": 400, "patch": 200, "delete": 204}[method]
			var endpoint api.Webhook
			if strings.HasPrefix(path, "/v1/webhooks/") {
				_ = json.Unmarshal(call("POST", "/v1/webhooks", `{"url":"https://example.com"}`, 201).Body.Bytes(), &endpoint)
			}
			if strings.HasSuffix(path, "/roll") {
				want = 200
			}
			target := strings.NewReplacer(
				"{activity_id}", added.Activity.ID, "/v1/leads/{id}",
				lead,
				"webhooks/{id}",
				"webhooks/"+endpoint.ID,
				"{id}",
				duplicates.Data[0].ID,
			).Replace(
				path,
			)
			call(strings.ToUpper(method), target, "{}", want)
			wantSame(t, "the ingest function has "+path, path == api.IngestPath,
				template.FunctionFor(strings.ToUpper(method), path) == "IngestFunction")
		}
	}
	// Only an ingest of a phone with a second spelling checks an item that it does not write.
	for i, path := range []string{api.IngestPath, "/v1/leads%3Aingest"} {
		call("POST", path, strings.Replace(apitest.OwnersBody, "8888 0000", fmt.Sprint("+54 11 5555 010", i), 1), 201)
	}
	d.AbandonErasure(key, strings.TrimPrefix(lead, "/v1/leads/"))
	clock.Advance(time.Minute)
	frozen.Load(t, d.Client(), "tables-v2-v3")
	ofWorker := map[string]bool{}
	scheduled := d.Worker(nil, func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		for _, action := range c.Actions() {
			ofWorker[d.Grant(action)] = true
		}
		return send()
	}).RunChores(t.Context())
	wantSame(
		t,
		"erasures finished and leads migrated on schedule",
		"1 3 <nil>",
		fmt.Sprint(scheduled.Finished, scheduled.Migrated, scheduled.Error),
	)
	wantSame(t, "WorkerFunction", slices.Sorted(maps.Keys(ofWorker)), template.Grants("WorkerFunction"))
	wantSame(
		t,
		"the worker's time-out",
		int(worker.Timeout.Seconds()),
		template.Resources["WorkerFunction"].Properties.Rest["Timeout"],
	)
	for name := range functions {
		wantSame(t, name, slices.Sorted(maps.Keys(used[name])), template.Grants(name))
		for _, grant := range template.Grants(name) {
			if strings.HasSuffix(grant, " KeysTable") && grant != "dynamodb:GetItem KeysTable" {
				t.Errorf("%s may %s", name, grant)
			}
		}
		for _, event := range template.Resources[name].Properties.Events {
			if event.Type == "HttpApi" {
				wantSame(t, "payload", "2.0", event.Properties["PayloadFormatVersion"])
			}
		}
	}
}

func TestVariablesAreThoseThatTheFunctionsReadUnderSamLocal(t *testing.T) {
	var overrides struct{ Parameters map[string]string }
	if err := json.Unmarshal(must(os.ReadFile(repo.Path("sam-local.json"))), &overrides); err != nil {
		t.Fatal(err)
	}
	declared := template.Globals.Function.Environment.Variables
	env := maps.Clone(declared)
	maps.Copy(env, overrides.Parameters)
	if !dynamo.IsLocal(env[dynamo.EndpointVariable]) {
		t.Fatal("sam-local.json names no local engine")
	}
	read := map[string]bool{"GOGC": true} // by the Go runtime
	getenv := func(name string) string { read[name] = true; return env[name] }
	build := func(d lambda.Dependencies) (http.Handler, error) { return must(app.New(app.Config(d))).Handler() }
	must(lambda.New(t.Context(), build, getenv, io.Discard))
	wantSame(t, "variables", slices.Sorted(maps.Keys(read)), slices.Sorted(maps.Keys(declared)))
	wantSame(t, "tables", dynamo.LocalTables(), must(dynamo.TablesFromEnv(getenv)))
	wantSame(t, "the deployed endpoint", "", declared[dynamo.EndpointVariable])
	wantSame(t, "time-out", api.Timeout, time.Duration(template.Globals.Function.Timeout)*time.Second)
	for variable, output := range stack.TableOutputs {
		wantSame(t, output, declared[variable], template.Outputs[output].Value)
	}
}

func TestTablesMatchTheirDefinitions(t *testing.T) {
	tables := dynamo.LocalTables()
	ttl := map[string]string{
		tables.Limits:      limits.TTLAttribute,
		tables.Idempotency: idempotency.TTLAttribute,
		tables.Leads:       leads.TTLAttribute,
	}
	for _, table := range tables.Definitions() {
		var want map[string]any
		if err := json.Unmarshal(must(json.Marshal(map[string]any{
			"BillingMode": table.BillingMode, "KeySchema": table.KeySchema, "AttributeDefinitions": table.AttributeDefinitions,
		})), &want); err != nil {
			t.Fatal(err)
		}
		resource := template.Resources[*table.TableName]
		if attribute, expires := ttl[*table.TableName]; expires {
			want["TimeToLiveSpecification"] = map[string]any{"AttributeName": attribute, "Enabled": true}
		}
		if *table.TableName == tables.Keys || *table.TableName == tables.Leads {
			want["PointInTimeRecoverySpecification"] = map[string]any{"PointInTimeRecoveryEnabled": true}
			want["DeletionProtectionEnabled"] = true
			if *table.TableName == tables.Leads {
				want["StreamSpecification"] = map[string]any{"StreamViewType": "KEYS_ONLY"}
			}
			wantSame(t, "deletion", "Retain", resource.DeletionPolicy)
		}
		wantSame(t, *table.TableName, want, resource.Properties.Rest)
	}
	ofLibraries := []*dynamodb.CreateTableInput{
		limits.TableDefinition(tables.Limits),
		idempotency.TableDefinition(tables.Idempotency),
	}
	wantSame(t, "the libraries' tables", must(json.Marshal(ofLibraries)), must(json.Marshal(tables.Definitions()[2:])))
}

func TestAlarmsAndTheDashboardUseMetricsThatExistAndHaveARunbook(t *testing.T) {
	runbook := string(must(os.ReadFile(repo.Path("docs/runbook.md"))))
	for name, resource := range template.Resources {
		properties := resource.Properties.Rest
		if resource.Type == "AWS::CloudWatch::Alarm" && !strings.Contains(runbook, "## "+name+"\n") {
			t.Errorf("%s has no section in the runbook", name)
		}
		if properties["Namespace"] == telemetry.Namespace &&
			!slices.Contains(telemetry.MetricNames(), fmt.Sprint(properties["MetricName"])) {
			t.Errorf("%s watches a metric that is never written", name)
		}
	}
	dashboard := fmt.Sprint(template.Resources["Dashboard"].Properties.Rest["DashboardBody"].([]any)[0])
	if !json.Valid([]byte(dashboard)) {
		t.Error("the dashboard is not JSON")
	}
	for _, metric := range telemetry.MetricNames() {
		if !strings.Contains(dashboard, fmt.Sprintf("[%q, %q, %q,", telemetry.Namespace, metric, telemetry.Dimension)) {
			t.Errorf("the dashboard lacks %s", metric)
		}
	}
}
