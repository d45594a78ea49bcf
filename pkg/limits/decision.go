package limits

import (
	"slices"
	"time"
)

// A Decision is the answer to one request.
type Decision struct {
	// Allowed tells whether the request was admitted and counted.
	Allowed bool
	// Policy is the tightest: one with nothing left, or too little for a refused cost, and of several the last to
	// recover; otherwise the one with the smallest share of its quota left when the request arrived. A tie goes to
	// the longer window, and then to the smaller share left after the request. It is the zero Policy if all are [Unlimited].
	Policy Policy
	// Remaining is what Policy has left after this request. If it is above 0, a request that costs 1 would be
	// admitted. After a refusal it is the largest cost that would.
	Remaining int
	// Reset is the time until Policy has its whole quota again. For a sliding policy that has nothing left or has
	// refused, it is the time until a request that costs 1, or the refused one, fits.
	Reset time.Duration
	// Violated names the policies that refused the request.
	Violated []string
	// Remembered tells that the refusal needed no call to DynamoDB.
	Remembered bool
	// Local tells that the process counted the request by itself, under [Middleware.FailOpen].
	Local bool
	// Policies are those that applied to the key, without the unlimited ones, if [Config.Quotas] is set.
	Policies []Policy
}

// A standing is how one policy stands after a request.
type standing struct {
	Decision
	// blocks tells that the policy would refuse the next request.
	blocks bool
	// onArrival is what the policy had left before the request.
	onArrival int
}

// admitted reports on a request whose costs are already in the tally.
func admitted(d demand, t tally, now time.Time) Decision {
	next := demand{policies: d.policies, costs: slices.Repeat([]int{1}, len(d.policies))}
	decision := tightest(next, t, now, d.costs)
	decision.Allowed, decision.Violated = true, nil
	return decision
}

// refused reports on a request that does not fit the tally.
func refused(d demand, t tally, now time.Time) Decision {
	decision := tightest(d, t, now, make([]int, len(d.policies)))
	if d.isUniform() {
		for i, p := range d.policies {
			decision.Remaining = min(decision.Remaining, max(p.Quota-t[i].usedIn(p, p.slotAt(now)), 0))
		}
	}
	return decision
}

// tightest reports on the policy that most holds back the next request. spent is what this one took.
func tightest(next demand, t tally, now time.Time, spent []int) Decision {
	worst := standing{Decision: Decision{Remaining: Unlimited}}
	var violated []string
	for i, p := range next.policies {
		if p.isUnlimited() {
			continue
		}
		room := p.Quota - t[i].usedIn(p, p.slotAt(now))
		s := standing{
			Decision:  Decision{Policy: p, Remaining: max(room, 0)},
			blocks:    room < next.costs[i],
			onArrival: max(room, 0) + spent[i],
		}
		if s.blocks {
			s.Reset, violated = t[i].waitUntil(p, now, p.Quota-next.costs[i]), append(violated, p.Name)
		} else {
			s.Reset = t[i].waitUntil(p, now, 0)
		}
		if worst.Policy == (Policy{}) || s.tighterThan(worst) {
			worst = s
		}
	}
	worst.Violated = violated
	return worst.Decision
}

func (s standing) tighterThan(other standing) bool {
	switch {
	case s.blocks != other.blocks:
		return s.blocks
	case s.blocks && s.Reset != other.Reset:
		return s.Reset > other.Reset
	case !s.blocks && s.shareOnArrival() != other.shareOnArrival():
		return s.shareOnArrival() < other.shareOnArrival()
	case !s.blocks && s.Policy.Window == other.Policy.Window:
		return float64(s.Remaining)/float64(s.Policy.Quota) < float64(other.Remaining)/float64(other.Policy.Quota)
	}
	return s.Policy.Window > other.Policy.Window
}

// shareOnArrival can be compared with ==, because equal fractions round to the same float.
func (s standing) shareOnArrival() float64 { return float64(s.onArrival) / float64(s.Policy.Quota) }
