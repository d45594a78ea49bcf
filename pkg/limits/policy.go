package limits

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Unlimited is the quota that leaves a policy out of the decision and the headers. Nothing is counted in it.
const Unlimited = math.MaxInt

// maxQuota is the largest integer that a structured header can hold. Any quota above it is unlimited.
const maxQuota = min(999_999_999_999_999, Unlimited-1)

// A Policy admits Quota requests, or that much cost, in each Window.
type Policy struct {
	// Name identifies the policy in headers: printable ASCII without quotes or backslashes.
	Name string
	// Quota is at least 1, or [Unlimited].
	Quota int
	// Window is a whole number of seconds.
	Window time.Duration
	// Sliding makes the quota hold for every stretch of Window, wherever it starts. Otherwise windows are fixed and
	// aligned to the Unix clock: with 10 a second, 10 requests at 0.999 s and 10 more at 1.000 s are all admitted.
	Sliding bool
}

// slicesPerWindow is how finely a sliding window is cut. A request counts for up to one slice longer than the window,
// so a greedy caller gets 20/21 of the quota.
const slicesPerWindow = 20

// A policy has one counter for each slot. The slots of a fixed policy are its windows, and those of a sliding
// policy its slices. They are numbered from the Unix epoch.
func (p Policy) slotLength() time.Duration {
	if p.Sliding {
		return p.Window / slicesPerWindow
	}
	return p.Window
}

func (p Policy) slotAt(t time.Time) int64 { return t.UnixMilli() / p.slotLength().Milliseconds() }

func (p Policy) slotStart(slot int64) time.Time {
	return time.UnixMilli(slot * p.slotLength().Milliseconds())
}

// reach is the number of later slots to which a request also adds its cost. In a sliding policy each counter thus
// holds the total of the window that ends in its slot, and no sum is needed to decide.
func (p Policy) reach() int64 {
	if p.Sliding {
		return slicesPerWindow
	}
	return 0
}

// lookahead is the number of later counters that must also have room, because an instance whose clock is ahead
// may have added to them and not to the current one.
func (p Policy) lookahead(skew time.Duration) int64 {
	return min(int64((skew+p.slotLength()-1)/p.slotLength()), p.reach())
}

func (p Policy) seconds() int64 { return int64(p.Window / time.Second) }

func (p Policy) isUnlimited() bool { return p.Quota > maxQuota }

func limitedOf(policies []Policy) []Policy {
	if !slices.ContainsFunc(policies, Policy.isUnlimited) {
		return policies
	}
	return slices.DeleteFunc(slices.Clone(policies), Policy.isUnlimited)
}

func indexOf(policies []Policy, name string) int {
	return slices.IndexFunc(policies, func(p Policy) bool { return p.Name == name })
}

func (p Policy) validate() error {
	unsafeInHeader := func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }
	switch {
	case p.Name == "" || strings.ContainsFunc(p.Name, unsafeInHeader):
		return fmt.Errorf("policy name %q must be printable ASCII without quotes or backslashes", p.Name)
	case p.Quota < 1:
		return fmt.Errorf("policy %q: the quota must be at least 1", p.Name)
	case p.Window < time.Second || p.Window%time.Second != 0:
		return fmt.Errorf("policy %q: the window must be a whole number of seconds, not %s", p.Name, p.Window)
	}
	return nil
}

func longestOf(policies []Policy) Policy {
	return slices.MaxFunc(policies, func(a, b Policy) int { return cmp.Compare(a.Window, b.Window) })
}

func validatePolicies(policies []Policy) error {
	if len(policies) == 0 {
		return errors.New("at least one policy is required")
	}
	for i, p := range policies {
		if err := p.validate(); err != nil {
			return err
		}
		if indexOf(policies[:i], p.Name) >= 0 {
			return fmt.Errorf("policy %q repeats the name of another", p.Name)
		}
	}
	return nil
}

// withQuotas returns a copy of the policies, with the quotas that the map has for their names.
func withQuotas(policies []Policy, quotas map[string]int) ([]Policy, error) {
	policies = slices.Clone(policies)
	for name, quota := range quotas {
		i := indexOf(policies, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no policy %q", name)
		}
		if quota < 0 {
			return nil, fmt.Errorf("policy %q: the quota must not be negative", name)
		}
		policies[i].Quota = quota
	}
	return policies, nil
}
