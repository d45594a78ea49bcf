package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/pkg/dynamotest"
)

func (f fixture) split(lead api.Lead, format string, args ...any) response {
	f.t.Helper()
	f.nextSecond()
	return f.post(pathOf(lead)+"/split", "", fmt.Sprintf(format, args...))
}

func summary(l api.Lead) string {
	return fmt.Sprint(*l.Name, " ", l.Phones, l.Emails, l.SharedContacts)
}

// wantCopy brings a copy up to date, and compares it with what is stored.
func (f fixture) wantCopy(c *apitest.Copy) {
	f.t.Helper()
	for more := true; more; {
		f.nextSecond()
		more = c.Apply(f.changes("limit=100&cursor=" + c.Cursor))
	}
	f.WantCopy(f.key.AgencyID, c)
	f.WantSound(f.key.AgencyID)
}

func TestASplitSharesOutNamesAndContacts(t *testing.T) {
	f := setUp(t)
	first := f.ingested(201, `{"name":"Luis Mora Rojas","phone":"2222 0000","email":"hijo@example.com"}`)
	f.lead(200, `{"name":"Luis Mora","phones":["2222 0000","8888 0001"]}`)
	var early apitest.Copy
	f.wantCopy(&early)

	body := fmt.Sprintf(`{"activity_ids":[%q,%[1]q]}`, first.Activity.ID)
	f.as(f.NewAgency()).post(pathOf(first.Lead)+"/split", "", body).wantProblem(404, "lead_not_found")
	r := f.post(pathOf(first.Lead)+"/split", "k", body).want(201)
	f.post(pathOf(first.Lead)+"/split", "k", body).wantReplayOf(r)
	son := parse[api.Lead](r.want(201, "Location", pathOf(parse[api.Lead](r))))
	wantSame(t, "Luis Mora Rojas [] [hijo@example.com] [+50622220000]", summary(son))
	wantSame(t, "Luis Mora [+50622220000 +50688880001] [] []", summary(f.read(first.Lead)))
	wantSame(t, son.ID, f.lead(200, atHome("Luis Mora Rojas")).ID)
	wantSame(t, first.Lead.ID, f.lead(200, atHome("Luis Mora")).ID)
	f.wantCopy(new(early.Clone()))
	f.wantCopy(&apitest.Copy{})

	// A copy that hears of the split only after the erasure must still lose the activity.
	f.erase(son).want(204)
	f.wantCopy(&early)
}

func TestASplitThatCannotBeMadeChangesNothing(t *testing.T) {
	f := setUp(t)
	only := f.ingested(201, atHome("Ana Mora"))
	other := f.ingested(201, `{"name":"Eva","phone":"8888 0002"}`)
	f.split(only.Lead, `{"activity_ids":[%q]}`, only.Activity.ID).wantBadFields("activity_ids")
	note := parse[api.Activity](f.post(pathOf(only.Lead)+"/notes", "", `{"text":"Llamó su hermano"}`))
	for body, field := range map[string]string{
		`{}`: "activity_ids", `{"lead_id":"` + other.Lead.ID + `"}`: "lead_id",
		`{"activity_ids":["` + note.ID + `"],"lead_id":"x"}`:                   "activity_ids",
		`{"activity_ids":["` + note.ID + `","` + other.Activity.ID + `","x"]}`: "activity_ids[1] activity_ids[2]",
		`{"activity_ids":[` + strings.Repeat(`"x",`, 25) + `"x"]}`:             "activity_ids",
		`{"activity_ids":["` + note.ID + `"]}`:                                 "phones",
		`{"activity_ids":["` + note.ID + `"],"phones":["12"]}`:                 "phones[0]",
	} {
		f.split(only.Lead, "%s", body).wantBadFields(field)
	}
	f.split(only.Lead, `{"activity_ids":[%q],"phones":["8888 0002"]}`, note.ID).wantProblem(400, "contact_taken")
	f.wantStored(2, 3)
	brother := f.split(only.Lead, `{"activity_ids":[%q],"name":"Luis","phones":["8888 0003","2222 0000"]}`, note.ID)
	wantSame(t, "Luis [+50688880003] [] [+50622220000]", summary(parse[api.Lead](brother.want(201))))
	f.wantCopy(&apitest.Copy{})
}

