package api_test

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/client"
)

func (f fixture) withKey(scope accounts.Scope, source string) caller {
	return f.as(f.NewKeyWith(f.key.AgencyID, accounts.KeyOptions{Scope: scope, Source: source}))
}

func TestEveryRouteWithEveryScope(t *testing.T) {
	f := setUp(t)
	admitted := map[string]string{
		"post /v1/leads:ingest": "full ingest", "get /v1/me": "full read ingest",
		"get /v1/leads": "full read", "get /v1/leads/{id}": "full read", "get /v1/leads/{id}/activities": "full read",
		"get /v1/activities": "full read", "get /v1/duplicates": "full read", "get /v1/changes": "full read",
		"patch /v1/leads/{id}": "full", "delete /v1/leads/{id}": "full", "post /v1/leads/{id}/merge": "full",
		"post /v1/leads/{id}/split": "full", "post /v1/leads/{id}/notes": "full", "delete /v1/duplicates/{id}": "full",
		"get /v1/erased-ids": "full read", "delete /v1/leads/{id}/activities/{activity_id}": "full",
		"post /v1/webhooks": "full", "get /v1/webhooks": "full", "get /v1/webhooks/{id}": "full",
		"patch /v1/webhooks/{id}": "full", "delete /v1/webhooks/{id}": "full", "post /v1/webhooks/{id}/roll": "full",
	}
	type document struct {
		Paths map[string]map[string]struct{ Security []map[string][]string }
	}
	for path, item := range parse[document](f.get("/openapi.json")).Paths {
		for method, op := range item {
			if !strings.HasPrefix(path, "/v1/") {
				continue
			}
			want, isKnown := admitted[method+" "+path]
			if !isKnown {
				t.Fatalf("say which scopes may %s %s", method, path)
			}
			var documented, served []string
			for _, alternative := range op.Security {
				documented = append(documented, slices.Concat(slices.Collect(maps.Values(alternative))...)...)
			}
			f.nextSecond()
			for _, scope := range []accounts.Scope{accounts.Full, accounts.Read, accounts.Ingest} {
				c := f.withKey(scope, "")
				f.calls.Take()
				target := regexp.MustCompile(`{.*?}`).ReplaceAllString(path, "x")
				r := c.do(strings.ToUpper(method), target, "", "Idempotency-Key", "k")
				if r.status != http.StatusForbidden {
					served = append(served, string(scope))
					continue
				}
				r.wantProblem(403, "forbidden")
				for _, call := range f.calls.Take() {
					if r.header.Get("RateLimit") == "" || call.Touches(f.Tables.Leads) || call.Touches(f.Tables.Idempotency) {
						t.Errorf("the refusal of %s %s made the call %s, with the headers %v", method, path, call.Op, r.header)
					}
				}
			}
			wantSame(t, method+path+want, method+path+strings.Join(served, " "))
			wantSame(t, served, documented)
		}
	}
}

func TestAnIngestKeyLearnsNothingOfAnyone(t *testing.T) {
	f := setUp(t)
	f.lead(
		201,
		`{"name":"Ana Mora","phones":["8888 0001","8888 0002","8888 0003","8888 0004","8888 0005"],"email":"ana@example.com"}`,
	)
	f.erase(f.lead(201, personNumber(7))).want(204)
	for n := range 20 {
		f.lead(
			201,
			fmt.Sprintf(`{"name":"Persona %c%[1]c%[1]c","phone":"8777 %04d","email":"notiene@example.com"}`, 'a'+n, n),
		)
	}
	vendor := f.withKey(accounts.Ingest, "")
	for _, person := range []string{
		personNumber(9), personNumber(1), personNumber(7), `{"name":"Eva Rojas","phone":"8888 0001"}`,
		`{"email":"ana@example.com","phone":"8888 0006"}`, `{"name":"Otro Nombre","email":"notiene@example.com"}`,
	} {
		r := vendor.ingest(person, event(person)).want(202, "Location", "", "ETag", "")
		if !regexp.MustCompile(`^\{"activity":\{"id":"act_\w{26}"\}\}\n$`).MatchString(r.body) {
			t.Errorf("%s got %s", person, r.body)
		}
		vendor.ingest(person, event(person)).wantReplayOf(r)
	}
	c, err := client.New(f.url, vendor.key.Secret)
	if err != nil {
		t.Fatal(err)
	}
	got, err := c.Ingest(t.Context(), client.Event{Source: "web", Type: "call", Person: client.Person{Phone: "8888 0001"}})
	if err != nil || !got.Accepted || got.Activity.ID == "" {
		t.Errorf("the client got %+v, %v", got, err)
	}
}

