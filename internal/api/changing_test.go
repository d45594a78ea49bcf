package api_test

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
)

func (c caller) patch(lead api.Lead, body string, headers ...string) response {
	c.t.Helper()
	return c.do(http.MethodPatch, pathOf(lead), body, headers...)
}

func (c caller) merge(lead, other api.Lead) response {
	c.t.Helper()
	return c.post(pathOf(lead)+"/merge", "", fmt.Sprintf(`{"lead_id":%q}`, other.ID))
}

func (c caller) erase(lead api.Lead, headers ...string) response {
	c.t.Helper()
	return c.do(http.MethodDelete, pathOf(lead), "", headers...)
}

// wantOnlyIDs checks that the leads table holds nothing but the feed, receipts and lists of stored responses.
func (f fixture) wantOnlyIDs() {
	f.t.Helper()
	for _, item := range f.Items(f.t, f.Tables.Leads) {
		key := dynamo.TextOf(item["sk"])
		isFeed := item["changes"] != nil || key == "feed"
		isReceipt := item["erased_at"] != nil && len(item) <= len([]string{"pk", "sk", "erased_at", "erased_by"})
		isResponseList := item["entries"] != nil
		if !isFeed && !isReceipt && !isResponseList {
			f.t.Errorf("%s is left", key)
		}
	}
}

func TestACorrectionReplacesAndWhatItRemovesNoLongerFindsTheLead(t *testing.T) {
	f := setUp(t)
	lead := f.lead(201, `{"name":"Ana","phones":["8888 0001","8888 0002"],"email":"ana@example.com"}`)
	for _, step := range []struct{ body, want string }{
		{body: `{}`, want: "Ana web [+50688880001 +50688880002] [ana@example.com]"},
		{body: `{"name":" Ana P ","source":"feria"}`, want: "Ana P feria [+50688880001 +50688880002] [ana@example.com]"},
		{body: `{"phone":"8888 0003"}`, want: "Ana P feria [+50688880003 +50688880002] [ana@example.com]"},
		{body: `{"phone":null,"emails":["B@example.com","b@example.com"]}`, want: "Ana P feria [+50688880002] [b@example.com]"},
		{body: `{"name":null,"phones":[]}`, want: " feria [] [b@example.com]"},
	} {
		f.nextSecond()
		r := f.patch(lead, step.body).want(200)
		got := parse[api.Lead](r)
		if got.Name == nil {
			got.Name = new("")
		}
		wantSame(t, step.want, fmt.Sprint(*got.Name, " ", got.Source, " ", got.Phones, " ", got.Emails))
		wantSame(t, r.body, f.get(pathOf(lead)).want(200, "ETag", r.header.Get("ETag")).body)
	}
	wantSame(t, 0, len(append(f.find("phone=88880002"), f.find("email=ana@example.com")...)))
	f.lead(201, personNumber(1))
	for body, fields := range map[string]string{
		`{"emails":null}`: "phones", `{"source":null,"phone":"0000 0000"}`: "phone source", `{"id":"x"}`: "id",
		`{"phone":"8888 0005","phones":[]}`:                                              "phone",
		`{"phones":["70000001","70000002","70000003","70000004","70000005","70000006"]}`: "phones",
	} {
		f.patch(lead, body).wantBadFields(fields)
	}
}

func TestACorrectionCannotTakeAContactOrOverwriteAChange(t *testing.T) {
	f := setUp(t)
	lead, other := f.lead(201, personNumber(1)), f.lead(201, personNumber(2))
	wantSame(t, other.ID, f.patch(lead, `{"phones":["8888 0002"]}`).wantProblem(400, "contact_taken").LeadID)
	racing := func(f2 func()) caller { return f.via(dynamotest.Before("TransactWriteItems", f2)) }
	racing(func() { f.lead(201, personNumber(3)) }).patch(lead, `{"phone":"8888 0003"}`).wantProblem(400, "contact_taken")

	etag := f.get(pathOf(lead)).header.Get("ETag")
	first := f.patch(lead, `{"name":"Ana"}`, "If-Match", etag, "Idempotency-Key", "k").want(200)
	replay := f.patch(lead, `{"name":"Ana"}`, "If-Match", etag, "Idempotency-Key", "k")
	replay.want(200, "ETag", first.header.Get("ETag")).wantReplayOf(first)
	f.nextSecond()
	f.patch(lead, `{"name":"Otra"}`, "If-Match", etag).wantProblem(412, "precondition_failed")
	f.erase(lead, "If-Match", etag).wantProblem(412, "precondition_failed")
	racing(func() { f.patch(lead, `{"name":"Primera"}`).want(200) }).
		patch(lead, `{"name":"Segunda"}`, "If-Match", first.header.Get("ETag")).wantProblem(412, "precondition_failed")
}

