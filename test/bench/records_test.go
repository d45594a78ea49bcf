package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

func writeUnits[T any](b *testing.B, job func(context.Context) (T, error)) float64 {
	db := dynamotest.New(b, idempotency.TableDefinition("idempotency"))
	units := 0
	client := db.Client(testdb.CountWriteUnits(b, db.Client(), &units))
	guard := must(idempotency.New(idempotency.Config{Client: client, Table: "idempotency"}))
	must(idempotency.Do(b.Context(), guard, idempotency.Operation{Scope: "jobs", Key: "k"}, job))
	return float64(units)
}

func BenchmarkWriteUnitsOfARecord(b *testing.B) {
	type listing struct {
		ID, Title    string
		Price, Rooms int
	}
	// About 20 KB of JSON, with random ids and prices.
	random := rand.New(rand.NewPCG(1, 1))
	listings := make([]listing, 215)
	for i := range listings {
		listings[i] = listing{
			fmt.Sprintf("%016x", random.Uint64()),
			fmt.Sprint("Casa con jardín en la calle ", i),
			random.IntN(900_000),
			i % 5,
		}
	}
	page := func(context.Context) ([]listing, error) { return listings, nil }
	wantAtMost(b, writeUnits(b, page), "units-20KB-response", 7)

	steps := func(size int) func(context.Context) (bool, error) {
		return func(ctx context.Context) (bool, error) {
			for n := range 10 {
				step := func(context.Context, string) (string, error) { return strings.Repeat("x", size), nil }
				must(idempotency.Once(ctx, fmt.Sprint(n), step))
			}
			return true, nil
		}
	}
	wantAtMost(b, writeUnits(b, steps(2048)), "units-ten-2KB-steps", 41)
	report(b, writeUnits(b, steps(26)), "units-ten-id-steps")
}
