package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestCallBudgetOfAWarmInstance(t *testing.T) {
	f := setUp(t)
	spend := func(name, want string, request func()) {
		t.Helper()
		f.calls.Take()
		request()
		var ops []string
		for _, call := range f.calls.Take() {
			ops = append(ops, call.Op)
		}
		if got := strings.Join(ops, " "); got != want {
			t.Errorf("%s made the calls %q, want %q", name, got, want)
		}
	}
	const limit, claim = "UpdateItem", " UpdateItem"
	spend("a cold instance", "GetItem GetItem UpdateItem "+limit, func() { f.get("/v1/me").want(200) })
	spend("authentication and both limits", limit, func() { f.get("/v1/me").want(200) })
	spend("a new person", limit+claim+" BatchGetItem TransactWriteItems", func() { f.ingest("k", ownersBody).want(201) })
	spend("a known person", limit+claim+" BatchGetItem TransactWriteItems", func() {
		f.ingest("known", event(`{"phone":"8888 0000","email":"luis@example.com"}`)).want(200)
	})
	spend("an external id", limit+claim+" BatchGetItem TransactWriteItems", func() {
		f.ingest("external", external(personNumber(0))).want(200)
	})
	spend("no key", limit+" BatchGetItem TransactWriteItems", func() { f.ingest("", ownersBody).want(200) })
	spend("a replay", limit+claim, func() { f.ingest("k", ownersBody).want(201) })
	spend("a 422", limit+claim, func() { f.ingest("k", "{}").want(422) })
	spend("a 400", limit+claim+" DeleteItem", func() { f.ingest("bad", "{}").want(400) })
	f.via(dynamotest.Die(dynamotest.Death{Op: "BatchGetItem"})).ingest("held", ownersBody)
	spend("a 409", limit+claim, func() { f.ingest("held", ownersBody).want(409) })
	notes := "/v1/leads/" + f.find("")[0].ID + "/notes"
	spend("a note", limit+claim+" BatchGetItem TransactWriteItems",
		func() { f.post(notes, "n", `{"text":"hi"}`).want(201) })
	f.nextSecond()
	for _, status := range []int{201, 200} {
		spend("a person with every contact", limit+claim+" BatchGetItem TransactWriteItems", func() {
			f.ingest(fmt.Sprint("full", status), event(fullPerson)).want(status)
		})
	}
	f.lead(201, `{"name":"Eva Mora","phone":"2222 0000"}`)
	spend("a contact that becomes shared", limit+claim+" BatchGetItem TransactWriteItems", func() {
		f.ingest("shares", event(`{"name":"Luis Mora","phone":"2222 0000"}`)).want(201)
	})
	spend("a contact that is already shared", limit+claim+" BatchGetItem BatchGetItem TransactWriteItems", func() {
		f.ingest("shared", event(`{"name":"Luis","phone":"2222 0000"}`)).want(200)
	})
	first, second := f.lead(201, personNumber(1)), f.lead(201, personNumber(2))
	spend("a correction", limit+claim+" BatchGetItem BatchGetItem TransactWriteItems", func() {
		f.do("PATCH", pathOf(first), `{"email":"new@example.com"}`, "Idempotency-Key", "p").want(200)
	})
	spend("a merge", limit+claim+" BatchGetItem TransactWriteItems", func() {
		f.post(pathOf(first)+"/merge", "m", `{"lead_id":"`+second.ID+`"}`).want(200)
	})
	// The correction's and the merge's responses are listed. The leads' own events had no key.
	const sweeps = " Query UpdateItem UpdateItem Query BatchWriteItem Query Query BatchWriteItem"
	spend(
		"an erasure",
		limit+claim+" BatchGetItem BatchGetItem TransactWriteItems"+sweeps+" TransactWriteItems",
		func() {
			f.do("DELETE", pathOf(first), "", "Idempotency-Key", "d").want(204)
		},
	)
	cursor := f.changes("limit=100").NextCursor
	spend("a feed with nothing new", limit+" Query GetItem", func() { f.changes("cursor=" + cursor) })
	f.ingest("", ownersBody)
	spend("a feed with news", limit+" Query GetItem TransactWriteItems Query BatchGetItem BatchGetItem", func() {
		f.changes("cursor=" + cursor)
	})

	f.post("/v1/webhooks", "", `{"url":"https://example.com"}`).want(201)
	spend(
		"an ingest with webhooks",
		limit+claim+" BatchGetItem TransactWriteItems",
		func() { f.ingest("w", ownersBody).want(200) },
	)

	other := f.via()
	for other.get("/v1/me").status == 200 {
		continue
	}
	spend("the first 429", limit, func() { f.get("/v1/me").want(429) })
	spend("another 429", "", func() { f.get("/v1/me").want(429) })
}

