package idempotency

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
)

// Wrap returns next behind the guard. It panics if the guard has no [Config.Scope].
//
// Wrap the handler itself where you can, and not a router. The guard calls next again when a staged condition
// fails, which routers do not expect: see [Config.TrustReruns].
func (g *Guard) Wrap(next http.Handler) http.Handler {
	if g.cfg.Scope == nil {
		panic("idempotency: Wrap needs Config.Scope")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains(g.cfg.Methods, r.Method) {
			next.ServeHTTP(w, r)
			return
		}
		x := &exchange{attempt: g.newAttempt(r.Context(), g.cfg.Timeout), next: next, w: w, r: r}
		defer func() { g.cfg.Observe(r, x.report) }()
		if err := x.readRequest(); err != nil {
			x.conclude(ending{outcome: Invalid, err: err})
			x.writeError(err)
			return
		}
		x.work, x.onPanic = x.callHandler, x.judge(response{status: http.StatusInternalServerError})
		// The work goes on when the caller hangs up, so that the retry finds a result.
		x.respond(x.execute(context.WithoutCancel(r.Context())))
	})
}

// An exchange is an attempt whose work is an HTTP handler.
type exchange struct {
	*attempt
	next http.Handler
	w    http.ResponseWriter
	r    *http.Request
	body []byte
	// bodyWasClosed tells that earlier middleware closed the body.
	bodyWasClosed bool
	// awaited is the recorder of a run to which echo may still write an error.
	awaited *recorder
}

func (x *exchange) callHandler(ctx context.Context) result {
	r := x.r.Clone(ctx)
	r.Body = io.NopCloser(bytes.NewReader(x.body))
	w := &recorder{response: response{header: x.w.Header().Clone()}}
	// Gin's AbortWithStatus goes past the recorder, and makes gin's own writer send whatever status it has: 200,
	// unless it has been told another.
	if _, isGin := x.w.(interface{ WriteHeaderNow() }); isGin {
		w.early = x.w
	}
	x.next.ServeHTTP(w, r)

	isSilent := w.status == 0
	hasStaged := ctx.Value(runKey{}).(*run).hasStaged()
	switch {
	case x.report.Runs > 1 && !x.cfg.TrustReruns &&
		((isSilent && !hasStaged) || w.status == http.StatusNotFound || w.status == http.StatusMethodNotAllowed):
		return result{verdict: failed, err: ErrUntrustedRerun}
	case isSilent && writesErrorsLater(x.w) && hasStaged:
		return result{verdict: failed, err: errNoResponse}
	case isSilent && writesErrorsLater(x.w):
		x.awaited = w
		return result{verdict: undecided, response: response{status: http.StatusOK, header: w.header}}
	}
	w.WriteHeader(http.StatusOK)
	return x.judge(w.response)
}

// judge tells what a handler's status means for its key.
func (x *exchange) judge(res response) result {
	isServerError := res.status >= http.StatusInternalServerError
	switch {
	case res.status < http.StatusBadRequest:
		return result{verdict: succeeded, response: res}
	case slices.Contains(x.cfg.KeepStatuses, res.status), isServerError && x.cfg.KeepServerErrors:
		return result{verdict: failedForGood, response: res}
	case isServerError:
		return result{verdict: failed, response: res}
	}
	return result{verdict: rejected, response: res}
}

func (x *exchange) respond(res response, err error) {
	if x.report.Outcome == Replayed {
		x.w.Header().Set(ReplayedHeader, "true")
	}
	maps.Copy(x.w.Header(), res.header)
	switch {
	case err != nil:
		x.writeError(err)
	case x.awaited != nil:
		x.awaitLateError(res)
	default:
		x.w.WriteHeader(res.status)
		_, _ = x.w.Write(res.body) // fails only if the caller has gone, and then the retry replays
	}
}

func (x *exchange) writeError(err error) {
	answer := answerTo(err)
	_, isRefusal := errors.AsType[refusal](err)
	if answer.Status == http.StatusServiceUnavailable || (answer.Status == http.StatusConflict && !isRefusal) {
		x.w.Header().Set("Retry-After", "1")
	}
	x.cfg.WriteError(x.w, x.r, &answer)
}
