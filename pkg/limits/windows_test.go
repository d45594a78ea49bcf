package limits

import (
	"testing"
	"time"
)

// The arithmetic needs no engine.
func TestAGreedyCallerGets95PercentOfASlidingQuotaAndNoStretchHasMore(t *testing.T) {
	policies := []Policy{
		{Name: "burst", Quota: 10, Window: time.Second, Sliding: true},
		{Name: "minute", Quota: 300, Window: time.Minute, Sliding: true},
	}
	for _, policies := range [][]Policy{policies[:1], policies} {
		start := time.Unix(1_800_000_059, 999_000_000)
		const length = 21 * time.Minute
		var spent counts
		one := charge{policies: policies, costs: Costs{"burst": 1, "minute": 1}}
		var times []time.Time
		for now := start; now.Sub(start) < length; now = now.Add(7 * time.Millisecond) {
			if one.fits(spent, now) {
				spent = spent.withoutEnded(policies, now)
				spent.add(policies, now, one.costs)
				times = append(times, now)
			}
		}
		for _, p := range policies {
			for i := p.Quota; i < len(times); i++ {
				if stretch := times[i].Sub(times[i-p.Quota]); stretch < p.Window {
					t.Fatalf("%d requests in %s", p.Quota+1, stretch)
				}
			}
		}
		longest := policies[len(policies)-1]
		if share := float64(len(times)) / float64(longest.Quota*int(length/longest.Window)); share < 0.95 {
			t.Errorf("the caller got %.3f of %s", share, longest.Name)
		}
	}
}
