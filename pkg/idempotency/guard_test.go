package idempotency_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

// A service is a guarded handler whose effects are items in an otherwise unused table.
type service struct {
	t      *testing.T
	db     *testdb.DB
	clock  dynamotest.Clock
	cfg    idempotency.Config
	handle http.HandlerFunc
	runs   int
	// before stands for earlier middleware.
	before func(*http.Request)
	// mount replaces the usual mounting, which has reruns and answers 200 for a silent handler.
	mount  func(*idempotency.Guard, http.HandlerFunc) http.Handler
	report idempotency.Report
}

func newService(t *testing.T) *service {
	t.Parallel()
	s := &service{t: t, db: testdb.New(t)}
	s.cfg = idempotency.Config{
		Table: s.db.Tables.Idempotency,
		Scope: func(*http.Request) string { return "customer" },
		Now:   s.clock.Now,
	}
	s.cfg.Observe = func(_ *http.Request, report idempotency.Report) { s.report = report }
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		s.stage(r, "")
		fmt.Fprint(w, "run ", s.runs)
	}
	return s
}

func (s *service) stage(r *http.Request, condition string) {
	put := &types.Put{TableName: &s.db.Tables.Keys, Item: dynamo.Item{"pk": dynamo.Text(rand.Text())}}
	if condition != "" {
		put.ConditionExpression = aws.String(condition)
	}
	if err := idempotency.Stage(r.Context(), types.TransactWriteItem{Put: put}); err != nil {
		s.t.Error(err)
	}
}

func (s *service) post(key string, interceptors ...dynamotest.Interceptor) *httptest.ResponseRecorder {
	s.t.Helper()
	s.cfg.Client = s.db.Client(interceptors...)
	guard, err := idempotency.New(shaped(s.cfg))
	if err != nil {
		s.t.Fatal(err)
	}
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(s.t.Context(), http.MethodPost, "/", nil)
	if key != "" {
		r.Header.Set(idempotency.KeyHeader, key)
	}
	if s.before != nil {
		s.before(r)
	}
	count := func(w http.ResponseWriter, r *http.Request) {
		s.runs++
		s.handle(w, r)
	}
	if s.mount != nil {
		s.mount(guard, count).ServeHTTP(w, r)
		return w
	}
	guard.WrapWithReruns(func(w http.ResponseWriter, r *http.Request) {
		count(w, r)
		w.WriteHeader(http.StatusOK)
	}).ServeHTTP(w, r)
	return w
}

// An answer is what a response should be. body is a part of it.
type answer struct {
	status   int
	body     string
	replayed bool
}

func (s *service) want(w *httptest.ResponseRecorder, want answer) {
	s.t.Helper()
	replayed := w.Header().Get(idempotency.ReplayedHeader) == "true"
	if w.Code != want.status || !strings.Contains(w.Body.String(), want.body) || replayed != want.replayed {
		s.t.Errorf("got %d %v %.200s, want %.200v", w.Code, w.Header(), w.Body, want)
	}
}

type totals struct{ runs, effects int }

func (s *service) wantTotals(want totals) {
	s.t.Helper()
	if got := (totals{runs: s.runs, effects: len(s.db.Items(s.t, s.db.Tables.Keys))}); got != want {
		s.t.Errorf("got %+v, want %+v", got, want)
	}
}

func conflict(c dynamotest.Call, _ dynamotest.Send) (dynamotest.Reply, error) {
	return dynamotest.Conflict(c), nil
}

// holdBackCommit fails the first send of a commit, and leaves it in late to land whenever the test likes.
func holdBackCommit(late *dynamotest.Send) dynamotest.Interceptor {
	return dynamotest.Once("TransactWriteItems", func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		*late = send
		return dynamotest.Failure("InternalServerError"), nil
	})
}

func TestResponseAtTheSizeLimitIsReplayedAndOneOverNeverRunsAgain(t *testing.T) {
	s := newService(t)
	body := strings.Repeat("x", idempotency.MaxResponseBytes-len("Location/big"))
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		s.stage(r, "")
		w.Header().Set("Location", "/big")
		fmt.Fprint(w, body)
	}
	s.post("fits")
	s.want(s.post("fits"), answer{status: 200, body: body, replayed: true})

	body += "x"
	s.want(s.post("over"), answer{status: 200, body: body})
	retry := s.post("over")
	s.want(retry, answer{status: 410, body: idempotency.CodeResponseNotKept, replayed: true})
	if retry.Header().Get("Location") != "/big" {
		t.Errorf("headers %v", retry.Header())
	}
	s.wantTotals(totals{runs: 2, effects: 2})
}

