package restore_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/restore"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

type fixture struct {
	t             *testing.T
	old, restored *apitest.Deployment
	clock         *dynamotest.Clock
	key           accounts.NewKey
	to            time.Time
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func setUp(t *testing.T) *fixture {
	f := &fixture{t: t, clock: &dynamotest.Clock{}}
	f.old = apitest.New(t, testdb.New(t), f.clock.Now)
	f.key = f.old.NewAgency()
	return f
}

// backUp takes the backup. No local engine keeps a table's history, so the tables are copied now, under the names
// that the restore will give them. That is also the state of a restore that was interrupted while it waited.
func (f *fixture) backUp() {
	f.to = f.clock.Now()
	db, suffix, client := *f.old.DB, "-at-"+f.to.Format("20060102T150405Z"), f.old.Client()
	db.Tables.Keys, db.Tables.Leads, db.Tables.Idempotency = db.Tables.Keys+suffix, db.Tables.Leads+suffix, db.Tables.Idempotency+suffix
	if err := db.Tables.Create(f.t.Context(), client); err != nil {
		f.t.Fatal(err)
	}
	for _, table := range []string{f.old.Tables.Keys, f.old.Tables.Leads} {
		for _, item := range f.old.Items(f.t, table) {
			must(client.PutItem(f.t.Context(), &dynamodb.PutItemInput{TableName: new(table + suffix), Item: item}))
		}
	}
	f.restored = apitest.New(f.t, &db, f.clock.Now)
}

// settings answers the calls that the embedded engine lacks. TestOnAnEngineWithBackups makes them.
func settings(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
	if slices.Contains(
		[]string{"UpdateContinuousBackups", "UpdateTable", "DescribeTimeToLive", "UpdateTimeToLive"},
		c.Op,
	) {
		return dynamotest.Reply{Status: http.StatusOK, Body: []byte("{}")}, nil
	}
	return send()
}

func (f *fixture) restore(inUse *apitest.Deployment, interceptors ...dynamotest.Interceptor) (restore.Report, error) {
	return restore.Run(f.t.Context(), restore.Options{
		DB: inUse.QuickClient(
			interceptors...),
		InUse:    inUse.Tables,
		To:       f.to,
		Leads:    true,
		Keys:     true,
		Now:      f.clock.Now,
		Progress: io.Discard,
	})
}

func (f *fixture) do(
	d *apitest.Deployment,
	want int,
	method, path, key, body string,
) (got api.Ingested, isReplay bool) {
	f.t.Helper()
	f.clock.Advance(time.Second)
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header = http.Header{"Authorization": {"Bearer " + f.key.Secret}, "Content-Type": {"application/json"}}
	if key != "" {
		r.Header.Set("Idempotency-Key", key)
	}
	if d.Handler().ServeHTTP(w, r); w.Code != want {
		f.t.Fatalf("%s %s: got %d, want %d: %s", method, path, w.Code, want, w.Body)
	}
	_ = json.Unmarshal(w.Body.Bytes(), &got)
	_ = json.Unmarshal(w.Body.Bytes(), &got.Lead)
	return got, w.Header().Get("Idempotent-Replayed") == "true"
}

func (f *fixture) ingest(d *apitest.Deployment, want int, name string, phone int) (api.Ingested, bool) {
	f.t.Helper()
	return f.do(
		d,
		want,
		http.MethodPost,
		api.IngestPath,
		name,
		fmt.Sprintf(
			`{"source":"web","type":"call","message":%q,"external_id":"%[2]d-%[3]d","import_id":"load","person":{"phone":"8888 %04[2]d"}}`,
			name,
			phone,
			len(name),
		),
	)
}

func TestARestoreCutShortAnywhereBringsNobodyBack(t *testing.T) {
	for skip, isWhole := 0, false; !isWhole; skip += 7 {
		f := setUp(t)
		add := func(want int, name string, phone int) api.Ingested {
			got, _ := f.ingest(f.old, want, name, phone)
			return got
		}
		change := func(want int, l api.Lead, action, field, id string) api.Lead {
			got, _ := f.do(f.old, want, http.MethodPost, "/v1/leads/"+l.ID+"/"+action, "", fmt.Sprintf(field, id))
			return got.Lead
		}
		const byLead = `{"lead_id":%q}`
		stays, plain, absorbed := add(201, "stays", 1).Lead, add(201, "gone plain", 2).Lead, add(201, "gone absorbed", 3).Lead
		wronglyMerged, wronglyMatched, late := add(
			201,
			"gone merged",
			4,
		).Lead, add(
			200,
			"gone matched",
			1,
		), add(
			201,
			"late",
			7,
		).Lead
		change(200, stays, "merge", byLead, wronglyMerged.ID)
		f.backUp()

		add(201, "lost", 5)
		change(200, plain, "merge", byLead, absorbed.ID)
		change(201, stays, "split", byLead, wronglyMerged.ID)
		splitOff := change(201, stays, "split", `{"activity_ids":[%q]}`, wronglyMatched.Activity.ID)
		for _, l := range []api.Lead{plain, wronglyMerged, splitOff, add(201, "gone new", 6).Lead} {
			f.do(f.old, 204, http.MethodDelete, "/v1/leads/"+l.ID, "", "")
		}
		_, err := f.restore(f.old, dynamotest.Die(dynamotest.Death{Skip: skip, Applied: true}), settings)
		isWhole = err == nil
		report := must(f.restore(f.old, settings))
		if report.IsSwitched || report.Audit.Left > 0 ||
			!strings.Contains(report.Switch, "ExistingLeadsTable="+f.restored.Tables.Leads) {
			t.Fatalf("got %+v", report)
		}
		f.restored.WantNoTrace("gone ", "88880002", "88880003", "88880004", "88880006")

		f.do(f.old, 204, http.MethodDelete, "/v1/leads/"+late.ID, "", "")
		if report = must(f.restore(f.restored, settings)); !report.IsSwitched || report.Erased != 1 {
			t.Errorf("after the switch: %+v", report)
		}
		f.restored.WantNoTrace("88880007")
		f.ingest(f.restored, 410, "gone new", 6)
		if _, isReplay := f.ingest(f.restored, 201, "lost", 5); isReplay {
			t.Error("a write that the restore has lost was replayed")
		}
		f.clock.Advance(25 * time.Hour)
		for name, phone := range map[string]int{"gone new": 6, "gone matched": 1, "gone absorbed": 3} {
			f.ingest(f.restored, 410, name, phone)
		}
		if all, activities := f.restored.Stored(f.key.AgencyID); len(all) != 2 || len(activities) != 2 {
			t.Errorf("stored %+v and %+v", all, activities)
		}
		f.restored.WantSound(f.key.AgencyID)
	}
}

func TestARestoreKeepsRevocationsRollsAndSuspensionsAndEarlierResponses(t *testing.T) {
	f := setUp(t)
	ctx, leaked, suspended := t.Context(), f.old.NewKey(f.key.AgencyID), f.old.NewAgency()
	f.ingest(f.old, 201, "before", 1)
	f.backUp()
	f.clock.Advance(time.Minute)
	must(f.old.Accounts.RevokeKey(ctx, leaked.ID))
	must(f.old.Accounts.SetSuspended(ctx, suspended.AgencyID, true))
	former, rolled, created := f.key, must(f.old.Accounts.RollKey(ctx, f.key.ID, 0)), f.old.NewKey(f.key.AgencyID)
	if report := must(
		f.restore(f.old, settings),
	); report.KeptChanges != 3 ||
		fmt.Sprint(report.Lost) != "["+created.ID+"]" {
		t.Errorf("got %+v", report)
	}
	for key, want := range map[*accounts.NewKey]int{&leaked: 401, &former: 401, &suspended: 403} {
		f.key = *key
		f.do(f.restored, want, http.MethodGet, "/v1/me", "", "")
	}
	f.key = rolled
	if _, isReplay := f.ingest(f.restored, 201, "before", 1); !isReplay {
		t.Error("a write that the backup has ran again")
	}
}

func TestOnAnEngineWithBackups(t *testing.T) {
	if endpoint := os.Getenv(testdb.EndpointVariable); endpoint == "" || !dynamo.IsLocal(endpoint) {
		t.Skip("needs moto: make test-moto")
	}
	f := setUp(t)
	ctx, client := t.Context(), f.old.Client()
	f.ingest(f.old, 201, "before", 1)
	f.to = f.clock.Now()
	for range 2 {
		must(f.restore(f.old))
	}
	name := f.old.Tables.Leads + "-at-" + f.to.Format("20060102T150405Z")
	table := must(client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &name})).Table
	expiry := must(
		client.DescribeTimeToLive(ctx, &dynamodb.DescribeTimeToLiveInput{TableName: &name}),
	).TimeToLiveDescription
	backups := must(client.DescribeContinuousBackups(ctx, &dynamodb.DescribeContinuousBackupsInput{TableName: &name}))
	if len(f.old.Items(t, name)) < 4 || !aws.ToBool(table.DeletionProtectionEnabled) ||
		aws.ToString(expiry.AttributeName) != "expires_at" ||
		backups.ContinuousBackupsDescription.PointInTimeRecoveryDescription.PointInTimeRecoveryStatus != types.PointInTimeRecoveryStatusEnabled {
		t.Errorf("the restored table is %+v, with %+v", table, expiry)
	}
}

func TestARestoreRevivesNoEndpointAndDisablesOneThatIsAheadOfIt(t *testing.T) {
	f := setUp(t)
	create := func() string {
		got, _ := f.do(f.old, 201, http.MethodPost, "/v1/webhooks", "", `{"url":"https://example.com"}`)
		return got.Lead.ID
	}
	receiver := dynamotest.InProcess(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	deleted, deletedLate, ahead := create(), create(), create()
	f.backUp()
	f.ingest(f.old, 201, "lost", 1)
	must(f.old.Worker(receiver).DispatchDue(t.Context()))
	f.do(f.old, 204, http.MethodDelete, "/v1/webhooks/"+deleted, "", "")
	must(f.restore(f.old, settings))
	f.do(f.old, 204, http.MethodDelete, "/v1/webhooks/"+deletedLate, "", "")
	must(f.restore(f.restored, settings))
	must(f.restored.Worker(receiver).DispatchDue(t.Context()))
	left := must(f.restored.App().Webhooks.List(t.Context(), f.key.AgencyID))
	if len(left) != 1 || left[0].ID != ahead || !left[0].IsDisabled || !strings.Contains(left[0].LastError, "restore") {
		t.Errorf("left %+v", left)
	}
}