func TestAMergeIsUndoneWithTheLeadsThatItBrought(t *testing.T) {
	f := setUp(t)
	var all []api.Lead
	for n, name := range []string{"Ana Mora", "Luis Rojas", "Lucho R.", "Eva Cruz"} {
		f.nextSecond()
		all = append(all, f.lead(201, fmt.Sprintf(`{"name":%q,"phone":"8888 000%d"}`, name, n)))
	}
	ana, luis, eva := all[0], all[1], all[3]
	before := f.merge(luis, all[2]).want(200)
	f.merge(ana, luis).want(200)
	wantSame(t, ana.ID, f.lead(200, `{"name":"Ana Mora","phone":"8888 0000"}`).ID)
	var early apitest.Copy
	f.wantCopy(&early)

	restored := f.split(ana, `{"lead_id":%q}`, luis.ID).want(201)
	want := parse[api.Lead](before)
	want.UpdatedAt = f.clock.Now()
	wantSame(t, want, parse[api.Lead](restored))
	wantSame(t, luis.ID, f.read(all[2]).ID)
	wantSame(t, "Ana Mora [+50688880000] [] []", summary(f.read(ana)))
	f.patch(luis, `{"name":"x"}`, "If-Match", before.header.Get("ETag")).want(412)

	// A late reader meets the first merge after it already has Eva's activity under Luis.
	f.merge(luis, eva).want(200)
	f.wantCopy(new(early.Clone()))
	f.wantCopy(&apitest.Copy{})

	// The activities of the lead that Luis had absorbed must leave the copy with him.
	f.erase(luis).want(204)
	f.wantCopy(&early)
}

func TestALeadThatIsLeftWithNoActivityIsFirstSeenAtItsNextActivity(t *testing.T) {
	// Each way of gaining an activity returns the time at which that activity occurred.
	for name, gain := range map[string]func(fixture, api.Lead) time.Time{
		"a note": func(f fixture, empty api.Lead) time.Time {
			return parse[api.Activity](f.post(pathOf(empty)+"/notes", "", `{"text":"Called"}`).want(201)).OccurredAt
		},
		"an event": func(f fixture, _ api.Lead) time.Time {
			return f.ingested(200, `{"name":"Eva","phone":"8888 0009"}`).Activity.OccurredAt
		},
		"absorbing a lead": func(f fixture, empty api.Lead) time.Time {
			other := f.lead(201, personNumber(3))
			f.merge(empty, other).want(200)
			return other.FirstSeenAt
		},
		"being absorbed": func(f fixture, empty api.Lead) time.Time {
			other := f.lead(201, personNumber(3))
			f.merge(other, empty).want(200)
			return other.FirstSeenAt
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			survivor := f.lead(201, personNumber(1))
			absorbed := f.ingested(201, personNumber(2))
			f.patch(absorbed.Lead, `{"name":"Eva","phones":["8888 0009"]}`).want(200)
			f.merge(survivor, absorbed.Lead).want(200)
			f.retract(absorbed.Activity).want(204)
			empty := parse[api.Lead](f.split(survivor, `{"lead_id":%q}`, absorbed.Lead.ID).want(201))
			wantSame(t, empty.CreatedAt, empty.FirstSeenAt)

			f.nextSecond()
			occurredAt := gain(f, empty)
			wantSame(t, occurredAt, parse[api.Lead](f.get(pathOf(empty)).want(200)).FirstSeenAt)
			faults, _ := f.audit(false)
			wantSame(t, "", faults)
		})
	}
}

func TestEventsSentDuringAWrongMergeDoNotKeepThePersonOnTheSurvivor(t *testing.T) {
	f := setUp(t)
	const beto = `{"name":"Beto Paz","phone":"8888 0002"}`
	survivor := f.lead(201, `{"name":"Ana Mora","phone":"8888 0001"}`)
	f.nextSecond()
	absorbed := f.lead(201, beto)
	f.merge(survivor, absorbed).want(200)
	f.nextSecond()
	stray := f.ingested(200, beto).Activity

	restored := parse[api.Lead](f.split(survivor, `{"lead_id":%q}`, absorbed.ID).want(201))
	wantSame(t, "Beto Paz [+50688880002] [] []", summary(restored))
	wantSame(t, "Ana Mora [+50688880001] [] [+50688880002]", summary(f.read(survivor)))
	wantSame(t, absorbed.ID, f.lead(200, beto).ID)
	f.wantCopy(&apitest.Copy{})

	f.merge(restored, parse[api.Lead](f.split(survivor, `{"activity_ids":[%q]}`, stray.ID).want(201))).want(200)
	wantSame(t, "Ana Mora [+50688880001] [] []", summary(f.read(survivor)))
	wantSame(t, "Beto Paz [+50688880002] [] []", summary(f.read(restored)))
	f.wantCopy(&apitest.Copy{})
}

func TestUndoingAMergeGivesASharedContactBackToItsOwner(t *testing.T) {
	for name, ownerSurvives := range map[string]bool{"the owner survives": true, "the sharer survives": false} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			owner := f.lead(201, atHome("Ana Mora"))
			f.nextSecond()
			sharer := f.lead(201, atHome("Beto Paz"))
			survivor, absorbed := sharer, owner
			if ownerSurvives {
				survivor, absorbed = owner, sharer
			}
			f.merge(survivor, absorbed).want(200)
			f.split(survivor, `{"lead_id":%q}`, absorbed.ID).want(201)
			wantSame(t, summary(owner), summary(f.read(owner)))
			wantSame(t, summary(sharer), summary(f.read(sharer)))
			f.wantCopy(&apitest.Copy{})
		})
	}
}

