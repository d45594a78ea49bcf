package idempotency_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

func quietGuard(t *testing.T) *idempotency.Guard {
	return newGuard(t, idempotency.Config{
		Client:           dynamotest.New(t, idempotency.TableDefinition("idempotency")).Client(),
		ObserveOperation: func(idempotency.Operation, idempotency.Report) {},
	})
}

// sameOnEveryRun returns the value from a step and from its job. The job fails once, and is later replayed.
func sameOnEveryRun[T any](t *testing.T, value T) T {
	t.Helper()
	guard := quietGuard(t)
	var seen []T
	for _, failure := range []error{errors.New("fails after its step"), nil, nil} {
		got, err := idempotency.Do(t.Context(), guard, job, func(ctx context.Context) (T, error) {
			got, err := idempotency.Once(ctx, "step", func(context.Context, string) (T, error) { return value, nil })
			seen = append(seen, got)
			return value, errors.Join(err, failure)
		})
		if err == nil {
			seen = append(seen, got)
		}
	}
	if len(seen) != 4 {
		t.Fatalf("%T: got %d results, want 2 of the step and 2 of the job", value, len(seen))
	}
	for _, later := range seen[1:] {
		if !reflect.DeepEqual(later, seen[0]) {
			t.Errorf("the first run got %#v, and a later run %#v", seen[0], later)
		}
	}
	return seen[0]
}

func TestEveryRunGetsTheResultAsItWasStored(t *testing.T) {
	t.Parallel()
	type node struct {
		Next *node
		At   time.Time
		Sum  *big.Int
		Tags []string `json:",omitempty"`
	}
	sameOnEveryRun(t, node{Next: &node{}, At: time.Now(), Sum: big.NewInt(7), Tags: []string{}})
	sameOnEveryRun(t, new(big.Float).SetPrec(200).Quo(big.NewFloat(1), big.NewFloat(3)))
	sameOnEveryRun(t, "not UTF-8: \xff")
	sameOnEveryRun[any](t, nil)
	at := time.Date(2030, time.March, 4, 12, 0, 0, 0, time.FixedZone("America/Costa_Rica", -6*3600))
	if got := sameOnEveryRun(t, at); !got.Equal(at) {
		t.Errorf("%s came back as %s", at, got)
	}
	got := sameOnEveryRun(t, map[string]any{"cents": 1999, "id": int64(1<<53 + 1)})
	if got["cents"] != json.Number("1999") || got["id"] != json.Number("9007199254740993") {
		t.Errorf("got %#v", got)
	}
}

func TestAMapFromAStepSurvivesARerun(t *testing.T) {
	s := newService(t)
	charges := 0
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		charge, _ := idempotency.Once(r.Context(), "charge", func(context.Context, string) (map[string]any, error) {
			charges++
			return map[string]any{"cents": 1999}, nil
		})
		s.stage(r, "")
		fmt.Fprint(w, charge["cents"], " cents in ", charges, " charge")
	}
	s.want(
		s.post("k", dynamotest.Once("TransactWriteItems", conflict)),
		answer{status: 200, body: "1999 cents in 1 charge"},
	)
	s.wantTotals(totals{runs: 2, effects: 1})
}

func wantRefusedType[T any](t *testing.T, guard *idempotency.Guard) {
	t.Helper()
	work := func(context.Context) (T, error) { //nolint:unparam // Do needs this signature
		var none T
		t.Errorf("work that returns a %T ran", none)
		return none, errors.New("it ran")
	}
	_, jobErr := idempotency.Do(t.Context(), guard, job, work)
	_, stepErr := idempotency.Do(t.Context(), guard, job, func(ctx context.Context) (bool, error) {
		_, _ = idempotency.Once(ctx, "step", func(ctx context.Context, _ string) (T, error) { return work(ctx) })
		return true, nil
	})
	if !errors.Is(jobErr, idempotency.ErrResultType) || !errors.Is(stepErr, idempotency.ErrResultType) {
		t.Errorf("got %v and %v", jobErr, stepErr)
	}
}

func TestATypeThatLosesDataInJSONIsRefusedBeforeTheWorkRuns(t *testing.T) {
	t.Parallel()
	type hidden struct{ cents int } //nolint:unused // JSON leaves the field out, which is the point
	guard := quietGuard(t)
	wantRefusedType[hidden](t, guard)
	wantRefusedType[map[string][]*hidden](t, guard)
	wantRefusedType[map[float64]int](t, guard)
	wantRefusedType[error](t, guard)
}

func TestAJobWhoseResultCannotBeEncodedRunsOnce(t *testing.T) {
	t.Parallel()
	guard := quietGuard(t)
	runs := 0
	for range 2 {
		_, err := idempotency.Do(t.Context(), guard, job, func(context.Context) (float64, error) {
			runs++
			return math.NaN(), nil
		})
		if !errors.Is(err, idempotency.ErrResultNotKept) || runs != 1 {
			t.Errorf("got %v after %d runs", err, runs)
		}
	}
}

func TestARenamedFieldIsAnErrorAndNotAnEmptyValue(t *testing.T) {
	t.Parallel()
	type before struct{ Receipt string }
	type after struct{ ReceiptID string }
	guard := quietGuard(t)

	_, _ = idempotency.Do(t.Context(), guard, job, func(context.Context) (before, error) { return before{"r-1"}, nil })
	_, err := idempotency.Do(t.Context(), guard, job, func(context.Context) (after, error) { return after{"again"}, nil })
	if !errors.Is(err, idempotency.ErrResultNotKept) || !strings.Contains(err.Error(), `"Receipt"`) {
		t.Errorf("the job got %v", err)
	}

	op := idempotency.Operation{Scope: "queue", Key: "with a step"}
	_, _ = idempotency.Do(t.Context(), guard, op, func(ctx context.Context) (bool, error) {
		_, _ = idempotency.Once(ctx, "charge", func(context.Context, string) (before, error) { return before{"r-1"}, nil })
		return false, errors.New("fails after its step")
	})
	_, err = idempotency.Do(t.Context(), guard, op, func(ctx context.Context) (after, error) {
		return idempotency.Once(ctx, "charge", func(context.Context, string) (after, error) { return after{"again"}, nil })
	})
	if !errors.Is(err, idempotency.ErrStepResultLost) || !strings.Contains(err.Error(), `"Receipt"`) {
		t.Errorf("the step got %v", err)
	}
}
