package api_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

type logLine struct {
	RequestID                         string `json:"request_id"`
	Agency, Route, Limit, Idempotency string
	Stack, Panic, Error               string
	KeyHash                           string `json:"idempotency_key_hash"`
	Status                            int
	Duration                          *float64 `json:"duration_ms"`
	AWS                               struct {
		Timestamp         int64
		CloudWatchMetrics []struct {
			Namespace  string
			Dimensions [][]string
			Metrics    []struct{ Name string }
		}
	} `json:"_aws"`
}

// logged returns the one line of a response, and the metrics that CloudWatch would take from it.
func (f fixture) logged(r response) (line logLine, metrics string) {
	f.t.Helper()
	var found []string
	for text := range strings.Lines(f.Log()) {
		if strings.Contains(text, r.header.Get("X-Request-Id")) {
			found = append(found, text)
		}
	}
	if len(found) != 1 || json.Unmarshal([]byte(found[0]), &line) != nil {
		f.t.Fatalf("want one JSON line, got %q", found)
	}
	for _, directive := range line.AWS.CloudWatchMetrics {
		wantSame(f.t, "LetsRealty [[Stack]] test",
			fmt.Sprint(directive.Namespace, " ", directive.Dimensions, " ", line.Stack))
		for _, metric := range directive.Metrics {
			if line.AWS.Timestamp > 0 && strings.Contains(found[0], `"`+metric.Name+`":1`) {
				metrics += metric.Name
			}
		}
	}
	return line, metrics
}

func TestEachRequestLogsOneLineWithItsOutcomesAndMetrics(t *testing.T) {
	f := setUp(t)
	want := func(r response, summary string) {
		t.Helper()
		line, metrics := f.logged(r)
		wantSame(t, summary,
			strings.Join(strings.Fields(fmt.Sprintln(line.Route, line.Status, line.Limit, line.Idempotency, metrics)), " "))
		if line.Agency != f.key.AgencyID || line.Duration == nil {
			t.Errorf("%+v lacks the agency or the time taken", line)
		}
	}
	const ingest = "POST /v1/leads:ingest "
	want(f.ingest("k", ownersBody), ingest+"201 admitted executed")
	want(f.ingest("k", ownersBody), ingest+"201 admitted replayed Replays")
	want(f.ingest("k", "{}"), ingest+"422 admitted reused KeyReusesRefusedIngests")
	want(f.ingest("bad", "{}"), ingest+"400 admitted released RefusedIngests")
	want(f.via(dynamotest.Die(dynamotest.Death{Op: "TransactWriteItems"})).ingest("held", ownersBody),
		ingest+"503 admitted failed StoreErrors")
	want(f.ingest("held", ownersBody), ingest+"409 admitted in_flight InFlightConflicts")
	f.clock.Advance(15 * time.Second)
	want(f.ingest("held", ownersBody), ingest+"200 admitted executed LeaseTakeovers")
	want(f.via(dynamotest.Die(dynamotest.Death{Op: "UpdateItem"})).get("/v1/me"), "GET /v1/me 503 failed StoreErrors")
	for range 10 {
		want(f.get("/v1/leads/none"), "GET /v1/leads/{id} 404 admitted")
	}
	want(f.get("/nowhere"), "unmatched 429 refused_from_memory Refusals")
	want(f.via().get("/v1/me"), "GET /v1/me 429 refused Refusals")
}

func TestAPanicIsA500ThatFreesItsKey(t *testing.T) {
	f := setUp(t)
	r := f.via(dynamotest.Before("BatchGetItem", func() { panic("about Luis") })).ingest("k", ownersBody)
	r.wantProblem(500, "internal_error", "RateLimit", `"ingest";r=59;t=60`)
	line, _ := f.logged(r)
	if !strings.Contains(line.Panic, "Agency.Ingest") || strings.Contains(r.body+line.Panic, "Luis") {
		t.Errorf("want the stack in the log and the value nowhere: %s %s", r.body, line.Panic)
	}
	f.ingest("k", ownersBody).want(201)
}

func TestLogsHoldNoSecretOrPersonalData(t *testing.T) {
	f := setUp(t)
	body := event(`{"name":"Luis","phone":"8888 0000","email":"luis@example.com"}`)
	f.ingest("luis-key", body)
	f.via(dynamotest.FailWhen(func(c dynamotest.Call) bool { return c.Touches(f.Tables.Leads) })).ingest("luis-2", body)
	for _, path := range []string{"/v1/leads?email=luis@example.com", "/v1/leads/luis", "/luis"} {
		f.get(path)
	}
	log := strings.ToLower(f.Log())
	wantSame(t, 5, strings.Count(log, "\n"))
	for _, private := range []string{"luis", "8888 0000", "88880000", strings.ToLower(strings.Split(f.key.Secret, "_")[2])} {
		if strings.Contains(log, private) {
			t.Errorf("%q is in the log", private)
		}
	}
}

func TestTheLogNamesTheViolatedPolicyAndOnlyAHashOfTheKey(t *testing.T) {
	f := setUp(t)
	f.ingest("ana@example.com", ownersBody).want(201)
	for f.get("/v1/me").status == 200 {
		continue
	}
	hash := f.keyHash(f.key.ID, "ana@example.com")
	log := f.Log()
	if !strings.Contains(log, `"violated":"burst"`) ||
		!strings.Contains(log, `"idempotency_key_hash":"`+hash) ||
		strings.Contains(log, "ana@") {
		t.Error(log)
	}
}

func TestARequestThatIsRefusedBeforeTheGuardCanBeFoundByItsIdempotencyKey(t *testing.T) {
	f := setUp(t)
	limited := f.withIngestLimit(1)
	limited.ingest("", ownersBody).want(202)
	noCounters := f.via(dynamotest.FailWhen(func(c dynamotest.Call) bool { return c.Touches(f.Tables.Limits) }))
	revoked := f.withKey(accounts.Full, "")
	if _, err := f.Accounts.RevokeKey(t.Context(), revoked.key.ID); err != nil {
		t.Fatal(err)
	}
	wantFound := func(c caller, path string, status int) {
		t.Helper()
		line, _ := f.logged(c.post(path, `"año,1"`, ownersBody).want(status))
		wantSame(t, f.keyHash(c.key.ID, "año,1"), line.KeyHash)
	}
	wantFound(limited, api.IngestPath, 429)
	wantFound(f.withKey(accounts.Read, ""), api.IngestPath, 403)
	wantFound(noCounters, api.IngestPath, 503)
	wantFound(revoked, api.IngestPath, 401)
	for range 10 {
		f.get("/v1/me")
	}
	wantFound(f.caller, "/v1/leads/x/notes", 429)
	line, _ := f.logged(f.get("/v1/me").want(429))
	wantSame(t, "", line.KeyHash)
}

// keyHash is what `letsrealty idempotency show` gives an operator to search the log for.
func (f fixture) keyHash(keyID, key string) string {
	guard, _ := idempotency.New(idempotency.Config{Client: f.Client(), Table: f.Tables.Idempotency})
	status, err := guard.Inspect(f.t.Context(), keyID, key)
	if err != nil {
		f.t.Fatal(err)
	}
	return status.KeyHash
}
