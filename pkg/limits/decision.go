package limits

import "time"

// A Decision is the answer to one request.
type Decision struct {
	// Allowed tells whether the request was admitted and counted.
	Allowed bool
	// Policy is the tightest: one with nothing left, and of several the last to
	// recover; otherwise the one with the smallest share of its quota left when the
	// request arrived. A tie goes to the longer window.
	Policy Policy
	// Remaining is the number of requests that Policy has left after this one.
	Remaining int
	// Reset is the time until Policy has its whole quota again.
	Reset time.Duration
	// Violated names the policies that refused the request.
	Violated []string
	// Remembered tells that the refusal needed no call to DynamoDB.
	Remembered bool
}

// decide reports on the counts of each policy's current window. The counts of an
// allowed request include it.
func decide(policies []Policy, counts []int, allowed bool, now time.Time) Decision {
	var tightest Decision
	var violated []string
	for i, p := range policies {
		candidate := Decision{Policy: p, Remaining: max(p.Quota-counts[i], 0), Reset: p.windowEnd(now).Sub(now)}
		if !allowed && candidate.Remaining == 0 {
			violated = append(violated, p.Name)
		}
		if i == 0 || candidate.tighterThan(tightest) {
			tightest = candidate
		}
	}
	tightest.Allowed, tightest.Violated = allowed, violated
	return tightest
}

func (d Decision) tighterThan(other Decision) bool {
	switch spent, otherSpent := d.Remaining == 0, other.Remaining == 0; {
	case spent != otherSpent:
		return spent
	case spent && d.Reset != other.Reset:
		return d.Reset > other.Reset
	case !spent && d.shareOnArrival() != other.shareOnArrival():
		return d.shareOnArrival() < other.shareOnArrival()
	}
	return d.Policy.Window > other.Policy.Window
}

// shareOnArrival can be compared for equality: equal fractions round alike.
func (d Decision) shareOnArrival() float64 {
	return float64(d.Remaining+1) / float64(d.Policy.Quota)
}