// The costs in docs/performance.md count one write unit for each item.
func TestItemsOfATypicalIngestFitTheirWriteUnits(t *testing.T) {
	f := setUp(t)
	f.ingest("crm-export-000123", `{"source":"CRM anterior","type":"inquiry","message":"`+strings.Repeat("m", 100)+`",
		"person":{"name":"Luis Ejemplo Prueba","phone":"8888 0000","email":"luis.ejemplo@example.com"}}`).want(201)
	for table, count := range map[string]int{f.Tables.Limits: 2, f.Tables.Idempotency: 1, f.Tables.Leads: 5} {
		items := f.Items(t, table)
		wantSame(t, count, len(items))
		for _, item := range items {
			if size := dynamotest.Size(item); size > 1024 {
				t.Errorf("an item of %s has %d bytes", table, size)
			} else {
				t.Logf("%s: %d bytes", table, size)
			}
		}
	}
}

// The figures are those of docs/performance.md.
func TestWriteUnitsOfEachRoute(t *testing.T) {
	f := setUp(t)
	units := 0
	counted := f.via(testdb.CountWriteUnits(t, f.Client(), &units))
	counted.get("/v1/me") // The first request also records the key's use.
	var got []string
	spend := func(name, method, path, body string) response {
		f.nextSecond()
		units = 0
		r := counted.do(method, path, body, "Idempotency-Key", name)
		got = append(got, fmt.Sprint(name, " ", r.status, " ", units))
		return r
	}
	ingest := func(name, person string) api.Ingested {
		return parse[api.Ingested](spend(name, "POST", api.IngestPath,
			`{"source":"CRM anterior","type":"inquiry","message":"`+strings.Repeat("m", 100)+`","person":`+person+`}`))
	}
	const luis = `{"name":"Luis Ejemplo Prueba","phone":"8888 0000","email":"luis.ejemplo@example.com"}`
	l := ingest("new", luis).Lead
	again := ingest("known", luis)
	other := f.lead(201, `{"name":"Eva Muestra Prueba","phone":"8888 0001","email":"eva.muestra@example.com"}`)
	spend("note", "POST", pathOf(l)+"/notes", `{"text":"Llamar"}`)
	spend("correction", "PATCH", pathOf(l), `{"name":"Luis Ejemplo"}`)
	spend("merge", "POST", pathOf(l)+"/merge", `{"lead_id":"`+other.ID+`"}`)
	spend("undo", "POST", pathOf(l)+"/split", `{"lead_id":"`+other.ID+`"}`)
	spend("split", "POST", pathOf(l)+"/split", `{"activity_ids":["`+again.Activity.ID+`"]}`)
	ingest("sharer", `{"name":"Ana Otra Persona","phone":"8888 0000","email":"ana.otra@example.com"}`)
	spend("erasure", "DELETE", pathOf(other), "")
	wantSame(t, "new 201 14, known 200 10, note 201 10, correction 200 14, merge 200 22, undo 201 22, split 201 26, "+
		"sharer 201 14, erasure 204 23", strings.Join(got, ", "))
}

func TestAWriteCostsTheSameWithWebhooksAndSharesNoPartition(t *testing.T) {
	f := setUp(t)
	units := 0
	counted := f.via(testdb.CountWriteUnits(t, f.Client(), &units))
	counted.get("/v1/me") // The first request also records the key's use.
	unitsOfIngest := func(n int) int {
		units = 0
		counted.ingest(fmt.Sprint(n), event(personNumber(n))).want(201)
		return units
	}
	without := unitsOfIngest(1)
	f.post("/v1/webhooks", "", `{"url":"https://example.com"}`).want(201)
	before := map[string]bool{}
	for _, item := range f.Items(t, f.Tables.Leads) {
		before[dynamo.TextOf(item["pk"])+dynamo.TextOf(item["sk"])] = true
	}
	wantSame(t, without, unitsOfIngest(2))

	person, _ := f.involve()
	f.retract(f.ingested(200, personNumber(1111)).Activity).want(204)
	f.post(pathOf(person)+"/split", "undo", fmt.Sprintf(`{"lead_id":%q}`, f.read(person).MergedIDs[0])).want(201)
	for _, item := range f.Items(t, f.Tables.Leads) {
		partition := dynamo.TextOf(item["pk"])
		isAgencysOwn := partition == f.key.AgencyID || strings.HasPrefix(partition, "kept#lead_")
		if !isAgencysOwn && !before[partition+dynamo.TextOf(item["sk"])] {
			t.Errorf("a request wrote to the partition %s", partition)
		}
	}
}

func TestCostOfDeliveringANewPerson(t *testing.T) {
	f := setUp(t)
	units := 0
	f.post("/v1/webhooks", "", `{"url":"https://example.com"}`).want(201)
	f.ingest("", ownersBody).want(201)
	f.calls.Take()
	receiver := dynamotest.InProcess(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	worker := f.Worker(receiver, f.calls.Intercept, testdb.CountWriteUnits(t, f.Client(), &units))
	err := worker.Trigger(t.Context(), f.key.AgencyID)
	wantSame(t, "14 calls, 8 units <nil>", fmt.Sprint(len(f.calls.Take()), " calls, ", units, " units ", err))
}
