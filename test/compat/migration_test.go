package compat

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/frozen"
	"letsrealty.io/api/pkg/dynamotest"
)

// contents describes the leads and the keys, without what is random in a list of sharers.
func (u *upgrade) contents(t *testing.T) (items []string) {
	for _, table := range []string{u.Deployment.Tables.Keys, u.Deployment.Tables.Leads} {
		for _, item := range u.Items(t, table) {
			var plain map[string]any
			if err := attributevalue.UnmarshalMap(item, &plain); err != nil {
				t.Fatal(err)
			}
			delete(plain, "version")
			items = append(items, fmt.Sprint(plain))
		}
	}
	return items
}

func TestAMigrationKilledOrOvertakenAtAnyCallEndsTheSame(t *testing.T) {
	t.Parallel()
	for _, name := range snapshots {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { interruptEachWrite(t, name) })
		})
	}
}

// interruptEachWrite kills a migration at each of its writes, and has another run overtake it at every second write.
func interruptEachWrite(t *testing.T, snapshot string) {
	whole := load(t, snapshot)
	var calls dynamotest.Recorder
	if _, err := whole.migration(calls.Intercept).All(t.Context()); err != nil {
		t.Fatal(err)
	}
	want := whole.contents(t)
	writes := 0
	for position, call := range calls.Take() {
		// A death at a read leaves the same tables as a death at the write before it.
		if strings.Contains(call.Op, "Get") || call.Op == "Query" || call.Op == "Scan" {
			continue
		}
		killed := load(t, snapshot)
		_, _ = killed.migration(dynamotest.Die(dynamotest.Death{Skip: position, Applied: true})).All(t.Context())
		killed.migrate(t)
		if diff := cmp.Diff(want, killed.contents(t)); diff != "" {
			t.Fatalf("killed at call %d:\n%s", position, diff)
		}
		writes++
		if writes%2 == 1 {
			continue
		}
		overtaken := load(t, snapshot)
		_, _ = overtaken.migration(beforeCall(position, func() { overtaken.migrate(t) })).All(t.Context())
		if diff := cmp.Diff(want, overtaken.contents(t)); diff != "" {
			t.Fatalf("overtaken at call %d:\n%s", position, diff)
		}
	}
}

// beforeCall runs f just before the call at the position, counted from 0.
func beforeCall(position int, f func()) dynamotest.Interceptor {
	made := 0
	return func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		if made == position {
			f()
		}
		made++
		return send()
	}
}

// outlivesErasure tells whether an item of the leads table is of a kind that holds nothing about a person.
func outlivesErasure(item dynamo.Item) bool {
	kind, _, _ := strings.Cut(dynamo.TextOf(item["sk"]), "#")
	isReceipt := item["erased_at"] != nil
	isFeed := item["changes"] != nil || kind == "feed"
	return isReceipt || isFeed || slices.Contains([]string{"external", "erased", "watched"}, kind)
}

func TestTheAuditIsCleanAndAnErasureLeavesNothing(t *testing.T) {
	forEachAgency(t, "", func(t *testing.T, c caller) {
		c.WantSound(c.ID)
		for _, l := range call[api.List[api.Lead]](c, http.MethodGet, "/v1/leads", "", 200).Data {
			c.send(frozen.Request{Method: http.MethodDelete, Path: "/v1/leads/" + l.ID, Status: 204})
		}
		for _, item := range c.Items(t, c.Deployment.Tables.Leads) {
			key := dynamo.TextOf(item["sk"])
			if dynamo.TextOf(item["pk"]) == c.ID && !outlivesErasure(item) {
				t.Errorf("%s is left", key)
			}
		}
		for _, r := range c.Kept {
			if strings.Contains(r.Response, "lead_") {
				r.Status = http.StatusGone
				c.send(r)
			}
		}
		for _, item := range c.Items(t, c.Deployment.Tables.Keys) {
			if item["agency"] != nil {
				t.Error("a key still has a copy of its agency")
			}
		}
	})
}

func TestUntilTheScheduleHasMigratedAnAgencyItGetsOnlyRightAnswers(t *testing.T) {
	u := load(t, "tables-v3")
	c := caller{t: t, upgrade: u, Agency: u.Agencies[0]}
	ingest := frozen.Request{
		Method: http.MethodPost, Path: api.IngestPath, Key: "new", Status: 503,
		Body: `{"source":"web","type":"call","person":{"phone":"8888 0001"}}`,
	}
	for _, r := range []frozen.Request{ingest, {Method: http.MethodDelete, Path: "/v1/leads/" + c.Leads["ana"], Status: 503}} {
		if c.send(r).Header().Get("Retry-After") == "" {
			t.Error("a 503 has no Retry-After")
		}
	}
	c.send(c.Kept[0])
	call[api.Me](c, http.MethodGet, "/v1/me", "", 200)
	if result := u.Worker(nil).RunChores(t.Context()); result.Error != nil || result.Migrated == 0 {
		t.Fatalf("the schedule gave %+v", result)
	}
	ingest.Status = 200
	c.send(ingest)

	// The leads are restored from a backup, under agencies that are marked as migrated.
	for _, item := range load(t, "tables-v3").Items(t, u.Deployment.Tables.Leads) {
		if _, err := u.Client().PutItem(
			t.Context(),
			&dynamodb.PutItemInput{TableName: &u.Deployment.Tables.Leads, Item: item},
		); err != nil {
			t.Fatal(err)
		}
	}
	call[any](c, http.MethodGet, "/v1/leads", "", 503)
	if _, err := u.migration().All(t.Context()); err != nil {
		t.Fatal(err)
	}
	first := call[api.Lead](c, http.MethodGet, "/v1/leads/"+c.Leads["ana"], "", 200).FirstSeenAt
	if !first.Equal(time.Date(2023, 11, 2, 10, 0, 0, 0, time.UTC)) {
		t.Errorf("first seen at %s", first)
	}
}

func TestAStoredValueThatNoActivityGaveCountsAsACorrection(t *testing.T) {
	forEachAgency(t, "merges", func(t *testing.T, c caller) {
		id := c.Leads["corrected"]
		path := "/v1/leads/" + c.Leads["pending"]
		body := fmt.Sprintf(`{"lead_id":%q}`, id)
		before := call[api.Lead](c, http.MethodGet, "/v1/leads/"+id, "", 200)
		call[api.Lead](c, http.MethodPost, path+"/merge", body, 200)
		after := call[api.Lead](c, http.MethodPost, path+"/split", body, 201)
		before.UpdatedAt = after.UpdatedAt
		if !cmp.Equal(before, after) ||
			call[api.Lead](c, http.MethodGet, path, "", 200).Email != nil {
			t.Error(cmp.Diff(before, after))
		}
	})
}
