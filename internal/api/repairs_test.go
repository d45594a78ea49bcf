package api_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/pkg/dynamotest"
)

func (f fixture) corrected(l api.Lead, body string) api.Lead {
	f.t.Helper()
	f.nextSecond()
	return parse[api.Lead](f.patch(l, body).want(200))
}

// wantNothingOf fails if the leads table has any of the texts.
func (f fixture) wantNothingOf(texts ...string) {
	f.t.Helper()
	for key, item := range f.backUp() {
		stored, _ := attributevalue.MarshalMapJSON(item)
		for _, text := range texts {
			if strings.Contains(string(stored), text) {
				f.t.Errorf("%s still has %q", key, text)
			}
		}
	}
}

func TestUndoingAMergeBringsBackEachSidesCorrections(t *testing.T) {
	for name, c := range map[string]struct{ ofSurvivor, ofAbsorbed string }{
		"on the absorbed lead":    {`{}`, `{"name":"Beto Paz","email":"beto@example.com","source":"feria"}`},
		"of the very same name":   {`{"name":"Zoe Vega"}`, `{}`},
		"that replace everything": {`{"phones":["8888 0009"]}`, `{"name":null,"phones":["8888 0001","8888 0008"]}`},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			a := f.corrected(f.lead(201, personNumber(1)), c.ofSurvivor)
			b := f.corrected(f.lead(201, `{"name":"Zoe Vega","phone":"8888 0002"}`), c.ofAbsorbed)
			f.merge(a, b).want(200)
			f.split(a, `{"lead_id":%q}`, b.ID).want(201)
			a.UpdatedAt, b.UpdatedAt = f.clock.Now(), f.clock.Now()
			wantSame(t, []api.Lead{b, a}, f.find(""))
			f.wantCopy(&apitest.Copy{})
		})
	}
}

func TestNothingOfAPersonStaysOnTheLeadThatTheyLeft(t *testing.T) {
	for _, stated := range []string{"", `,"phones":["8888 0007"]`} {
		t.Run(stated, func(t *testing.T) {
			f := setUp(t)
			a := f.lead(201, personNumber(1))
			zoe := f.corrected(f.lead(201, `{"name":"Zoe","phone":"8888 0002"}`),
				`{"name":"Zoila Vega","phones":["8888 0002","8888 0003"]}`)
			f.merge(a, zoe).want(200)
			f.corrected(a, `{"phones":["8888 0001","8888 0003"]}`)
			f.split(a, `{"lead_id":%q%s}`, zoe.ID, stated).want(201)
			f.erase(zoe).want(204)
			f.wantNothingOf("Zo", "88880002", "88880003", "88880007")
			f.wantCopy(&apitest.Copy{})
		})
	}
}

func TestAMergedLeadForgetsAnActivityThatIsSplitOffIt(t *testing.T) {
	f := setUp(t)
	a, b := f.lead(201, personNumber(1)), f.lead(201, personNumber(2))
	zoe := f.ingested(200, `{"name":"Zoe Vega","phone":"8888 0002","email":"zoe@example.com"}`)
	f.merge(a, b).want(200)
	f.erase(parse[api.Lead](f.split(a, `{"activity_ids":[%q]}`, zoe.Activity.ID).want(201))).want(204)
	f.wantNothingOf("Zoe", "zoe@")
}

func TestASplitRestsOnTheActivitiesThatItRead(t *testing.T) {
	f := setUp(t)
	const withEmail = `{"name":"Ana Mora","phone":"8888 0001","email":"ana@example.com"}`
	ana := f.lead(201, `{"name":"Ana Mora","phone":"8888 0001"}`)
	moved := f.ingested(200, withEmail).Activity
	f.via(dynamotest.Before("TransactWriteItems", func() { f.lead(200, withEmail) })).
		post(pathOf(ana)+"/split", "", fmt.Sprintf(`{"activity_ids":[%q]}`, moved.ID)).want(201)
	wantSame(t, "Ana Mora [+50688880001] [ana@example.com] []", summary(f.read(ana)))
	f.wantCopy(&apitest.Copy{})
}

