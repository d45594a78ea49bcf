package webhooks_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/dynamotest"
)

func (d delivery) isSignedWith(secret string) bool {
	return must(standardwebhooks.NewWebhook(secret)).VerifyIgnoringTimestamp(d.body, d.header) == nil
}

func TestAnEndpointGetsEachLaterChangeOnceAsTheFeedShowsIt(t *testing.T) {
	f := setUp(t)
	f.ingest(1, "")
	e := f.create("")
	f.ingest(2, `,"message":"<b> & ñ"`)
	sent := f.wantTurn("3 4")
	feed := call[struct{ Data []json.RawMessage }](f, 200, "GET", "/v1/changes?cursor="+e.Cursor, "")
	for i, d := range sent {
		if string(d.body) != string(feed.Data[i]) || !d.isSignedWith(e.Secret) {
			t.Errorf("got %s with %v, want %s", d.body, d.header, feed.Data[i])
		}
	}
	if now := f.get(e); now.Secret != "" || now.Status != "active" || now.LastSuccessAt == nil {
		t.Errorf("got %+v", now)
	}
	log := f.Log()
	if strings.Count(log, `"msg":"delivery"`) != 2 || strings.Contains(log, "secret-path") ||
		strings.Contains(log, e.Secret) {
		t.Errorf("logged %s", log)
	}
	for range 40 {
		f.clock.Advance(24 * time.Hour)
		f.wantTurn("")
	}
	f.ingest(3, "")
	f.wantTurn("5 6")

	f.key = f.NewAgency()
	call[any](f, 404, "GET", "/v1/webhooks/"+e.ID, "")
	f.ingest(1, "")
	f.create("")
	f.ingest(2, "")
	if id := f.wantTurn("3 4")[0].header.Get("Webhook-Id"); id == sent[0].header.Get("Webhook-Id") {
		t.Error("two agencies' changes have one id")
	}
}

func TestTypesAndImportsAreLeftOut(t *testing.T) {
	f := setUp(t)
	e := f.create(`,"types":["lead.created"],"skip_imports":true`)
	f.ingest(1, `,"import_id":"old crm"`)
	f.ingest(2, "")
	f.wantTurn("3")
	f.edit(e, `{"types":null,"skip_imports":false,"cursor":"`+e.Cursor+`"}`)
	sent := f.wantTurn("1 2 3 4")
	wantSame(t, "old crm,old crm,", sent[0].ImportID+","+sent[1].Activity.ImportID+","+sent[2].ImportID)
}

func TestAFailureIsRetriedLaterAndLaterUntilTheEndpointIsDisabled(t *testing.T) {
	f := setUp(t)
	e := f.create("")
	f.ingest(1, "")
	f.answer = answerWith(500)
	start, id := f.clock.Now(), f.wantTurn("1")[0].header.Get("Webhook-Id")
	var waits []time.Duration
	for {
		now := f.clock.Now()
		state := f.get(e)
		if state.Status == "disabled" {
			break
		}
		f.wantTurn("")
		waits = append(waits, state.NextAttemptAt.Sub(now))
		f.clock.Advance(state.NextAttemptAt.Sub(f.clock.Now()))
		wantSame(t, id, f.wantTurn("1")[0].header.Get("Webhook-Id"))
	}
	if waits[0] != 5*time.Second || !slices.IsSorted(waits[:10]) || slices.Max(waits) > time.Hour ||
		f.clock.Now().Sub(start).Truncate(time.Hour) != 72*time.Hour {
		t.Errorf("waited %v", waits)
	}
	f.answer = nil
	f.edit(e, `{"enabled":true}`)
	f.wantTurn("1 2")

	f.answer = answerWith(410)
	f.ingest(2, "")
	f.wantTurn("3")
	if state := f.get(e); state.Status != "disabled" || !strings.Contains(*state.LastError, "410") {
		t.Errorf("got %+v", state)
	}
	f.answer = nil
	f.edit(e, `{"enabled":true,"cursor":"now"}`)
	f.ingest(3, "")
	f.wantTurn("5 6")
}

