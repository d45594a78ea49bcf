package limits_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

// admissions is the model: a plain list of what was admitted, and when by the deciding instance's clock.
type admissions []struct {
	at   time.Time
	cost int
}

// fullest returns the most that was admitted in any window that contains the instant. A sliding window is made
// longer by the slack.
func (list admissions) fullest(p limits.Policy, instant time.Time, slack time.Duration) (most int) {
	starts := []time.Time{instant}
	length := p.Window + slack
	for _, a := range list {
		if !a.at.After(instant) && instant.Sub(a.at) < length {
			starts = append(starts, a.at)
		}
	}
	if !p.Sliding {
		seconds := int64(p.Window / time.Second)
		starts, length = []time.Time{time.Unix(instant.Unix()/seconds*seconds, 0)}, p.Window
	}
	for _, start := range starts {
		total := 0
		for _, a := range list {
			if !a.at.Before(start) && a.at.Sub(start) < length {
				total += a.cost
			}
		}
		most = max(most, total)
	}
	return most
}

func TestEveryKindMatchesAListOfAdmissions(t *testing.T) {
	t.Parallel()
	db := testdb.Embedded(t)
	runs := 0
	rapid.Check(t, func(t *rapid.T) {
		var clock dynamotest.Clock
		var policies []limits.Policy
		for _, seconds := range rapid.SliceOfNDistinct(rapid.SampledFrom([]time.Duration{1, 2, 3, 120}), 1, 3, rapid.ID).Draw(t, "windows") {
			policies = append(policies, limits.Policy{
				Name: seconds.String(), Window: seconds * time.Second,
				Quota: rapid.IntRange(3, 12).Draw(t, "quota"), Sliding: rapid.Bool().Draw(t, "sliding"),
			})
		}
		runs++
		losing := false
		lose := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			if losing {
				losing = false
				return dynamotest.LoseReply(c, send)
			}
			return send()
		}
		skews := rapid.SliceOfN(rapid.Int64Range(0, int64(time.Second)), 1, 3).Draw(t, "skews")
		var instances []*limits.Limiter
		for _, skew := range skews {
			limiter, err := newShaped(limits.Config{
				Client: db.QuickClient(lose), Table: db.Tables.Limits, Budget: fmt.Sprint(runs), Policies: policies,
				Now: func() time.Time { return clock.Now().Add(time.Duration(skew)) },
			})
			if err != nil {
				t.Fatal(err)
			}
			instances = append(instances, limiter)
		}

		var list admissions
		var promised struct {
			from time.Time
			cost int
		}
		for range 20 {
			clock.Advance(time.Duration(rapid.IntRange(0, 700).Draw(t, "gap")) * time.Millisecond)
			which := rapid.IntRange(0, len(instances)-1).Draw(t, "instance")
			cost := rapid.IntRange(1, 3).Draw(t, "cost")
			now := clock.Now().Add(time.Duration(skews[which]))
			losing = rapid.IntRange(0, 5).Draw(t, "fault") == 0
			d, err := instances[which].AllowN(t.Context(), "customer", cost)
			if err != nil {
				t.Fatal(err)
			}
			mayAdmit := true
			mustAdmit := true
			for _, p := range policies {
				mayAdmit = mayAdmit && list.fullest(p, now, 0)+cost <= p.Quota
				mustAdmit = mustAdmit && list.fullest(p, now, p.Window/20)+cost <= p.Quota
			}
			if (d.Allowed && !mayAdmit) || (!d.Allowed && mustAdmit) {
				t.Fatalf("got %+v at %s after %v", d, now, list)
			}
			if len(instances) == 1 && !d.Allowed && cost <= promised.cost && !now.Before(promised.from) {
				t.Fatalf("a lone caller who obeyed the last decision was refused: %+v", d)
			}
			promised.from = now
			promised.cost = 1
			switch {
			case !d.Allowed:
				promised.from = now.Add(d.Reset)
				promised.cost = cost
			case d.Remaining == 0:
				promised.from = now.Add(d.Reset)
			}
			if d.Allowed {
				list = append(list, admissions{{at: now, cost: cost}}...)
			}
		}
	})
}