func TestNeitherSideOfASplitIsLeftWithoutAContact(t *testing.T) {
	f := setUp(t)
	a, b := f.ingested(201, personNumber(1)), f.lead(201, personNumber(2))
	f.post(pathOf(a.Lead)+"/notes", "", `{"text":"hola"}`).want(201)
	f.split(a.Lead, `{"activity_ids":[%q]}`, a.Activity.ID).wantBadFields("activity_ids")
	f.merge(a.Lead, b).want(200)
	f.split(a.Lead, `{"lead_id":%q,"phones":[]}`, b.ID).wantBadFields("phones")
}

func TestEachPhoneOfAnErasedOwnerGoesToItsSharer(t *testing.T) {
	f := setUp(t)
	owner := f.lead(201, `{"name":"Ana Mora","phones":["2222 0000","2222 0001","2222 0002","2222 0003","2222 0004"]}`)
	var sharers []api.Lead
	for n := range 5 {
		sharers = append(sharers, f.lead(201, fmt.Sprintf(`{"name":"Cliente %d","phone":"2222 000%[1]d"}`, n)))
	}
	full := f.corrected(sharers[4], `{"phones":["8888 0000","8888 0001","8888 0002","8888 0003","8888 0004"]}`)
	f.erase(owner).want(204)
	for n, sharer := range sharers[:4] {
		wantSame(t, fmt.Sprintf("Cliente %d [+5062222000%[1]d] [] []", n), summary(f.read(sharer)))
	}
	// The fifth has no room to own it, and still a stranger cannot take it.
	wantSame(t, "Eva Cruz [] [] [+50622220004]", summary(f.lead(201, `{"name":"Eva Cruz","phone":"2222 0004"}`)))
	wantSame(t, full.ID, f.find("phone=22220004")[0].ID)
	f.wantCopy(&apitest.Copy{})
}

func TestALostSurvivorIsRestoredWithWhatItAbsorbed(t *testing.T) {
	f := setUp(t)
	a, c := f.lead(201, personNumber(1)), f.lead(201, personNumber(2))
	f.merge(a, c).want(200)
	items := f.backUp()
	delete(items, a.ID)
	f.restore(items)
	for _, repair := range []bool{false, true} {
		kinds, _ := f.audit(repair)
		wantSame(t, "stale_copy", kinds)
	}
	wantSame(t, c.Phones, parse[api.Lead](f.split(a, `{"lead_id":%q}`, c.ID).want(201)).Phones)
	f.WantSound(f.key.AgencyID)
}

func TestDeletingAMergedIDErasesNobody(t *testing.T) {
	f := setUp(t)
	a, b := f.lead(201, personNumber(1)), f.lead(201, personNumber(2))
	f.merge(a, b).want(200)
	wantSame(t, a.ID, f.erase(b).wantProblem(400, "lead_merged").LeadID)
	f.wantStored(1, 2)
}

func TestFirstSeenFollowsTheEarliestActivity(t *testing.T) {
	f := setUp(t)
	on := func(date string) api.Ingested {
		return parse[api.Ingested](f.ingest("", `{"source":"crm","type":"call","person":{"phone":"8888 0001"},`+
			`"occurred_at":"`+date+`T12:00:00Z"}`))
	}
	const november = "first_seen_after=2024-11-01T00:00:00Z&first_seen_before=2024-12-01T00:00:00Z"
	l := on("2024-12-15").Lead
	wantSame(t, 0, len(f.find(november)))
	earliest := on("2024-11-15")
	wantSame(t, []api.Lead{earliest.Lead}, f.find(november))
	split := parse[api.Lead](f.split(l, `{"activity_ids":[%q]}`, earliest.Activity.ID).want(201))
	wantSame(t, []api.Lead{split}, f.find(november))
	f.wantCopy(&apitest.Copy{})
}

