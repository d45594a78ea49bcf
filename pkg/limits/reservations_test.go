package limits_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"pgregory.net/rapid"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

func tokens(n int) limits.Costs { return limits.Costs{"tokens": n} }

func meteredConfig(sliding bool, now func() time.Time) limits.Config {
	return limits.Config{Now: now, Policies: []limits.Policy{
		{Name: "requests", Quota: 1000, Window: time.Minute},
		{Name: "tokens", Quota: 100, Window: time.Minute, Sliding: sliding},
	}}
}

func reserve(t *testing.T, l *limits.Limiter, estimate limits.Costs) *limits.Reservation {
	t.Helper()
	r, d, err := l.Reserve(t.Context(), "customer", estimate)
	if err != nil || !d.Allowed {
		t.Fatalf("%+v (%v)", d, err)
	}
	return r
}

func wantTokensLeft(t *testing.T, l *limits.Limiter, want int) {
	t.Helper()
	d, err := l.Peek(t.Context(), "customer")
	if err != nil || (d.Remaining != want && (want < 100 || d.Policy.Name == "tokens")) {
		t.Errorf("%d are left of %s (%v), want %d tokens", d.Remaining, d.Policy.Name, err, want)
	}
}

func TestReserveAndSettle(t *testing.T) {
	t.Parallel()
	for sliding, recovery := range map[bool]time.Duration{false: time.Minute, true: 63 * time.Second} {
		var clock dynamotest.Clock
		var calls dynamotest.Recorder
		db := testdb.New(t)
		cfg := meteredConfig(sliding, clock.Now)
		limiter := configured(t, db, cfg, calls.Intercept)
		other := configured(t, db, cfg)
		settle := func(r *limits.Reservation, actual limits.Costs, wantCalls int, want error) {
			t.Helper()
			calls.Take()
			if err, made := r.Settle(t.Context(), actual), len(calls.Take()); !errors.Is(err, want) || made != wantCalls {
				t.Errorf("got %v in %d calls, want %v in %d", err, made, want, wantCalls)
			}
		}
		for _, invalid := range []limits.Costs{tokens(-1), tokens(101), {"tokns": 1}} {
			r, _, err := limiter.Reserve(t.Context(), "customer", invalid)
			if r != nil || !errors.Is(err, limits.ErrInvalidCost) {
				t.Errorf("%v gave %v", invalid, err)
			}
		}
		settle(reserve(t, limiter, tokens(10)), limits.Costs{"requests": 1}, 0, nil)
		r := reserve(t, limiter, tokens(80))
		refused, d, _ := other.Reserve(t.Context(), "customer", tokens(50))
		if refused != nil || d.Policy.Name != "tokens" || d.Remaining != 10 {
			t.Errorf("got %+v", d)
		}
		settle(refused, nil, 0, limits.ErrSettledForTest)
		settle(r, tokens(-1), 0, limits.ErrInvalidCost)
		settle(r, limits.Costs{"tokens": 30, "requests": 2}, 1, nil)
		settle(r, tokens(0), 0, limits.ErrSettledForTest)
		wantTokensLeft(t, other, 60)

		// The other instance remembers its refusal, but only for a second.
		clock.Advance(time.Second)
		r = reserve(t, other, tokens(50))
		clock.Advance(59 * time.Second)
		calls.Take()
		if err := r.Settle(t.Context(), tokens(5000)); err != nil {
			t.Error(err)
		}
		if _, d, _ = limiter.Reserve(t.Context(), "customer", tokens(0)); d.Allowed || d.Reset != recovery {
			t.Errorf("past the quota: %+v", d)
		}
		clock.Advance(d.Reset)
		reserve(t, limiter, tokens(100))
	}
}

func TestARefundMakesNoRoomInALaterWindowAndNoItem(t *testing.T) {
	t.Parallel()
	for _, sliding := range []bool{false, true} {
		var clock dynamotest.Clock
		db := testdb.New(t)
		limiter := configured(t, db, meteredConfig(sliding, clock.Now))
		early := reserve(t, limiter, tokens(50))
		clock.Advance(63 * time.Second)
		late := reserve(t, limiter, tokens(70))
		if err := early.Settle(t.Context(), tokens(0)); err != nil {
			t.Error(err)
		}
		wantTokensLeft(t, limiter, 30)

		for _, item := range db.Items(t, db.Tables.Limits) {
			expire := &dynamodb.DeleteItemInput{TableName: &db.Tables.Limits, Key: db.KeyOf(item)}
			if _, err := db.Client().DeleteItem(t.Context(), expire); err != nil {
				t.Fatal(err)
			}
		}
		if err := late.Settle(t.Context(), tokens(0)); err != nil || len(db.Items(t, db.Tables.Limits)) > 0 {
			t.Errorf("a refund to an expired item left %v (%v)", db.Items(t, db.Tables.Limits), err)
		}
	}
}

