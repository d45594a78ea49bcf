package limits

import "time"

// A Decision says whether a request was admitted, and how much its key has left.
type Decision struct {
	// Allowed tells whether the request was admitted and counted.
	Allowed bool
	// Policy is the tightest policy, which Remaining and Reset describe. If some policies have no room, it is the one
	// that recovers last. Otherwise it is the one with the smallest share of its quota left when the request arrived,
	// and a tie goes to the longer window. It is the zero Policy if all are [Unlimited].
	Policy Policy
	// Remaining is what Policy has left after this request. If it is above 0, a request that costs 1 would be
	// admitted. After a refusal, it is the largest cost that would be admitted.
	Remaining int
	// Reset is the time until Policy has its whole quota again. For a sliding policy that has no room, it is the time
	// until the refused request fits, or until a request that costs 1 does.
	Reset time.Duration
	// Violated names the policies that refused the request.
	Violated []string
	// Remembered tells that the request was refused from memory, with no call to DynamoDB.
	Remembered bool
	// Local tells that the request was counted in this process only, under [Middleware.FailOpen].
	Local bool

	// policies are all of the limiter's policies, with the key's quotas.
	policies []Policy
	// at is the date of the decision. It says which slots were charged.
	at time.Time
	// isFull tells that Policy has no room for the refused request, or for the one after an admitted request.
	isFull bool
	// spent is what the request took from Policy.
	spent int
}

// ResetSeconds is Reset as the headers give it. It is rounded up, so that waiting that long is enough.
func (d Decision) ResetSeconds() int {
	return int((d.Reset + time.Second - 1) / time.Second)
}

// admitted returns the decision for a charge that has been added to the counts.
func (ch charge) admitted(after counts, now time.Time) Decision { return ch.report(true, after, now) }

// refused returns the decision for a charge that does not fit the counts.
func (ch charge) refused(c counts, now time.Time) Decision {
	d := ch.report(false, c, now)
	// What the policies have left can be compared only if they count in the same unit.
	for _, cost := range ch.costs {
		if cost != ch.costs[d.Policy.Name] {
			return d
		}
	}
	for _, p := range ch.policies {
		d.Remaining = min(d.Remaining, max(c.left(p, now), 0))
	}
	return d
}

// report makes a decision for each policy, and returns the tightest.
func (ch charge) report(allowed bool, c counts, now time.Time) Decision {
	tightest := Decision{Allowed: allowed, Remaining: Unlimited}
	var violated []string
	for _, p := range ch.policies {
		if !p.isLimited() {
			continue
		}
		left := c.left(p, now)
		d := Decision{Allowed: allowed, Policy: p, Remaining: max(left, 0)}
		nextCost := ch.costs[p.Name]
		if allowed {
			d.spent = ch.costs[p.Name]
			nextCost = 1
		}
		d.isFull = left < nextCost
		if d.isFull {
			d.Reset = c.timeUntilRoom(p, now, nextCost)
		} else {
			d.Reset = c.timeUntilRoom(p, now, p.Quota)
		}
		if d.isFull && !allowed {
			violated = append(violated, p.Name)
		}
		if !tightest.hasPolicy() || d.tighterThan(tightest) {
			tightest = d
		}
	}
	tightest.Violated = violated
	tightest.policies = ch.policies
	tightest.at = now
	return tightest
}

func (d Decision) hasPolicy() bool { return d.Policy != Policy{} }

func (d Decision) tighterThan(other Decision) bool {
	switch {
	case d.isFull != other.isFull:
		return d.isFull
	case d.isFull && d.Reset != other.Reset:
		return d.Reset > other.Reset
	case !d.isFull && d.shareBefore() != other.shareBefore(): // equal fractions round to the same float
		return d.shareBefore() < other.shareBefore()
	case !d.isFull && d.Policy.Window == other.Policy.Window:
		return d.shareAfter() < other.shareAfter()
	}
	return d.Policy.Window > other.Policy.Window
}

func (d Decision) shareBefore() float64 {
	return float64(d.Remaining+d.spent) / float64(d.Policy.Quota)
}

func (d Decision) shareAfter() float64 { return float64(d.Remaining) / float64(d.Policy.Quota) }
