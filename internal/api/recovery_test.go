package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestTheScheduleFinishesAnAbandonedErasureOrSaysThatItIsOverdue(t *testing.T) {
	f := setUp(t)
	stuck, other := f.lead(201, personNumber(1)), f.lead(201, personNumber(2))
	f.AbandonErasure(f.key, stuck.ID)
	f.AbandonErasure(f.key, other.ID)
	run := func(interceptors ...dynamotest.Interceptor) string {
		result := f.Worker(nil, interceptors...).RunChores(t.Context())
		return fmt.Sprint(result.Finished, result.Overdue, result.Error != nil)
	}
	failing := dynamotest.FailWhen(func(c dynamotest.Call) bool {
		return c.Op == "BatchWriteItem" && strings.Contains(string(c.Body), stuck.ID)
	})
	wantSame(t, "0 0 false", run())
	f.clock.Advance(api.Timeout)
	wantSame(t, "1 0 false", run(failing))
	f.clock.Advance(15 * time.Minute)
	wantSame(t, "0 1 true", run(failing))
	wantSame(t, "1 0 false", run())
	f.wantOnlyIDs()
}

func TestAThrottledBatchGoesOnWhileItMakesProgress(t *testing.T) {
	f := setUp(t)
	lead := f.lead(201, personNumber(1))
	f.AddActivities(f.key.AgencyID, lead.ID, 12)
	oneAtATime := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		var request struct{ RequestItems map[string][]json.RawMessage }
		reply, err := send()
		if c.Op == "BatchWriteItem" && json.Unmarshal(c.Body, &request) == nil {
			request.RequestItems[f.Tables.Leads] = request.RequestItems[f.Tables.Leads][1:]
			reply.Body, err = json.Marshal(map[string]any{"UnprocessedItems": request.RequestItems})
		}
		return reply, err
	}
	f.via(oneAtATime).erase(lead).want(204)
}

func TestACursorFromAfterARestoreIsGoneWhereverTheHeadIs(t *testing.T) {
	f := setUp(t)
	f.lead(201, personNumber(1))
	earlier, backup := f.changes("").NextCursor, f.backUp()
	f.lead(201, personNumber(2))
	later := []string{f.changes("cursor=" + earlier).NextCursor, f.changes("limit=1&cursor=" + earlier).NextCursor}
	f.restore(backup)
	for n := range 3 {
		f.nextSecond()
		for _, cursor := range later {
			f.get("/v1/changes?cursor="+cursor).wantProblem(410, "cursor_expired")
		}
		wantSame(t, 2*n, len(f.changes("cursor="+earlier).Data))
		f.lead(201, personNumber(3+n))
	}
}

func TestExpiredBatchesCostAFewQueries(t *testing.T) {
	for expired, atMost := range map[int]int{1000: 6, 6000: 9} {
		t.Run(fmt.Sprint(expired), func(t *testing.T) {
			t.Parallel()
			var clock dynamotest.Clock
			var calls dynamotest.Recorder
			d := apitest.New(t, testdb.Embedded(t), clock.Now)
			f := fixture{Deployment: d, clock: &clock, caller: caller{t: t, url: d.Serve(calls.Intercept), key: d.NewAgency()}}
			items, change := tableItems{}, map[string]any{
				"type": "lead.erased",
				"lead": "x",
				"at":   clock.Now().AddDate(0, -2, 0),
			}
			for n := 1; n <= expired; n++ {
				items[fmt.Sprintf("change#%012d", n)], _ = attributevalue.MarshalMap(
					map[string]any{"pk": f.key.AgencyID, "last": n, "changes": []any{change}})
			}
			items["feed"], _ = attributevalue.MarshalMap(map[string]any{"pk": f.key.AgencyID, "last": expired})
			f.restore(items)
			wantSame(t, "", typesOf(f.changes("limit=1")))
			f.lead(201, personNumber(1))
			calls.Take()
			wantSame(t, "lead.created", typesOf(f.changes("limit=1")))
			queries := slices.DeleteFunc(calls.Take(), func(c dynamotest.Call) bool { return c.Op != "Query" })
			if len(queries) > atMost {
				t.Errorf("%d queries", len(queries))
			}
		})
	}
}

