package idempotency_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

func (s *service) wantCause(want error) {
	s.t.Helper()
	if !errors.Is(s.report.Err, want) {
		s.t.Errorf("the report has %v, want %v", s.report.Err, want)
	}
}

func TestABodyThatWasReadNeverReplaysAnotherRequest(t *testing.T) {
	s := newService(t)
	send := func(key, contentType, body string, read func(*http.Request), want answer) {
		t.Helper()
		s.before = func(r *http.Request) {
			r.Header.Set("Content-Type", contentType)
			r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
			read(r)
		}
		s.want(s.post(key), want)
	}
	parse := func(r *http.Request) { r.FormValue("amount") }
	for contentType, body := range map[string]string{
		"application/x-www-form-urlencoded": "amount=%d",
		"multipart/form-data; boundary=b":   "--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\n%d\r\n--b--\r\n",
	} {
		send(contentType, contentType, fmt.Sprintf(body, 1), parse, answer{status: 200})
		send(contentType, contentType, fmt.Sprintf(body, 1), parse, answer{status: 200, replayed: true})
		send(contentType, contentType, fmt.Sprintf(body, 9), parse, answer{status: 422})
	}
	for _, count := range []int64{11, 100} {
		read := func(r *http.Request) { _, _ = io.CopyN(io.Discard, r.Body, count) }
		send("json", "application/json", `{"amount":1}`, read, answer{status: 500, body: "already been read"})
		s.wantCause(idempotency.ErrBodyAlreadyRead)
		send("", "application/json", `{"amount":1}`, read, answer{status: 200})
	}
}

func TestARequestThatArrivesPastItsDeadlineGetsNoFreshTime(t *testing.T) {
	s := newService(t)
	ctx, cancel := context.WithTimeout(t.Context(), -time.Second)
	defer cancel()
	s.before = func(r *http.Request) { *r = *r.WithContext(ctx) }
	var calls dynamotest.Recorder
	s.want(s.post("k", calls.Intercept), answer{status: 503})
	if made := len(calls.Take()); made > 0 || s.runs > 0 {
		t.Errorf("%d calls and %d runs, want none", made, s.runs)
	}
}

func TestInvalidWritesCommitNothingEvenIfTheErrorIsIgnored(t *testing.T) {
	s := newService(t)
	key := dynamo.Item{"pk": dynamo.Text("one")}
	put := func(n int) types.TransactWriteItem {
		return types.TransactWriteItem{
			Put: &types.Put{TableName: &s.db.Tables.Keys, Item: dynamo.Item{"pk": dynamo.Text(fmt.Sprint(n))}},
		}
	}
	var many []types.TransactWriteItem
	for n := range 120 {
		many = append(many, put(n))
	}
	for _, writes := range [][]types.TransactWriteItem{many, {
		{Put: &types.Put{TableName: &s.db.Tables.Keys, Item: dynamo.Item{"pk": key["pk"], "n": dynamo.Number(1)}}},
		{Delete: &types.Delete{TableName: &s.db.Tables.Keys, Key: key}},
	}} {
		s.handle = func(_ http.ResponseWriter, r *http.Request) {
			for _, write := range writes {
				_ = idempotency.Stage(r.Context(), write)
			}
		}
		for _, key := range []string{"k", ""} {
			s.want(s.post(key), answer{status: 500, body: "invalid"})
			s.wantCause(idempotency.ErrInvalidWrites)
		}
	}
	s.wantTotals(totals{runs: 4})
}

