package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

// writeUnits bills each write of one job as DynamoDB does: by the larger of the record before and after it.
func writeUnits[T any](b *testing.B, compress bool, job func(context.Context) (T, error)) float64 {
	db, units, size := dynamotest.New(b, idempotency.TableDefinition("idempotency")), 0, 0
	bill := func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		reply, err := send()
		after := dynamotest.Size(db.Items(b, "idempotency")[0])
		units, size = units+(max(size, after)+1023)/1024, after
		return reply, err
	}
	guard := must(idempotency.New(idempotency.Config{Client: db.Client(bill), Table: "idempotency", Compress: compress}))
	must(idempotency.Do(b.Context(), guard, idempotency.Operation{Key: "k"}, job))
	return float64(units)
}

func BenchmarkWriteUnitsOfARecord(b *testing.B) {
	type listing struct {
		ID, Title    string
		Price, Rooms int
	}
	// About 20 KB of JSON, with random ids and prices.
	random, listings := rand.New(rand.NewPCG(1, 1)), make([]listing, 215)
	for i := range listings {
		listings[i] = listing{
			fmt.Sprintf("%016x", random.Uint64()),
			fmt.Sprint("Casa con jardín en la calle ", i),
			random.IntN(900_000),
			i % 5,
		}
	}
	page := func(context.Context) ([]listing, error) { return listings, nil }
	plain := writeUnits(b, false, page)
	b.ReportMetric(plain, "units-plain")
	report(b, writeUnits(b, true, page), "units-compressed", plain/3)

	steps := func(size int) func(context.Context) (bool, error) {
		return func(ctx context.Context) (bool, error) {
			for n := range 10 {
				must(
					idempotency.Once(
						ctx,
						fmt.Sprint(n),
						func(context.Context, string) (string, error) { return strings.Repeat("x", size), nil },
					),
				)
			}
			return true, nil
		}
	}
	b.ReportMetric(writeUnits(b, false, steps(2048)), "units-ten-2KB-steps")
	b.ReportMetric(writeUnits(b, false, steps(26)), "units-ten-id-steps")
}
