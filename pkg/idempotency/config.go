package idempotency

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"
)

// Config describes a [Guard]. Zero values take the stated defaults.
type Config struct {
	// Client is usually a *dynamodb.Client. Required.
	Client Client
	// Table names a table like [TableDefinition]. Required.
	Table string
	// Scope names whose keys a request uses, so that no caller can replay another's
	// response. [Guard.Wrap] requires it. All requests whose scope is empty share one space of keys.
	Scope func(*http.Request) string
	// RequireScope fails a request that has a key and an empty scope with [ErrEmptyScope].
	RequireScope bool
	// RequireKey answers 400 to a guarded request that has no Idempotency-Key.
	RequireKey bool
	// Fingerprint chooses what makes two requests the same, besides their method and path. What it returns takes
	// the place of the query and the body, and is compared as a body is.
	Fingerprint func(r *http.Request, body []byte) []byte
	// TrustReruns vouches that calling the wrapped handler twice for one request reaches your code twice. Without
	// it, a rerun that writes and stages nothing, or answers 404 or 405, is taken for a router that lost its place:
	// the key is freed and the answer is 503.
	TrustReruns bool

	// Methods are guarded; others pass through. The default is POST and PATCH.
	Methods []string
	// Retention is how long a response is kept. The default is 24 hours.
	Retention time.Duration
	// Timeout bounds a request whose context has no earlier deadline, and with it
	// how long a dead attempt blocks its key. The default is 30 s.
	Timeout time.Duration
	// MaxLease is how long after its start work that overruns can keep its key. The default is 15 minutes.
	MaxLease time.Duration
	// StoreTimeout bounds each call to DynamoDB, retries included. The default is 3 s.
	StoreTimeout time.Duration
	// MaxRuns bounds the calls of a handler whose staged writes keep meeting other
	// requests' writes; after the last the answer is 503. The default is 6.
	MaxRuns int
	// MaxBodyBytes bounds a request's body; a larger one gets 413. The default is 1 MiB.
	MaxBodyBytes int64
	// KeepHeaders are replayed besides Content-Type, Content-Encoding and Location.
	KeepHeaders []string
	// KeepServerErrors keeps 5xx responses and panics, and replays them, for handlers
	// that may have acted before they failed. Their staged writes are still dropped.
	KeepServerErrors bool
	// KeepStatuses are error statuses to keep and replay, such as 402 for a declined card. Their staged writes
	// are still dropped.
	KeepStatuses []int

	// WriteError writes the responses that the guard gives in the handler's place,
	// with Retry-After already set where it applies. The default is
	// application/problem+json.
	WriteError func(http.ResponseWriter, *http.Request, *Error)
	// Observe, if set, is told how each guarded request ended, for logs and metrics.
	Observe func(*http.Request, Report)
	// ObserveOperation is Observe for [Do].
	ObserveOperation func(Operation, Report)
	// Now is the clock of leases and expiry. The default is [time.Now].
	Now func() time.Time
}

func (c Config) validate() error {
	switch {
	case c.Client == nil || c.Table == "":
		return errors.New("idempotency: Client and Table are required")
	case slices.ContainsFunc(c.KeepStatuses, func(status int) bool { return status < http.StatusBadRequest }):
		return errors.New("idempotency: KeepStatuses must be 400 or above; lower ones are always kept")
	case c.MaxLease < 0 || c.Retention < 0 || c.Timeout < 0 || c.StoreTimeout < 0 || c.MaxRuns < 0 || c.MaxBodyBytes < 0:
		return errors.New(
			"idempotency: Retention, Timeout, MaxLease, StoreTimeout, MaxRuns and MaxBodyBytes must not be negative",
		)
	}
	return nil
}

func (c Config) withDefaults() Config {
	c.Retention = cmp.Or(c.Retention, 24*time.Hour)
	c.Timeout = cmp.Or(c.Timeout, 30*time.Second)
	c.StoreTimeout = cmp.Or(c.StoreTimeout, 3*time.Second)
	c.MaxLease = cmp.Or(c.MaxLease, 15*time.Minute)
	c.MaxRuns = cmp.Or(c.MaxRuns, 6)
	c.MaxBodyBytes = cmp.Or(c.MaxBodyBytes, 1<<20)
	c.KeepHeaders = slices.Concat([]string{"Content-Type", "Content-Encoding", "Location"}, c.KeepHeaders)
	if len(c.Methods) == 0 {
		c.Methods = []string{http.MethodPost, http.MethodPatch}
	}
	if c.WriteError == nil {
		c.WriteError = writeProblem
	}
	if c.Observe == nil {
		c.Observe = func(*http.Request, Report) {}
	}
	if c.ObserveOperation == nil {
		c.ObserveOperation = func(Operation, Report) {}
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	return c
}
