package template_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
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
	"letsrealty.io/api/internal/testkit/repo"
	"letsrealty.io/api/internal/testkit/samtemplate"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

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
