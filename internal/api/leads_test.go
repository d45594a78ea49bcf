package api_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/dynamotest"
)

func wantSame[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func (c caller) find(query string) []api.Lead {
	c.t.Helper()
	return parse[api.List[api.Lead]](c.get("/v1/leads?" + query).want(200)).Data
}

func TestAnEventIsReadBackWhole(t *testing.T) {
	f := setUp(t)
	r := f.ingest(
		"",
		`{"source":"web","type":"visit_request","message":"¿Mañana <a> las 3?","occurred_at":"2024-03-15T09:30:00-06:00",
		"person":{"name":" Ana ","phone":"(506) 8888-0001","email":"Ana@Example.COM"},"metadata":{"a.b #c :d":"=1","none":null,"blank":""}}`,
	).want(201)
	got := parse[api.Ingested](r)
	wantSame(t, fmt.Sprintf(`{"lead":{"id":%[1]q,"name":"Ana","phone":"+50688880001","email":"ana@example.com",`+
		`"phones":["+50688880001"],"emails":["ana@example.com"],"shared_contacts":[],"merged_ids":[],"source":"web",`+
		`"created_at":"2030-03-04T12:00:00Z","first_seen_at":"2024-03-15T15:30:00Z","updated_at":"2030-03-04T12:00:00Z"},`+
		`"activity":{"id":%[2]q,"lead_id":%[1]q,"type":"visit_request","source":"web","person":{"name":" Ana ","phone":"(506) 8888-0001","email":"Ana@Example.COM"},`+
		`"message":"¿Mañana <a> las 3?","metadata":{"a.b #c :d":"=1"},"key_id":%[3]q,"occurred_at":"2024-03-15T15:30:00Z","created_at":"2030-03-04T12:00:00Z"},"possible_duplicates":[]}`+"\n",
		got.Lead.ID, got.Activity.ID, f.key.ID), r.body)

	location := r.header.Get("Location")
	note := parse[api.Activity](f.post(location+"/notes", "", `{"text":"Llamar"}`).want(201))
	wantSame(t, "note Llamar", note.Type+" "+note.Text)
	wantSame(t, got.Lead, parse[api.Lead](f.get(location).want(200)))
	wantSame(t, []api.Activity{note, got.Activity},
		parse[api.List[api.Activity]](f.get(location+"/activities").want(200)).Data)
}

func TestAKnownPersonFillsEmptyFieldsAndOverwritesNothing(t *testing.T) {
	f := setUp(t)
	want := f.lead(201, `{"phone":"8888 0001"}`)
	want.Email, want.Emails = new("ana@example.com"), []string{"ana@example.com"}
	wantSame(t, want, f.lead(200, `{"phone":"+506 8888-0001","email":"Ana@example.com"}`))
	f.nextSecond()
	want.Name = new("Ana")
	want.Phones = []string{"+50688880001", "+50688880002"}
	want.UpdatedAt = f.clock.Now()
	wantSame(t, want, f.lead(200, `{"name":"Ana","email":"ANA@EXAMPLE.COM","phones":["8888 0002","8888 0001"]}`))
	wantSame(t, want, f.lead(200, `{"name":"Otra","phone":"88880002"}`))
	for _, query := range []string{"", "phone=8888-0001", "phone=%2B50688880001", "phone=+50688880001", "email=ANA@example.com", "phone=88880002"} {
		wantSame(t, []api.Lead{want}, f.find(query))
	}
	wantSame(t, []api.Lead{}, f.find("phone=88880003"))
	f.wantStored(1, 4)
}

func TestANameFindsALeadByTheFullestNameThatItWasSent(t *testing.T) {
	f := setUp(t)
	luis := f.lead(201, `{"name":"Luis","phone":"8888 0001"}`)
	fuller := f.ingested(200, `{"name":"Luis Vargas Ureña","phone":"8888 0001"}`)
	for _, query := range []string{"name=Luis", "name=Vargas", "name=urena+luis", "name=Vargas&phone=88880001"} {
		wantSame(t, []api.Lead{luis}, f.find(query))
	}
	wantSame(t, 0, len(f.find("name=Vargas+Mora")))
	f.retract(fuller.Activity).want(204)
	wantSame(t, 0, len(f.find("name=Vargas")))
}

func TestEmailWinsOverPhoneAndAPhoneKeepsItsLead(t *testing.T) {
	f := setUp(t)
	byEmail, byPhone := f.lead(201, `{"email":"ana@example.com"}`), f.lead(201, personNumber(1))
	byEmail.SharedContacts = byPhone.Phones
	wantSame(t, byEmail, f.lead(200, `{"email":"ana@example.com","phone":"8888 0001"}`))
	wantSame(t, []api.Lead{byPhone}, f.find("phone=88880001"))
}

func TestPhonesAreReadInTheAgencysCountry(t *testing.T) {
	f := setUp(t)
	spain, err := f.Accounts.CreateAgency(t.Context(), "Agencia", "es")
	if err != nil {
		t.Fatal(err)
	}
	wantSame(t, "+34612345678", *f.as(f.NewKey(spain.ID)).lead(201, `{"phone":"612 34 56 78"}`).Phone)
	foreign := f.lead(201, `{"phone":"+1 (415) 555-2671","email":"a+b@example.com"}`)
	wantSame(t, "+14155552671", *foreign.Phone)
	wantSame(t, []api.Lead{foreign}, f.find("phone=+14155552671"))
	wantSame(t, []api.Lead{foreign}, f.find("email=a+b@example.com"))
}

func TestOnePersonIsOneLeadUnderConcurrentRequests(t *testing.T) {
	f := setUp(t)
	instances := []caller{f.caller, f.via()}
	got := concurrently(16, func(i int) response {
		return instances[i%2].ingest(strings.Repeat("k", i),
			event(fmt.Sprintf(`{"name":"Ana","phone":"8888 0001","email":"a%d@example.com"}`, i%3)))
	})
	wantSame(t, map[int]int{201: 1, 200: 15}, got)
	f.wantStored(1, 16)
}

func TestARequestThatLosesARaceRunsAgainOnWhatWon(t *testing.T) {
	f := setUp(t)
	loseTo := func(person string) caller {
		return f.via(dynamotest.Before("TransactWriteItems", func() { f.ingest("", event(person)) }))
	}
	loseTo(personNumber(1)).lead(200, personNumber(1))
	got := loseTo(`{"phone":"8888 0001","name":"First"}`).lead(200,
		`{"phone":"8888 0001","name":"Second","email":"a@example.com"}`)
	wantSame(t, "First a@example.com", *got.Name+" "+*got.Email)
	f.wantStored(1, 4)
}

func TestAKeyLeftUnprocessedIsReadAgain(t *testing.T) {
	f := setUp(t)
	want := f.lead(201, `{"email":"ana@example.com","phone":"8888 0001"}`)
	unprocessed := dynamotest.Once("BatchGetItem", func(c dynamotest.Call, _ dynamotest.Send) (dynamotest.Reply, error) {
		return dynamotest.Reply{
			Status: 200,
			Body:   []byte(strings.Replace(string(c.Body), "RequestItems", "UnprocessedKeys", 1)),
		}, nil
	})
	wantSame(t, want, f.via(unprocessed).lead(200, `{"email":"ana@example.com","phone":"8888 0001"}`))
}

func TestListsPageNewestFirst(t *testing.T) {
	f := setUp(t)
	var want []api.Lead
	for i := range 30 {
		want = slices.Insert(want, 0, f.lead(201, personNumber(i)))
	}
	wantSame(t, want[:25], f.find(""))
	wantSame(t, want, f.find("limit=100"))

	var got []api.Lead
	pages := 0
	for cursor := new(""); cursor != nil; pages++ {
		page := parse[api.List[api.Lead]](f.get("/v1/leads?limit=10&cursor=" + url.QueryEscape(*cursor)).want(200))
		got = append(got, page.Data...)
		cursor = page.NextCursor
		f.lead(201, personNumber(100+pages)) // must not shift the later pages
	}
	wantSame(t, want, got)
	wantSame(t, 3, pages)
}

func TestLargeActivitiesPagePastDynamoDBsMegabyte(t *testing.T) {
	f := setUp(t)
	large := `{"source":"web","type":"other","person":{"phone":"8888 0001"},"message":"` + strings.Repeat("x",
		60<<10) + `"}`
	for range 20 {
		f.ingest("", large)
	}
	f.wantStored(1, 20)
}

func TestMeDescribesTheCaller(t *testing.T) {
	f := setUp(t)
	me := parse[api.Me](f.get("/v1/me").want(200))
	wantSame(t, f.key.AgencyID+" Test agency CR", me.Agency.ID+" "+me.Agency.Name+" "+me.Agency.Country)
	wantSame(t, api.Key{ID: f.key.ID, Name: "test key", Scope: "full"}, me.Key)
	wantSame(t, "[{burst general 10 1} {minute general 300 60} {ingest ingest 60 60}]", fmt.Sprint(me.Policies))
}