func TestAnErasedPersonIsNeitherSentNorStoredInAnError(t *testing.T) {
	f := setUp(t)
	e := f.create("")
	first, second := f.ingest(1, ""), f.ingest(2, "")
	f.answer = func(w http.ResponseWriter, d delivery) {
		w.WriteHeader(http.StatusBadRequest)
		// The receiver quotes the delivery, escapes the name, and quotes a record of its own.
		fmt.Fprintf(w, "refused %s %+q: it duplicates Zoila Ugalde", strings.ToUpper(string(d.body)), *d.Lead.Name)
	}
	f.wantTurn("1")
	call[any](f, 204, "DELETE", "/v1/leads/"+first.ID, "")
	f.WantNoTrace("ZOILA", "NÚÑEZ", "Ugalde", "88880001")
	wantSame(t, "Status 400.", *f.get(e).LastError)
	// The second is erased after the worker has read the page that names them.
	f.answer = func(http.ResponseWriter, delivery) {
		f.answer = nil
		call[any](f, 204, "DELETE", "/v1/leads/"+second.ID, "")
	}
	f.clock.Advance(time.Minute)
	for _, d := range f.wantTurn("1 2 3 4 5 6") {
		if d.Lead != nil || d.Activity != nil {
			t.Errorf("sent %s", d.body)
		}
	}
}

func TestEachOldSecretSignsForADayAfterItsOwnRoll(t *testing.T) {
	f := setUp(t)
	e := f.create(`,"types":["lead.created"]`)
	roll := func(status int) string {
		return call[api.Webhook](f, status, "POST", "/v1/webhooks/"+e.ID+"/roll", "").Secret
	}
	second := roll(200)
	f.clock.Advance(12 * time.Hour)
	third := roll(200)
	for i, want := range []string{"true true true", "false true true", "false false true"} {
		f.clock.Advance(11 * time.Hour)
		f.ingest(i, "")
		d := f.wantTurn(fmt.Sprint(2*i + 1))[0]
		wantSame(t, want, fmt.Sprint(d.isSignedWith(e.Secret), d.isSignedWith(second), d.isSignedWith(third)))
	}

	// A caller that rolls in a loop is stopped before it can push the live secret out.
	for range 20 {
		roll(200)
	}
	roll(400)
	f.ingest(9, "")
	wantSame(t, true, f.wantTurn("7")[0].isSignedWith(third))
}

func TestRetryAfterIsObeyedUpToAnHour(t *testing.T) {
	f := setUp(t)
	e := f.create("")
	f.ingest(1, "")
	for _, c := range []struct {
		status int
		header string
		want   time.Duration
	}{
		{429, "120", 2 * time.Minute},
		{503, "120", 2 * time.Minute},
		{503, "in ten minutes", 10 * time.Minute},
		{429, "86400", time.Hour},
		{429, "99999999999999999999999", time.Hour},
		{429, "1", 5 * time.Second},
		{429, "-60", 5 * time.Second},
		{429, "soon", 5 * time.Second},
		{500, "120", 5 * time.Second},
	} {
		f.edit(e, `{"cursor":"`+e.Cursor+`"}`)
		f.clock.Advance(time.Second - time.Duration(f.clock.Now().Nanosecond()))
		now := f.clock.Now()
		if c.header == "in ten minutes" {
			c.header = now.Add(10 * time.Minute).UTC().Format(http.TimeFormat)
		}
		f.answer = func(w http.ResponseWriter, _ delivery) {
			w.Header().Set("Retry-After", c.header)
			w.WriteHeader(c.status)
		}
		f.wantTurn("1")
		if got := f.get(e).NextAttemptAt.Sub(now); got != c.want {
			t.Errorf("%d with Retry-After: %s waits %s, want %s", c.status, c.header, got, c.want)
		}
	}
}

func TestEndpointsThatFailTogetherDoNotRetryTogether(t *testing.T) {
	f := setUp(t)
	for range 5 {
		f.create("")
	}
	f.ingest(1, "")
	f.answer = answerWith(500)
	f.wantTurn("1 1 1 1 1")
	f.clock.Advance(5 * time.Second)
	f.wantTurn("1 1 1 1 1")
	now, waits := f.clock.Now(), map[time.Duration]bool{}
	for _, e := range call[api.List[api.Webhook]](f, 200, "GET", "/v1/webhooks", "").Data {
		wait := e.NextAttemptAt.Sub(now)
		waits[wait] = true
		if wait <= 5*time.Second || wait > 10*time.Second {
			t.Errorf("the second retry comes after %s", wait)
		}
	}
	if len(waits) == 1 {
		t.Error("all five endpoints retry at the same moment")
	}
}

func TestASuspendedAgencysDeliveriesWaitUntilItsCursorExpires(t *testing.T) {
	f := setUp(t)
	e := f.create("")
	for i, c := range []struct {
		lasts time.Duration
		want  string
	}{{time.Hour, "1 2"}, {32 * 24 * time.Hour, ""}} {
		f.ingest(i, "")
		must(f.Accounts.SetSuspended(t.Context(), f.key.AgencyID, true))
		f.wantTurn("")
		f.clock.Advance(c.lasts)
		must(f.Accounts.SetSuspended(t.Context(), f.key.AgencyID, false))
		f.wantTurn(c.want)
	}
	if state := f.get(e); state.Status != "disabled" || !strings.Contains(*state.LastError, "cursor has expired") {
		t.Errorf("got %+v", state)
	}
}

