package idempotency

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"letsrealty.io/api/pkg/internal/skipped"
	"letsrealty.io/api/pkg/internal/web"
)

// Wrap returns next behind the guard. It calls next at most once for a request, as middleware must. If a condition that
// next staged fails, the key is released and the answer is 503, so that the caller's retry reads the data again.
//
// Wrap panics if the guard has no [Config.Scope].
func (g *Guard) Wrap(next http.Handler) http.Handler { return g.wrap(next.ServeHTTP, 1) }

// WrapWithReruns is like [Guard.Wrap], but calls f again when a condition that it staged fails, up to [Config.MaxRuns]
// times. Give it your own handler and never a router, because routers do not expect a second call.
func (g *Guard) WrapWithReruns(f func(http.ResponseWriter, *http.Request)) http.Handler {
	return g.wrap(f, g.cfg.MaxRuns)
}

// Serve is [Guard.Wrap] for adapters of frameworks whose handlers return an error. An error from next drops the staged
// writes. If next has also written a status of 400 or above, that response is sent. Otherwise Serve writes nothing,
// counts the request as a 500, and returns the error for the framework to answer.
func (g *Guard) Serve(
	w http.ResponseWriter,
	r *http.Request,
	next func(http.ResponseWriter, *http.Request) error,
) error {
	return g.serve(w, r, next, 1)
}

type handler = func(http.ResponseWriter, *http.Request) error

func (g *Guard) wrap(f http.HandlerFunc, maxRuns int) http.Handler {
	if g.cfg.Scope == nil {
		panic("idempotency: Wrap needs Config.Scope")
	}
	next := func(w http.ResponseWriter, r *http.Request) error { //nolint:unparam // serve needs this signature
		f(w, r)
		return nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = g.serve(w, r, next, maxRuns) // it only returns next's error
	})
}

// An exchange is an attempt whose work is an HTTP handler.
type exchange struct {
	*attempt
	next handler
	w    http.ResponseWriter
	r    *http.Request
	body []byte
}

// mountKey is the context key under which a guard notes the Idempotency-Key of the request that it is serving.
type mountKey struct{ guard *Guard }

// keyHeaderOf joins repeated header lines as a gateway would, so that a key reads the same behind one.
func keyHeaderOf(r *http.Request) string { return strings.Join(r.Header.Values(KeyHeader), ",") }

func (g *Guard) serve(w http.ResponseWriter, r *http.Request, next handler, maxRuns int) error {
	// A guard can be mounted on a router and again on one of its groups. The outer mount does the work.
	isMountedTwice := r.Context().Value(mountKey{g}) == keyHeaderOf(r)
	if isMountedTwice || !g.cfg.guards(r.Method) {
		return next(w, r)
	}
	x := &exchange{attempt: g.newAttempt(r.Context()), next: next, w: w, r: r}
	x.work = x.callHandler
	x.maxRuns = maxRuns
	x.onPanic = x.endingOf(response{status: http.StatusInternalServerError})

	end := ending{outcome: Failed, err: errPanicked}
	defer func() {
		if x.runs == 0 {
			skipped.Report(r.Context())
		}
		g.cfg.Observe(r, x.report(end))
	}()
	if err := x.readRequest(); err != nil {
		end = ending{outcome: Invalid, err: err}
	} else {
		// The work goes on when the caller hangs up, so that the retry finds a result.
		end = x.execute(context.WithoutCancel(r.Context()))
	}
	return x.respond(end)
}

// buffersBody tells whether the body must be read in advance, to compare it or to give it to a rerun.
func (x *exchange) buffersBody() bool { return keyHeaderOf(x.r) != "" || x.maxRuns > 1 }

func (x *exchange) callHandler(ctx context.Context) ending {
	r := x.r.WithContext(context.WithValue(ctx, mountKey{x.Guard}, keyHeaderOf(x.r)))
	if x.buffersBody() {
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(x.body))
	}
	if x.claim != nil {
		// A stored response must suit every retry, whichever encodings that retry accepts.
		r.Header.Set("Accept-Encoding", "identity")
	}
	defer web.RemoveUploads(x.r, r)

	w := newRecorder(x.w)
	err := x.next(w, r)
	end := x.onPanic
	switch {
	case err != nil && w.status < http.StatusBadRequest:
		end.workErr = err
	case w.status == 0:
		end.err = errNoResponse
	default:
		end = x.endingOf(w.response(x.w.Header(), x.cfg.KeepHeaders))
	}
	return end
}

// endingOf decides from a response's status whether to store it or to release the key.
func (x *exchange) endingOf(res response) ending {
	// These redirects ask for the same request, with the same key, at another address.
	isResend := res.status == http.StatusTemporaryRedirect || res.status == http.StatusPermanentRedirect
	isSuccess := res.status < http.StatusBadRequest && !isResend
	isStoredError := slices.Contains(x.cfg.KeepStatuses, res.status) ||
		(x.cfg.KeepServerErrors && res.status >= http.StatusInternalServerError)
	if isSuccess || isStoredError {
		return ending{outcome: Executed, response: res}
	}
	return ending{outcome: Released, response: res}
}

// respond sends the answer. It returns the handler's error if that is left for the framework to answer.
func (x *exchange) respond(end ending) error {
	if end.workErr != nil {
		return end.workErr
	}
	header := x.w.Header()
	if end.outcome == Replayed {
		header.Set(ReplayedHeader, "true")
	}
	if end.err == nil {
		end.response.writeTo(x.w)
		return nil
	}
	if location := end.response.header.Get("Location"); location != "" {
		header.Set("Location", location)
	}
	answer := x.answerTo(end.err)
	if answer.Status == http.StatusServiceUnavailable || answer.Code == CodeInFlight {
		header.Set("Retry-After", "1")
	}
	x.cfg.WriteError(x.w, x.r, &answer)
	return nil
}
