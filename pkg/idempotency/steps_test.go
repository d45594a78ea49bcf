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

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

func step(ctx context.Context, name string, f func(context.Context) error) error {
	_, err := idempotency.Once(ctx, name, func(ctx context.Context, _ string) (int, error) { return 0, f(ctx) })
	return err
}

func nothing(context.Context) error { return nil }

func TestASecondStepOfOneNameFailsTheRequestUnlessTheFirstFailed(t *testing.T) {
	s := newService(t)
	s.handle = func(_ http.ResponseWriter, r *http.Request) {
		_, _ = step(r.Context(), "charge", nothing), step(r.Context(), "charge", nothing)
	}
	for _, key := range []string{"k", "k", ""} {
		s.want(s.post(key), answer{status: 500, body: "same name"})
		s.wantCause(idempotency.ErrDuplicateStep)
	}
	withStepsContext := true
	s.handle = func(_ http.ResponseWriter, r *http.Request) {
		for _, failure := range []error{errors.New("busy"), nil} {
			_ = step(r.Context(), "pay", func(ctx context.Context) error {
				s.stage(r.WithContext(map[bool]context.Context{true: ctx, false: r.Context()}[withStepsContext]), "")
				return errors.Join(step(ctx, "inner", nothing), failure)
			})
		}
	}
	s.want(s.post("retried"), answer{status: 200})
	withStepsContext = false
	s.want(s.post("in doubt"), answer{status: 500})
	s.wantTotals(totals{runs: 5, effects: 1})
}

func TestEveryKindOfStagedWriteSurvivesInAStepsRecord(t *testing.T) {
	s := newService(t)
	status, table := 503, &s.db.Tables.Keys
	key := func(id string) dynamo.Item { return dynamo.Item{"pk": dynamo.Text(id)} }
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		_ = step(r.Context(), "charge", func(ctx context.Context) error {
			return idempotency.StageOr(ctx, &idempotency.Error{Status: 409, Code: "closed"},
				types.TransactWriteItem{Delete: &types.Delete{TableName: table, Key: key("cart")}},
				types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
					TableName: table, Key: key("hold"), ConditionExpression: aws.String("attribute_not_exists(pk)"),
				}},
				types.TransactWriteItem{Update: &types.Update{
					TableName:           table,
					Key:                 key("total"),
					UpdateExpression:    aws.String("ADD #n :n"),
					ConditionExpression: aws.String("attribute_not_exists(#n)"),
					ExpressionAttributeNames: map[string]string{
						"#n": "n",
					},
					ExpressionAttributeValues: dynamo.Item{":n": dynamo.Number(7)},
				}})
		})
		w.WriteHeader(status)
	}
	s.post("a")
	s.post("b")
	status = 200
	s.want(s.post("a"), answer{status: 200})
	s.want(s.post("b"), answer{status: 409, body: "closed"})
	if items := s.db.Items(t, *table); len(items) != 1 || items[0]["n"].(*types.AttributeValueMemberN).Value != "7" {
		t.Errorf("stored %v", items)
	}
}

func TestWritesThatCannotBeRepeatedFailLoudly(t *testing.T) {
	s := newService(t)
	status := 503
	large := func(ctx context.Context) error {
		item := dynamo.Item{"pk": dynamo.Text("large"), "text": dynamo.Text(strings.Repeat("x", idempotency.MaxStepBytes))}
		return idempotency.Stage(ctx, types.TransactWriteItem{Put: &types.Put{TableName: &s.db.Tables.Keys, Item: item}})
	}
	for name, work := range map[string]func(*http.Request){
		"too large": func(r *http.Request) { _ = step(r.Context(), "charge", large) },
		"a goroutine with the handler's context": func(r *http.Request) {
			_ = step(r.Context(), "charge", func(context.Context) error {
				var staging sync.WaitGroup
				staging.Go(func() { s.stage(r, "") })
				staging.Wait()
				return nil
			})
		},
		"whose write": func(r *http.Request) {
			var steps sync.WaitGroup
			started, staged := make(chan bool), make(chan bool)
			steps.Go(func() {
				_ = step(r.Context(), "a", func(context.Context) error { <-started; s.stage(r, ""); close(staged); return nil })
			})
			_ = step(r.Context(), "b", func(context.Context) error { close(started); <-staged; return nil })
			steps.Wait()
		},
	} {
		s.handle = func(w http.ResponseWriter, r *http.Request) { work(r); w.WriteHeader(status) }
		status = 503
		s.post(name)
		status = 200
		s.want(s.post(name), answer{status: 500})
		s.wantCause(idempotency.ErrStepWritesLost)
		s.want(s.post(name+" at the first try"), answer{status: 200})
	}
}