func TestAnEditDuringADeliveryRepeatsNothingAndIsNotOverwritten(t *testing.T) {
	f := setUp(t)
	e := f.create("")
	for i, c := range []struct{ edit, want string }{
		{`{"skip_imports":true}`, "1 2"}, {`{"cursor":"` + e.Cursor + `"}`, "3 1 2 3 4"}, {`{"enabled":false}`, "5"},
	} {
		f.ingest(i, "")
		f.answer = func(http.ResponseWriter, delivery) {
			f.answer = nil
			f.edit(e, c.edit)
			f.clock.Advance(time.Second)
		}
		f.wantTurn(c.want)
	}
}

func TestAWorkerThatHasLostItsLeaseDoesNotMoveTheCursor(t *testing.T) {
	f := setUp(t)
	e := f.create("")
	f.ingest(1, "")
	var cursor string
	f.answer = func(http.ResponseWriter, delivery) {
		f.answer = nil
		f.wantTurn("1") // a second worker leaves it alone
		f.clock.Advance(time.Minute)
		f.ingest(2, "")
		f.wantTurn("1 2 3 4")
		cursor = f.get(e).Cursor
	}
	f.wantTurn("")
	wantSame(t, cursor, f.get(e).Cursor)
}

func TestAWorkerThatDiesAtAnyCallLosesNothing(t *testing.T) {
	f := setUp(t)
	f.create("")
	for n, isWhole := 0, false; !isWhole; n++ {
		lead := f.ingest(n, "")
		isWhole = f.turn(dynamotest.Die(dynamotest.Death{Skip: n / 2, Applied: n%2 == 1})) == nil
		f.clock.Advance(time.Minute)
		if err := f.turn(); err != nil {
			t.Fatal(err)
		}
		got := f.received
		if len(got) < 2 || got[0].Type != "lead.created" || got[0].LeadID != lead.ID ||
			got[len(got)-1].Activity == nil {
			t.Fatalf("death %d: received %d changes", n, len(got))
		}
		f.received = nil
	}
}

func TestAnIdleAgencyCostsTheScheduleThreeReadsAndDeletingLeavesNothing(t *testing.T) {
	f := setUp(t)
	var endpoints []api.Webhook
	for range 5 {
		endpoints = append(endpoints, f.create(""))
	}
	f.clock.Advance(time.Minute)
	f.wantTurn("")
	var calls dynamotest.Recorder
	if err := f.turn(calls.Intercept); err != nil {
		t.Fatal(err)
	}
	wantSame(t, 1+3, len(calls.Take())) // the first call reads the list of agencies
	sixth := call[api.Problem](f, 400, "POST", "/v1/webhooks", `{"url":"https://example.com"}`)
	wantSame(t, "url", sixth.Errors[0].Field)
	first := call[api.List[api.Webhook]](f, 200, "GET", "/v1/webhooks?limit=3", "")
	wantSame(t, 2, len(call[api.List[api.Webhook]](f, 200, "GET", "/v1/webhooks?cursor="+*first.NextCursor, "").Data))
	for _, e := range endpoints {
		call[any](f, 204, "DELETE", "/v1/webhooks/"+e.ID, "")
	}
	f.clock.Advance(25 * time.Hour)
	f.wantTurn("")
	wantSame(t, 0, len(f.Items(t, f.Tables.Leads)))
}

func TestBadInputNamesItsField(t *testing.T) {
	f := setUp(t)
	e := f.create("")
	for body, field := range map[string]string{
		`{"url":null}`: "url", `{"url":"http://example.com"}`: "url", `{"url":"https://127.0.0.1"}`: "url",
		`{"url":"https://a:b@example.com"}`: "url", `{"url":"https://example.com/` + strings.Repeat("a", 2000) + `"}`: "url",
		`{"url":"https://example.com","types":["lead.eaten"]}`: "types", `{"url":"https://example.com","cursor":"x"}`: "cursor",
		`{"url":"https://example.com","enabled":"yes"}`: "enabled",
	} {
		wantSame(t, field, call[api.Problem](f, 400, "POST", "/v1/webhooks", body).Errors[0].Field)
		wantSame(t, field, call[api.Problem](f, 400, "PATCH", "/v1/webhooks/"+e.ID, body).Errors[0].Field)
	}
}
