package api_test

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/dev"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestBadKeysGet401AndSpendNothing(t *testing.T) {
	f := setUp(t)
	forged := f.key.Secret[:30] + strings.Repeat("A", 26)
	forged = fmt.Sprintf("%s_%08x", forged, crc32.ChecksumIEEE([]byte(forged)))
	refuse := func(authorization string) {
		t.Helper()
		for path, policy := range map[string]string{api.IngestPath: ingestPolicy, "/v1/leads/x/notes": generalPolicy, "/nowhere": generalPolicy} {
			f.do(http.MethodPost, path, ownersBody, "Authorization", authorization).wantProblem(401, "unauthorized",
				"WWW-Authenticate", "Bearer", "RateLimit-Policy", policy, "RateLimit", "", "X-RateLimit-Remaining", "")
		}
	}
	for _, malformed := range []string{"", "Bearer", "Bearer nonsense", "Basic " + f.key.Secret, f.key.Secret, "Bearer " + f.key.Secret + "0"} {
		refuse(malformed)
	}
	if calls := f.calls.Take(); len(calls) != 0 {
		t.Errorf("malformed keys made %d calls", len(calls))
	}
	refuse("Bearer " + dev.SampleSecret)
	refuse("Bearer " + forged)
	if items := f.Items(t, f.Tables.Limits); len(items) != 0 {
		t.Errorf("bad keys spent quota: %v", items)
	}
}

func TestSchemeIsReadInAnyCase(t *testing.T) {
	f := setUp(t)
	for _, scheme := range []string{"bearer ", "BEARER ", "Bearer   "} {
		f.do(http.MethodGet, "/v1/me", "", "Authorization", scheme+f.key.Secret).want(200)
	}
}

func TestRevocationTakesEffectWithin30Seconds(t *testing.T) {
	f := setUp(t)
	other := f.NewKey(f.key.AgencyID)
	f.get("/v1/me").want(200)
	if _, err := f.Accounts.RevokeKey(t.Context(), f.key.ID); err != nil {
		t.Fatal(err)
	}
	f.clock.Advance(30 * time.Second)
	f.get("/v1/me").wantProblem(401, "unauthorized")
	f.as(other).get("/v1/me").want(200)
}

func TestOnlyAHashOfTheSecretIsStored(t *testing.T) {
	f := setUp(t)
	var items []map[string]any
	if err := attributevalue.UnmarshalListOfMaps(f.Items(t, f.Tables.Keys), &items); err != nil {
		t.Fatal(err)
	}
	stored, randomPart := fmt.Sprint(items), strings.Split(f.key.Secret, "_")[2]
	if !strings.Contains(stored, f.key.ID) || strings.Contains(stored, randomPart) {
		t.Errorf("want the key without its secret: %s", stored)
	}
}

func TestAnAgencySeesNothingOfAnother(t *testing.T) {
	f := setUp(t)
	lead := f.lead(201, personNumber(1))
	f.lead(200, personNumber(1))
	f.lead(201, personNumber(2))
	leadCursor := *parse[api.List[api.Lead]](f.get("/v1/leads?limit=1")).NextCursor
	activities := "/v1/leads/" + lead.ID + "/activities"
	activityCursor := *parse[api.List[api.Activity]](f.get(activities + "?limit=1")).NextCursor

	stranger := f.as(f.NewAgency())
	stranger.get("/v1/leads/"+lead.ID).wantProblem(404, "lead_not_found")
	stranger.get(activities).wantProblem(404, "lead_not_found")
	stranger.get(activities+"?cursor="+activityCursor).wantProblem(404, "lead_not_found")
	stranger.post("/v1/leads/"+lead.ID+"/notes", "", `{"text":"hi"}`).wantProblem(404, "lead_not_found")
	stranger.get("/v1/leads?cursor="+leadCursor).wantProblem(400, "validation_failed")
	for _, path := range []string{"/v1/leads", "/v1/leads?phone=88880001"} {
		if got := stranger.get(path).want(200).body; got != `{"data":[],"next_cursor":null}`+"\n" {
			t.Errorf("%s: %s", path, got)
		}
	}
	stranger.lead(201, personNumber(1))
}

func TestHealthAndOpenAPINeedNoKeyAndNoTable(t *testing.T) {
	f := setUp(t)
	for _, path := range []string{"/healthz", "/openapi.json"} {
		f.do(http.MethodGet, path, "", "Authorization", "").want(200, "Content-Type", "application/json", "RateLimit", "")
		f.get(path).want(200)
	}
	if calls := f.calls.Take(); len(calls) != 0 {
		t.Errorf("%d calls", len(calls))
	}
}

func TestUnreachableKeysTableIs503AndNot401(t *testing.T) {
	f := setUp(t)
	down := f.via(dynamotest.FailWhen(func(c dynamotest.Call) bool { return c.Touches(f.Tables.Keys) }))
	down.get("/v1/me").wantProblem(503, "unavailable",
		"Retry-After", "1", "RateLimit-Policy", generalPolicy, "RateLimit", "")
}

func TestASuspensionReachesEveryKeyWithin30SecondsAndEndsOnResuming(t *testing.T) {
	f := setUp(t)
	callers := []caller{f.caller, f.as(f.NewKey(f.key.AgencyID))}
	for _, suspended := range []bool{false, true, false} {
		if _, err := f.Accounts.SetSuspended(t.Context(), f.key.AgencyID, suspended); err != nil {
			t.Fatal(err)
		}
		f.clock.Advance(30 * time.Second)
		for _, c := range callers {
			if !suspended {
				c.get("/v1/me").want(200)
				continue
			}
			c.ingest("k", ownersBody).wantProblem(403, "agency_suspended", "X-RateLimit-Limit", "60")
			for range 11 { // past the burst limit
				c.get("/v1/me").wantProblem(403, "agency_suspended", "Retry-After", "")
			}
		}
	}
	f.wantStored(0, 0)
}
