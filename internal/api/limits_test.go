package api_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestThirteenthRequestAtSecond56GetsTheFiveHeadersByteForByte(t *testing.T) {
	f := setUp(t)
	for range 12 {
		f.get("/v1/me").want(200)
		f.nextSecond()
	}
	f.clock.Advance(44*time.Second + 300*time.Millisecond)

	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(f.url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	fmt.Fprintf(conn, "GET /v1/me HTTP/1.0\r\nAuthorization: Bearer %s\r\n\r\n", f.key.Secret)
	wire, err := io.ReadAll(conn)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		`RateLimit-Policy: "burst";q=10;w=1, "minute";q=300;w=60`,
		`RateLimit: "minute";r=287;t=4`,
		`X-RateLimit-Limit: 300`,
		`X-RateLimit-Remaining: 287`,
		`X-RateLimit-Reset: 4`,
	} {
		if strings.Count(string(wire), "\r\n"+line+"\r\n") != 1 {
			t.Errorf("want the line %s once in\n%s", line, wire)
		}
	}
}

func TestBurstOf40Admits10AndSpends10OfTheMinute(t *testing.T) {
	f := setUp(t)
	instances := []caller{f.caller, f.via().as(f.NewKey(f.key.AgencyID))}
	got := concurrently(40, func(i int) response { return instances[i%2].get("/v1/leads") })
	if diff := cmp.Diff(map[int]int{200: 10, 429: 30}, got); diff != "" {
		t.Error(diff)
	}
	p := f.get("/v1/leads").wantProblem(429, "rate_limited", "Retry-After", "1", "RateLimit", `"burst";r=0;t=1`,
		"X-RateLimit-Limit", "10")
	if p.Type != "https://iana.org/assignments/http-problem-types#quota-exceeded" ||
		fmt.Sprint(p.ViolatedPolicies) != "[burst]" {
		t.Errorf("%+v", p)
	}
	f.ingest("", ownersBody).want(201, "RateLimit", `"ingest";r=59;t=60`)
	f.as(f.NewAgency()).get("/v1/me").want(200, "RateLimit", `"minute";r=299;t=60`)
	f.nextSecond()
	f.get("/v1/me").want(200, "RateLimit", `"minute";r=289;t=59`)
}

func TestNinetyIngestsOverTwoKeysAndInstancesAdmitSixty(t *testing.T) {
	f := setUp(t)
	instances := []caller{f.caller, f.via().as(f.NewKey(f.key.AgencyID))}
	f.clock.Advance(20 * time.Second)
	got := concurrently(90, func(i int) response { return instances[i%2].ingest(fmt.Sprint(i), event(personNumber(i+1))) })
	if diff := cmp.Diff(map[int]int{201: 60, 429: 30}, got); diff != "" {
		t.Error(diff)
	}
	f.wantStored(60, 60)
	f.ingest("", ownersBody).wantProblem(429, "rate_limited", "Retry-After", "40", "RateLimit", `"ingest";r=0;t=40`,
		"RateLimit-Policy", ingestPolicy)
	f.get("/v1/leads").want(200, "RateLimit", `"minute";r=299;t=40`)
	f.clock.Advance(40 * time.Second)
	f.ingest("", ownersBody).want(201, "RateLimit", `"ingest";r=59;t=60`)
}

func TestAFullMinuteNamesBothPoliciesAndItsItemStaysUnder1KB(t *testing.T) {
	f := setUp(t)
	// Every second gets a counter, and the last is full.
	for second := range 59 {
		for range 5 - second/54 {
			f.get("/v1/me").want(200)
		}
		f.nextSecond()
	}
	for range 9 {
		f.get("/v1/me").want(200)
	}
	f.get("/v1/me").want(200, "RateLimit", `"minute";r=0;t=1`)
	for _, instance := range []caller{f.caller, f.via()} {
		p := instance.get("/v1/me").wantProblem(429, "rate_limited", "RateLimit", `"minute";r=0;t=1`)
		if fmt.Sprint(p.ViolatedPolicies) != "[burst minute]" {
			t.Errorf("violated %v", p.ViolatedPolicies)
		}
	}
	items := slices.DeleteFunc(f.Items(t, f.Tables.Limits), func(item dynamo.Item) bool { return item["used_at"] != nil })
	if len(items) != 1 || len(items[0]) < 61 || dynamotest.Size(items[0]) >= 1024 {
		t.Fatalf("want one item of 61 counters under 1 KB, got %d items: %v", len(items), items)
	}
	t.Logf("a full minute's item has %d bytes", dynamotest.Size(items[0]))
}

