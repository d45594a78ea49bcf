package api_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/dynamotest"
)

func answerWith(op string, reply dynamotest.Reply) dynamotest.Interceptor {
	return func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		if c.Op == op {
			return reply, nil
		}
		return send()
	}
}

func TestOnlyAFailureOfTheStoreIs503AndRaisesItsAlarm(t *testing.T) {
	f := setUp(t)
	damaged := dynamotest.Reply{Status: 200, Body: []byte(`{"Items":[{"created_at":{"BOOL":true}}]}`)}
	damagedKey := dynamotest.Reply{Status: 200, Body: []byte(`{"Item":{"created_at":{"BOOL":true}}}`)}
	for _, c := range []struct {
		op            string
		reply         dynamotest.Reply
		status        int
		code, metrics string
	}{
		{op: "Query", reply: dynamotest.Failure("InternalServerError"), status: 503, code: "unavailable", metrics: "StoreErrors"},
		{op: "Query", reply: dynamotest.Failure("ThrottlingException"), status: 503, code: "unavailable", metrics: "StoreErrors"},
		{op: "Query", reply: dynamotest.Failure("ValidationException"), status: 500, code: "internal_error"},
		{op: "UpdateItem", reply: dynamotest.Failure("ValidationException"), status: 500, code: "internal_error"},
		{op: "Query", reply: damaged, status: 500, code: "internal_error"},
		{op: "GetItem", reply: damagedKey, status: 500, code: "internal_error"},
	} {
		r := f.via(answerWith(c.op, c.reply)).get("/v1/leads")
		r.wantProblem(c.status, c.code)
		line, metrics := f.logged(r)
		if metrics != c.metrics || line.Error == "" || strings.Contains(r.body, "injected") {
			t.Errorf("%s %s: metrics %q, log %+v, body %s", c.op, c.reply.Body, metrics, line, r.body)
		}
	}
}

func TestNoParameterIsIgnored(t *testing.T) {
	f := setUp(t)
	l := f.lead(201, personNumber(1))
	for target, field := range map[string]string{
		"/v1/leads?phone_number=88880000": "phone_number", "/v1/leads?updated_since=x": "updated_since",
		"/v1/leads?source=": "source", "/v1/leads?name=%20": "name", "/v1/leads?limit=": "limit", "/v1/leads?=1": "query",
		"/v1/leads?source=a&source=b": "source", pathOf(l) + "/activities?CURSOR=x": "CURSOR", "/v1/me?a=1": "a",
	} {
		f.nextSecond()
		f.get(target).wantBadFields(field)
	}
	unknown := f.get("/v1/changes?page=2").wantProblem(400, "validation_failed")
	wantSame(t, "page: is not a parameter; use limit, cursor.", unknown.Detail)
	f.do("DELETE", pathOf(l)+"?dry_run=true", "").wantBadFields("dry_run")
	wantSame(t, 1, len(f.find("_=1&_cache=&cursor=&")))
}

func TestAnErrorStaysSmallWhateverTheBodyHolds(t *testing.T) {
	f := setUp(t)
	var members []string
	for i := range 5000 {
		members = append(members, fmt.Sprintf(`"f%d":1`, i))
	}
	many := f.ingest("", with(strings.Join(members, ",")))
	p := many.wantProblem(400, "validation_failed")
	if len(p.Errors) != 20 || p.MoreErrors != 4980 || !strings.HasSuffix(p.Detail, "and 4980 more.") {
		t.Errorf("%d errors, %d more: %.200s", len(p.Errors), p.MoreErrors, p.Detail)
	}
	long := f.ingest("", with(`"`+strings.Repeat("n", 60000)+`":1`)).want(400)
	if len(many.body) > 4000 || len(long.body) > 4000 {
		t.Errorf("errors of %d and %d bytes", len(many.body), len(long.body))
	}
}

func TestAPageEndsBeforeLambdasLimit(t *testing.T) {
	f := setUp(t)
	lead := "/v1/leads/" + f.lead(201, personNumber(1)).ID
	for range 100 {
		f.nextSecond()
		f.post(lead+"/notes", "", `{"text":"`+strings.Repeat(`\u0001`, 9990)+`"}`).want(201)
	}
	seen := map[string]bool{}
	for cursor := new(""); cursor != nil; {
		r := f.get(lead + "/activities?limit=100&cursor=" + *cursor).want(200)
		if escaped, _ := json.Marshal(r.body); len(escaped) > 6_000_000 {
			t.Fatalf("a page of %d bytes", len(escaped))
		}
		page := parse[api.List[api.Activity]](r)
		for _, activity := range page.Data {
			seen[activity.ID] = true
		}
		cursor = page.NextCursor
	}
	wantSame(t, 101, len(seen))
}

func TestAByteOrderMarkDoesNotMakeAnotherBody(t *testing.T) {
	f := setUp(t)
	f.ingest("plain", ownersBody).want(201)
	f.ingest("plain", "\uFEFF"+ownersBody).want(201, "Idempotent-Replayed", "true")
	f.ingest("marked", "\uFEFF"+ownersBody).want(200)
	f.ingest("marked", ownersBody).want(200, "Idempotent-Replayed", "true")
}

func TestACompressedBodyIsToldSo(t *testing.T) {
	f := setUp(t)
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte(ownersBody))
	_ = writer.Close()
	for _, c := range []struct{ encoding, body, want string }{
		{encoding: "gzip", body: zipped.String(), want: "gzip"},
		{encoding: "", body: zipped.String(), want: "gzip"},
		{encoding: "br", body: "\x1b\x03\xff", want: "br"},
	} {
		r := f.do(http.MethodPost, api.IngestPath, c.body, "Content-Encoding", c.encoding)
		if p := r.wantProblem(415, "unsupported_media_type"); !strings.Contains(p.Detail, `compressed with "`+c.want) {
			t.Errorf("%q: %s", c.encoding, p.Detail)
		}
	}
	// A plain body under a wrong Content-Encoding has always been accepted.
	f.do(http.MethodPost, api.IngestPath, ownersBody, "Content-Encoding", "utf-8").want(201)
}

func TestALoneSurrogateIsReplacedAndTheLastRepeatedMemberWins(t *testing.T) {
	f := setUp(t)
	got := parse[api.Ingested](f.ingest("", with(`"message":"first","message":"a\ud800b"`)).want(201))
	wantSame(t, "a\uFFFDb", got.Activity.Message)
}

func TestThrottlingInsideATransactionIsRetriedAndThenA503(t *testing.T) {
	f := setUp(t)
	throttle := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		if c.Op == "TransactWriteItems" {
			return dynamotest.Cancelled(c, "ThrottlingError"), nil
		}
		return send()
	}
	f.via(throttle).ingest("k", ownersBody).wantProblem(503, "unavailable", "Retry-After", "1")
	f.wantStored(0, 0)
	f.via(dynamotest.Once("TransactWriteItems", throttle)).ingest("k", ownersBody).want(201, "Idempotent-Replayed", "")
	f.wantStored(1, 1)
}
