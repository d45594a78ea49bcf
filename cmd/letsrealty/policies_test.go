package main

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/backuptest"
	"letsrealty.io/api/internal/testkit/frozen"
	"letsrealty.io/api/internal/testkit/repo"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

// A permission is an IAM action on a resource. In a policy, the resource can have wildcards.
type permission struct{ action, resource string }

func (p permission) allows(needed permission) bool {
	matches, _ := path.Match(p.resource, needed.resource)
	return matches && p.action == needed.action
}

// onTable names a local table as CloudFormation would in the stack letsrealty-prod.
func onTable(op, table string) permission {
	logicalID, backupTime, isRestored := strings.Cut(table, "-at-")
	arn := "arn:aws:dynamodb:us-east-1:123456789012:table/letsrealty-prod-" + logicalID + "-1A2B3C4D5E6F"
	if isRestored {
		arn += "-at-" + backupTime
	}
	return permission{"dynamodb:" + op, arn}
}

// permissionsFor lists what IAM checks for a call.
func permissionsFor(c dynamotest.Call) (needed []permission) {
	for _, action := range c.Actions() {
		needed = append(needed, onTable(action.Op, action.Table))
	}
	if c.Op == "RestoreTableToPointInTime" {
		var in struct{ SourceTableName, TargetTableName string }
		_ = json.Unmarshal(c.Body, &in) // the SDK wrote it
		needed = append(needed, onTable(c.Op, in.SourceTableName), onTable(c.Op, in.TargetTableName))
		// DynamoDB fills the new table with the caller's permissions.
		for op := range strings.FieldsSeq("Scan Query UpdateItem PutItem GetItem DeleteItem BatchWriteItem") {
			needed = append(needed, onTable(op, in.TargetTableName))
		}
	}
	return needed
}

func readPolicy(t *testing.T, name string) (granted []permission) {
	text, err := os.ReadFile(repo.Path("docs/iam/" + name))
	if err != nil {
		t.Fatal(err)
	}
	var policy struct {
		Statement []struct {
			Effect           string
			Action, Resource []string
		}
	}
	if err := json.Unmarshal(text, &policy); err != nil {
		t.Fatal(err)
	}
	for _, statement := range policy.Statement {
		if statement.Effect != "Allow" {
			t.Fatalf("this test cannot evaluate the effect %q", statement.Effect)
		}
		for _, action := range statement.Action {
			for _, resource := range statement.Resource {
				granted = append(granted, permission{action, resource})
			}
		}
	}
	return granted
}

// An operatorsDay is a deployment whose data makes each command do all that it can do.
type operatorsDay struct {
	*apitest.Deployment
	t     *testing.T
	clock time.Time
	key   accounts.NewKey
	// backup answers the calls that the embedded engine lacks.
	backup *backuptest.Backup
	calls  dynamotest.Recorder
	// ran has the path of each command that has been run, such as "letsrealty keys list".
	ran map[string]bool
}

func newOperatorsDay(t *testing.T, ran map[string]bool) *operatorsDay {
	// The data is an hour old, so that no command waits for requests that might still be running.
	o := &operatorsDay{t: t, clock: time.Now().Add(-time.Hour), ran: ran}
	o.Deployment = apitest.New(t, testdb.Embedded(t), func() time.Time { return o.clock })
	o.key = o.NewAgency()
	o.backup = backuptest.Take(t, o.DB)

	withBackup := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		return o.backup.Intercept(c, send)
	}
	engine := o.Client(o.calls.Intercept, withBackup).Options().HTTPClient
	server := httptest.NewServer(&httputil.ReverseProxy{
		Transport: dynamotest.RoundTripFunc(engine.Do),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: "127.0.0.1"}) // the transport serves it in this process
			r.Out.RequestURI = ""
		},
	})
	t.Cleanup(server.Close)
	for _, variable := range o.Tables.LocalEnv(server.URL) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return o
}

func (o *operatorsDay) run(args ...string) {
	o.t.Helper()
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(io.Discard)
	root.SetErr(io.Discard)
	cmd, err := root.ExecuteContextC(o.t.Context())
	if err != nil {
		o.t.Fatalf("%v: %v", args, err)
	}
	o.ran[cmd.CommandPath()] = true
}

// request makes a keyed request to the API, and returns the last part of its Location header.
func (o *operatorsDay) request(key accounts.NewKey, method, target, body string) string {
	o.t.Helper()
	o.clock = o.clock.Add(time.Second)
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+key.Secret)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Idempotency-Key", o.clock.String())
	w := httptest.NewRecorder()
	o.Handler().ServeHTTP(w, r)
	if w.Code >= http.StatusBadRequest {
		o.t.Fatalf("%s %s: %d %s", method, target, w.Code, w.Body)
	}
	return path.Base(w.Header().Get("Location"))
}

func (o *operatorsDay) ingest(key accounts.NewKey, phoneEnding string) (leadID string) {
	return o.request(key, "POST", api.IngestPath, strings.Replace(apitest.OwnersBody, "0000", phoneEnding, 1))
}