func TestEveryAuthenticatedResponseHasBothHeaderFamilies(t *testing.T) {
	f := setUp(t)
	for i, r := range []response{
		f.ingest("a", ownersBody).want(201),
		f.ingest("a", ownersBody).want(201),
		f.ingest("a", event(personNumber(1))).want(422),
		f.ingest("b", "{}").want(400),
		f.ingest(strings.Repeat("k", 256), ownersBody).want(400),
		f.ingest("c", strings.Repeat(" ", 64<<10+1)).want(413),
		f.do(http.MethodPost, api.IngestPath, ownersBody, "Content-Type", "text/plain").want(415),
	} {
		left := fmt.Sprint(59 - i)
		r.want(r.status, "RateLimit-Policy", ingestPolicy, "RateLimit", `"ingest";r=`+left+";t=60",
			"X-RateLimit-Limit", "60", "X-RateLimit-Remaining", left, "X-RateLimit-Reset", "60")
	}
	for _, path := range []string{"/v1/leads/x", "/nowhere", "/v1/leads/", "//v1/leads", "/v1/../v1/me", "/"} {
		if r := f.get(path).want(404, "RateLimit-Policy", generalPolicy, "Content-Type",
			"application/problem+json"); r.header.Get("RateLimit") == "" {
			t.Errorf("%s has no counts", path)
		}
	}
}

func TestA429LeavesIdempotencyAlone(t *testing.T) {
	f := setUp(t)
	notes := "/v1/leads/" + f.lead(201, personNumber(1)).ID + "/notes"
	for range 10 {
		f.get("/v1/me")
	}
	var calls dynamotest.Recorder
	f.via(calls.Intercept).post(notes, "k", `{"text":"one"}`).want(429)
	for _, call := range calls.Take() {
		if call.Touches(f.Tables.Idempotency) {
			t.Errorf("a 429 made the call %s", call.Op)
		}
	}
	f.nextSecond()
	f.post(notes, "k", `{"text":"two"}`).want(201, "Idempotent-Replayed", "")
}

func TestIngestPathIsOneRouteHoweverItIsEscaped(t *testing.T) {
	f := setUp(t)
	first := f.ingest("k", ownersBody).want(201)
	f.post("/v1/leads%3Aingest", "k", ownersBody).want(201, "RateLimit", `"ingest";r=58;t=60`).wantReplayOf(first)
	for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodDelete} {
		f.do(method, api.IngestPath, "").wantProblem(405, "method_not_allowed", "Allow", "POST", "RateLimit-Policy",
			generalPolicy)
	}
	f.post("/v1/leads", "", ownersBody).wantProblem(405, "method_not_allowed", "Allow", "GET, HEAD")
	f.post("/v1%2Fleads:ingest", "", ownersBody).wantProblem(404, "route_not_found", "RateLimit-Policy", generalPolicy)
}

func TestUnreachableCounterIs503WithNoCounts(t *testing.T) {
	f := setUp(t)
	down := f.via(dynamotest.FailWhen(func(c dynamotest.Call) bool { return c.Touches(f.Tables.Limits) }))
	p := down.ingest("k", ownersBody).wantProblem(503, "unavailable", "Retry-After", "1", "RateLimit-Policy",
		ingestPolicy, "RateLimit", "", "X-RateLimit-Limit", "", "X-RateLimit-Remaining", "", "X-RateLimit-Reset", "")
	if strings.Contains(p.Detail, "injected") {
		t.Errorf("the store's error reached the caller: %s", p.Detail)
	}
	f.wantStored(0, 0)
}

func (f fixture) withIngestLimit(limit int) caller {
	return f.as(f.NewKeyWith(f.key.AgencyID, accounts.KeyOptions{Scope: accounts.Ingest, IngestLimit: limit}))
}