// startCopy follows the guide's recipe. meanwhile runs before each of its requests.
func (f fixture) startCopy(meanwhile func()) *apitest.Copy {
	c := &apitest.Copy{Leads: map[string]api.Lead{}, Activities: map[string]api.Activity{}}
	get := func(path string) response {
		meanwhile()
		f.nextSecond()
		return f.get(path)
	}
	listActivities := func(lead api.Lead) {
		if r := get(pathOf(lead) + "/activities"); r.status != http.StatusNotFound {
			for _, activity := range parse[api.List[api.Activity]](r).Data {
				c.Activities[activity.ID] = activity
			}
		}
	}
	for more := true; more; {
		page := parse[api.Changes](get("/v1/changes?cursor=" + c.Cursor))
		c.Cursor, more = page.NextCursor, page.HasMore
	}
	for cursor := new(""); cursor != nil; {
		page := parse[api.List[api.Lead]](get("/v1/leads?limit=1&cursor=" + *cursor))
		for _, lead := range page.Data {
			c.Leads[lead.ID] = lead
			listActivities(lead)
		}
		cursor = page.NextCursor
	}
	for more := true; more; {
		page := parse[api.Changes](get("/v1/changes?cursor=" + c.Cursor))
		more = c.Apply(page)
		for _, change := range page.Data {
			if change.Type == "lead.merged" && change.Lead != nil {
				listActivities(*change.Lead)
			}
		}
	}
	return c
}

func TestTheGuidesRecipeStartsACopyWhateverHappensMeanwhile(t *testing.T) {
	for name, change := range map[string]func(fixture, family){
		"a merge into the newest": func(f fixture, fam family) { f.merge(fam.luis, fam.ana).want(200) },
		"a merge into the oldest": func(f fixture, fam family) { f.merge(fam.ana, fam.luis).want(200) },
		"a split":                 func(f fixture, fam family) { f.split(fam.ana, `{"lead_id":%q}`, fam.eva.ID).want(201) },
		"an erasure":              func(f fixture, fam family) { f.erase(fam.ana).want(204) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			fam := f.newFamily()
			f.clock.Advance(40 * 24 * time.Hour)
			start := f.backUp()
			for at := range 6 {
				f.restore(start)
				requests := 0
				f.wantCopy(f.startCopy(func() {
					requests++
					if requests == at+1 {
						change(f, fam)
					}
				}))
			}
		})
	}
}

func TestSmallMistakesOfCallersAreNotSilent(t *testing.T) {
	f := setUp(t)
	got := parse[api.Ingested](f.ingest("", `{"source":"w\u0000eb","type":"call","metadata":{"a\nb":"c\nd"},
		"person":{"name":"Ana\u0000\tMora\u001b","phone":"8888 0001\u0000"}}`).want(201))
	lead := got.Lead
	wantSame(t, []string{"Ana Mora", "web", "Ana Mora"}, []string{*lead.Name, lead.Source, got.Activity.Person.Name})
	wantSame(t, "map[a b:c\nd]", fmt.Sprint(got.Activity.Metadata))
	wantSame(t, "Eva", *parse[api.Lead](f.patch(lead, `{"name":"E\u0000va"}`)).Name)
	f.patch(lead, `{"source":"\u0000"}`).wantBadFields("source")

	f.patch(lead, `{"name":"x"}`, "If-Match", "").wantProblem(412, "precondition_failed")
	f.erase(lead, "If-Match", "").wantProblem(412, "precondition_failed")
	for _, path := range []string{"/v1/leads", "/v1/changes", "/v1/duplicates", pathOf(lead) + "/activities"} {
		f.nextSecond()
		f.get(path + "?next_cursor=x").wantBadFields("next_cursor")
	}
	unknown := api.Lead{ID: "lead_" + strings.Repeat("0", 26)}
	for where, r := range map[string]response{"body": f.merge(lead, unknown), "path": f.merge(unknown, lead)} {
		wantSame(t, true, strings.Contains(r.wantProblem(404, "lead_not_found").Detail, "in the "+where))
	}
}