func TestTheHandlersHeadersAreReplayedEvenWithNoBody(t *testing.T) {
	s := newService(t)
	s.cfg.KeepHeaders = []string{"x-trace-id"}
	s.handle = func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Link"] = []string{"</a>", "</b>"}
		for _, name := range []string{"ETag", "Cache-Control", "Date", "X-Request-Id", "X-Trace-Id", "X-RateLimit-Limit"} {
			w.Header().Set(name, "1")
		}
		w.Header().Set("Set-Cookie", "session=1")
		w.WriteHeader(http.StatusNoContent)
	}
	if got := s.post("k").Header().Get("Set-Cookie"); got != "session=1" {
		t.Errorf("the first response has the cookie %q", got)
	}
	if w := s.post("k"); w.Code != 204 || fmt.Sprint(w.Header()) !=
		"map[Cache-Control:[1] Etag:[1] Idempotent-Replayed:[true] Link:[</a> </b>] X-Trace-Id:[1]]" {
		t.Errorf("%d %v", w.Code, w.Header())
	}
}

func TestErrorsDropStagedWritesAndAreKeptOnlyOnRequest(t *testing.T) {
	s := newService(t)
	status := 0
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		s.stage(r, "")
		w.WriteHeader(status)
	}
	for _, c := range []struct {
		status     int
		keep, kept bool
	}{{400, false, false}, {502, false, false}, {400, true, false}, {502, true, true}} {
		status, s.cfg.KeepServerErrors = c.status, c.keep
		s.post(fmt.Sprint(c))
		s.want(s.post(fmt.Sprint(c)), answer{status: c.status, replayed: c.kept})
	}
	s.wantTotals(totals{runs: 7, effects: 0})
}

func TestAPanicIsKeptAsA500OnRequestAndStillReachesTheServer(t *testing.T) {
	s := newService(t)
	s.cfg.KeepServerErrors = true
	s.handle = func(http.ResponseWriter, *http.Request) { panic("half way") }
	func() {
		defer func() {
			if got := recover(); got != "half way" {
				t.Errorf("recovered %v", got)
			}
		}()
		s.post("k")
	}()
	s.want(s.post("k"), answer{status: 500, replayed: true})
}

func TestAHandlerThatStagesNothingIsNeverCalledAgainForAFailedSave(t *testing.T) {
	s := newService(t)
	s.handle = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "run ", s.runs) }
	s.want(s.post("conflict", dynamotest.Once("PutItem", conflict)), answer{status: 200, body: "run 1"})
	s.want(s.post("conflict"), answer{status: 200, body: "run 1", replayed: true})
	s.want(s.post("lost", dynamotest.Once("PutItem", dynamotest.LoseReply)), answer{status: 200, body: "run 2"})
	s.want(s.post("lost"), answer{status: 200, body: "run 2", replayed: true})
	s.want(s.post("down", dynamotest.FailWhen(func(c dynamotest.Call) bool { return c.Op == "PutItem" })),
		answer{status: 200, body: "run 3"})
	s.want(s.post("down"), answer{status: 409, body: idempotency.CodeInFlight})
}

func TestRunsAreBoundedWhenAStagedConditionKeepsFailing(t *testing.T) {
	s := newService(t)
	s.cfg.MaxRuns = 3
	succeeding := s.handle
	s.handle = func(_ http.ResponseWriter, r *http.Request) { s.stage(r, "attribute_exists(pk)") }
	s.want(s.post("k"), answer{status: 503, body: idempotency.CodeUnavailable})
	s.handle = succeeding
	s.want(s.post("k"), answer{status: 200, body: "run 4"})
	s.wantTotals(totals{runs: 4, effects: 1})
}

