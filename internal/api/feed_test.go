package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/pkg/dynamotest"
)

func (c caller) changes(query string) api.Changes {
	c.t.Helper()
	return parse[api.Changes](c.get("/v1/changes?" + query).want(200))
}

func typesOf(feed api.Changes) string {
	var types []string
	for _, change := range feed.Data {
		types = append(types, change.Type)
	}
	return strings.Join(types, " ")
}

func TestOneCallBringsACopyUpToDate(t *testing.T) {
	f := setUp(t)
	start := f.changes("")
	wantSame(t, api.Changes{Data: []api.Change{}, NextCursor: start.NextCursor}, start)
	kept, absorbed, erased := f.lead(201, personNumber(1)), f.lead(201, personNumber(2)), f.lead(201, personNumber(3))
	cursor := f.changes("cursor=" + start.NextCursor).NextCursor

	f.patch(absorbed, `{"name":"Ana"}`).want(200)
	survivor := parse[api.Lead](f.merge(kept, absorbed).want(200))
	note := parse[api.Activity](f.post(pathOf(absorbed)+"/notes", "", `{"text":"hola"}`).want(201))
	f.erase(erased).want(204)
	feed := f.changes("cursor=" + cursor)
	wantSame(t, "lead.updated lead.merged lead.updated activity.created lead.erased", typesOf(feed))
	wantSame(t, absorbed.ID+kept.ID, feed.Data[1].LeadID+feed.Data[1].MergedInto)
	wantSame(t, &survivor, feed.Data[0].Lead)
	wantSame(t, &note, feed.Data[3].Activity)
	wantSame(t, false, feed.HasMore)
	if all := f.get("/v1/changes").body; strings.Contains(all, "8888 0003") {
		t.Errorf("the feed still shows the erased person: %s", all)
	}
}

func TestTheFeedSkipsNoSlowCommitAndReadersSeeOneOrder(t *testing.T) {
	f := setUp(t)
	var early api.Changes
	f.via(dynamotest.Before("TransactWriteItems", func() {
		f.nextSecond()
		f.lead(201, personNumber(2))
		early = f.changes("")
	})).lead(201, personNumber(1))

	var rival api.Changes
	overtaken := dynamotest.Before("TransactWriteItems", func() { rival = f.changes("") })
	late := f.via(overtaken).changes("cursor=" + early.NextCursor)
	wantSame(t, "lead.created activity.created", typesOf(late))
	wantSame(t, rival.Data, append(early.Data, late.Data...))
}

func TestALeadsChangesKeepTheirOrderOnAClockThatIsBehind(t *testing.T) {
	f := setUp(t)
	lead := f.lead(201, personNumber(1))
	f.clock.Advance(-time.Hour)
	f.erase(lead).want(204)
	wantSame(t, "lead.created activity.created lead.erased", typesOf(f.changes("")))
}

func TestABacklogIsPagedWhole(t *testing.T) {
	f := setUp(t)
	for n := range 110 {
		f.nextSecond()
		f.lead(201, personNumber(n))
	}
	for _, limit := range []int{7, 100} {
		count := 0
		for feed := (api.Changes{HasMore: true}); feed.HasMore; f.nextSecond() {
			feed = f.changes(fmt.Sprint("limit=", limit, "&cursor=", feed.NextCursor))
			for _, change := range feed.Data {
				wantSame(t, fmt.Sprintf("+5068888%04d", count/2), *change.Lead.Phone)
				count++
			}
		}
		wantSame(t, 220, count)
	}
}

func TestChangesAreKeptFor30Days(t *testing.T) {
	f := setUp(t)
	const day = 24 * time.Hour
	start := f.changes("").NextCursor
	f.lead(201, personNumber(1))
	f.clock.Advance(29 * day)
	upToDate := f.changes("cursor=" + start)
	wantSame(t, 2, len(upToDate.Data))
	recent := f.lead(201, personNumber(2))
	f.clock.Advance(2 * day)
	f.get("/v1/changes?cursor="+start).wantProblem(410, "cursor_expired")
	for _, cursor := range []string{"", upToDate.NextCursor} {
		feed := f.changes("cursor=" + cursor)
		wantSame(t, "lead.created activity.created "+recent.ID, typesOf(feed)+" "+feed.Data[0].LeadID)
	}

	for _, item := range f.Items(t, f.Tables.Leads) {
		if item["expires_at"] != nil {
			key := dynamo.Item{"pk": item["pk"], "sk": item["sk"]}
			if _, err := f.Client().DeleteItem(t.Context(),
				&dynamodb.DeleteItemInput{TableName: &f.Tables.Leads, Key: key}); err != nil {
				t.Fatal(err)
			}
		}
	}
	f.get("/v1/changes?cursor="+upToDate.NextCursor).wantProblem(410, "cursor_expired")
	wantSame(t, 0, len(f.changes("cursor="+f.changes("").NextCursor).Data))
	f.wantStored(2, 2)
}

func TestFiltersPageToTheEnd(t *testing.T) {
	f := setUp(t)
	var all []api.Lead
	for n := range 20 {
		f.nextSecond()
		body := strings.Replace(event(personNumber(n)), "web", []string{"feria", "web"}[min(n%9, 1)], 1)
		all = append(all, parse[api.Ingested](f.ingest("", body).want(201)).Lead)
	}
	for query, want := range map[string][]api.Lead{
		"source=feria":                                  {all[18], all[9], all[0]},
		"source=Feria":                                  nil,
		"created_after=2030-03-04T12:00:17Z":            {all[19], all[18], all[17]},
		"created_before=2030-03-04T13:00:02.0001+01:00": {all[1], all[0]},
		"source=feria&created_after=2030-03-04T12:00:01Z&created_before=9999-01-01T00:00:00Z": {all[18], all[9]},
		"created_after=2031-01-01T00:00:00Z&created_before=1900-01-01T00:00:00Z":              nil,
		"source=feria&phone=88880001": nil,
	} {
		var got []api.Lead
		for cursor := new(""); cursor != nil; f.nextSecond() {
			page := parse[api.List[api.Lead]](f.get("/v1/leads?limit=2&" + query + "&cursor=" + *cursor).want(200))
			got = append(got, page.Data...)
			cursor = page.NextCursor
		}
		wantSame(t, want, got)
	}
	f.get("/v1/leads?created_after=ayer&created_before=2030-01-01").wantBadFields("created_after created_before")
}

func TestASlowReaderNumbersNothingThatOthersHaveNumbered(t *testing.T) {
	f := setUp(t)
	var follower apitest.Copy
	follow := func(person int) {
		f.lead(201, personNumber(person))
		follower.Apply(f.changes("cursor=" + follower.Cursor))
	}
	f.lead(201, personNumber(1))
	f.via(dynamotest.Before("TransactWriteItems", func() {
		follow(2)
		follow(3)
	})).get("/v1/changes").want(200)
	follow(4)
	f.WantCopy(f.key.AgencyID, &follower)
}

func TestTheCursorNowStandsAfterTheNewestChange(t *testing.T) {
	f := setUp(t)
	earlier := f.lead(201, personNumber(1))
	start := f.changes("cursor=now")
	wantSame(t, 0, len(start.Data))
	f.erase(earlier).want(204)
	wantSame(t, "lead.erased", typesOf(f.changes("cursor="+start.NextCursor)))
}