func TestAStepWhoseResultCannotBeKeptNeverRunsAgain(t *testing.T) {
	s := newService(t)
	for name, c := range map[string]struct {
		result any
		retry  int
	}{
		"at the limit": {strings.Repeat("x", idempotency.MaxStepBytes-2), 200},
		"too large":    {strings.Repeat("x", idempotency.MaxStepBytes-1), 500},
		"NaN":          {math.NaN(), 500},
		"an int64":     {map[string]any{"id": int64(1<<53 + 1)}, 500},
		"not UTF-8":    {"\xff", 500},
		"plain JSON":   {map[string]any{"id": "7", "prices": []any{1.5, nil}}, 200},
	} {
		status, charges := 503, 0
		s.handle = func(w http.ResponseWriter, r *http.Request) {
			got, err := idempotency.Once(r.Context(), "charge", func(context.Context, string) (any, error) {
				charges++
				return c.result, nil
			})
			if err == nil && fmt.Sprint(got) != fmt.Sprint(c.result) {
				t.Errorf("%s came back as %.50v", name, got)
			}
			w.WriteHeader(status)
		}
		s.post(name)
		status = 200
		if got := s.post(name).Code; got != c.retry || charges != 1 {
			t.Errorf("a result of the kind %q got %d after %d charges, want %d", name, got, charges, c.retry)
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
	if s.want(s.post("k"), answer{status: 200}); charges != 1 {
		t.Errorf("the card was charged %d times", charges)
	}
}

func TestA4xxFreesAKeyThatAFailureHadBound(t *testing.T) {
	s, status := newService(t), 0
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		_ = step(r.Context(), "charge", func(context.Context) error { return errors.New("timed out") })
		w.WriteHeader(status)
	}
	for _, c := range []struct {
		query         string
		handler, want int
	}{{"a", 500, 500}, {"b", 200, 422}, {"a", 400, 400}, {"b", 200, 200}} {
		status, s.before = c.handler, func(r *http.Request) { r.URL.RawQuery = c.query }
		s.want(s.post("k"), answer{status: c.want})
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
	if s.want(s.post("k"), answer{status: 422}); charges != 1 {
		t.Errorf("%d charges", charges)
	}
}

func TestAnEmptyChunkedBodyIsServed(t *testing.T) {
	s := newService(t)
	s.before = func(r *http.Request) { r.Body, r.ContentLength = io.NopCloser(strings.NewReader("")), -1 }
	s.want(s.post("k"), answer{status: 200})
	s.before = nil
	s.want(s.post("k"), answer{status: 200, replayed: true})
}

func TestAJobHasItsContextsTimeAndADeadOneFreesItsKeySoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := dynamotest.New(t, idempotency.TableDefinition("idempotency"))
		guard := newGuard(t, idempotency.Config{Client: db.Client()})
		for limit, want := range map[time.Duration]time.Duration{10 * time.Minute: 10 * time.Minute, time.Hour: 15 * time.Minute} {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			op, start := idempotency.Operation{Scope: "queue", Key: limit.String()}, time.Now()
			_, err := idempotency.Do(ctx, guard, op, func(ctx context.Context) (string, error) {
				<-ctx.Done()
				if _, err := idempotency.Do(t.Context(), guard, op, returning("", nil)); !errors.Is(err, idempotency.ErrInFlight) {
					t.Errorf("a rival got %v", err)
				}
				return "", nil
			})
			if cancel(); err != nil || time.Since(start) != want-3*time.Second {
				t.Errorf("under %s the job had %s (%v)", limit, time.Since(start), err)
			}
		}
		dying := newGuard(t, idempotency.Config{Client: db.Client(dynamotest.Die(dynamotest.Death{Skip: 1}))})
		_, _ = idempotency.Do(t.Context(), dying, job, returning("dead", nil))
		time.Sleep(32 * time.Second)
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
