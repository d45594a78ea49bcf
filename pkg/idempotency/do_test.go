package idempotency_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

var job = idempotency.Operation{Scope: "queue", Key: "message-1", Payload: []byte(`{"a":1,"b":2}`)}

func newGuard(t *testing.T, cfg idempotency.Config) *idempotency.Guard {
	cfg.Table = "idempotency"
	guard, err := idempotency.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return guard
}

func returning(value string, err error) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return value, err }
}

func TestDo(t *testing.T) {
	db := dynamotest.New(t, idempotency.TableDefinition("idempotency"))
	guard := newGuard(t, idempotency.Config{Client: db.Client()})
	large, failure := strings.Repeat("x", idempotency.MaxResponseBytes), errors.New("no")
	for _, c := range []struct {
		key, payload, want string
		run                func(context.Context) (string, error)
		wantErr            error
	}{
		{key: "1", payload: `{"a":1,"b":2}`, run: returning("", failure), wantErr: failure},
		{key: "1", payload: `{"a":1,"b":2}`, run: returning("first", nil), want: "first"},
		{key: "1", payload: `{"b":2, "a":1}`, run: returning("second", nil), want: "first"},
		{key: "1", payload: `{}`, run: returning("third", nil), wantErr: idempotency.ErrKeyReused},
		{key: "2", run: returning(large, nil), want: large},
		{key: "2", run: returning("again", nil), wantErr: idempotency.ErrResultNotKept},
	} {
		got, err := idempotency.Do(t.Context(), guard,
			idempotency.Operation{Scope: "queue", Key: c.key, Payload: []byte(c.payload)}, c.run)
		if got != c.want || !errors.Is(err, c.wantErr) {
			t.Errorf("%s %s: got %.20q (%v), want %.20q (%v)", c.key, c.payload, got, err, c.want, c.wantErr)
		}
	}
	if records := len(db.Items(t, "idempotency")); records != 2 {
		t.Errorf("%d records, want one for each of the 2 keys", records)
	}
}

func TestWorkThatOverrunsKeepsItsKeyAndItsResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls dynamotest.Recorder
		db := dynamotest.New(t, idempotency.TableDefinition("idempotency"))
		guard := newGuard(t, idempotency.Config{Client: db.Client(calls.Intercept), Timeout: time.Second})
		got, err := idempotency.Do(t.Context(), guard, job, func(context.Context) (string, error) {
			time.Sleep(time.Second)
			if made := len(calls.Take()); made != 1 {
				t.Errorf("%d calls in the first second, want only the claim", made)
			}
			time.Sleep(time.Minute)
			if _, err := idempotency.Do(t.Context(), guard, job, returning("rival", nil)); !errors.Is(err,
				idempotency.ErrInFlight) {
				t.Errorf("a rival got %v", err)
			}
			return "slow", nil
		})
		if replay, _ := idempotency.Do(t.Context(), guard, job, returning("retry", nil)); got != "slow" || replay != got {
			t.Errorf("got %q (%v), then %q", got, err, replay)
		}
	})
}

func TestPastMaxLeaseAStaleOwnerCanNeitherRecordNorBeginAStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := dynamotest.New(t, idempotency.TableDefinition("idempotency"))
		guard := newGuard(t, idempotency.Config{Client: db.Client(), Timeout: time.Second, MaxLease: time.Minute})
		var keys []string
		charge := func(ctx context.Context, name, receipt string, during func()) (string, error) {
			return idempotency.Once(ctx, name, func(_ context.Context, key string) (string, error) {
				keys = append(keys, key)
				during()
				return receipt, nil
			})
		}
		got, err := idempotency.Do(t.Context(), guard, job, func(ctx context.Context) (string, error) {
			_, recordErr := charge(ctx, "charge", "stale", func() {
				time.Sleep(time.Minute + time.Second)
				_, _ = idempotency.Do(t.Context(), guard, job, func(ctx context.Context) (string, error) {
					return charge(ctx, "charge", "fresh", func() {})
				})
			})
			_, beginErr := charge(ctx, "mail", "stale", func() {})
			if !errors.Is(recordErr, idempotency.ErrUnavailable) || !errors.Is(beginErr, idempotency.ErrUnavailable) {
				t.Errorf("the stale owner got %v and %v", recordErr, beginErr)
			}
			return "stale", nil
		})
		if got != "fresh" || len(keys) != 2 || keys[0] != keys[1] {
			t.Errorf("got %q (%v), with the provider keys %q", got, err, keys)
		}
	})
}