func TestOwnRepeatedWritesAreRecognised(t *testing.T) {
	s := newService(t)
	s.want(s.post("claim", dynamotest.Once("UpdateItem", dynamotest.LoseReply)), answer{status: 200, body: "run 1"})
	s.want(s.post("commit", dynamotest.Once("TransactWriteItems", dynamotest.LoseReply)),
		answer{status: 200, body: "run 2"})
	s.wantTotals(totals{runs: 2, effects: 2})
}

func TestAConflictOnAClaimIs409UnlessTheKeyMayBeOwn(t *testing.T) {
	s := newService(t)
	s.want(s.post("k", dynamotest.Once("UpdateItem", conflict)), answer{status: 409, body: idempotency.CodeInFlight})
	s.want(s.post("k", dynamotest.Once("UpdateItem", func(dynamotest.Call, dynamotest.Send) (dynamotest.Reply, error) {
		return dynamotest.Failure("InternalServerError"), nil
	}), dynamotest.Once("UpdateItem", conflict)), answer{status: 503, body: idempotency.CodeUnavailable})
	s.want(s.post("k"), answer{status: 200, body: "run 1"})
}

func TestWithoutAKeyACommitThatMayYetLandIsNotRunAgain(t *testing.T) {
	s := newService(t)
	var late dynamotest.Send
	s.want(s.post("", holdBackCommit(&late), dynamotest.Once("TransactWriteItems", conflict)),
		answer{status: 503, body: idempotency.CodeUnavailable})
	_, _ = late()
	s.wantTotals(totals{runs: 1, effects: 1})
}

func TestALateCommitOfAnEarlierRunOutranksALaterRunsError(t *testing.T) {
	s := newService(t)
	var late dynamotest.Send
	firstRun := s.handle
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		if s.runs == 1 {
			firstRun(w, r)
			return
		}
		_, _ = late()
		http.Error(w, "it exists already", http.StatusConflict)
	}
	s.want(s.post("k", holdBackCommit(&late), dynamotest.Once("TransactWriteItems", conflict)),
		answer{status: 200, body: "run 1"})
	s.wantTotals(totals{runs: 2, effects: 1})
}

func TestA400IsOnlyGivenOnceTheKeyIsFree(t *testing.T) {
	s := newService(t)
	s.handle = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }
	s.want(s.post("k", dynamotest.FailWhen(func(c dynamotest.Call) bool { return c.Op == "DeleteItem" })),
		answer{status: 503})
}

func TestAnOldOwnerCanNeitherCommitNorRelease(t *testing.T) {
	for _, op := range []string{"TransactWriteItems", "DeleteItem"} {
		t.Run(op, func(t *testing.T) {
			s := newService(t)
			late := map[string]dynamotest.Send{}
			s.post("k", func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
				if c.Op == "UpdateItem" {
					return send()
				}
				late[c.Op] = send
				return dynamotest.Failure("InternalServerError"), nil
			})
			s.clock.Advance(time.Minute)
			s.want(
				s.post(
					"k",
					dynamotest.Once("TransactWriteItems", func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
						if reply, _ := late[op](); reply.Status == http.StatusOK {
							t.Error("the old owner's write was applied")
						}
						return send()
					}),
				),
				answer{status: 200, body: "run 2"},
			)
			s.wantTotals(totals{runs: 2, effects: 1})
		})
	}
}

func TestStageRefusesWhatCouldNotCommit(t *testing.T) {
	s := newService(t)
	var finished context.Context
	s.handle = func(_ http.ResponseWriter, r *http.Request) {
		finished = r.Context()
		if err := idempotency.Stage(r.Context(),
			make([]types.TransactWriteItem, idempotency.MaxStagedWrites+1)...); err == nil {
			t.Error("100 writes were staged")
		}
	}
	s.post("k")
	for _, ctx := range []context.Context{t.Context(), finished} {
		if err := idempotency.Stage(ctx, types.TransactWriteItem{}); !errors.Is(err, idempotency.ErrNotGuarded) {
			t.Errorf("got %v", err)
		}
	}
}

func TestOtherMethodsPassThrough(t *testing.T) {
	s := newService(t)
	s.cfg.Methods = []string{http.MethodPut}
	s.handle = func(http.ResponseWriter, *http.Request) {}
	s.post("k")
	s.want(s.post("k"), answer{status: 200})
	s.wantTotals(totals{runs: 2, effects: 0})
}
