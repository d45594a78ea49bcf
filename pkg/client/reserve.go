package client

import (
	"math"
	"time"
)

// keptForProbes is how many spare requests a bulk caller spreads over the rest of a window.
const keptForProbes = 3

// reserveWait returns how long a bulk caller must wait after a response, to leave others a share of the policy.
//
// The reserve is that share of what the rest of the window is worth, so it shrinks as the window runs out. Only a
// response says what others have spent, and each costs a request. So the caller spends freely while it has many to
// spare, and spaces out the last few, whose responses then show how much of the reserve has gone unused.
func reserveWait(share float64, policy *policyState, reported limitItem) time.Duration {
	reserve := math.Ceil(share * float64(policy.quota) * reported.period.Seconds() / max(policy.window.Seconds(), 1))
	spare := max(reported.count-int(reserve), 0)
	if spare > keptForProbes {
		return 0
	}
	return reported.period / time.Duration(spare+1)
}
