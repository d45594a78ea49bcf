package idempotency_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"mime/multipart"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

func step(ctx context.Context, name string, f func(context.Context) error) error {
	_, err := idempotency.Once(ctx, name, func(ctx context.Context, _ string) (int, error) { return 0, f(ctx) })
	return err
}

func nothing(context.Context) error { return nil }

func counting(calls *int) func(context.Context) error {
	return func(context.Context) error {
		*calls++
		return nil
	}
}

func TestASecondStepOfOneNameFailsTheRequestUnlessTheFirstFailed(t *testing.T) {
	s := newService(t)
	s.handle = func(_ http.ResponseWriter, r *http.Request) {
		_, _ = step(r.Context(), "charge", nothing), step(r.Context(), "charge", nothing)
	}
	for _, key := range []string{"k", "k", ""} {
		s.want(s.post(key), answer{status: 500, body: "same name"})
		s.wantCause(idempotency.ErrDuplicateStep)
	}
	innerCalls := 0
	s.handle = func(_ http.ResponseWriter, r *http.Request) {
		for _, failure := range []error{errors.New("busy"), nil} {
			_ = step(r.Context(), "pay", func(ctx context.Context) error {
				return errors.Join(step(ctx, "inner", counting(&innerCalls)), failure)
			})
		}
	}
	s.want(s.post("retried"), answer{status: 200})
	if innerCalls != 1 {
		t.Errorf("the inner step ran %d times", innerCalls)
	}
}

func TestAStepThatFailsFreesNoOtherStepsName(t *testing.T) {
	t.Parallel()
	charge := func(ctx context.Context, result string) (string, error) {
		return idempotency.Once(ctx, "charge", func(context.Context, string) (string, error) { return result, nil })
	}
	busy := errors.New("busy")
	for name, chargeFirst := range map[string]func(context.Context){
		"beside a step that fails": func(ctx context.Context) {
			begun := make(chan struct{})
			charged := make(chan struct{})
			var mailing sync.WaitGroup
			mailing.Go(func() {
				_ = step(ctx, "mail", func(context.Context) error {
					close(begun)
					<-charged
					return busy
				})
			})
			<-begun
			_, _ = charge(ctx, "first")
			close(charged)
			mailing.Wait()
		},
		"inside another step that fails": func(ctx context.Context) {
			_ = step(ctx, "pay", func(ctx context.Context) error {
				_, _ = charge(ctx, "first")
				return busy
			})
		},
	} {
		guard := newGuard(t, idempotency.Config{
			Client:           dynamotest.New(t, idempotency.TableDefinition("idempotency")).Client(),
			ObserveOperation: func(idempotency.Operation, idempotency.Report) {},
		})
		got, err := idempotency.Do(t.Context(), guard, job, func(ctx context.Context) (string, error) {
			chargeFirst(ctx)
			return charge(ctx, "second")
		})
		if !errors.Is(err, idempotency.ErrDuplicateStep) {
			t.Errorf("after a charge %s, the second step gave %q (%v)", name, got, err)
		}
	}
}

func TestStageInsideAStepFailsEveryRunAndBindsTheKey(t *testing.T) {
	s := newService(t)
	stage := func(ctx context.Context) { _ = idempotency.Stage(ctx, (&purchase{db: s.db}).put("receipt")) }
	for name, c := range map[string]struct {
		body    func(stepCtx, handlerCtx context.Context)
		failure error
	}{
		"the step's context":    {body: func(ctx, _ context.Context) { stage(ctx) }},
		"the handler's context": {body: func(_, ctx context.Context) { stage(ctx) }},
		"then declined":         {body: func(ctx, _ context.Context) { stage(ctx) }, failure: errors.New("declined")},
		"in an inner step": {body: func(ctx, _ context.Context) {
			_ = step(ctx, "inner", func(ctx context.Context) error { stage(ctx); return nil })
		}},
		"in a goroutine": {body: func(_, ctx context.Context) {
			var staging sync.WaitGroup
			staging.Go(func() { stage(ctx) })
			staging.Wait()
		}},
	} {
		charges, laterSteps := 0, 0
		s.before = nil
		s.handle = func(w http.ResponseWriter, r *http.Request) {
			_ = step(r.Context(), "charge", func(ctx context.Context) error {
				charges++
				c.body(ctx, r.Context())
				return c.failure
			})
			_ = step(r.Context(), "mail", counting(&laterSteps))
			w.WriteHeader(http.StatusAccepted)
		}
		for _, key := range []string{name, name, ""} {
			s.want(s.post(key), answer{status: 500, body: "stage after Once has returned"})
			s.wantCause(idempotency.ErrStageInStep)
		}
		s.before = func(r *http.Request) { r.URL.RawQuery = "changed" }
		s.want(s.post(name), answer{status: 422})
		if charges != 3 || laterSteps != 0 {
			t.Errorf("%s: the step ran %d times in 3 runs, and the next step %d times", name, charges, laterSteps)
		}
	}
	s.wantTotals(totals{runs: 15, effects: 0})
}

