package limits

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxCounters keeps a key's item far below DynamoDB's 400 KB.
const maxCounters = 4000

// A Policy admits Quota requests in each Window.
type Policy struct {
	// Name identifies the policy in headers: printable ASCII without quotes or backslashes.
	Name string
	// Quota is at least 1.
	Quota int
	// Window is a whole number of seconds, and divides the limiter's longest window.
	Window time.Duration
}

func (p Policy) seconds() int64 { return int64(p.Window / time.Second) }

// windowAt numbers the policy's windows from the Unix epoch.
func (p Policy) windowAt(now time.Time) int64 { return now.Unix() / p.seconds() }

func (p Policy) windowEnd(now time.Time) time.Time {
	return time.Unix((p.windowAt(now)+1)*p.seconds(), 0)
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
	for _, p := range policies {
		if err := p.validate(); err != nil {
			return err
		}
	}
	longest := longestOf(policies)
	var counters int64
	for i, p := range policies {
		if slices.ContainsFunc(policies[:i], func(q Policy) bool { return q.Name == p.Name || q.Window == p.Window }) {
			return fmt.Errorf("policy %q repeats the name or the window of another", p.Name)
		}
		if longest.Window%p.Window != 0 {
			return fmt.Errorf("policy %q: its window of %s does not divide the longest, %s", p.Name, p.Window, longest.Window)
		}
		counters += min(int64(longest.Window/p.Window), int64(longest.Quota))
	}
	if counters > maxCounters {
		return fmt.Errorf("the policies need %d counters in one item and at most %d fit: give %q a limiter of its own",
			counters, maxCounters, longest.Name)
	}
	return nil
}
