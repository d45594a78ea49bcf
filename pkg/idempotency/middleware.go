package idempotency

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"

	"letsrealty.io/api/pkg/internal/skipped"
)

// Wrap returns next behind the guard, and calls it at most once for a request, as middleware must. If a condition that
// it staged fails, the key is freed and the answer is 503, so that the caller's retry reads afresh.
//
// It panics if the guard has no [Config.Scope].
func (g *Guard) Wrap(next http.Handler) http.Handler { return g.wrap(next.ServeHTTP, 1) }

// WrapWithReruns is [Guard.Wrap] for a function that may be called again when a condition that it staged fails, up to
// [Config.MaxRuns] times. Give it your own handler, never a router: routers do not expect a second call.
func (g *Guard) WrapWithReruns(f func(http.ResponseWriter, *http.Request)) http.Handler {
	return g.wrap(f, g.cfg.MaxRuns)
}

// Serve is [Guard.Wrap] for adapters of frameworks whose handlers can fail with an error. An error drops the staged
// writes. If next has also written a status of 400 or above, that is the answer. Otherwise it counts as a 500, and
// Serve writes nothing and returns the error, for the framework to answer.
func (g *Guard) Serve(
	w http.ResponseWriter,
	r *http.Request,
	next func(http.ResponseWriter, *http.Request) error,
) (unanswered error) {
	return g.serve(w, r, next, 1)
}

func (g *Guard) wrap(f http.HandlerFunc, maxRuns int) http.Handler {
	if g.cfg.Scope == nil {
		panic("idempotency: Wrap needs Config.Scope")
	}
	next := neverFailing(f)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = g.serve(w, r, next, maxRuns) // it only returns next's error
	})
}

func neverFailing(f http.HandlerFunc) handler {
	return func(w http.ResponseWriter, r *http.Request) error { f(w, r); return nil }
}

type handler = func(http.ResponseWriter, *http.Request) error

func (g *Guard) serve(w http.ResponseWriter, r *http.Request, next handler, maxRuns int) error {
	if !g.cfg.guards(r.Method) {
		return next(w, r)
	}
	x := &exchange{attempt: g.newAttempt(r.Context(), g.cfg.Timeout), next: next, w: w, r: r}
	defer func() {
		if x.report.Runs == 0 {
			skipped.Report(r.Context())
		}
		g.cfg.Observe(r, x.report)
	}()
	if err := x.readRequest(); err != nil {
		x.conclude(ending{outcome: Invalid, err: err})
		x.writeError(err)
		return nil
	}
	x.work, x.maxRuns, x.onPanic = x.callHandler, maxRuns, x.judge(response{status: http.StatusInternalServerError})
	// The work goes on when the caller hangs up, so that the retry finds a result.
	return x.respond(x.execute(context.WithoutCancel(r.Context())))
}

// An exchange is an attempt whose work is an HTTP handler.
type exchange struct {
	*attempt
	next handler
	w    http.ResponseWriter
	r    *http.Request
	body []byte
	// bodyWasClosed tells that earlier middleware closed the body.
	bodyWasClosed bool
}

func (x *exchange) callHandler(ctx context.Context) result {
	r := x.r.Clone(ctx)
	r.Body = io.NopCloser(bytes.NewReader(x.body))
	w := &recorder{response: response{header: x.w.Header().Clone()}}
	// Without ginguard, gin's AbortWithStatus goes past the recorder, and would make gin's own writer send a 200.
	if _, isGin := x.w.(interface{ WriteHeaderNow() }); isGin {
		w.early = x.w
	}
	res := x.onPanic
	switch err := x.next(w, r); {
	case err != nil && w.status < http.StatusBadRequest:
		res.err = workError{err}
	case w.status == 0:
		res.err = ErrNoResponse
	default:
		w.replayed = replayedHeaders(x.w.Header(), w.header, x.cfg.KeepHeaders)
		res = x.judge(w.response)
	}
	return res
}

// judge tells what a handler's status means for its key.
func (x *exchange) judge(res response) result {
	isServerError := res.status >= http.StatusInternalServerError
	switch {
	// These ask for the same request, with the same key, at another address.
	case res.status == http.StatusTemporaryRedirect || res.status == http.StatusPermanentRedirect:
	case res.status < http.StatusBadRequest:
		return result{verdict: succeeded, response: res}
	case slices.Contains(x.cfg.KeepStatuses, res.status), isServerError && x.cfg.KeepServerErrors:
		return result{verdict: failedForGood, response: res}
	case isServerError:
		return result{verdict: failed, response: res}
	}
	return result{verdict: rejected, response: res}
}

func (x *exchange) respond(res response, err error) (unanswered error) {
	if own, ok := errors.AsType[workError](err); ok {
		return own.error
	}
	if x.report.Outcome == Replayed {
		x.w.Header().Set(ReplayedHeader, "true")
	}
	if err != nil {
		if location := res.header.Get("Location"); location != "" {
			x.w.Header().Set("Location", location)
		}
		x.writeError(err)
		return nil
	}
	maps.Copy(x.w.Header(), res.header)
	if x.w.WriteHeader(res.status); len(res.body) > 0 {
		_, _ = x.w.Write(res.body) // fails only if the caller has gone, and then the retry replays
	}
	return nil
}

func (x *exchange) writeError(err error) {
	answer := answerTo(err)
	_, isRefusal := errors.AsType[refusal](err)
	if answer.Status == http.StatusServiceUnavailable || (answer.Status == http.StatusConflict && !isRefusal) {
		x.w.Header().Set("Retry-After", "1")
	}
	x.cfg.WriteError(x.w, x.r, &answer)
}
