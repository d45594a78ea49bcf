package limits_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

func slidingConfig(quota int, window time.Duration, now func() time.Time) limits.Config {
	return limits.Config{Policies: []limits.Policy{{Name: "p", Quota: quota, Window: window, Sliding: true}}, Now: now}
}

func TestASlowWriteCostsAtMostTwice(t *testing.T) {
	t.Parallel()
	for overtakings, want := range []struct {
		spent int
		err   error
	}{{spent: 1}, {spent: 2}, {spent: 2, err: limits.ErrUnavailable}} {
		var clock dynamotest.Clock
		db := testdb.New(t)
		cfg := slidingConfig(20, 10*time.Second, clock.Now)
		others := 0
		other := configured(t, db, cfg)
		slow := configured(t, db, cfg, func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			clock.Advance(1600 * time.Millisecond)
			if others < overtakings {
				others++
				_, _ = other.Allow(t.Context(), "customer")
			}
			return send()
		})
		_, err := slow.Allow(t.Context(), "customer")
		d, _ := other.Peek(t.Context(), "customer")
		if spent := 20 - d.Remaining - others; spent != want.spent || !errors.Is(err, want.err) {
			t.Errorf("overtaken %d times, the request cost %d (%v), want %+v", overtakings, spent, err, want)
		}
	}
}

func TestAWriteWhoseCountersWereRemovedIsNoAdmission(t *testing.T) {
	t.Parallel()
	var clock dynamotest.Clock
	db := testdb.New(t)
	cfg := slidingConfig(1, time.Second, clock.Now)
	other := configured(t, db, cfg)
	_, _ = other.Allow(t.Context(), "customer")
	slow := configured(t, db, cfg, dynamotest.Before("UpdateItem", func() {
		clock.Advance(2500 * time.Millisecond)
		_, _ = other.Allow(t.Context(), "customer")
	}))
	if d, err := slow.Allow(t.Context(), "customer"); d.Allowed || err != nil {
		t.Errorf("a late write was admitted over the quota: %+v (%v)", d, err)
	}
}

func TestAClockThatIsBehindSeesTheRequestsOfOneAhead(t *testing.T) {
	t.Parallel()
	var clock dynamotest.Clock
	db := testdb.New(t)
	ahead := configured(t, db, slidingConfig(1, 2*time.Second, func() time.Time { return clock.Now().Add(time.Second) }))
	_, _ = ahead.Allow(t.Context(), "customer")
	if d, err := configured(t, db, slidingConfig(1, 2*time.Second, clock.Now)).Allow(t.Context(), "customer"); d.Allowed ||
		err != nil {
		t.Errorf("a later request was overlooked: %+v (%v)", d, err)
	}
}

func TestAClockThatIsAheadLeavesTheCountersOfOneBehind(t *testing.T) {
	t.Parallel()
	for _, sliding := range []bool{true, false} {
		var clock dynamotest.Clock
		db := testdb.New(t)
		cfg := limits.Config{Now: clock.Now, Policies: []limits.Policy{
			{Name: "second", Quota: 2, Window: time.Second, Sliding: sliding}, {Name: "hour", Quota: 99, Window: time.Hour},
		}}
		ahead := configured(t, db, cfg)
		_, _ = ahead.AllowN(t.Context(), "customer", 2)
		clock.Advance(1500 * time.Millisecond)
		_, _ = ahead.Allow(t.Context(), "customer")
		cfg.Now = func() time.Time { return clock.Now().Add(-900 * time.Millisecond) }
		if d, err := configured(t, db, cfg).Allow(t.Context(), "customer"); d.Allowed || err != nil {
			t.Errorf("a counter was removed too soon: %+v (%v)", d, err)
		}
	}
}

func TestNewAcceptsOnlyWhatTheEngineDoes(t *testing.T) {
	t.Parallel()
	db := testdb.Embedded(t)
	cfg := limits.Config{Client: db.Client(), Table: db.Tables.Limits}
	for n := range time.Duration(4) {
		cfg.Policies = append(cfg.Policies,
			limits.Policy{Name: n.String(), Quota: 9, Window: (n + 1) * time.Second, Sliding: true})
	}
	for cfg.MaxClockSkew = time.Second; cfg.MaxClockSkew < 3*time.Second; cfg.MaxClockSkew += 100 * time.Millisecond {
		if limiter, err := newShaped(cfg); err == nil {
			if _, err := limiter.Allow(t.Context(), "customer"); err != nil {
				t.Errorf("with a skew of %s: %v", cfg.MaxClockSkew, err)
			}
		}
	}
	if _, err := newShaped(cfg); err == nil || !strings.Contains(err.Error(), "319 operators") {
		t.Errorf("got %v", err)
	}
}