// A charged is one entry of the model: a cost, and its date by the clock of the instance that made it.
type charged struct {
	at   time.Time
	cost int
}

// counted is what a request at the instant must find spent.
func counted(p limits.Policy, list []charged, instant time.Time) (most int) {
	slot := p.Window
	reach := 0
	if p.Sliding {
		slot = p.Window / 20
		reach = 20
	}
	slotOf := func(at time.Time) int { return int(at.UnixNano() / int64(slot)) }
	for end := slotOf(instant); end <= slotOf(instant)+reach; end++ {
		total := 0
		for _, c := range list {
			if slotOf(c.at) <= end && end <= slotOf(c.at)+reach {
				total += c.cost
			}
		}
		most = max(most, total)
	}
	return most
}

func TestReservationsMatchAListOfCharges(t *testing.T) {
	t.Parallel()
	db := testdb.Embedded(t)
	runs := 0
	rapid.Check(t, func(t *rapid.T) {
		var clock dynamotest.Clock
		policy := limits.Policy{Name: "tokens", Quota: 60, Window: 2 * time.Second, Sliding: rapid.Bool().Draw(t, "sliding")}
		// The second policy is too large to be the tightest. It lets one settlement refund and charge at once.
		policies := []limits.Policy{
			policy,
			{Name: "bytes", Quota: 1 << 30, Window: rapid.SampledFrom([]time.Duration{4, 3600}).Draw(t, "window") * time.Second},
		}
		runs++
		var fault string
		var instances []*limits.Limiter
		network := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			switch fault {
			case "reply":
				fault = ""
				reply, err := dynamotest.LoseReply(c, send)
				// Another write comes between this one and its repetition.
				_, _, _ = instances[0].Reserve(t.Context(), "customer", limits.Costs{"tokens": 0})
				return reply, err
			case "request":
				fault = ""
				return dynamotest.Failure("InternalServerError"), nil
			}
			return send()
		}
		skews := rapid.SliceOfN(rapid.Int64Range(0, int64(time.Second)), 1, 3).Draw(t, "skews")
		for _, skew := range skews {
			limiter, err := newShaped(limits.Config{
				Client:    db.QuickClient(network),
				Table:     db.Tables.Limits,
				Budget:    fmt.Sprint(runs),
				Policies:  policies,
				Unbatched: true,
				Now:       func() time.Time { return clock.Now().Add(time.Duration(skew)) },
			})
			if err != nil {
				t.Fatal(err)
			}
			instances = append(instances, limiter)
		}
		nowOf := func(instance int) time.Time { return clock.Now().Add(time.Duration(skews[instance])) }

		type open struct {
			*limits.Reservation
			instance, entry int
		}
		var list []charged
		var reservations []open
		faults := rapid.SampledFrom([][]string{{""}, {"", "", "reply", "request"}}).Draw(t, "faults")
		isExact := true
		for range 12 {
			clock.Advance(time.Duration(rapid.IntRange(0, 500).Draw(t, "gap")) * time.Millisecond)
			which := rapid.IntRange(0, len(instances)-1).Draw(t, "instance")
			cost := rapid.IntRange(0, 25).Draw(t, "cost")
			fault = rapid.SampledFrom(faults).Draw(t, "fault")
			isExact = isExact && fault == ""
			if len(reservations) > 0 && rapid.Bool().Draw(t, "settles") {
				r := reservations[0]
				reservations = reservations[1:]
				err := r.Settle(t.Context(), limits.Costs{"tokens": cost, "bytes": rapid.IntRange(0, 2).Draw(t, "bytes")})
				if err != nil && isExact {
					t.Fatal(err)
				}
				list = append(list, charged{at: nowOf(r.instance), cost: max(cost-list[r.entry].cost, 0)})
				list[r.entry].cost = min(cost, list[r.entry].cost)
			} else if r, _, _ := instances[which].Reserve(t.Context(), "customer", tokens(cost)); r != nil {
				reservations = append(reservations, open{Reservation: r, instance: which, entry: len(list)})
				list = append(list, charged{at: nowOf(which), cost: cost})
			}
			fault = ""
			d, err := instances[which].Peek(t.Context(), "customer")
			if d.Policy.Name != "tokens" {
				d.Remaining = policy.Quota
			}
			want := max(policy.Quota-counted(policy, list, nowOf(which)), 0)
			if err != nil || d.Remaining > want {
				t.Fatalf("the count is below what was used: %d are left (%v), want %d", d.Remaining, err, want)
			}
			if isExact && d.Remaining != want {
				t.Fatalf("with no fault, %d are left, want %d", d.Remaining, want)
			}
		}
	})
}