func TestAKeyInALoopStopsAtItsOwnLimitAndLeavesTheRestToOtherKeys(t *testing.T) {
	f := setUp(t)
	const bothPolicies = `"key";q=5;w=60, ` + ingestPolicy
	vendor := f.withIngestLimit(5)
	instances := []caller{vendor, f.via().as(vendor.key)}
	f.clock.Advance(20 * time.Second)
	vendor.ingest("loop", ownersBody).want(202, "RateLimit-Policy", bothPolicies)
	vendor.ingest("loop", ownersBody).want(202, "RateLimit", `"key";r=3;t=40`, "X-RateLimit-Limit", "5")
	got := concurrently(20, func(i int) response { return instances[i%2].ingest("loop", ownersBody) })
	wantSame(t, map[int]int{202: 3, 429: 17}, got)

	p := vendor.ingest("loop", ownersBody).wantProblem(429, "rate_limited",
		"Retry-After", "40", "RateLimit", `"key";r=0;t=40`, "RateLimit-Policy", bothPolicies)
	wantSame(t, []string{"key"}, p.ViolatedPolicies)
	f.ingest("", ownersBody).want(200, "RateLimit", `"ingest";r=54;t=40`, "RateLimit-Policy", ingestPolicy)
	f.withIngestLimit(5).ingest("", ownersBody).want(202)

	me := vendor.get("/v1/me").want(200, "RateLimit-Policy", generalPolicy)
	wantSame(t, api.Policy{Name: "key", Budget: "ingest", Quota: 5, WindowSeconds: 60}, parse[api.Me](me).Policies[3])
	f.clock.Advance(40 * time.Second)
	vendor.ingest("loop", ownersBody).want(202)
}

func TestALimitedKeyIsStillHeldToTheAgencysBudget(t *testing.T) {
	f := setUp(t)
	vendor := f.withIngestLimit(5)
	for range 59 {
		f.ingest("", "{}").want(400)
	}
	vendor.ingest("", ownersBody).want(202, "RateLimit", `"ingest";r=0;t=60`)
	p := vendor.ingest("", ownersBody).wantProblem(429, "rate_limited",
		"RateLimit", `"ingest";r=0;t=60`, "RateLimit-Policy", `"key";q=5;w=60, `+ingestPolicy)
	wantSame(t, []string{"ingest"}, p.ViolatedPolicies)
}

func TestALoopAgainstAnExhaustedAgencyMakesNoCallAndIsNotCountedForTheKey(t *testing.T) {
	f := setUp(t)
	vendor := f.withIngestLimit(2)
	for range 60 {
		f.ingest("", "{}").want(400)
	}
	wantRefusalByAgency := func(c caller) {
		t.Helper()
		p := c.ingest("", ownersBody).wantProblem(429, "rate_limited",
			"RateLimit", `"ingest";r=0;t=60`, "RateLimit-Policy", `"key";q=2;w=60, `+ingestPolicy)
		wantSame(t, []string{"ingest"}, p.ViolatedPolicies)
	}
	// The second instance learns of the exhaustion from its first request.
	var otherCalls dynamotest.Recorder
	instances := []caller{vendor, f.via(otherCalls.Intercept).as(vendor.key)}
	for _, c := range instances {
		wantRefusalByAgency(c)
	}
	f.calls.Take()
	otherCalls.Take()
	for i := range 10 {
		wantRefusalByAgency(instances[i%2])
	}
	wantSame(t, 0, len(f.calls.Take())+len(otherCalls.Take()))

	// In the next minute the key's limit goes first again, so its refusal spends nothing of the agency's budget.
	f.clock.Advance(time.Minute)
	for _, status := range []int{202, 202, 429} {
		vendor.ingest("", ownersBody).want(status)
	}
	f.ingest("", "{}").want(400, "RateLimit", `"ingest";r=57;t=60`)
}

func TestAKeysLimitCostsOnlyThatKeyOneCallAndCanBeChanged(t *testing.T) {
	f := setUp(t)
	setLimit := func(limit int) {
		if _, err := f.Accounts.SetIngestLimit(t.Context(), f.key.ID, limit); err != nil {
			t.Fatal(err)
		}
		f.clock.Advance(accounts.RevocationDelay)
		f.get("/v1/me").want(200) // fills the cache of keys
	}
	wantCalls := func(status, calls int) {
		t.Helper()
		f.calls.Take()
		f.ingest("", ownersBody).want(status)
		wantSame(t, calls, len(f.calls.Take()))
	}
	setLimit(1)
	wantCalls(201, 4)
	wantCalls(429, 0)
	setLimit(0)
	wantCalls(200, 3)
	wantCalls(200, 3)
}

func TestALimitedKeyGetsBothPoliciesWhenTheCounterIsUnreachable(t *testing.T) {
	f := setUp(t)
	down := f.via(dynamotest.FailWhen(func(c dynamotest.Call) bool { return c.Touches(f.Tables.Limits) }))
	r := down.as(f.withIngestLimit(5).key).ingest("", ownersBody)
	r.wantProblem(503, "unavailable", "RateLimit-Policy", `"key";q=5;w=60, `+ingestPolicy, "RateLimit", "")
}
