package limits

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Unlimited is the quota that turns a policy off. The policy then counts nothing and is left out of the headers.
const Unlimited = math.MaxInt

// maxQuota is the largest integer that a structured header can hold. Any quota above it is unlimited.
const maxQuota = min(999_999_999_999_999, Unlimited-1)

// A Policy admits Quota requests, or that much cost, in each Window.
type Policy struct {
	// Name identifies the policy in headers. It is printable ASCII without quotes or backslashes.
	Name string
	// Quota is at least 1, or [Unlimited].
	Quota int
	// Window is a whole number of seconds.
	Window time.Duration
	// Sliding makes the quota hold for every stretch of Window, wherever it starts. Otherwise windows are fixed and
	// aligned to the Unix clock: with 10 a second, 10 requests at 0.999 s and 10 more at 1.000 s are all admitted.
	Sliding bool
}

func (p Policy) seconds() int64 { return int64(p.Window / time.Second) }

func (p Policy) isLimited() bool { return p.Quota <= maxQuota }

func (p Policy) slides() bool { return p.Sliding }

func indexOf(policies []Policy, name string) int {
	return slices.IndexFunc(policies, func(p Policy) bool { return p.Name == name })
}

func validatePolicies(policies []Policy) error {
	if len(policies) == 0 {
		return errors.New("at least one policy is required")
	}
	unsafeInHeader := func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }
	for i, p := range policies {
		switch {
		case p.Name == "" || strings.ContainsFunc(p.Name, unsafeInHeader):
			return fmt.Errorf("policy name %q must be printable ASCII without quotes or backslashes", p.Name)
		case p.Quota < 1:
			return fmt.Errorf("policy %q: the quota must be at least 1", p.Name)
		case p.Window < time.Second || p.Window%time.Second != 0:
			return fmt.Errorf("policy %q: the window must be a whole number of seconds, not %s", p.Name, p.Window)
		case indexOf(policies, p.Name) != i:
			return fmt.Errorf("policy %q repeats the name of another", p.Name)
		}
	}
	return nil
}

// policiesOf returns the limiter's policies with the key's own quotas.
func (l *Limiter) policiesOf(ctx context.Context, key string) ([]Policy, error) {
	if key == "" {
		return nil, errors.New("limits: the key is empty, so the request would share its quota with strangers")
	}
	if l.cfg.Quotas == nil {
		return l.cfg.Policies, nil
	}
	quotas, err := l.cfg.Quotas(ctx, key)
	if errors.Is(err, ErrUnavailable) {
		err = errors.New(err.Error()) // the outage of another limiter inside Quotas is not this limiter's outage
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrQuotas, err)
	}
	policies := slices.Clone(l.cfg.Policies)
	for name, quota := range quotas {
		i := indexOf(policies, name)
		if i < 0 {
			return nil, fmt.Errorf("limits: Quotas: there is no policy %q", name)
		}
		if quota < 0 {
			return nil, fmt.Errorf("limits: Quotas: the quota of policy %q must not be negative", name)
		}
		policies[i].Quota = quota
	}
	return policies, nil
}