func TestACallLogFromASharedLineMakesOneLead(t *testing.T) {
	f := setUp(t)
	f.lead(201, atHome("Ana Mora"))
	f.lead(201, atHome("Luis Rojas"))
	calls := f.lead(201, `{"phone":"2222 0000"}`)
	for range 5 {
		wantSame(t, calls.ID, f.lead(200, `{"phone":"2222 0000"}`).ID)
	}
}

func TestCorrectionsThatActOnNothingDoNotPileUp(t *testing.T) {
	f := setUp(t)
	l := f.lead(201, personNumber(0))
	for n := range 70 {
		f.corrected(l, fmt.Sprintf(`{"phone":"8888 1%03d"}`, n))
	}
	f.wantNothingOf("88881010")
	f.WantSound(f.key.AgencyID)
}

// shortPages has DynamoDB return one item at a time, with an empty page before each.
func shortPages() dynamotest.Interceptor {
	empty := false
	return func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		reply, err := send()
		var request struct{ ExclusiveStartKey json.RawMessage }
		var out struct{ Items []map[string]json.RawMessage }
		if c.Op != "Query" || json.Unmarshal(c.Body, &request) != nil || json.Unmarshal(reply.Body, &out) != nil ||
			len(out.Items) == 0 {
			return reply, err
		}
		first := out.Items[0]
		page := map[string]any{
			"Items":            out.Items[:1],
			"LastEvaluatedKey": map[string]any{"pk": first["pk"], "sk": first["sk"]},
		}
		empty = !empty && request.ExclusiveStartKey != nil
		if empty {
			page = map[string]any{"LastEvaluatedKey": request.ExclusiveStartKey}
		}
		reply.Body, err = json.Marshal(page)
		return reply, err
	}
}

func TestNoReaderStopsAtAShortPage(t *testing.T) {
	f := setUp(t)
	var last api.Lead
	for n := range 5 {
		f.lead(201, fmt.Sprintf(`{"name":"Ana Mora","phone":"2222 000%d"}`, n))
		last = f.lead(201, fmt.Sprintf(`{"name":"Eva Cruz","phone":"2222 000%d"}`, n))
	}
	f.AddActivities(f.key.AgencyID, last.ID, 6)
	short := f
	short.caller = f.via(shortPages())
	for path, want := range map[string]int{"/v1/leads": 10, "/v1/duplicates": 5, pathOf(last) + "/activities": 7} {
		count := 0
		for cursor := new(""); cursor != nil; f.nextSecond() {
			page := parse[api.List[any]](short.get(path + "?cursor=" + *cursor).want(200))
			count += len(page.Data)
			cursor = page.NextCursor
		}
		wantSame(t, want, count)
	}
	short.erase(last).want(204)
	short.wantCopy(&apitest.Copy{})
	items := f.backUp()
	delete(items, items.first("shared#", ""))
	f.restore(items)
	kinds, _ := f.audit(false, shortPages())
	wantSame(t, "missing_sharer", kinds)
}

func TestALostBatchStopsOnlyTheReadersWhoWereWaitingForIt(t *testing.T) {
	f := setUp(t)
	f.lead(201, personNumber(1))
	waiting := f.changes("").NextCursor
	f.lead(201, personNumber(2))
	f.changes("")
	items := f.backUp()
	delete(items, "change#000000000004")
	f.restore(items)
	for n, want := range []struct {
		fault   string
		changes int
	}{{"feed_gap", 2}, {"feed_gap", 4}, {"", 6}} {
		f.get("/v1/changes?cursor="+waiting).wantProblem(410, "cursor_expired")
		count := 0
		for page := (api.Changes{HasMore: true}); page.HasMore; f.nextSecond() {
			page = f.changes("limit=1&cursor=" + page.NextCursor)
			count += len(page.Data)
		}
		kinds, _ := f.audit(n > 0)
		wantSame(t, fmt.Sprint(want.fault, want.changes), fmt.Sprint(kinds, count))
		f.lead(201, personNumber(3+n))
	}
}