func TestAStepWhoseResultCannotBeStoredFailsEveryRunAndNeverRunsAgain(t *testing.T) {
	s := newService(t)
	for name, c := range map[string]struct {
		result any
		want   int
	}{
		"at the limit": {strings.Repeat("x", idempotency.MaxStepBytes-2), http.StatusBadGateway},
		"too large":    {strings.Repeat("x", idempotency.MaxStepBytes-1), http.StatusInternalServerError},
		"NaN":          {math.NaN(), http.StatusInternalServerError},
	} {
		charges := 0
		s.handle = func(w http.ResponseWriter, r *http.Request) {
			_, err := idempotency.Once(r.Context(), "charge", func(context.Context, string) (any, error) {
				charges++
				return c.result, nil
			})
			if err == nil { // otherwise the error is ignored
				w.WriteHeader(http.StatusBadGateway)
			}
		}
		for range 2 {
			if got := s.post(name).Code; got != c.want || charges != 1 {
				t.Errorf("a result of the kind %q got %d after %d charges, want %d", name, got, charges, c.want)
			}
		}
	}
}

func TestAStepWhoseRecordFailedIsSavedWithTheRelease(t *testing.T) {
	s, charges := newService(t), 0
	s.handle = func(_ http.ResponseWriter, r *http.Request) {
		_ = step(r.Context(), "charge", func(context.Context) error { charges++; return nil })
	}
	s.want(s.post("k", dynamotest.FailWhen(func(c dynamotest.Call) bool {
		return bytes.Contains(c.Body, []byte("step_")) && !bytes.Contains(c.Body, []byte("vacant"))
	})), answer{status: 503})
	s.want(s.post("k"), answer{status: 200})
	if charges != 1 {
		t.Errorf("the card was charged %d times", charges)
	}
}

func TestAStepThatTimedOutBindsItsKeyEvenAfterA4xx(t *testing.T) {
	s, status := newService(t), 0
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		_ = step(r.Context(), "charge", func(context.Context) error { return errors.New("timed out") })
		w.WriteHeader(status)
	}
	for _, c := range []struct {
		query         string
		handler, want int
	}{{"a", 402, 402}, {"b", 200, 422}, {"a", 500, 500}, {"b", 200, 422}, {"a", 200, 200}} {
		status = c.handler
		s.before = func(r *http.Request) { r.URL.RawQuery = c.query }
		s.want(s.post("k"), answer{status: c.want})
	}
	if s.runs != 3 {
		t.Errorf("the handler ran for a changed request: %d runs, want 3", s.runs)
	}
}

func TestAfterADeathInsideAStepAChangedRequestRunsNoStep(t *testing.T) {
	s := newService(t)
	var providerKeys []string
	s.handle = func(_ http.ResponseWriter, r *http.Request) {
		_, _ = idempotency.Once(r.Context(), "charge", func(_ context.Context, key string) (bool, error) {
			providerKeys = append(providerKeys, key)
			return true, nil
		})
	}
	s.post("k", dynamotest.Die(dynamotest.Death{Skip: 1})) // only the claim reaches the table
	s.clock.Advance(time.Minute)
	s.before = func(r *http.Request) { r.URL.RawQuery = "changed" }
	for range 2 {
		s.want(s.post("k"), answer{status: 422})
	}
	s.before = nil
	s.want(s.post("k"), answer{status: 200})
	if len(providerKeys) != 2 || providerKeys[0] != providerKeys[1] {
		t.Errorf("the provider got the keys %q", providerKeys)
	}
}

