package idempotency_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

func plainWrap(g *idempotency.Guard, h http.HandlerFunc) http.Handler { return g.Wrap(h) }

func TestAJobWithNoScopeRunsNothing(t *testing.T) {
	guard := newGuard(t, idempotency.Config{Client: dynamotest.Example(idempotency.TableDefinition("idempotency"))})
	got, err := idempotency.Do(t.Context(), guard, idempotency.Operation{Key: "k"}, returning("ran", nil))
	if got != "" || !errors.Is(err, idempotency.ErrEmptyScope) {
		t.Errorf("got %q (%v)", got, err)
	}
}

func TestWrapCallsItsHandlerOnceAndCommitsNothingWithoutAResponse(t *testing.T) {
	s := newService(t)
	succeeding := s.handle
	s.mount = plainWrap
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		s.stage(r, "attribute_exists(pk)")
		w.WriteHeader(http.StatusCreated)
	}
	s.want(s.post("k"), answer{status: 503})
	s.handle = func(_ http.ResponseWriter, r *http.Request) { s.stage(r, "") }
	s.want(s.post("k"), answer{status: 500, body: `wrote no response."`})
	if !strings.Contains(s.report.Err.Error(), "ginguard") {
		t.Errorf("the developer is told only %q", s.report.Err)
	}
	s.handle = succeeding
	s.want(s.post("k"), answer{status: 200, body: "run 3"})
	s.wantTotals(totals{runs: 3, effects: 1})
}

func TestEveryMethodThatCanChangeSomethingIsGuarded(t *testing.T) {
	s := newService(t)
	s.handle = func(http.ResponseWriter, *http.Request) {}
	for i, method := range []string{"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE", "PATCH", "PURGE"} {
		s.before = func(r *http.Request) { r.Method = method }
		s.post(method)
		s.want(s.post(method), answer{status: 200, replayed: i >= 4})
	}
}

func TestTheRequestIsTheOneThatTheCallerSent(t *testing.T) {
	s := newService(t)
	for _, c := range []struct {
		prefix string
		want   answer
	}{{"/charges", answer{status: 200}}, {"/refunds", answer{status: 422}}, {"/charges", answer{status: 200, replayed: true}}} {
		s.before = func(r *http.Request) { r.RequestURI, r.URL.Path = c.prefix+"/7", c.prefix+"/7" }
		s.mount = func(g *idempotency.Guard, h http.HandlerFunc) http.Handler {
			return http.StripPrefix(c.prefix, g.Wrap(h))
		}
		s.want(s.post("k"), c.want)
	}
}

func TestARedirectOfTheSameRequestKeepsNothing(t *testing.T) {
	s := newService(t)
	for status, redirected := range map[int]int{303: 422, 307: 200, 308: 200} {
		s.before = nil
		s.handle = func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/" {
				http.Redirect(w, r, "/new", status)
			}
		}
		s.want(s.post(fmt.Sprint(status)), answer{status: status})
		s.before = func(r *http.Request) { r.RequestURI, r.URL.Path = "/new", "/new" }
		s.want(s.post(fmt.Sprint(status)), answer{status: redirected})
	}
}

func TestARecordedStepBindsItsKeyWhateverTheStatus(t *testing.T) {
	s := newService(t)
	charges := 0
	for _, status := range []int{307, 400, 429} {
		s.before = nil
		s.handle = func(w http.ResponseWriter, r *http.Request) {
			_ = step(r.Context(), "charge", func(context.Context) error { charges++; return nil })
			w.WriteHeader(status)
		}
		s.post(fmt.Sprint(status))
		// This retry is refused before it reaches the step.
		s.handle = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
		s.post(fmt.Sprint(status))
		s.before = func(r *http.Request) { r.URL.RawQuery = "changed" }
		s.want(s.post(fmt.Sprint(status)), answer{status: 422})
	}
	if charges != 3 {
		t.Errorf("%d charges for 3 keys", charges)
	}
}

