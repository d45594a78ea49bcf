package idempotency_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

// forEachPair runs the test with every feature alone, and with every two together.
func forEachPair(t *testing.T, features []string, test func(t *testing.T, has func(string) bool)) {
	for i, first := range features {
		for _, second := range features[i:] {
			t.Run(first+" with "+second, func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					test(t, func(feature string) bool { return feature == first || feature == second })
				})
			})
		}
	}
}

// A purchase charges a card in a step, and then stages a receipt and an order.
type purchase struct {
	t       *testing.T
	db      *testdb.DB
	has     func(string) bool
	charges []string
}

func (p *purchase) put(id string) types.TransactWriteItem {
	return types.TransactWriteItem{Put: &types.Put{TableName: &p.db.Tables.Keys, Item: dynamo.Item{"pk": dynamo.Text(id)}}}
}

func (p *purchase) work(outer context.Context, fails bool) (string, error) {
	charge := func(ctx context.Context) (string, error) {
		return idempotency.Once(ctx, "charge", func(_ context.Context, key string) (string, error) {
			p.charges = append(p.charges, key)
			if p.has("a large step") {
				key += strings.Repeat(" ", 2000)
			}
			return key, nil
		})
	}
	inner := charge
	if p.has("nested steps") || p.has("the handler's context") {
		charge = func(ctx context.Context) (string, error) {
			return idempotency.Once(ctx, "pay", func(ctx context.Context, _ string) (string, error) {
				if p.has("the handler's context") {
					ctx = outer
				}
				return inner(ctx)
			})
		}
	}
	receipt, err := charge(outer)
	if p.has("slow work") {
		time.Sleep(time.Minute)
	}
	if fails {
		err = errors.New("the mail server is down")
	}
	id := strings.TrimSpace(receipt)
	stageErr := idempotency.Stage(outer, p.put("receipt "+id), p.put("order "+id))
	return strings.Repeat(receipt, 40), errors.Join(err, stageErr)
}

// try makes one attempt on a new instance, and returns its HTTP status or the like of it.
func (p *purchase) try(body string, fails bool, interceptors ...dynamotest.Interceptor) int {
	if p.has("rerun") {
		interceptors = append(interceptors, dynamotest.Once("TransactWriteItems", conflict))
	}
	if p.has("lost replies") {
		var calls atomic.Int64
		interceptors = append(interceptors, func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			if calls.Add(1)%2 == 1 {
				return dynamotest.LoseReply(c, send)
			}
			return send()
		})
	}
	cfg := shaped(idempotency.Config{
		Client: p.db.Client(interceptors...), Table: p.db.Tables.Idempotency,
		Scope:            func(*http.Request) string { return "customer" },
		Observe:          func(*http.Request, idempotency.Report) {},
		ObserveOperation: func(idempotency.Operation, idempotency.Report) {},
	})
	if p.has("another TTLAttribute") && fails {
		cfg.TTLAttribute = "mistyped"
	}
	guard, err := idempotency.New(cfg)
	if err != nil {
		p.t.Fatal(err)
	}
	if p.has("Do") {
		_, err := idempotency.Do(p.t.Context(), guard, idempotency.Operation{Scope: "jobs", Key: "k", Payload: []byte(body)},
			func(ctx context.Context) (string, error) { return p.work(ctx, fails) })
		switch {
		case errors.Is(err, idempotency.ErrKeyReused):
			return 422
		case err != nil:
			return 503
		}
		return 200
	}
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/shop/orders", strings.NewReader(body))
	r.Header.Set(idempotency.KeyHeader, "k")
	serve := func(w http.ResponseWriter, r *http.Request) {
		text, err := p.work(r.Context(), fails)
		if err != nil && fails && p.has("a 429") {
			w.WriteHeader(http.StatusTooManyRequests)
		} else if err != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, text)
	}
	handler := guard.WrapWithReruns(serve)
	if p.has("Wrap") {
		handler = guard.Wrap(http.HandlerFunc(serve))
	}
	if p.has("a second mount") {
		handler = guard.WrapWithReruns(handler.ServeHTTP)
	}
	if p.has("PUT behind StripPrefix") {
		r.Method, handler = http.MethodPut, http.StripPrefix("/shop", handler)
	}
	handler.ServeHTTP(w, r)
	if w.Code == http.StatusTooManyRequests {
		return http.StatusServiceUnavailable
	}
	return w.Code
}

func TestEveryPairOfFeaturesChargesOnceAndLosesNoWrite(t *testing.T) {
	forEachPair(t, []string{
		"Do", "Wrap", "PUT behind StripPrefix", "a large step", "a 429", "another TTLAttribute",
		"the handler's context", "nested steps", "rerun", "slow work", "lost replies",
		"a second mount", "a failure", "a death", "a changed body", "expiry", "a restart that fails",
	}, func(t *testing.T, has func(string) bool) {
		p, wantCharges := &purchase{t: t, db: testdb.Embedded(t), has: has}, 1
		want := func(got, want int) {
			t.Helper()
			if got != want {
				t.Fatalf("status %d, want %d", got, want)
			}
		}
		expires := has("expiry") || has("a restart that fails")
		if has("a death") {
			want(p.try("1", false, dynamotest.Die(dynamotest.Death{Op: "TransactWriteItems"})), 503)
			time.Sleep(time.Minute)
		} else if has("a failure") || has("a 429") || has("another TTLAttribute") || has("a changed body") || expires {
			want(p.try("1", true), 503)
		}
		if has("a changed body") {
			want(p.try("2", false), 422)
		}
		if expires {
			time.Sleep(25 * time.Hour)
			wantCharges++
		}
		if has("a restart that fails") {
			want(p.try("1", false, dynamotest.Die(dynamotest.Death{Skip: 1})), 503)
			time.Sleep(time.Minute)
		}
		// Wrap makes no rerun, so the caller's retry does it.
		if has("rerun") && has("Wrap") {
			want(p.try("1", false), 503)
			p.has = func(feature string) bool { return feature != "rerun" && has(feature) }
		}
		want(p.try("1", false), 200)
		want(p.try("1", false), 200)

		var stored []string
		for _, item := range p.db.Items(t, p.db.Tables.Keys) {
			stored = append(stored, dynamo.TextOf(item["pk"]))
		}
		last := p.charges[len(p.charges)-1]
		slices.Sort(stored)
		if len(slices.Compact(p.charges)) != wantCharges || len(p.charges) != wantCharges ||
			fmt.Sprint(stored) != fmt.Sprintf("[order %s receipt %[1]s]", last) {
			t.Errorf("the charges %q left %q, want %d", p.charges, stored, wantCharges)
		}
	})
}
