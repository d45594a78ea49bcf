package client

import (
	"math"
	"time"
)

// keptForProbes is how many of its last spare requests a bulk caller spreads over the rest of a window.
const keptForProbes = 3

// reserveWait returns how long a bulk caller must wait after a response, to leave a share of the quota to others.
//
// The reserve covers only the rest of the window, so it shrinks as the window runs out. The caller learns what others
// have spent only from its own responses. So it sends without waiting while it has many requests to spare, and spaces
// out the last few. Their responses show how much of the reserve has gone unused, and can still be spent.
func reserveWait(share float64, policy *policyState, reported limitItem) time.Duration {
	wholeReserve := share * float64(policy.quota)
	reserve := math.Ceil(wholeReserve * reported.period.Seconds() / max(policy.window.Seconds(), 1))
	spare := max(reported.count-int(reserve), 0)
	if spare > keptForProbes {
		return 0
	}
	return reported.period / time.Duration(spare+1)
}
