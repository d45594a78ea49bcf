package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/pkg/idempotency"
)

// We stop work this long before Lambda's deadline, so that there is time left to send a 503.
const answerTime = 250 * time.Millisecond

// state is what the steps of the pipeline have learned about a request.
type state struct {
	caller accounts.Caller
	log    telemetry.Request
}

type stateKey struct{}

func stateOf(ctx context.Context) *state { return ctx.Value(stateKey{}).(*state) }

func (st *state) logKey(key accounts.Key) {
	st.log.AgencyID = key.AgencyID
	st.log.KeyID = key.ID
}

// observed gives a request its id, its deadline and its log line, and turns a panic into a 500.
func (s *server) observed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := s.cfg.Now()
		st := &state{log: telemetry.Request{ID: s.ids.New(ids.Request, start), Start: start, Route: "unmatched"}}
		timeLeft := Timeout
		if deadline, ok := r.Context().Deadline(); ok {
			timeLeft = min(timeLeft, time.Until(deadline))
		}
		ctx, cancel := context.WithTimeout(context.WithValue(r.Context(), stateKey{}, st), timeLeft-answerTime)
		defer cancel()

		out := &responseWriter{ResponseWriter: w}
		out.Header().Set("X-Request-Id", st.log.ID)
		defer func() {
			if value := recover(); value != nil {
				st.log.Panic = describePanic(value)
				if out.status == 0 {
					internalError().write(out)
				}
			}
			st.log.Status = cmp.Or(out.status, http.StatusOK)
			st.log.Duration = s.cfg.Now().Sub(start)
			if st.log.Idempotency.KeyHash == "" {
				st.log.Idempotency.KeyHash = idempotencyKeyHash(st.log.KeyID, r.Header)
			}
			st.log.Code, st.log.BadFields = describeProblem(out.problem)
			st.log.IsIngest = st.log.Route == ingestRoute.pattern()
			s.cfg.Log(ctx, st.log)
		}()
		next.ServeHTTP(out, r.WithContext(ctx))
	})
}

// idempotencyKeyHash returns the hash that the idempotency guard would log for a request, or "" if the request has no
// valid Idempotency-Key. It lets an operator find a request that was refused before it reached the guard.
func idempotencyKeyHash(keyID string, header http.Header) string {
	values := header.Values(idempotency.KeyHeader)
	if keyID == "" || len(values) == 0 {
		return ""
	}
	key, err := idempotency.ParseKey(strings.Join(values, ","))
	if err != nil {
		return ""
	}
	return idempotency.KeyHash(keyID, key)
}

// fieldName matches names that look like a JSON field. Other names are not logged: a caller can send any text as a
// field's name, including personal data.
var fieldName = regexp.MustCompile(`^[a-z][a-zA-Z_]{0,29}(\.[a-z][a-zA-Z_]{0,29})?(\[\d\d?\])?$`)

func describeProblem(body []byte) (code string, badFields []string) {
	var p struct {
		Code   string
		Errors []FieldError
	}
	if len(body) == 0 || json.Unmarshal(body, &p) != nil {
		return "", nil
	}
	for _, e := range p.Errors {
		switch {
		case strings.HasPrefix(e.Field, "metadata."):
			e.Field = "metadata"
		case !fieldName.MatchString(e.Field):
			e.Field = "(other)"
		}
		badFields = append(badFields, e.Field)
	}
	return p.Code, slices.Compact(badFields)
}

// describePanic logs only the type of a panic's value, because the value itself might hold a caller's data.
func describePanic(value any) string {
	if fault, ok := value.(runtime.Error); ok {
		return fmt.Sprintf("%v\n%s", fault, debug.Stack())
	}
	return fmt.Sprintf("%T\n%s", value, debug.Stack())
}

// spelledHeaders maps net/http's spelling of a header to the spelling in its standard, which is what we send.
var spelledHeaders = map[string]string{
	"Ratelimit": "RateLimit", "Ratelimit-Policy": "RateLimit-Policy", "X-Ratelimit-Limit": "X-RateLimit-Limit",
	"X-Ratelimit-Remaining": "X-RateLimit-Remaining", "X-Ratelimit-Reset": "X-RateLimit-Reset",
	"Www-Authenticate": "WWW-Authenticate", "Etag": "ETag",
}

type responseWriter struct {
	http.ResponseWriter
	status int
	// problem is the body of an error, for the log.
	problem []byte
}

func (w *responseWriter) WriteHeader(status int) {
	if w.status != 0 {
		return
	}
	w.status = status
	header := w.Header()
	for canonical, spelled := range spelledHeaders {
		if values := header[canonical]; values != nil {
			delete(header, canonical)
			header[spelled] = values
		}
	}
	if status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *responseWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if w.status >= http.StatusBadRequest {
		w.problem = append(w.problem, p...)
	}
	return w.ResponseWriter.Write(p)
}