func TestTheSamePartsAreTheSameBody(t *testing.T) {
	s := newService(t)
	upload := func(content string, fields ...string) {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		for _, name := range fields {
			_ = form.WriteField(name, "value")
		}
		file, _ := form.CreateFormFile("photo", "house.jpg")
		fmt.Fprint(file, content)
		_ = form.Close()
		s.before = func(r *http.Request) {
			r.Header.Set("Content-Type", form.FormDataContentType())
			r.Body, r.ContentLength = io.NopCloser(&body), int64(body.Len())
		}
	}
	status, charges := 503, 0
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		_ = step(r.Context(), "charge", func(context.Context) error { charges++; return nil })
		w.WriteHeader(status)
	}
	for _, want := range []answer{{status: 503}, {status: 200}, {status: 200, replayed: true}} {
		upload("front", "a", "b")
		s.want(s.post("k"), want)
		status = 200
	}
	upload("front", "b", "a")
	s.want(s.post("k"), answer{status: 200, replayed: true})
	upload("back", "a", "b")
	s.want(s.post("k"), answer{status: 422})
	if charges != 1 {
		t.Errorf("%d charges", charges)
	}
}

func TestAJobHasItsContextsTimeAndADeadOneFreesItsKeySoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := dynamotest.New(t, idempotency.TableDefinition("idempotency"))
		guard := newGuard(t, idempotency.Config{Client: db.Client()})
		for limit, want := range map[time.Duration]time.Duration{10 * time.Minute: 10 * time.Minute, time.Minute: time.Minute} {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			op, start := idempotency.Operation{Scope: "queue", Key: limit.String()}, time.Now()
			_, err := idempotency.Do(ctx, guard, op, func(ctx context.Context) (string, error) {
				<-ctx.Done()
				if _, err := idempotency.Do(t.Context(), guard, op, returning("", nil)); !errors.Is(err, idempotency.ErrInFlight) {
					t.Errorf("a rival got %v", err)
				}
				return "", nil
			})
			cancel()
			if err != nil || time.Since(start) != want-3*time.Second {
				t.Errorf("under %s the job had %s (%v)", limit, time.Since(start), err)
			}
		}
		dying := newGuard(t, idempotency.Config{Client: db.Client(dynamotest.Die(dynamotest.Death{Skip: 1}))})
		_, _ = idempotency.Do(t.Context(), dying, job, returning("dead", nil))
		time.Sleep(12 * time.Second)
		if got, err := idempotency.Do(t.Context(), guard, job, returning("retry", nil)); got != "retry" {
			t.Errorf("got %q (%v)", got, err)
		}
	})
}

func TestEveryFailureIsReportedWithItsCause(t *testing.T) {
	s := newService(t)
	committing := s.handle
	s.handle = func(http.ResponseWriter, *http.Request) { panic("half way") }
	for _, key := range []string{"k", ""} {
		func() {
			defer func() { _ = recover() }()
			s.post(key)
		}()
		s.wantCause(idempotency.ErrPanicked)
	}

	// Another attempt takes the key over, and frees it.
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		s.clock.Advance(time.Minute)
		s.handle = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }
		s.post("lost")
		committing(w, r)
	}
	s.want(s.post("lost"), answer{status: 503})
	s.wantCause(idempotency.ErrUnavailable)

	failure := errors.New("no")
	s.cfg.ObserveOperation = func(_ idempotency.Operation, report idempotency.Report) { s.report = report }
	guard, _ := idempotency.New(shaped(s.cfg))
	_, _ = idempotency.Do(t.Context(), guard, job, returning("", failure))
	s.wantCause(failure)
}