func TestAPersonWhoIsOnlyPartlySplitOffGetsTheirNextEvents(t *testing.T) {
	f := setUp(t)
	const beto = `{"name":"Beto Paz","phone":"2222 0000","email":"casa@example.com"}`
	ana := f.lead(201, `{"name":"Ana Mora","phone":"2222 0000","email":"casa@example.com"}`)
	moved := f.ingested(200, beto).Activity
	f.lead(200, beto)
	split := parse[api.Lead](f.split(ana, `{"activity_ids":[%q]}`, moved.ID).want(201))
	wantSame(t, split.ID, f.lead(200, beto).ID)
	f.wantCopy(&apitest.Copy{})
}

func TestACopyLosesAPersonWhoIsErasedWhileTheirMergeIsBeingRead(t *testing.T) {
	first := setUp(t)
	for position, reached := 0, true; reached; position++ {
		f := first
		f.caller = first.as(first.NewAgency())
		var all []api.Lead
		for n := range 2 {
			f.nextSecond()
			all = append(all, f.lead(201, fmt.Sprintf(`{"phone":"8888 000%d"}`, n)))
		}
		var early apitest.Copy
		f.wantCopy(&early)
		f.merge(all[1], all[0]).want(200)
		f.nextSecond()
		reads := 0
		reached = false
		early.Apply(f.via(func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			if c.Op == "BatchGetItem" {
				reads++
				if reads == position+1 {
					reached = true
					f.erase(all[1]).want(204)
				}
			}
			return send()
		}).changes("cursor=" + early.Cursor))
		f.wantCopy(&early)
	}
}

func TestAMergeOfThousandsOfActivitiesIsUndone(t *testing.T) {
	f := setUp(t)
	lead, other := f.lead(201, personNumber(0)), f.lead(201, personNumber(1))
	f.AddActivities(f.key.AgencyID, other.ID, 1600)
	f.merge(lead, other).want(200)
	f.split(lead, `{"lead_id":%q}`, other.ID).want(201)
	moved := 0
	for feed := (api.Changes{HasMore: true}); feed.HasMore; {
		f.nextSecond()
		feed = f.changes("limit=100&cursor=" + feed.NextCursor)
		moved += len(feed.Data)
	}
	wantSame(t, 8+1601, moved)
	for _, item := range f.Items(t, f.Tables.Leads) {
		if size := dynamotest.Size(item); size > 300<<10 {
			t.Errorf("an item has %d bytes", size)
		}
	}
}

func TestASplitAnnouncesAnImportedActivityWithItsImportID(t *testing.T) {
	f := setUp(t)
	l := f.lead(201, personNumber(1))
	imported := parse[api.Ingested](f.ingest("", external(personNumber(1))).want(200)).Activity
	live := f.ingested(200, personNumber(1)).Activity
	off := parse[api.Lead](f.split(l, `{"activity_ids":[%q,%q]}`, imported.ID, live.ID).want(201))
	f.merge(l, off).want(200)
	f.split(l, `{"lead_id":%q}`, off.ID).want(201)
	imported.LeadID = off.ID
	f.retract(imported).want(204)

	importIDs := map[string][]string{}
	for _, change := range f.changes("limit=100").Data {
		importIDs[change.ActivityID] = append(importIDs[change.ActivityID], change.ImportID)
	}
	// The imported activity is created, moved, brought back from the merge, and retracted.
	wantSame(t, []string{"imp1", "imp1", "imp1", "imp1"}, importIDs[imported.ID])
	wantSame(t, []string{"", "", ""}, importIDs[live.ID])
}

func TestLongImportIDsDoNotOverfillABatchOfTheFeed(t *testing.T) {
	f := setUp(t)
	l, other := f.lead(201, personNumber(1)), f.lead(201, personNumber(2))
	const count = 900
	source := ids.NewSource()
	var imported []dynamo.Item
	for range count {
		id := source.New(ids.Activity, f.clock.Now())
		imported = append(imported, dynamo.Item{
			"pk":        dynamo.Text(f.key.AgencyID),
			"sk":        dynamo.Text("activity#" + other.ID + "#" + id),
			"id":        dynamo.Text(id),
			"lead_id":   dynamo.Text(other.ID),
			"import_id": dynamo.Text(strings.Repeat("家", 100)),
		})
	}
	putAll(t, f.Deployment, f.Tables.Leads, imported)
	f.merge(l, other).want(200)
	f.split(l, `{"lead_id":%q}`, other.ID).want(201)
	f.changes("cursor=now") // This numbers every change, and fails on a batch over DynamoDB's 400 KB.
}
