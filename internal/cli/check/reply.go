package check

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	generalPolicy = `"burst";q=10;w=1, "minute";q=300;w=60`
	ingestPolicy  = `"ingest";q=60;w=60`
)

// keyPolicy matches the policy that comes before ingestPolicy if the API key has an ingest limit of its own.
var keyPolicy = regexp.MustCompile(`^"key";q=([1-5]?\d);w=60, `)

type reply struct {
	err    error
	status int
	header http.Header
	body   string
}

func (r reply) wantStatus(statuses ...int) error {
	if r.err == nil && !slices.Contains(statuses, r.status) {
		return fmt.Errorf("got status %d, want %d: %.200q", r.status, statuses[0], r.body)
	}
	return r.err
}

func (r reply) wantHeader(name, want string) error {
	if got := r.header.Get(name); got != want {
		return fmt.Errorf("%s is %#q, want %#q", name, got, want)
	}
	return nil
}

func (r reply) wantProblem(status int) error {
	if err := r.wantStatus(status); err != nil {
		return err
	}
	return r.wantHeader("Content-Type", "application/problem+json")
}

// wantCounts checks that both header families describe one of the budget's policies.
func (r reply) wantCounts(policies string) error {
	names := map[int]string{10: "burst", 300: "minute"}
	if policies == ingestPolicy {
		names = map[int]string{60: "ingest"}
		if own := keyPolicy.FindStringSubmatch(r.header.Get("RateLimit-Policy")); own != nil {
			ownQuota, _ := strconv.Atoi(own[1])
			names[ownQuota] = "key"
			policies = own[0] + policies
		}
	}
	if err := r.wantHeader("RateLimit-Policy", policies); err != nil {
		return err
	}
	quota := r.number("X-RateLimit-Limit")
	remaining := r.number("X-RateLimit-Remaining")
	reset := r.number("X-RateLimit-Reset")
	name := names[quota]
	if name == "" || remaining < 0 || remaining >= quota || reset < 1 || reset > 60 {
		return fmt.Errorf("X-RateLimit-Limit, -Remaining and -Reset are missing or fit no policy: %d, %d, %d",
			quota, remaining, reset)
	}
	return r.wantHeader("RateLimit", fmt.Sprintf("%q;r=%d;t=%d", name, remaining, reset))
}

func (r reply) isRefusedByKeysLimit() bool {
	return r.status == http.StatusTooManyRequests && strings.HasPrefix(r.header.Get("RateLimit"), `"key";`)
}

// number is -1 for a header that is missing or not a number.
func (r reply) number(header string) int {
	n, err := strconv.Atoi(r.header.Get(header))
	if err != nil {
		return -1
	}
	return n
}

func (r reply) waitRetryAfter(ctx context.Context) bool {
	seconds := min(max(r.number("Retry-After"), 1), 60)
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
		return true
	case <-ctx.Done():
		return false
	}
}
