package idempotency

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"
)

// Config describes a [Guard]. Client and Table are required, and so is Scope for HTTP. Any other field that is left at
// its zero value takes the stated default.
type Config struct {
	// Client is usually a *dynamodb.Client. Required.
	Client Client
	// Table names a table made from [TableDefinition], or a table of your own. Required.
	Table string
	// Scope returns who sent a request, such as the authenticated customer. Each scope has its own keys, so that no caller
	// can get another caller's response. A request that has a key and an empty scope fails with [ErrEmptyScope].
	// Required, unless the guard is only used for [Do].
	Scope func(*http.Request) string

	// A table of your own.

	// PartitionKey, SortKey and TTLAttribute name the attributes of the table. Its keys must be strings. The defaults
	// are "pk", none and "expires_at".
	PartitionKey, SortKey, TTLAttribute string

	// Which requests are accepted, and when two are the same.

	// Methods lists the HTTP methods to guard. The default is every method but GET, HEAD, OPTIONS and TRACE.
	Methods []string
	// RequireKey answers 400 to a guarded request that has no Idempotency-Key.
	RequireKey bool
	// MaxBodyBytes limits the bodies that the guard must buffer: those of requests with a key, and all bodies under
	// [Guard.WrapWithReruns]. A larger body gets 413. The default is 1 MiB.
	MaxBodyBytes int64
	// Fingerprint chooses what makes two requests the same, besides their method and path. What it returns takes
	// the place of the query and the body, and is compared as a body is.
	Fingerprint func(r *http.Request, body []byte) []byte

	// What is stored.

	// Retention is how long a response is stored. The default is 24 hours.
	Retention time.Duration
	// KeepHeaders lists headers to replay even if they are normally left out, such as Set-Cookie or X-Request-Id, or were
	// set by middleware outside the guard.
	KeepHeaders []string
	// KeepServerErrors stores 5xx responses and panics, and replays them, for handlers
	// that may have acted before they failed. Their staged writes are still dropped.
	KeepServerErrors bool
	// KeepStatuses lists error statuses to store and replay, such as 402 for a declined card. Their staged writes
	// are still dropped.
	KeepStatuses []int

	// Reruns, after a staged condition fails.

	// MaxRuns limits how often [Guard.WrapWithReruns] and [Do] call the work for one request. If the last run cannot
	// commit either, the answer is 503, or [ErrContended]. The default is 6.
	MaxRuns int

	// Time.

	// Timeout gives each request and job a deadline, unless its context has an earlier one. The default is none.
	Timeout time.Duration
	// MaxLease is how long the guard keeps renewing the lease of running work. After that, a retry can take the key over.
	// The default is 15 minutes.
	MaxLease time.Duration
	// StoreTimeout bounds each call to DynamoDB, retries included. The default is 3 s.
	StoreTimeout time.Duration
	// Now is the clock of leases and expiry. The default is [time.Now].
	Now func() time.Time

	// Errors and logs.

	// WriteError writes the responses that the guard gives in the handler's place,
	// with Retry-After already set where it applies. The default is
	// application/problem+json.
	WriteError func(http.ResponseWriter, *http.Request, *Error)
	// Observe is told how each guarded request ended, for logs and metrics. The default logs failures with log/slog.
	Observe func(*http.Request, Report)
	// ObserveOperation is Observe for [Do].
	ObserveOperation func(Operation, Report)
}

func (c Config) validate() error {
	switch {
	case c.Client == nil || c.Table == "":
		return errors.New("idempotency: Client and Table are required")
	case slices.ContainsFunc(c.KeepStatuses, func(status int) bool { return status < http.StatusBadRequest }):
		return errors.New("idempotency: KeepStatuses must be 400 or above; successes are always stored")
	case c.MaxLease < 0 || c.Retention < 0 || c.Timeout < 0 || c.StoreTimeout < 0 || c.MaxRuns < 0 || c.MaxBodyBytes < 0:
		return errors.New(
			"idempotency: Retention, Timeout, MaxLease, StoreTimeout, MaxRuns and MaxBodyBytes must not be negative",
		)
	}
	return nil
}

func (c Config) withDefaults() Config {
	c.Retention = cmp.Or(c.Retention, 24*time.Hour)
	c.StoreTimeout = cmp.Or(c.StoreTimeout, 3*time.Second)
	c.MaxLease = cmp.Or(c.MaxLease, 15*time.Minute)
	c.MaxRuns = cmp.Or(c.MaxRuns, 6)
	c.MaxBodyBytes = cmp.Or(c.MaxBodyBytes, 1<<20)
	if c.WriteError == nil {
		c.WriteError = writeProblem
	}
	if c.Observe == nil {
		c.Observe = func(r *http.Request, report Report) { report.logFailure(r.Context()) }
	}
	if c.ObserveOperation == nil {
		c.ObserveOperation = func(_ Operation, report Report) { report.logFailure(context.Background()) }
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	return c
}

func (c Config) guards(method string) bool {
	if len(c.Methods) > 0 {
		return slices.Contains(c.Methods, method)
	}
	return !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace}, method)
}