func TestReservationsShareWritesAndFollowPlans(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var calls dynamotest.Recorder
		cfg := meteredConfig(true, nil)
		cfg.Quotas = func(context.Context, string) (map[string]int, error) {
			return map[string]int{"requests": limits.Unlimited, "tokens": 200}, nil
		}
		limiter := configured(
			t,
			testdb.Embedded(t),
			cfg,
			calls.Intercept,
			func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
				time.Sleep(time.Millisecond)
				return send()
			},
		)
		var callers sync.WaitGroup
		reservations := make([]*limits.Reservation, 30)
		for i := range reservations {
			callers.Go(func() { reservations[i], _, _ = limiter.Reserve(t.Context(), "customer", tokens(10)) })
		}
		callers.Wait()
		if len(calls.Take()) > 3 {
			t.Error("the reservations were not batched")
		}
		for _, r := range reservations {
			callers.Go(func() { _ = r.Settle(t.Context(), limits.Costs{"tokens": 4, "requests": 1 << 40}) })
		}
		callers.Wait()
		wantTokensLeft(t, limiter, 200-20*4)
	})
}

func TestTheMiddlewareSettlesWhatTheHandlerReports(t *testing.T) {
	t.Parallel()
	var clock dynamotest.Clock
	db := testdb.New(t)
	limiter := configured(t, db, meteredConfig(false, clock.Now))
	key := func(*http.Request) string { return "customer" }
	serve := func(m limits.Middleware, handler http.HandlerFunc) (w *httptest.ResponseRecorder, requestCtx context.Context) {
		defer func() { _ = recover() }()
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		m.Key = key
		w = httptest.NewRecorder()
		m.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requestCtx = r.Context()
			handler(w, r)
			hangUp()
		})).ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
		return w, requestCtx
	}
	metered := limits.Middleware{
		Limiter:  limiter,
		FailOpen: true,
		Estimate: func(*http.Request) limits.Costs { return tokens(20) },
	}
	report := func(used int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			if err := limits.ReportUse(r.Context(), tokens(used)); err != nil {
				t.Error(err)
			}
		}
	}
	if w, _ := serve(metered, report(5)); w.Header().Get("RateLimit") != `"tokens";r=80;t=60` {
		t.Errorf("the headers are %v", w.Header())
	}
	wantTokensLeft(t, limiter, 95)
	serve(metered, func(w http.ResponseWriter, r *http.Request) { report(0)(w, r); panic("half way") })
	wantTokensLeft(t, limiter, 75)
	_, finished := serve(metered, func(http.ResponseWriter, *http.Request) {})
	wantTokensLeft(t, limiter, 55)
	if !errors.Is(limits.ReportUse(finished, limits.Costs{"tokns": 1}), limits.ErrInvalidCost) ||
		limits.ReportUse(t.Context(), tokens(1)) == nil ||
		limits.ReportUse(finished, tokens(10)) != nil {
		t.Error("a late report was not taken as it should be")
	}
	wantTokensLeft(t, limiter, 65)

	// An inner limiter admits one request, and what it refuses uses no tokens.
	inner := limits.Middleware{Key: key, Limiter: configured(t, db, limits.Config{
		Now: clock.Now, Policies: []limits.Policy{{Name: "address", Quota: 1, Window: time.Hour}},
	})}.Wrap(report(5))
	for range 2 {
		serve(metered, inner.ServeHTTP)
		wantTokensLeft(t, limiter, 60)
	}
	for want, estimate := range map[int]limits.Costs{400: tokens(101), 429: tokens(61), 500: {"tokns": 1}} {
		metered.Estimate = func(*http.Request) limits.Costs { return estimate }
		if w, _ := serve(metered, report(0)); w.Code != want {
			t.Errorf("%v got %d, want %d", estimate, w.Code, want)
		}
	}
}