// addWork stores what migrate and audit --repair have to change: data of earlier releases, an unfinished erasure, and
// a lead that its phone no longer finds.
func (o *operatorsDay) addWork() {
	o.ingest(o.key, "0001")
	for _, item := range o.Items(o.t, o.Tables.Leads) {
		if strings.HasPrefix(dynamo.TextOf(item["sk"]), "phone#") {
			key := dynamo.Item{"pk": item["pk"], "sk": item["sk"]}
			_, err := o.Client().DeleteItem(o.t.Context(), &dynamodb.DeleteItemInput{TableName: &o.Tables.Leads, Key: key})
			if err != nil {
				o.t.Fatal(err)
			}
		}
	}
	o.AbandonErasure(o.key, o.ingest(o.key, "0002"))
	frozen.Load(o.t, o.Client(), "tables-v2-v3")
	frozen.Load(o.t, o.Client(), "tables-v4")
}

// addLeavingAgency adds an agency with some data, and begins its deletion.
func (o *operatorsDay) addLeavingAgency() (id string) {
	key := o.NewAgency()
	o.request(key, "POST", "/v1/webhooks", `{"url":"https://example.com"}`)
	o.ingest(key, "0003")
	o.AbandonErasure(key, o.ingest(key, "0004"))
	if _, err := o.Accounts.BeginDeletion(o.t.Context(), key.AgencyID); err != nil {
		o.t.Fatal(err)
	}
	return key.AgencyID
}

// commandsOfPolicy runs, for each file in docs/iam, the commands that docs/deploying.md says it allows.
var commandsOfPolicy = map[string]func(o *operatorsDay){
	"read-only.json": func(o *operatorsDay) {
		agency := o.key.AgencyID
		lead := o.ingest(o.key, "0001")
		o.run("agencies", "list")
		o.run("keys", "list", "--agency", agency)
		o.run("usage", "--agency", agency)
		o.run("idempotency", "show", "--key-id", o.key.ID, "k")
		o.run("export", "--agency", agency)
		o.run("export", "--agency", agency, "--lead", lead)
		o.run("audit")
	},
	"accounts.json": func(o *operatorsDay) {
		o.run("agencies", "create", "--name", "New", "--country", "CR")
		o.run("agencies", "list")
		o.run("agencies", "suspend", o.key.AgencyID)
		o.run("agencies", "resume", o.key.AgencyID)
		o.run("keys", "create", "--agency", o.key.AgencyID)
		o.run("keys", "list", "--agency", o.key.AgencyID)
		o.run("keys", "limit", o.key.ID, "5")
		o.run("keys", "roll", o.key.ID)
		o.run("keys", "revoke", o.key.ID)
	},
	"migrate.json": func(o *operatorsDay) {
		o.addWork()
		o.run("migrate")
		o.run("audit", "--repair")
	},
	"delete-agency.json": func(o *operatorsDay) {
		o.run("agencies", "delete", "--yes", o.addLeavingAgency())
		withoutKeys, err := o.Accounts.CreateAgency(o.t.Context(), "New", "CR")
		if err != nil {
			o.t.Fatal(err)
		}
		o.run("agencies", "delete", "--yes", withoutKeys.ID)
	},
	"restore.json": func(o *operatorsDay) {
		o.addWork()
		o.addLeavingAgency()
		erased := o.ingest(o.key, "0005")
		o.request(o.key, "POST", "/v1/webhooks", `{"url":"https://example.com"}`)
		o.backup = backuptest.Take(o.t, o.DB)
		to := o.clock.UTC()
		o.request(o.key, "DELETE", "/v1/leads/"+erased, "")
		o.run("restore", "--to", to.Format(time.RFC3339))
		for _, variable := range []string{dynamo.KeysVariable, dynamo.LeadsVariable, dynamo.IdempotencyVariable} {
			o.t.Setenv(variable, os.Getenv(variable)+"-at-"+to.Format("20060102T150405Z"))
		}
		o.run("restore", "--to", to.Format(time.RFC3339))
	},
}

func TestEachIAMPolicyAllowsExactlyWhatItsCommandsDo(t *testing.T) {
	files, err := os.ReadDir(repo.Path("docs/iam"))
	if err != nil {
		t.Fatal(err)
	}
	ran := map[string]bool{}
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			o := newOperatorsDay(t, ran)
			commandsOfPolicy[file.Name()](o)

			// Every command begins by reading the outputs of the stack that --stack names.
			const stack = "arn:aws:cloudformation:us-east-1:123456789012:stack/letsrealty-prod/1a2b"
			needed := map[permission]bool{{"cloudformation:DescribeStacks", stack}: true}
			for _, call := range o.calls.Take() {
				for _, p := range permissionsFor(call) {
					needed[p] = true
				}
			}
			granted := readPolicy(t, file.Name())
			for p := range needed {
				if !slices.ContainsFunc(granted, func(g permission) bool { return g.allows(p) }) {
					t.Errorf("the policy lacks %v", p)
				}
			}
			for _, g := range granted {
				if !slices.ContainsFunc(slices.Collect(maps.Keys(needed)), g.allows) {
					t.Errorf("no command uses %v", g)
				}
			}
		})
	}
	wantAllRun(t, rootCommand(), ran)
}

// wantAllRun fails the test for each command that works on a stack's tables and is covered by no policy.
func wantAllRun(t *testing.T, cmd *cobra.Command, ran map[string]bool) {
	if !cmd.HasSubCommands() && cmd.Flag("stack") != nil && !ran[cmd.CommandPath()] {
		t.Errorf("no policy covers %s", cmd.CommandPath())
	}
	for _, sub := range cmd.Commands() {
		wantAllRun(t, sub, ran)
	}
}
