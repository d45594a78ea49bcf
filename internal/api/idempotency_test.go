package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestOwnersExampleRunsOnceAndReplays(t *testing.T) {
	f := setUp(t)
	first := f.ingest("crm-export-000123", ownersBody).want(201, "Idempotent-Replayed", "")
	result := parse[api.Ingested](first)
	first.want(201, "Location", "/v1/leads/"+result.Lead.ID, "Content-Type", "application/json")
	if *result.Lead.Phone != "+50688880000" || result.Activity.Person.Phone != "8888 0000" {
		t.Errorf("got %s", first.body)
	}

	f.nextSecond()
	replay := f.via().ingest("crm-export-000123", ownersBody).want(201, "RateLimit", `"ingest";r=58;t=59`)
	replay.wantReplayOf(first)
	if replay.header.Get("X-Request-Id") == first.header.Get("X-Request-Id") {
		t.Error("the replay has the first request's id")
	}
	f.ingest("crm-export-000123", event(personNumber(1))).wantProblem(422, "idempotency_key_reused")
	f.wantStored(1, 1)
}

func TestNotesAreIdempotentAndAKeyBelongsToOnePathAndQuery(t *testing.T) {
	f := setUp(t)
	notes := "/v1/leads/" + f.lead(201, personNumber(1)).ID + "/notes"
	otherNotes := "/v1/leads/" + f.lead(201, personNumber(2)).ID + "/notes"
	const note = `{"text":"Llamar el lunes"}`
	first := f.post(notes, "k", note).want(201)
	f.post(notes, "k", note).wantReplayOf(first)
	for _, path := range []string{otherNotes, notes + "?x=1", api.IngestPath} {
		f.post(path, "k", note).wantProblem(422, "idempotency_key_reused")
	}
	f.wantStored(2, 3)
}

func TestWhileTheFirstRunsItsKeyGives409Or422(t *testing.T) {
	f := setUp(t)
	var same, different response
	first := f.via(dynamotest.Before("TransactWriteItems", func() {
		same = f.ingest("k", ownersBody)
		different = f.ingest("k", event(personNumber(1)))
	})).ingest("k", ownersBody).want(201)
	same.wantProblem(409, "idempotency_key_in_flight", "Retry-After", "1", "RateLimit", `"ingest";r=58;t=60`)
	different.wantProblem(422, "idempotency_key_reused")
	f.ingest("k", ownersBody).wantReplayOf(first)
}

func TestConcurrentRetriesRunOnce(t *testing.T) {
	f := setUp(t)
	instances := []caller{f.caller, f.via()}
	got := concurrently(24, func(i int) response { return instances[i%2].ingest("k", ownersBody) })
	if got[201] == 0 || got[201]+got[409] != 24 {
		t.Errorf("statuses %v", got)
	}
	f.wantStored(1, 1)
}

func TestErrorsKeepNothing(t *testing.T) {
	f := setUp(t)
	f.ingest("k", event(`{"name":"Luis"}`)).want(400)
	f.ingest("k", "not json").want(400)
	f.do(http.MethodPost, api.IngestPath, ownersBody, "Idempotency-Key", "k", "Content-Type", "text/plain").want(415)
	f.post("/v1/leads/none/notes", "k", `{"text":"hi"}`).want(404)
	for _, op := range []string{"BatchGetItem", "TransactWriteItems"} {
		failing := f.via(dynamotest.FailWhen(func(c dynamotest.Call) bool { return c.Op == op }))
		failing.ingest("k", ownersBody).wantProblem(503, "unavailable", "Retry-After", "1", "Location", "")
	}
	if records := f.Items(t, f.Tables.Idempotency); len(records) != 0 {
		t.Errorf("stored %v", records)
	}
	f.ingest("k", ownersBody).want(201, "Idempotent-Replayed", "")
	f.wantStored(1, 1)
}

func TestRetryGetsTheResultWithin15SecondsOfADeath(t *testing.T) {
	f := setUp(t)
	f.via(dynamotest.Die(dynamotest.Death{Op: "TransactWriteItems", Applied: true})).ingest("committed", ownersBody)
	f.ingest("committed", ownersBody).want(201, "Idempotent-Replayed", "true")

	f.via(dynamotest.Die(dynamotest.Death{Op: "TransactWriteItems"})).ingest("lost", ownersBody)
	f.clock.Advance(api.Timeout)
	f.ingest("lost", ownersBody).want(409)
	f.clock.Advance(15*time.Second - api.Timeout)
	f.ingest("lost", ownersBody).want(200, "Idempotent-Replayed", "")
	f.wantStored(1, 2)
}

func TestARecordExpiresAfter24HoursThoughNotYetDeleted(t *testing.T) {
	f := setUp(t)
	first := f.ingest("same", ownersBody).want(201)
	f.ingest("other", ownersBody).want(200)
	f.clock.Advance(24*time.Hour - time.Millisecond)
	f.ingest("same", ownersBody).wantReplayOf(first)

	f.clock.Advance(2 * time.Millisecond)
	if records := f.Items(t, f.Tables.Idempotency); len(records) != 2 {
		t.Fatalf("%d records, want both still there", len(records))
	}
	second := f.ingest("same", ownersBody).want(200, "Idempotent-Replayed", "")
	f.ingest("same", ownersBody).wantReplayOf(second)
	f.ingest("other", event(personNumber(1))).want(201)
	f.wantStored(2, 4)
}

func TestWithoutAKeyEveryRequestRuns(t *testing.T) {
	f := setUp(t)
	f.ingest("", ownersBody).want(201)
	f.ingest("", ownersBody).want(200, "Idempotent-Replayed", "")
	f.wantStored(1, 2)
}

func TestKeysAreOpaqueAndScopedToTheAPIKey(t *testing.T) {
	f := setUp(t)
	f.lead(201, personNumber(0))
	keys := []string{
		"abc",
		"ABC",
		"crm,1",
		"crm,2",
		"crm, 1",
		"a.b",
		"a b",
		"a#b",
		"año",
		"ano",
		`a"b`,
		strings.Repeat("ñ", 255),
	}
	for _, key := range keys {
		first := f.ingest(key, ownersBody).want(200, "Idempotent-Replayed", "")
		f.ingest(`"`+strings.ReplaceAll(key, `"`, `\"`)+`"`, ownersBody).wantReplayOf(first)
	}
	f.as(f.NewKey(f.key.AgencyID)).ingest("abc", ownersBody).want(200, "Idempotent-Replayed", "")
	for _, key := range []string{"", `""`, strings.Repeat("k", 256)} {
		f.do(http.MethodPost, api.IngestPath, ownersBody, "Idempotency-Key", key).wantProblem(400, "invalid_idempotency_key")
	}
	f.wantStored(1, len(keys)+2)
}

func TestSameBodyMeansSameJSONValue(t *testing.T) {
	f := setUp(t)
	first := f.ingest("k", ownersBody).want(201)
	f.ingest(
		"k",
		`{"person":{"phone":"8888\u00200000","name":"\u004cuis"},`+"\r\n\t"+`"type":"registration","source":"CRM anterior"}`,
	).wantReplayOf(first)
	f.ingest("k", ownersBody+"x").want(422)
}