func TestAKeyThatIsTiedToASourceSendsNoOther(t *testing.T) {
	f := setUp(t)
	f.withKey(accounts.Ingest, "WhatsApp").ingest("", event(personNumber(1))).wantProblem(403, "forbidden")
	f.wantStored(0, 0)
	web := f.withKey(accounts.Full, "web")
	web.patch(web.lead(201, personNumber(1)), `{"source":"feria"}`).wantProblem(403, "forbidden")
}

func TestARolledKeyReplaysAndItsOldSecretEnds(t *testing.T) {
	f := setUp(t)
	roll := func(grace time.Duration) caller {
		key, err := f.Accounts.RollKey(t.Context(), f.key.ID, grace)
		if err != nil {
			t.Fatal(err)
		}
		return f.as(key)
	}
	first := f.ingest("k", ownersBody).want(201)
	second := roll(time.Hour)
	second.ingest("k", ownersBody).wantReplayOf(first)
	f.clock.Advance(time.Hour - time.Second)
	f.get("/v1/me").want(200)
	f.nextSecond()
	f.get("/v1/me").want(401)
	third := roll(0)
	third.get("/v1/me").want(200)
	second.get("/v1/me").want(401)
}

func TestAKeysUseIsNotedOnceAnHour(t *testing.T) {
	f := setUp(t)
	f.NewKey(f.key.AgencyID)
	for range 9 {
		f.clock.Advance(10 * time.Minute)
		f.get("/v1/me").want(200)
	}
	notes := 0
	for _, call := range f.calls.Take() {
		notes += strings.Count(string(call.Body), "used#")
	}
	keys, err := f.Accounts.KeysWithUse(t.Context(), f.key.AgencyID)
	if err != nil || notes != 2 || !keys[0].LastUsedAt.Equal(f.clock.Now().Truncate(time.Hour)) ||
		keys[1].LastUsedAt != nil {
		t.Errorf("%d writes gave %+v, %v", notes, keys, err)
	}
}

func TestActivitiesAndChangesSayWhichKeyMadeThem(t *testing.T) {
	f := setUp(t)
	vendor := f.withKey(accounts.Ingest, "")
	own := f.lead(201, personNumber(1))
	for n, day := range []string{"10-31", "11-15", "12-01"} {
		const body = `{"source":"portal","type":"call","occurred_at":"2029-%sT12:00:00Z","person":%s}`
		vendor.ingest("", fmt.Sprintf(body, day, personNumber(n+2))).want(202)
	}
	f.merge(own, f.find("phone=88880003")[0]).want(200)
	f.AbandonErasure(f.key, f.find("phone=88880004")[0].ID)
	f.as(f.NewAgency()).lead(201, personNumber(1))
	for query, want := range map[string]int{
		"": 3, "key_id=" + vendor.key.ID: 2, "source=web": 1, "key_id=" + f.NewKey(f.key.AgencyID).ID: 0,
		"source=portal&occurred_after=2029-11-01T00:00:00Z&occurred_before=2029-12-01T00:00:00Z": 1,
	} {
		f.nextSecond()
		var got []api.Activity
		for cursor := new(""); cursor != nil; {
			page := parse[api.List[api.Activity]](f.get("/v1/activities?limit=1&" + query + "&cursor=" + *cursor).want(200))
			got, cursor = append(got, page.Data...), page.NextCursor
		}
		if len(got) != want || (want == 1 && got[0].LeadID != own.ID) {
			t.Errorf("%s gave %+v", query, got)
		}
	}
	changes := f.changes("limit=100").Data
	wantSame(t, []string{f.key.ID, vendor.key.ID}, []string{changes[0].KeyID, changes[2].KeyID})
}

func TestARefusalIsLoggedWithItsCauseAndNoValue(t *testing.T) {
	f := setUp(t)
	f.ingest("", `{"source":"web","type":"call","person":{"phone":"12 secreto"},"ana@example.com":1}`).want(400)
	if _, err := f.Accounts.RevokeKey(t.Context(), f.key.ID); err != nil {
		t.Fatal(err)
	}
	f.via().get("/v1/me").want(401)
	invalid, revoked, _ := strings.Cut(f.Log(), "\n")
	for want, line := range map[string]string{
		`"code":"validation_failed"`: invalid, `person.phone"`: invalid, `"RefusedIngests":1`: invalid,
		`"code":"unauthorized"`: revoked, f.key.ID: revoked,
	} {
		if !strings.Contains(line, want) || strings.Contains(line, "secreto") || strings.Contains(line, "ana@") {
			t.Errorf("want %s and no value in %s", want, line)
		}
	}
}
