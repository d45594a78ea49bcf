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
	"letsrealty.io/api/internal/testkit/backuptest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

type fixture struct {
	t             *testing.T
	old, restored *apitest.Deployment
	clock         *dynamotest.Clock
	key           accounts.NewKey
	to            time.Time
	backup        *backuptest.Backup
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// setUp uses the embedded engine, which also works in a synctest bubble.
func setUp(t *testing.T) *fixture { return setUpOn(t, testdb.Embedded(t)) }

func setUpOn(t *testing.T, db *testdb.DB) *fixture {
	f := &fixture{t: t, clock: &dynamotest.Clock{}}
	f.old = apitest.New(t, db, f.clock.Now)
	f.key = f.old.NewAgency()
	return f
}

// backUp takes the backup, and prepares f.restored for the tables that a restore will make from it.
func (f *fixture) backUp() {
	f.to = f.clock.Now()
	f.backup = backuptest.Take(f.t, f.old.DB)
	suffix := "-at-" + f.to.Format("20060102T150405Z")
	db := *f.old.DB
	db.Tables.Keys += suffix
	db.Tables.Leads += suffix
	db.Tables.Idempotency += suffix
	f.restored = apitest.New(f.t, &db, f.clock.Now)
}

func (f *fixture) options(inUse *apitest.Deployment, interceptors ...dynamotest.Interceptor) restore.Options {
	if f.backup != nil {
		interceptors = append(interceptors, f.backup.Intercept)
	}
	return restore.Options{
		DB:       inUse.QuickClient(interceptors...),
		InUse:    inUse.Tables,
		To:       f.to,
		Leads:    true,
		Keys:     true,
		Now:      f.clock.Now,
		Progress: io.Discard,
	}
}

func (f *fixture) restore(inUse *apitest.Deployment, interceptors ...dynamotest.Interceptor) (restore.Report, error) {
	return restore.Run(f.t.Context(), f.options(inUse, interceptors...))
}

func (f *fixture) do(
	d *apitest.Deployment,
	want int,
	method, path, key, body string,
) (got api.Ingested, isReplay bool) {
	f.t.Helper()
	f.clock.Advance(time.Second)
	w := httptest.NewRecorder()
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header = http.Header{"Authorization": {"Bearer " + f.key.Secret}, "Content-Type": {"application/json"}}
	if key != "" {
		r.Header.Set("Idempotency-Key", key)
	}
	d.Handler().ServeHTTP(w, r)
	if w.Code != want {
		f.t.Fatalf("%s %s: got %d, want %d: %s", method, path, w.Code, want, w.Body)
	}
	_ = json.Unmarshal(w.Body.Bytes(), &got)
	_ = json.Unmarshal(w.Body.Bytes(), &got.Lead)
	return got, w.Header().Get("Idempotent-Replayed") == "true"
}

func (f *fixture) ingest(d *apitest.Deployment, want int, name string, phone int) (api.Ingested, bool) {
	f.t.Helper()
	const event = `{"source":"web","type":"call","message":%q,"external_id":"%[2]d-%[3]d","import_id":"imp1",` +
		`"person":{"phone":"8888 %04[2]d"}}`
	return f.do(d, want, http.MethodPost, api.IngestPath, name, fmt.Sprintf(event, name, phone, len(name)))
}

func TestARestoreCutShortAnywhereBringsNobodyBack(t *testing.T) {
	t.Parallel()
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
		stays := add(201, "stays", 1).Lead
		plain := add(201, "gone plain", 2).Lead
		absorbed := add(201, "gone absorbed", 3).Lead
		wronglyMerged := add(201, "gone merged", 4).Lead
		wronglyMatched := add(200, "gone matched", 1)
		late := add(201, "late", 7).Lead
		change(200, stays, "merge", byLead, wronglyMerged.ID)
		f.backUp()

		add(201, "lost", 5)
		change(200, plain, "merge", byLead, absorbed.ID)
		change(201, stays, "split", byLead, wronglyMerged.ID)
		splitOff := change(201, stays, "split", `{"activity_ids":[%q]}`, wronglyMatched.Activity.ID)
		for _, l := range []api.Lead{plain, wronglyMerged, splitOff, add(201, "gone new", 6).Lead} {
			f.do(f.old, 204, http.MethodDelete, "/v1/leads/"+l.ID, "", "")
		}
		_, err := f.restore(f.old, dynamotest.Die(dynamotest.Death{Skip: skip, Applied: true}))
		isWhole = err == nil
		report := must(f.restore(f.old))
		if report.IsSwitched || report.Audit.Left > 0 ||
			!strings.Contains(report.Switch, "ExistingLeadsTable="+f.restored.Tables.Leads) {
			t.Fatalf("got %+v", report)
		}
		f.restored.WantNoTrace("gone ", "88880002", "88880003", "88880004", "88880006")

		f.do(f.old, 204, http.MethodDelete, "/v1/leads/"+late.ID, "", "")
		report = must(f.restore(f.restored))
		if !report.IsSwitched || report.Erased != 1 {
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

func TestARestoreKeepsRevocationsRollsLimitsSuspensionsAndEarlierResponses(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	ctx := t.Context()
	leaked := f.old.NewKey(f.key.AgencyID)
	noisy := f.old.NewKey(f.key.AgencyID)
	suspended := f.old.NewAgency()
	f.ingest(f.old, 201, "before", 1)
	f.backUp()
	f.clock.Advance(time.Minute)
	must(f.old.Accounts.RevokeKey(ctx, leaked.ID))
	must(f.old.Accounts.SetSuspended(ctx, suspended.AgencyID, true))
	must(f.old.Accounts.SetIngestLimit(ctx, noisy.ID, 5))
	former := f.key
	inGrace := must(f.old.Accounts.RollKey(ctx, f.key.ID, 0))
	rolled := must(f.old.Accounts.RollKey(ctx, f.key.ID, time.Hour))
	created := f.old.NewKey(f.key.AgencyID)
	report := must(f.restore(f.old))
	if limit := must(f.restored.Accounts.Key(ctx, noisy.ID)).IngestLimit; limit != 5 {
		t.Errorf("the restored key has the ingest limit %d", limit)
	}
	if report.KeptChanges != 4 || !slices.Equal(report.Lost, []string{created.ID}) {
		t.Errorf("got %+v", report)
	}
	for key, want := range map[*accounts.NewKey]int{&leaked: 401, &former: 401, &inGrace: 200, &suspended: 403} {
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
	f := setUpOn(t, testdb.New(t))
	ctx, client := t.Context(), f.old.Client()
	f.ingest(f.old, 201, "before", 1)
	f.to = f.clock.Now()
	must(f.restore(f.old))
	report := must(f.restore(f.old))
	name := f.old.Tables.Leads + "-at-" + f.to.Format("20060102T150405Z")
	table := must(client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &name})).Table
	if !strings.Contains(report.Switch, "ExistingLeadsStreamArn="+aws.ToString(table.LatestStreamArn)+" ") {
		t.Errorf("the stream is %v, and the parameters are %s", table.LatestStreamArn, report.Switch)
	}
	ttl := must(client.DescribeTimeToLive(ctx, &dynamodb.DescribeTimeToLiveInput{TableName: &name}))
	expiry := ttl.TimeToLiveDescription
	backups := must(client.DescribeContinuousBackups(ctx, &dynamodb.DescribeContinuousBackupsInput{TableName: &name}))
	if len(f.old.Items(t, name)) < 4 || !aws.ToBool(table.DeletionProtectionEnabled) ||
		aws.ToString(expiry.AttributeName) != "expires_at" ||
		backups.ContinuousBackupsDescription.PointInTimeRecoveryDescription.PointInTimeRecoveryStatus != types.PointInTimeRecoveryStatusEnabled {
		t.Errorf("the restored table is %+v, with %+v", table, expiry)
	}
}

func TestARestoreRevivesNoEndpointAndDisablesOneThatIsAheadOfIt(t *testing.T) {
	t.Parallel()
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
	must(f.restore(f.old))
	f.do(f.old, 204, http.MethodDelete, "/v1/webhooks/"+deletedLate, "", "")
	must(f.restore(f.restored))
	must(f.restored.Worker(receiver).DispatchDue(t.Context()))
	left := must(f.restored.App().Webhooks.List(t.Context(), f.key.AgencyID))
	if len(left) != 1 || left[0].ID != ahead || !left[0].IsDisabled || !strings.Contains(left[0].LastError, "restore") {
		t.Errorf("left %+v", left)
	}
}

func TestARunAfterSwitchingBackCopiesTheLastErasuresAndRevocations(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	person, _ := f.ingest(f.old, 201, "gone", 1)
	f.backUp()
	must(f.restore(f.old))
	f.do(f.restored, 204, http.MethodDelete, "/v1/leads/"+person.Lead.ID, "", "")
	must(f.restored.Accounts.RevokeKey(t.Context(), f.key.ID))

	must(f.restore(f.old))
	f.old.WantNoTrace("88880001")
	f.do(f.old, 401, http.MethodGet, "/v1/me", "", "")
}
