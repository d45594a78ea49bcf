package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/pkg/dynamotest"
)

// external is an event with the external id 7.
func external(person string) string {
	return fmt.Sprintf(`{"source":"portal","type":"inquiry","external_id":"7","import_id":"imp1","person":%s}`, person)
}

func (c caller) retract(a api.Activity) response {
	c.t.Helper()
	return c.do(http.MethodDelete, "/v1/leads/"+a.LeadID+"/activities/"+a.ID, "")
}

func TestAnExternalIDFollowsItsActivityAndStaysUsedAfterAnErasure(t *testing.T) {
	f := setUp(t)
	f.lead(201, `{"name":"Zoila Vargas","phone":"8888 1111"}`)
	first := parse[api.Ingested](f.ingest("", external(`{"phone":"8888 1111"}`)).want(200))
	vendor := f.withKey(accounts.Ingest, "")
	wantRepeatOn := func(l api.Lead) {
		t.Helper()
		f.clock.Advance(25 * time.Hour)
		got := parse[api.Ingested](f.ingest("k", external(personNumber(9))).want(200, "Location", pathOf(l)))
		if !got.Repeated || got.Activity.ID != first.Activity.ID || got.Activity.LeadID != l.ID {
			t.Errorf("got %+v", got)
		}
		f.WantSound(f.key.AgencyID)
	}
	wantRepeatOn(first.Lead)
	off := parse[api.Lead](f.post(pathOf(first.Lead)+"/split", "", `{"activity_ids":["`+first.Activity.ID+`"]}`).want(201))
	wantRepeatOn(off)
	f.merge(first.Lead, off).want(200)
	wantRepeatOn(first.Lead)
	accepted := vendor.ingest("", external(personNumber(9))).want(202).body
	f.wantStored(1, 2)

	f.erase(first.Lead).want(204)
	f.WantNoTrace(traces...)
	f.ingest("", external(personNumber(9))).wantProblem(410, "erased")
	wantSame(t, accepted, vendor.ingest("", external(personNumber(9))).want(202).body)
	f.wantStored(0, 0)
	f.WantSound(f.key.AgencyID)
	f.ingest("", with(`"external_id":"7"`)).want(201)
	f.as(f.NewAgency()).ingest("", external(personNumber(9))).want(201)
}

func TestAnExternalIDHasOneEffectWhateverOvertakesIt(t *testing.T) {
	f := setUp(t)
	var first api.Ingested
	overtaken := f.via(dynamotest.Before("TransactWriteItems", func() {
		first = parse[api.Ingested](f.ingest("a", external(personNumber(1))).want(201))
	}))
	wantSame(t, true, parse[api.Ingested](overtaken.ingest("b", external(personNumber(2))).want(200)).Repeated)
	f.wantStored(1, 1)
	f.via(dynamotest.Before("TransactGetItems", func() { f.retract(first.Activity).want(204) })).
		ingest("c", external(personNumber(2))).want(201)
	f.wantStored(1, 1)
}

func TestARetractionTakesAwayWhatOnlyItGave(t *testing.T) {
	f := setUp(t)
	var follower apitest.Copy
	wantSound := func() {
		t.Helper()
		f.nextSecond()
		follower.Apply(f.changes("limit=100&cursor=" + follower.Cursor))
		f.WantCopy(f.key.AgencyID, &follower)
		f.WantSound(f.key.AgencyID)
	}
	row := external(`{"name":"Sara Gil","phone":"8888 0001","email":"a@example.com"}`)
	imported := parse[api.Ingested](f.ingest("", row).want(201))
	live := parse[api.Ingested](f.ingest("", event(personNumber(1))).want(200))
	f.patch(live.Lead, `{"emails":["a@example.com","b@example.com"]}`).want(200)
	note := parse[api.Activity](f.post(pathOf(live.Lead)+"/notes", "", `{"text":"Llamar"}`).want(201))
	wantLead := func(want string) {
		t.Helper()
		wantSound()
		l := parse[api.Lead](f.get(pathOf(live.Lead)).want(200))
		wantSame(t, want, fmt.Sprint(l.Name == nil, " ", l.Source, l.Phones, l.Emails))
	}
	wantLead("false portal[+50688880001] [a@example.com b@example.com]")
	f.retract(imported.Activity).want(204)
	f.retract(imported.Activity).wantProblem(404, "activity_not_found")
	wantLead("true web[+50688880001] [b@example.com]")
	f.retract(live.Activity).want(204)
	wantLead("true web[+50688880001] [b@example.com]")
	again := parse[api.Ingested](f.ingest("", external(`{"email":"b@example.com"}`)).want(200))
	wantLead("true web[+50688880001] [b@example.com]")
	f.merge(live.Lead, f.lead(201, personNumber(2))).want(200)
	for _, a := range parse[api.List[api.Activity]](f.get(pathOf(again.Lead) + "/activities")).Data {
		wantSound()
		f.retract(a).want(204)
	}
	wantSound()
	if problem := f.retract(note).wantProblem(404, "lead_not_found"); problem.ErasedAt != nil {
		t.Error("a retraction left a receipt")
	}
	f.wantOnlyIDs()
}

