package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

// A keyedRequest is a request with an Idempotency-Key, whose response is therefore stored.
type keyedRequest struct{ method, path, body, key string }

func (c caller) send(r keyedRequest) response {
	return c.do(r.method, r.path, r.body, "Idempotency-Key", r.key)
}

// crash is [dynamotest.Die] with an error that the SDK does not retry, so that the test does not wait for its back-off.
func crash(death dynamotest.Death) dynamotest.Interceptor {
	die := dynamotest.Die(death)
	return func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		if reply, err := die(c, send); err == nil {
			return reply, nil
		}
		return dynamotest.Failure("AccessDeniedException"), nil
	}
}

// traces are the texts by which a search of the tables finds the person of [fixture.involve].
var traces = []string{"Zoila", "88881111", "8888 1111", "88882222", "8888 2222", "zoila@", "secreto"}

// involve makes every kind of request that answers with something of one person.
func (f fixture) involve() (person api.Lead, requests []keyedRequest) {
	send := func(method, path, body string) response {
		f.t.Helper()
		f.nextSecond()
		key := fmt.Sprint(f.clock.Now().Unix())
		requests = append(requests, keyedRequest{method: method, path: path, body: body, key: key})
		r := f.send(requests[len(requests)-1])
		if r.status > 201 {
			f.t.Fatal(r.body)
		}
		return r
	}
	ingest := func(body string) api.Ingested {
		return parse[api.Ingested](send(http.MethodPost, api.IngestPath, body))
	}
	person = ingest(event(`{"name":"Zoila Vargas","phone":"8888 1111"}`)).Lead
	again := ingest(
		`{"source":"web","type":"call","person":{"phone":"8888 1111"},"message":"` + strings.Repeat("secreto ", 400) + `"}`,
	)
	other := ingest(event(`{"name":"Zoila V.","phone":"8888 2222"}`)).Lead
	send(http.MethodPost, pathOf(other)+"/notes", `{"text":"secreto"}`)
	send(http.MethodPatch, pathOf(other), `{"email":"zoila@example.com"}`)
	send(http.MethodPatch, pathOf(person), `{}`)
	for range 2 {
		send(http.MethodPost, pathOf(person)+"/merge", `{"lead_id":"`+other.ID+`"}`)
	}
	off := parse[api.Lead](send(http.MethodPost, pathOf(person)+"/split", `{"activity_ids":["`+again.Activity.ID+`"]}`))
	send(http.MethodPost, pathOf(person)+"/merge", `{"lead_id":"`+off.ID+`"}`)
	return person, requests
}

func TestAnErasureCutShortAtAnyCallLeavesNothingInAnyTable(t *testing.T) {
	f := setUp(t)
	bystander := f.ingest("bystander", ownersBody).want(201)
	for skip, finished := 4, false; !finished; skip++ {
		person, requests := f.involve()
		if len(f.Traces(traces...)) < len(requests) {
			t.Fatal("the scan does not see the stored responses")
		}
		finished = f.via(crash(dynamotest.Death{Skip: skip, Applied: true})).erase(person).status == 204
		f.clock.Advance(time.Minute)
		if skip%2 == 0 && f.get(pathOf(person)).status == 404 {
			f.Worker(nil).RunChores(t.Context())
		} else {
			f.erase(person)
		}
		f.WantNoTrace(traces...)
		for _, r := range requests {
			f.nextSecond()
			f.send(r).wantProblem(410, "response_not_kept")
		}
		receipt := f.get(pathOf(person)).wantProblem(404, "lead_not_found")
		if receipt.ErasedAt == nil || receipt.KeyID != f.key.ID {
			t.Errorf("no receipt in %+v", receipt)
		}
	}
	f.ingest("bystander", ownersBody).wantReplayOf(bystander)
	f.wantStored(1, 1)
	f.WantSound(f.key.AgencyID)
}

func TestARequestInFlightDuringAnErasureKeepsNothingOfThePerson(t *testing.T) {
	f := setUp(t)
	for i, r := range []keyedRequest{
		{method: http.MethodPost, path: "/notes", body: `{"text":"secreto"}`},
		{method: http.MethodPatch, body: `{}`},
		{method: http.MethodPatch, body: `{"source":"feria"}`},
	} {
		f.nextSecond()
		person := f.lead(201, `{"name":"Zoila Vargas","phone":"8888 1111"}`)
		r.path, r.key = pathOf(person)+r.path, fmt.Sprint(i)
		f.via(dynamotest.Before("TransactWriteItems", func() { f.erase(person).want(204) })).send(r).want(404)
		f.WantNoTrace(traces...)
	}
}