func TestEveryRouteThatChangesALeadObeysIfMatch(t *testing.T) {
	f := setUp(t)
	got := f.ingested(201, personNumber(1))
	moved, retracted := f.ingested(200, personNumber(1)).Activity, f.ingested(200, personNumber(1)).Activity
	other := f.lead(201, personNumber(2))
	stale := f.get(pathOf(got.Lead)).header.Get("ETag")
	f.patch(got.Lead, `{"name":"Ana"}`).want(200)

	for _, r := range []struct {
		method, path, body string
		status             int
	}{
		{http.MethodPatch, "", `{"name":"Eva"}`, 200},
		{http.MethodPost, "/notes", `{"text":"hola"}`, 201},
		{http.MethodPost, "/merge", fmt.Sprintf(`{"lead_id":%q}`, other.ID), 200},
		{http.MethodPost, "/split", fmt.Sprintf(`{"activity_ids":[%q]}`, moved.ID), 201},
		{http.MethodDelete, "/activities/" + retracted.ID, "", 204},
		{http.MethodDelete, "", "", 204},
	} {
		f.nextSecond()
		path, before := pathOf(got.Lead)+r.path, f.backUp()
		for _, etag := range []string{stale, ""} {
			f.do(r.method, path, r.body, "If-Match", etag).wantProblem(412, "precondition_failed")
		}
		if !reflect.DeepEqual(before, f.backUp()) {
			t.Errorf("%s %s changed the table, and answered 412", r.method, r.path)
		}
		current := f.get(pathOf(got.Lead)).header.Get("ETag")
		f.do(r.method, path, r.body, "If-Match", current).want(r.status)
	}
}

func TestAnotherAgencyCannotChangeALead(t *testing.T) {
	f := setUp(t)
	lead, stranger := f.lead(201, personNumber(1)), f.in("CR")
	own := stranger.lead(201, personNumber(1))
	for _, r := range []response{stranger.patch(lead, `{}`), stranger.erase(lead), stranger.merge(lead, own), stranger.merge(own, lead)} {
		r.wantProblem(404, "lead_not_found")
	}
	stranger.get("/v1/changes?cursor=" + f.changes("").NextCursor).wantBadFields("cursor")
}

func TestAChainOfMergesResolvesAndListsEveryActivityInOrder(t *testing.T) {
	f := setUp(t)
	var leads []api.Lead
	var want []string
	for n := range 9 {
		got := parse[api.Ingested](f.ingest("", event(fmt.Sprintf(`{"name":"N%d","phone":"8888 000%[1]d"}`, n%3))))
		leads = append(leads, got.Lead)
		want = slices.Insert(want, 0, got.Activity.ID)
	}
	f.merge(leads[0], leads[0]).wantBadFields("lead_id")
	f.merge(leads[1], leads[0]).want(200)
	survivor := parse[api.Lead](f.merge(leads[2], leads[0]).want(200))
	wantSame(t, "N2 [+50688880002 +50688880001 +50688880000]", fmt.Sprint(*survivor.Name, " ", survivor.Phones))
	wantSame(t, survivor, parse[api.Lead](f.get(pathOf(leads[0])).want(200)))
	wantSame(t, []api.Lead{survivor}, f.find(""))
	wantSame(t, []api.Lead{survivor}, f.find("phone=88880000"))

	var got []string
	for cursor := new(""); cursor != nil; f.nextSecond() {
		page := parse[api.List[api.Activity]](f.get(pathOf(leads[1]) + "/activities?limit=2&cursor=" + *cursor).want(200))
		for _, activity := range page.Data {
			wantSame(t, survivor.ID, activity.LeadID)
			got = append(got, activity.ID)
		}
		cursor = page.NextCursor
	}
	wantSame(t, want, got)
	f.merge(survivor, f.lead(201, fullPerson)).wantProblem(400, "too_many_contacts")
}

func TestWritesInFlightDuringAMergeOrAnErasureLeaveNoOrphan(t *testing.T) {
	f := setUp(t)
	during := func(change func()) caller {
		f.nextSecond()
		return f.via(dynamotest.Before("TransactWriteItems", change))
	}
	a, b := f.lead(201, personNumber(1)), f.lead(201, personNumber(2))
	c, d := f.lead(201, personNumber(3)), f.lead(201, personNumber(4))
	wantSame(t, a.ID, parse[api.Lead](during(func() { f.merge(a, b).want(200) }).merge(b, a).want(200)).ID)
	wantSame(t, a.ID, during(func() { f.merge(a, c).want(200) }).lead(200, personNumber(3)).ID)
	during(func() { f.merge(a, d).want(200) }).post(pathOf(d)+"/notes", "", `{"text":"hola"}`).want(201)
	f.wantStored(1, 6)

	during(func() { f.erase(a).want(204) }).post(pathOf(a)+"/notes", "", `{"text":"hola"}`).want(404)
	f.wantOnlyIDs()
	back := f.lead(201, personNumber(1))
	again := during(func() { f.erase(back).want(204) }).lead(201, personNumber(1))
	during(func() { f.lead(200, `{"phone":"8888 0001","email":"a@example.com"}`) }).erase(again).want(204)
	f.wantOnlyIDs()
}

func TestAnErasureCutShortAtAnyCallIsFinishedByItsRetry(t *testing.T) {
	f := setUp(t)
	for skip, finished := 2, false; !finished; skip++ {
		f.nextSecond()
		lead, other := f.lead(201, fullPerson), f.lead(201, `{"email":"otra@example.com"}`)
		f.patch(lead, `{"email":null}`).want(200)
		f.merge(lead, other).want(200)
		f.AddActivities(f.key.AgencyID, other.ID, 110)
		death := dynamotest.Death{Skip: skip, Applied: true}
		finished = f.via(crash(death)).erase(lead).status == 204
		if r := f.erase(lead); r.status != 204 && !strings.Contains(r.body, "lead_not_found") {
			t.Fatalf("after %+v the retry got %s", death, r.body)
		}
		f.wantOnlyIDs()
	}
}