func TestKeysOutliveAChangeOfTTLAttributeAndStillExpire(t *testing.T) {
	var clock dynamotest.Clock
	db := dynamotest.New(t, idempotency.TableDefinition("idempotency"))
	run := func(ttl, key, value string, faults ...dynamotest.Interceptor) string {
		guard := newGuard(t, idempotency.Config{
			Client: db.Client(faults...), TTLAttribute: ttl, Now: clock.Now,
			ObserveOperation: func(idempotency.Operation, idempotency.Report) {},
		})
		got, _ := idempotency.Do(t.Context(), guard, idempotency.Operation{Scope: "s", Key: key}, returning(value, nil))
		return got
	}
	run("tll", "done", "first")
	run("tll", "dead", "first", dynamotest.Die(dynamotest.Death{Skip: 1}))
	clock.Advance(time.Minute)
	got := run("ttl", "done", "second") + " " + run("ttl", "dead", "second")
	clock.Advance(25 * time.Hour)
	got += " " + run("ttl", "done", "third")
	if got != "first second third" {
		t.Errorf("got %s", got)
	}
}

// It is not parallel, because it replaces the default logger.
func TestFailuresAreLoggedByDefault(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	denied := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		if c.Op == "PutItem" {
			return dynamotest.Failure("AccessDeniedException"), nil
		}
		return send()
	}
	guard := newGuard(t, idempotency.Config{
		Client: dynamotest.New(t, idempotency.TableDefinition("idempotency")).Client(denied),
		Scope:  func(*http.Request) string { return "customer" },
	})
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.Header.Set(idempotency.KeyHeader, "secret")
	guard.Wrap(http.RedirectHandler("/", http.StatusSeeOther)).ServeHTTP(httptest.NewRecorder(), r)
	_, _ = idempotency.Do(t.Context(), guard, job, returning("", errors.New("secret")))
	_, _ = idempotency.Do(t.Context(), guard, job, returning("", nil))
	if text := log.String(); strings.Count(text, "AccessDenied") != 2 || strings.Contains(text, "secret") {
		t.Errorf("the log is %s", text)
	}
}

func TestTenLargeStepsCostUnder42WriteUnitsAndSmallOnesOneCall(t *testing.T) {
	for size, wantCalls := range map[int]int{26: 12, 2048: 13} {
		db := dynamotest.New(t, idempotency.TableDefinition("idempotency"))
		var calls dynamotest.Recorder
		units := 0
		guard := newGuard(
			t,
			idempotency.Config{Client: db.Client(calls.Intercept, testdb.CountWriteUnits(t, db.Client(), &units))},
		)
		_, err := idempotency.Do(t.Context(), guard, job, func(ctx context.Context) (done bool, err error) {
			for n := 0; n < 10 && err == nil; n++ {
				_, err = idempotency.Once(ctx, fmt.Sprint(n), func(context.Context, string) (string, error) {
					return strings.Repeat("x", size), nil
				})
			}
			return true, err
		})
		if made := len(calls.Take()); err != nil || made != wantCalls || units < wantCalls || units >= 42 {
			t.Errorf("steps of %d bytes took %d calls and %d write units (%v)", size, made, units, err)
		}
	}
}

func TestOnlyARequestWithAKeyIsToldThatARetryIsSafe(t *testing.T) {
	s := newService(t)
	s.mount = plainWrap
	for _, reply := range []func(dynamotest.Call) dynamotest.Reply{
		dynamotest.Conflict,
		func(dynamotest.Call) dynamotest.Reply { return dynamotest.Failure("ThrottlingException") },
		func(dynamotest.Call) dynamotest.Reply { return dynamotest.Failure("InternalServerError") },
	} {
		failCommit := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			if c.Op == "TransactWriteItems" {
				return reply(c), nil
			}
			return send()
		}
		s.want(s.post("k", failCommit), answer{status: 503, body: "will not take effect twice"})
		keyless := s.post("", failCommit)
		s.want(keyless, answer{status: 503, body: "may have taken effect"})
		if strings.Contains(keyless.Body.String(), "Retry") {
			t.Errorf("a request without a key got %s", keyless.Body)
		}
	}
}