func TestErasingOneSideOfASplitReachesTheResponsesFromBeforeIt(t *testing.T) {
	f := setUp(t)
	ana := f.lead(201, `{"name":"Ana Mora","phone":"8888 0001"}`)
	zoila := f.lead(201, `{"name":"Zoila Vargas","phone":"8888 1111"}`)
	f.post(pathOf(ana)+"/merge", "merge", `{"lead_id":"`+zoila.ID+`"}`).want(200)
	f.ingest("while merged", event(personNumber(1))).want(200)
	f.post(pathOf(ana)+"/split", "undo", `{"lead_id":"`+zoila.ID+`"}`).want(201)
	since := f.ingest("since", event(personNumber(1))).want(200)
	f.erase(zoila).want(204)
	f.WantNoTrace(traces...)
	f.ingest("since", event(personNumber(1))).wantReplayOf(since)
}

func TestAnErasureOfThousandsOfStoredResponsesEndsInTime(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		d := apitest.New(t, testdb.Embedded(t), time.Now)
		key := d.NewAgency()
		serve := func(handler http.Handler, method, path, body string) *httptest.ResponseRecorder {
			request := httptest.NewRequest(method, path, strings.NewReader(body))
			request.Header.Set("Authorization", "Bearer "+key.Secret)
			request.Header.Set("Content-Type", "application/json")
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, request)
			return w
		}
		leadPath := serve(d.Handler(), http.MethodPost, api.IngestPath, ownersBody).Header().Get("Location")
		const count = 2000
		addKeyedNotes(t, d, key.AgencyID, path.Base(leadPath), count)

		// The responses themselves are left out, because storing 2,000 would take most of the test's time.
		var emptied atomic.Int32
		slow := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			time.Sleep(5 * time.Millisecond)
			if c.Touches(d.Tables.Idempotency) {
				emptied.Add(1)
				return dynamotest.Reply{Status: http.StatusOK, Body: []byte("{}")}, nil
			}
			return send()
		}
		start := time.Now()
		wantSame(t, 204, serve(d.Handler(slow), http.MethodDelete, leadPath, "").Code)
		wantSame(t, count, emptied.Load())
		if took := time.Since(start); took > time.Second {
			t.Errorf("the erasure took %s on the fake clock", took)
		}
	})
}

// addKeyedNotes stores notes directly, each with the record of a stored response.
func addKeyedNotes(t *testing.T, d *apitest.Deployment, agencyID, leadID string, count int) {
	t.Helper()
	source := ids.NewSource()
	var notes []dynamo.Item
	for range count {
		id := source.New(ids.Activity, time.Now())
		notes = append(notes, dynamo.Item{
			"pk":         dynamo.Text(agencyID),
			"sk":         dynamo.Text("activity#" + leadID + "#" + id),
			"record":     dynamo.Text(id),
			"created_at": dynamo.Text(time.Now().Format(time.RFC3339)),
		})
	}
	putAll(t, d, d.Tables.Leads, notes)
}

func TestDeletingAnAgencyCutShortAtAnyCallIsFinishedByASecondRun(t *testing.T) {
	f := setUp(t)
	neighbour := f.as(f.NewAgency())
	bystander := neighbour.ingest("bystander", ownersBody).want(201)
	neighboursItems := len(f.Items(t, f.Tables.Leads))

	f.involve()
	erased := f.lead(201, personNumber(7))
	f.do(http.MethodPatch, pathOf(erased), `{"name":"Zoila"}`, "Idempotency-Key", "erased").want(200)
	f.AbandonErasure(f.key, erased.ID)
	retracted := f.ingested(201, personNumber(8))
	f.do(http.MethodPatch, pathOf(retracted.Lead), `{}`, "Idempotency-Key", "retracted").want(200)
	f.retract(retracted.Activity).want(204)
	stored := map[string][]dynamo.Item{
		f.Tables.Leads:       f.Items(t, f.Tables.Leads),
		f.Tables.Idempotency: f.Items(t, f.Tables.Idempotency),
	}

	for skip, finished := 0, false; !finished; skip++ {
		for table, items := range stored {
			putAll(t, f.Deployment, table, items)
		}
		dying := f.Leads(f.key.AgencyID, crash(dynamotest.Death{Skip: skip, Applied: skip%2 == 0}))
		finished = dying.Delete(t.Context(), func(int) {}) == nil
		if err := f.Leads(f.key.AgencyID).Delete(t.Context(), func(int) {}); err != nil {
			t.Fatal(err)
		}
		f.WantNoTrace(traces...)
		wantSame(t, neighboursItems, len(f.Items(t, f.Tables.Leads)))
	}
	neighbour.ingest("bystander", ownersBody).wantReplayOf(bystander)
	f.WantSound(neighbour.key.AgencyID)
}

func putAll(t *testing.T, d *apitest.Deployment, table string, items []dynamo.Item) {
	t.Helper()
	for batch := range slices.Chunk(items, 25) {
		var requests []types.WriteRequest
		for _, item := range batch {
			requests = append(requests, types.WriteRequest{PutRequest: &types.PutRequest{Item: item}})
		}
		input := &dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{table: requests}}
		if _, err := d.Client().BatchWriteItem(t.Context(), input); err != nil {
			t.Fatal(err)
		}
	}
}
