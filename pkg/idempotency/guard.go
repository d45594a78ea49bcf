package idempotency

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"
)

// A Guard makes the handlers that it wraps safe to retry. It is safe for concurrent use.
type Guard struct {
	cfg   Config
	store store
}

// New checks the configuration and returns a Guard. It makes no call.
func New(cfg Config) (*Guard, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	cfg = cfg.withDefaults()
	return &Guard{
		cfg:   cfg,
		store: store{client: cfg.Client, table: cfg.Table, retention: cfg.Retention, timeout: cfg.StoreTimeout, now: cfg.Now},
	}, nil
}

// Wrap returns next behind the guard. It fits any router's middleware chain.
func (g *Guard) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains(g.cfg.Methods, r.Method) {
			next.ServeHTTP(w, r)
			return
		}
		x := &exchange{Guard: g, next: next, w: w, r: r, report: Report{Outcome: Failed}}
		defer func() { g.cfg.Observe(r, x.report) }()
		if invalid := x.readRequest(); invalid != nil {
			x.refuse(Invalid, *invalid)
			return
		}

		// A caller who hangs up must not strand a claim or a commit half way.
		detached := context.WithoutCancel(r.Context())
		x.deadline = time.Now().Add(g.cfg.Timeout)
		if deadline, ok := r.Context().Deadline(); ok && deadline.Before(x.deadline) {
			x.deadline = deadline
		}
		// The end of the request's time is set aside to commit, and the end of that to answer.
		reserve := min(time.Until(x.deadline)/5, g.cfg.StoreTimeout)
		finish, cancelFinish := context.WithDeadline(detached, x.deadline.Add(-reserve/4))
		defer cancelFinish()
		work, cancelWork := context.WithDeadline(detached, x.deadline.Add(-reserve))
		defer cancelWork()
		x.serve(work, finish)
	})
}

// readRequest reads the key and the body.
func (x *exchange) readRequest() *Error {
	lines := x.r.Header.Values(KeyHeader)
	var key string
	var err error
	if len(lines) > 0 {
		if key, err = parseKey(lines); err != nil {
			return &Error{http.StatusBadRequest, CodeInvalidKey, err.Error() + "."}
		}
	}
	if x.r.Body != nil {
		x.body, err = io.ReadAll(http.MaxBytesReader(x.w, x.r.Body, x.cfg.MaxBodyBytes))
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &Error{http.StatusRequestEntityTooLarge, CodeBodyTooLarge, fmt.Sprintf("The body must not exceed %d bytes.", tooLarge.Limit)}
	}
	if err != nil {
		return &Error{http.StatusBadRequest, CodeUnreadableBody, "The body did not arrive whole. Send the request again."}
	}
	if key != "" {
		x.hold = &hold{id: recordID(x.cfg.Scope(x.r), key), holder: rand.Text(), fingerprint: fingerprint(x.r, x.body)}
		if bytes.HasPrefix(x.body, []byte("\uFEFF")) {
			x.bytewise = fingerprintIgnoring("", x.r, x.body)
		}
	}
	return nil
}