func TestAFailedCommitIsReportedByItsTrueCause(t *testing.T) {
	s := newService(t)
	for _, c := range []struct {
		exception, reason string
		status            int
		cause             error
	}{
		{exception: "ValidationException", status: 500, cause: idempotency.ErrInvalidWrites},
		{reason: "ValidationError", status: 500, cause: idempotency.ErrInvalidWrites},
		{exception: "ResourceNotFoundException", status: 500, cause: idempotency.ErrInvalidWrites},
		{exception: "TransactionInProgressException", status: 503, cause: idempotency.ErrUnavailable},
		{reason: "AReasonOfTheFuture", status: 503, cause: idempotency.ErrUnavailable},
		{exception: "ThrottlingException", status: 503, cause: idempotency.ErrThrottled},
		{reason: "ThrottlingError", status: 503, cause: idempotency.ErrThrottled},
		{reason: "TransactionConflict", status: 503, cause: idempotency.ErrContended},
		{exception: "InternalServerError", status: 503, cause: idempotency.ErrUnavailable},
	} {
		s.cfg.MaxRuns = 2
		s.want(s.post("k", func(call dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			switch {
			case call.Op != "TransactWriteItems":
				return send()
			case c.reason != "":
				return dynamotest.Cancelled(call, c.reason), nil
			}
			return dynamotest.Failure(c.exception), nil
		}), answer{status: c.status})
		s.wantCause(c.cause)
	}
}

func TestAFailedRuleIsItsOwnAnswerAndFreesTheKey(t *testing.T) {
	s := newService(t)
	inStock := s.handle
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		inStock(w, r)
		_ = idempotency.StageOr(r.Context(), &idempotency.Error{Status: 409, Code: "out_of_stock"}, types.TransactWriteItem{
			ConditionCheck: &types.ConditionCheck{
				TableName:           &s.db.Tables.Keys,
				Key:                 dynamo.Item{"pk": dynamo.Text("tea")},
				ConditionExpression: aws.String("attribute_exists(pk)"),
			},
		})
	}
	w := s.post("k")
	s.want(w, answer{status: 409, body: "out_of_stock"})
	if w.Header().Get("Retry-After") != "" {
		t.Error("the answer invites a retry")
	}
	s.handle = inStock
	s.want(s.post("k"), answer{status: 200})
	s.wantTotals(totals{runs: 2, effects: 1})
}

func TestOptions(t *testing.T) {
	s := newService(t)
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		s.stage(r, "")
		http.Error(w, "declined", http.StatusPaymentRequired)
	}
	s.cfg.KeepStatuses, s.cfg.RequireKey = []int{402}, true
	s.cfg.Fingerprint = func(r *http.Request, _ []byte) []byte { return []byte(r.URL.Query().Get("amount")) }
	for _, c := range []struct {
		key, query string
		want       answer
	}{
		{want: answer{status: 400, body: idempotency.CodeMissingKey}},
		{key: `"k"`, query: "amount=1&utm=a", want: answer{status: 402, body: "declined"}},
		{key: "k", query: "amount=1&utm=b", want: answer{status: 402, replayed: true}},
		{key: "k", query: "amount=2&utm=a", want: answer{status: 422}},
	} {
		s.before = func(r *http.Request) { r.URL.RawQuery = c.query }
		s.want(s.post(c.key), c.want)
	}
	s.cfg.Scope = func(*http.Request) string { return "" }
	s.want(s.post("k"), answer{status: 500, body: "scope"})
	s.wantTotals(totals{runs: 1})
}

func TestAStepBelongsToOneRequest(t *testing.T) {
	s := newService(t)
	var keys []string
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		for _, name := range []string{"charge", "mail"} {
			_, _ = idempotency.Once(r.Context(), name, func(_ context.Context, key string) (int, error) {
				keys = append(keys, key)
				return 0, nil
			})
		}
		w.WriteHeader(http.StatusBadRequest)
	}
	for _, c := range []struct {
		after    time.Duration
		query    string
		newSteps int
	}{{newSteps: 2}, {}, {after: 25 * time.Hour, query: "changed", newSteps: 2}, {query: "changed"}} {
		s.clock.Advance(c.after)
		s.before = func(r *http.Request) { r.URL.RawQuery = c.query }
		before := len(keys)
		s.want(s.post("k"), answer{status: 400})
		if len(keys)-before != c.newSteps || s.report.TookOver {
			t.Errorf("%+v: %d steps ran, report %+v", c, len(keys)-before, s.report)
		}
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(keys))); len(distinct) != len(keys) {
		t.Errorf("the keys repeat: %q", keys)
	}
}
