package bench

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go/middleware"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/cli/dev"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

const rounds = 1500

// A mirror gives two baselines for the code under test, on the same engine and socket:
//
//   - bare sends that code's own UpdateItem calls again, straight through the SDK. The ratio to it is what our code adds.
//   - add sends the simplest write that can count. The ratio to it includes the engine's work on a condition and on a
//     larger item.
type mirror struct {
	b        *testing.B
	direct   *dynamodb.Client
	observed *dynamodb.Client
	queue    []dynamodb.UpdateItemInput
}

const twinTable = "LimitsTwin"

func newMirror(b *testing.B) *mirror {
	cfg := dynamo.LocalConfig(startEngine(b))
	m := &mirror{b: b, direct: dynamodb.NewFromConfig(cfg)}
	must(m.direct.CreateTable(b.Context(), limits.TableDefinition(twinTable)))
	note := middleware.InitializeMiddlewareFunc("Note", func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		if input, ok := in.Parameters.(*dynamodb.UpdateItemInput); ok {
			m.queue = append(m.queue, *input)
		}
		return next.HandleInitialize(ctx, in)
	})
	cfg.APIOptions = append(cfg.APIOptions,
		func(stack *middleware.Stack) error { return stack.Initialize.Add(note, middleware.Before) })
	m.observed = dynamo.NewClient(cfg)
	return m
}

func (m *mirror) bare() {
	input := m.queue[0]
	m.queue = m.queue[1:]
	counting := *input.TableName == dynamo.LocalTables().Limits
	if counting {
		input.TableName = aws.String(twinTable)
	}
	// A replay's claim is expected to fail its condition, so only the limiter's write must succeed.
	if _, err := m.direct.UpdateItem(m.b.Context(), &input); counting && err != nil {
		m.b.Fatal(err)
	}
}

func (m *mirror) add() {
	must(m.direct.UpdateItem(m.b.Context(), &dynamodb.UpdateItemInput{
		TableName: aws.String(twinTable), Key: dynamo.Item{"pk": dynamo.Text("simplest")},
		UpdateExpression: aws.String("ADD n :one"), ReturnValues: types.ReturnValueAllNew,
		ExpressionAttributeValues: dynamo.Item{":one": &types.AttributeValueMemberN{Value: "1"}},
	}))
}

func (m *mirror) compare(subject func() time.Duration, writes int, limit float64) {
	repeated := func(write func()) func() time.Duration {
		return timed(func() {
			for range writes {
				write()
			}
		})
	}
	subject() // so that bare always has something to send
	times := medians(rounds, subject, repeated(m.bare), repeated(m.add))
	report(m.b, times[0], "µs")
	report(m.b, times[0]/times[2], "x-simplest-ADD")
	wantAtMost(m.b, times[0]/times[1], "x-bare", limit)
}

func newLimiter(db *dynamodb.Client, now func() time.Time) *limits.Limiter {
	return burstAndMinute(db, limits.Config{Now: now}, false, 1)
}

func BenchmarkLimitDecision(b *testing.B) {
	var clock dynamotest.Clock
	m := newMirror(b)
	limiter := newLimiter(m.observed, clock.Now)
	m.compare(timed(func() {
		clock.Advance(200 * time.Millisecond) // the whole quota, spread over every second
		if !must(limiter.Allow(b.Context(), "agency")).Allowed {
			b.Fatal("refused")
		}
	}), 1, 1.5)
}

func ingestRequest(secret string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, api.IngestPath, strings.NewReader(apitest.OwnersBody))
	r.Header = http.Header{
		"Authorization":   {"Bearer " + secret},
		"Content-Type":    {"application/json"},
		"Idempotency-Key": {"k"},
	}
	return r
}

// BenchmarkReplay times the whole handler: authentication, the limit, the replay and the log line.
func BenchmarkReplay(b *testing.B) {
	var clock dynamotest.Clock
	m := newMirror(b)
	service := must(app.New(app.Config{
		DB: m.observed, Tables: dynamo.LocalTables(), Now: clock.Now, Log: telemetry.NewLogger(io.Discard, "bench").Log,
	}))
	handler := must(service.IngestHandler())
	m.compare(func() time.Duration {
		clock.Advance(time.Second)
		w := httptest.NewRecorder()
		r := ingestRequest(dev.SampleSecret)
		took := timed(func() { handler.ServeHTTP(w, r) })()
		if w.Code != http.StatusCreated {
			b.Fatal(w.Body)
		}
		return took
	}, 2, 2)
}

func BenchmarkRememberedRefusal(b *testing.B) {
	limiter := newLimiter(dynamo.NewClient(dynamo.LocalConfig(startEngine(b))), new(dynamotest.Clock).Now)
	handler := limits.Middleware{
		Limiter: limiter,
		Key:     func(*http.Request) string { return "agency" },
	}.Wrap(http.NotFoundHandler())
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	var w *httptest.ResponseRecorder
	const batch = 1000
	times := medians(50, timed(func() {
		for range batch {
			w = httptest.NewRecorder()
			handler.ServeHTTP(w, r)
		}
	}))
	if w.Code != http.StatusTooManyRequests {
		b.Fatal(w.Code)
	}
	report(b, times[0]/batch, "µs")
}
