package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads/lead"
)

// authenticated serves a request only if its API key works, the rate limit admits it, and its agency is not suspended.
func (s *server) authenticated(limit rateLimit, next http.Handler) http.Handler {
	// A suspension is checked after the limit, so that its 403 has the counts that every authenticated response has.
	limited := limit.wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !refuseIfSuspended(w, r) {
			next.ServeHTTP(w, r)
		}
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limit.agency.Limiter.SetPolicyHeader(w.Header())
		caller, err := s.auth.Authenticate(r.Context(), bearerToken(r))
		switch {
		case errors.Is(err, accounts.ErrBadKey):
			if ended, ok := errors.AsType[*accounts.EndedKeyError](err); ok {
				stateOf(r.Context()).logKey(ended.Key)
			}
			w.Header().Set("WWW-Authenticate", "Bearer")
			newProblem(codeUnauthorized, "Send a valid API key in the header Authorization: Bearer <key>.").write(w)
		case err != nil:
			failure(r.Context(), err).write(w)
		default:
			state := stateOf(r.Context())
			state.caller = caller
			state.logKey(caller.Key)
			limited.ServeHTTP(w, r)
		}
	})
}

func refuseIfSuspended(w http.ResponseWriter, r *http.Request) (refused bool) {
	if callerOf(r.Context()).Agency.SuspendedAt == nil {
		return false
	}
	w.Header().Del("Retry-After") // waiting would not help, even if a limit is exhausted too
	newProblem(codeAgencySuspended, "The agency is suspended. Ask the operator of this API to resume it.").write(w)
	return true
}

// onceMigrated answers 503 until the agency's data has been migrated. It runs inside the idempotency guard, so stored
// responses are still replayed in the meantime.
func onceMigrated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !callerOf(r.Context()).Agency.IsMigrated() {
			toProblem(r.Context(), lead.ErrNotMigrated).write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(strings.TrimSpace(r.Header.Get("Authorization")), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func callerOf(ctx context.Context) accounts.Caller { return stateOf(ctx).caller }