func TestALeadWithOnlyNotesLeftKeepsItsNameSourceAndContacts(t *testing.T) {
	f := setUp(t)
	f.lead(201, atHome("Luis Rojas"))
	const ana = `{"name":"Ana Mora","phones":["8888 0001","2222 0000"],"email":"ana@example.com"}`
	imported := parse[api.Ingested](f.ingest("k", external(ana)).want(201))
	var notes []api.Activity
	for range 2 {
		notes = append(notes, parse[api.Activity](f.post(pathOf(imported.Lead)+"/notes", "", `{"text":"Llamar"}`)))
	}
	wantKept := func() {
		t.Helper()
		f.nextSecond()
		l := f.read(imported.Lead)
		wantSame(t, "Ana Mora [+50688880001] [ana@example.com] [+50622220000] portal", summary(l)+" "+l.Source)
		f.WantSound(f.key.AgencyID)
	}
	f.retract(imported.Activity).want(204)
	wantKept()
	f.retract(notes[0]).want(204)
	wantKept()
	next := f.ingested(200, personNumber(1))
	wantSame(t, imported.Lead.ID, next.Lead.ID)
	wantKept()
	f.retract(next.Activity).want(204)
	wantKept()
	f.retract(notes[1]).want(204)
	f.wantNothingOf("Ana", "88880001", "ana@")
	f.wantCopy(&apitest.Copy{})
}

func TestALeadOfNotesThatWereSplitOffKeepsItsSourceAtItsFirstEvent(t *testing.T) {
	f := setUp(t)
	l := f.lead(201, personNumber(1))
	note := parse[api.Activity](f.post(pathOf(l)+"/notes", "", `{"text":"Llamar"}`))
	f.split(l, `{"activity_ids":[%q],"phones":["8888 0002"]}`, note.ID).want(201)
	wantSame(t, "web", parse[api.Ingested](f.ingest("", external(personNumber(2))).want(200)).Lead.Source)
	f.WantSound(f.key.AgencyID)
}

func TestAnIngestKeyCannotTellThatAnotherKeyUsedAnExternalID(t *testing.T) {
	for _, isEarlierRelease := range []bool{false, true} {
		t.Run(fmt.Sprint("stored by an earlier release: ", isEarlierRelease), func(t *testing.T) {
			f := setUp(t)
			send := func(c caller) string {
				t.Helper()
				return parse[api.Accepted](c.ingest("", external(personNumber(1))).want(202)).Activity.ID
			}
			// A new activity's id has the present time, and every repeat gets that same id.
			wantLikeNew := func(vendor caller) string {
				t.Helper()
				f.clock.Advance(time.Hour)
				id := send(vendor)
				wantSame(t, f.clock.Now().UTC(), ids.Activity.TimeOf(id))
				f.clock.Advance(time.Hour)
				wantSame(t, id, send(vendor))
				return id
			}
			l := f.lead(201, personNumber(1))
			maker, prober := f.withKey(accounts.Ingest, ""), f.withKey(accounts.Ingest, "")
			storedID := wantLikeNew(maker)
			if isEarlierRelease {
				items := f.backUp()
				delete(items[items.first("external#", "")], "key")
				f.restore(items)
			}
			alias := wantLikeNew(prober)
			f.wantStored(1, 2)

			off := parse[api.Lead](f.split(l, `{"activity_ids":[%q]}`, storedID).want(201))
			wantSame(t, []string{storedID, alias}, []string{send(maker), send(prober)})
			f.erase(off).want(204)
			wantSame(t, []string{storedID, alias}, []string{send(maker), send(prober)})
			wantLikeNew(f.withKey(accounts.Ingest, ""))
			f.wantStored(1, 1)
			f.WantSound(f.key.AgencyID)
		})
	}
}

func TestTwoRepeatsAtOnceGiveAnIngestKeyOneID(t *testing.T) {
	f := setUp(t)
	f.ingest("", external(personNumber(1))).want(201)
	vendor := f.withKey(accounts.Ingest, "")
	var first response
	overtaken := f.via(dynamotest.Before("TransactWriteItems", func() {
		first = vendor.ingest("", external(personNumber(1))).want(202)
	}))
	second := overtaken.as(vendor.key).ingest("", external(personNumber(1))).want(202)
	wantSame(t, first.body, second.body)
}
