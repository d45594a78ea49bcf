package limits_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

var burstAndMinute = []limits.Policy{
	{Name: "burst", Quota: 3, Window: time.Second},
	{Name: "minute", Quota: 7, Window: time.Minute},
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line still overrides it
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(testdb.OnBothShapes(m.Run))
}

// newShaped is limits.New for the shape of table that this run of the tests is on.
func newShaped(cfg limits.Config) (*limits.Limiter, error) {
	cfg.PartitionKey, cfg.SortKey, cfg.TTLAttribute = testdb.Shape()
	if cfg.Budget == "" {
		for _, p := range cfg.Policies {
			cfg.Budget += p.Name
		}
	}
	return limits.New(cfg)
}

func newLimiter(
	t *testing.T,
	db *testdb.DB,
	now func() time.Time,
	interceptors ...dynamotest.Interceptor,
) *limits.Limiter {
	t.Helper()
	limiter, err := newShaped(
		limits.Config{Client: db.Client(interceptors...), Table: db.Tables.Limits, Policies: burstAndMinute, Now: now},
	)
	if err != nil {
		t.Fatal(err)
	}
	return limiter
}

func wantNext(t *testing.T, limiter *limits.Limiter, want string) {
	t.Helper()
	d, err := limiter.Allow(t.Context(), "customer")
	if got := fmt.Sprintf("%t %s r=%d t=%d %v",
		d.Allowed, d.Policy.Name, d.Remaining, d.ResetSeconds(), d.Violated); err != nil ||
		got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestTimeline(t *testing.T) {
	t.Parallel()
	var clock dynamotest.Clock
	limiter := newLimiter(t, testdb.New(t), clock.Now)
	for _, step := range []struct {
		after time.Duration
		want  string
	}{
		{0, "true minute r=6 t=60 []"}, // both were whole: the tie goes to the longer window
		{0, "true burst r=1 t=1 []"},
		{0, "true burst r=0 t=1 []"},
		{999 * time.Millisecond, "false burst r=0 t=1 [burst]"},
		{time.Millisecond, "true minute r=3 t=59 []"}, // the refusal spent nothing
		{time.Second, "true minute r=2 t=58 []"},
		{0, "true minute r=1 t=58 []"},
		{0, "true minute r=0 t=58 []"}, // both are spent: the minute recovers last
		{0, "false minute r=0 t=58 [burst minute]"},
		{57500 * time.Millisecond, "false minute r=0 t=1 [minute]"},
		{500 * time.Millisecond, "true minute r=6 t=60 []"},
	} {
		clock.Advance(step.after)
		wantNext(t, limiter, step.want)
	}
}

func TestASlowClockCannotReopenAWindow(t *testing.T) {
	t.Parallel()
	var clock dynamotest.Clock
	db := testdb.New(t)
	limiter := newLimiter(t, db, clock.Now)
	for range 3 {
		_, _ = limiter.Allow(t.Context(), "customer")
	}
	clock.Advance(time.Second)
	wantNext(t, limiter, "true minute r=3 t=59 []")
	slow := newLimiter(t, db, func() time.Time { return clock.Now().Add(-time.Second) })
	wantNext(t, slow, "false burst r=0 t=1 [burst]")
}

func TestAWriteRepeatedAfterALostReplyChargesOnce(t *testing.T) {
	t.Parallel()
	var clock dynamotest.Clock
	db := testdb.New(t)
	for _, want := range []string{"true minute r=6 t=60 []", "true burst r=1 t=1 []", "true burst r=0 t=1 []", "false burst r=0 t=1 [burst]"} {
		wantNext(t, newLimiter(t, db, clock.Now, dynamotest.Once("UpdateItem", dynamotest.LoseReply)), want)
	}
}

func TestNewRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	client := dynamotest.Example()
	second := limits.Policy{Name: "second", Quota: 1, Window: time.Second}
	for want, policies := range map[string][]limits.Policy{
		"at least one policy": nil,
		"printable ASCII":     {{Name: "a\"\r\n", Quota: 1, Window: time.Second}},
		"quota":               {{Name: "a", Window: time.Second}},
		"whole number":        {second, {Name: "a", Quota: 1, Window: 1500 * time.Millisecond}},
		"repeats":             {second, second},
		"do not fit": slices.Collect(func(yield func(limits.Policy) bool) {
			for n := 1; n < 20 && yield(limits.Policy{Name: fmt.Sprint(n), Quota: 1, Window: time.Duration(n) * time.Second, Sliding: true}); {
				n++
			}
		}),
	} {
		if _, err := newShaped(limits.Config{Client: client, Table: "t", Budget: "b", Policies: policies}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}

// The model is the definition: a request is admitted if every window that it falls in has room.
func TestAnyPoliciesMatchTheirDefinition(t *testing.T) {
	t.Parallel()
	db := testdb.Embedded(t)
	runs := 0
	rapid.Check(t, func(t *rapid.T) {
		var clock dynamotest.Clock
		var policies []limits.Policy
		for _, window := range rapid.SliceOfNDistinct(rapid.SampledFrom([]time.Duration{1, 2, 6}), 1, 3, rapid.ID).Draw(t, "windows") {
			policies = append(
				policies,
				limits.Policy{Name: window.String(), Quota: rapid.IntRange(1, 6).Draw(t, "quota"), Window: window * time.Second},
			)
		}
		runs++
		limiter, err := newShaped(
			limits.Config{
				Client:   db.Client(),
				Table:    db.Tables.Limits,
				Budget:   fmt.Sprint(runs),
				Policies: policies,
				Now:      clock.Now,
			},
		)
		if err != nil {
			t.Fatal(err)
		}
		counts := map[string]int{}
		window := func(p limits.Policy) string { return fmt.Sprint(p.Name, clock.Now().Truncate(p.Window)) }
		var safeFrom time.Time
		for _, gap := range rapid.SliceOfN(rapid.IntRange(0, 1200), 5, 20).Draw(t, "gaps") {
			clock.Advance(time.Duration(gap) * time.Millisecond)
			room := true
			for _, p := range policies {
				room = room && counts[window(p)] < p.Quota
			}
			d, err := limiter.Allow(t.Context(), "customer")
			if err != nil || d.Allowed != room {
				t.Fatalf("got %+v (%v), want allowed: %t", d, err, room)
			}
			if !d.Allowed && !clock.Now().Before(safeFrom) {
				t.Fatal("a caller who obeyed the last decision was refused")
			}
			for _, p := range policies {
				if room {
					counts[window(p)]++
				}
			}
			if want := d.Policy.Quota - counts[window(d.Policy)]; d.Remaining != want {
				t.Fatalf("remaining %d, want %d", d.Remaining, want)
			}
			if d.Remaining == 0 {
				safeFrom = clock.Now().Add(d.Reset)
			}
		}
	})
}

func configured(
	t *testing.T,
	db *testdb.DB,
	cfg limits.Config,
	interceptors ...dynamotest.Interceptor,
) *limits.Limiter {
	t.Helper()
	cfg.Client = db.Client(interceptors...)
	cfg.Table = db.Tables.Limits
	limiter, err := newShaped(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return limiter
}

func TestCostsPeeksAndAChangeOfPlan(t *testing.T) {
	t.Parallel()
	for _, sliding := range []bool{false, true} {
		var calls dynamotest.Recorder
		quota := 10
		limiter := configured(t, testdb.New(t), limits.Config{
			Policies: []limits.Policy{{Name: "minute", Quota: 1, Window: time.Minute, Sliding: sliding}},
			Quotas:   func(context.Context, string) (map[string]int, error) { return map[string]int{"minute": quota}, nil },
			Now:      new(dynamotest.Clock).Now,
		}, calls.Intercept)
		const peek = -100
		for _, step := range []struct {
			quota, cost, remaining, calls int
			allowed, invalid              bool
		}{
			{quota: 10, cost: peek, allowed: true, remaining: 10, calls: 1},
			{quota: 10, cost: 7, allowed: true, remaining: 3, calls: 1},
			{quota: 10, cost: 4, remaining: 3},
			{quota: 10, cost: 3, allowed: true, calls: 1},
			{quota: 10, cost: peek, calls: 1},
			{quota: 10, cost: 11, invalid: true},
			{quota: 10, cost: -1, invalid: true},
			{quota: 15, cost: 1, allowed: true, remaining: 4, calls: 1},
			{quota: 5, cost: 1},
		} {
			quota = step.quota
			var d limits.Decision
			var err error
			if step.cost == peek {
				d, err = limiter.Peek(t.Context(), "customer")
			} else {
				d, err = limiter.AllowN(t.Context(), "customer", step.cost)
			}
			made := len(calls.Take())
			if d.Allowed != step.allowed || d.Remaining != step.remaining || made != step.calls ||
				errors.Is(err, limits.ErrInvalidCost) != step.invalid || (err != nil) != step.invalid {
				t.Errorf("sliding %t, %+v: got %+v (%v) in %d calls", sliding, step, d, err, made)
			}
		}
	}
}
