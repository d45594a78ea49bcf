package bench

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

const networkDelay = 4 * time.Millisecond

// distant returns a client of a new engine, with the network's delay added to each call, and its count of calls.
func distant(b *testing.B) (*dynamodb.Client, *atomic.Int64) {
	var calls atomic.Int64
	cfg := dynamo.LocalConfig(startEngine(b))
	transport := &http.Transport{MaxIdleConnsPerHost: 200}
	cfg.HTTPClient = &http.Client{Transport: dynamotest.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
		calls.Add(1)
		time.Sleep(networkDelay)
		return transport.RoundTrip(r)
	})}
	return dynamo.NewClient(cfg), &calls
}

// A baseline stands in for mennanov/limiters, which is not a dependency. It makes that library's number of calls for
// two policies, one policy after the other: a write for a fixed window, and for a sliding one a write and a read at the
// same time.
type baseline struct {
	db      *dynamodb.Client
	sliding bool
}

func (l baseline) allow(ctx context.Context, key string, now time.Time) {
	table := dynamo.LocalTables().Limits
	for _, seconds := range []int64{1, 60} {
		window := func(back int64) dynamo.Item {
			return dynamo.Item{
				"pk": dynamo.Text(fmt.Sprint("baseline", l.sliding, key, "-", seconds, "-", now.Unix()/seconds-back)),
			}
		}
		var reading sync.WaitGroup
		if l.sliding {
			reading.Go(func() {
				must(l.db.GetItem(ctx, &dynamodb.GetItemInput{TableName: &table, Key: window(1), ConsistentRead: aws.Bool(true)}))
			})
		}
		must(l.db.UpdateItem(ctx, &dynamodb.UpdateItemInput{
			TableName: &table, Key: window(0), ReturnValues: types.ReturnValueAllNew,
			UpdateExpression:          aws.String("SET expires_at = :e ADD n :one"),
			ExpressionAttributeValues: dynamo.Item{":one": dynamo.Number(1), ":e": dynamo.Number(int(now.Unix() + seconds))},
		}))
		reading.Wait()
	}
}

func burstAndMinute(db *dynamodb.Client, cfg limits.Config, sliding bool, scale int) *limits.Limiter {
	cfg.Client = db
	cfg.Table = dynamo.LocalTables().Limits
	cfg.Policies = []limits.Policy{
		{Name: "burst", Quota: 10 * scale, Window: time.Second, Sliding: sliding},
		{Name: "minute", Quota: 300 * scale, Window: time.Minute, Sliding: sliding},
	}
	cfg.Budget = "api"
	return must(limits.New(cfg))
}

func BenchmarkKindsOfLimit(b *testing.B) {
	var clock dynamotest.Clock
	db, _ := distant(b)
	subject := func(allow func(key string)) func() time.Duration {
		return timed(func() {
			clock.Advance(60 * time.Millisecond) // each of the four subjects decides about four times a second
			allow("customer")
		})
	}
	ours := func(sliding bool) func() time.Duration {
		limiter := burstAndMinute(db, limits.Config{Now: clock.Now}, sliding, 1)
		return subject(func(key string) {
			if !must(limiter.Allow(b.Context(), key)).Allowed {
				b.Fatal("refused")
			}
		})
	}
	theirs := func(sliding bool) func() time.Duration {
		return subject(func(key string) { baseline{db: db, sliding: sliding}.allow(b.Context(), key, clock.Now()) })
	}
	times := medians(150, ours(false), ours(true), theirs(false), theirs(true))
	report(b, times[0], "µs-fixed")
	report(b, times[1], "µs-sliding")
	report(b, times[2], "µs-baseline-fixed")
	report(b, times[3], "µs-baseline-sliding")
	wantAtLeast(b, times[2]/times[0], "x-faster-than-baseline-fixed", 1.4)
	wantAtLeast(b, times[3]/times[1], "x-faster-than-baseline-sliding", 1.25)
	wantAtMost(b, times[1]/times[0], "x-sliding-over-fixed", 1.5)
}

func BenchmarkReservation(b *testing.B) {
	var clock dynamotest.Clock
	db, _ := distant(b)
	limiter := burstAndMinute(db, limits.Config{Now: clock.Now}, true, 100)
	subject := func(decide func() limits.Decision) func() time.Duration {
		return timed(func() {
			clock.Advance(100 * time.Millisecond)
			if !decide().Allowed {
				b.Fatal("refused")
			}
		})
	}
	times := medians(150,
		subject(func() limits.Decision { return must(limiter.Allow(b.Context(), "plain")) }),
		subject(func() limits.Decision {
			_, d, err := limiter.Reserve(b.Context(), "metered", limits.Costs{"minute": 20})
			return must(d, err)
		}))
	wantAtMost(b, times[1]/times[0], "x-allow", 1.3)
}

// The quotas are raised so that every decision is an admission. A refusal needs no write at all.
func BenchmarkHotKey(b *testing.B) {
	const goroutines, decisions = 200, 10_000
	run := func(unbatched bool) (perSecond, perWrite float64) {
		db, calls := distant(b)
		limiter := burstAndMinute(db, limits.Config{Unbatched: unbatched}, false, decisions)
		var wg sync.WaitGroup
		start := time.Now()
		for range goroutines {
			wg.Go(func() {
				for range decisions / goroutines {
					if d, err := limiter.Allow(b.Context(), "hot"); !d.Allowed {
						b.Error("not admitted: ", err)
					}
				}
			})
		}
		wg.Wait()
		return decisions / time.Since(start).Seconds(), decisions / float64(calls.Load())
	}
	batched, perWrite := run(false)
	unbatched, _ := run(true)
	report(b, batched, "decisions/s")
	wantAtLeast(b, perWrite, "decisions/write", 20)
	wantAtLeast(b, batched/unbatched, "x-unbatched", 2)
}
