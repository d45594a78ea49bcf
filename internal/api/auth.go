package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/pkg/limits"
)

// authenticated admits the callers who have a live API key, quota left in the budget, and are not suspended.
func (s *server) authenticated(budget limits.Middleware, next http.Handler) http.Handler {
	// A suspension is checked after the limit, so that its 403 has the counts that every authenticated response has.
	limited := budget.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !refuseIfSuspended(w, r) {
			next.ServeHTTP(w, r)
		}
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		budget.Limiter.SetPolicyHeader(w.Header())
		caller, err := s.auth.Authenticate(r.Context(), bearerToken(r))
		switch {
		case errors.Is(err, accounts.ErrBadKey):
			if ended, ok := errors.AsType[*accounts.EndedKeyError](err); ok {
				log := &stateOf(r.Context()).log
				log.AgencyID, log.KeyID = ended.Key.AgencyID, ended.Key.ID
			}
			w.Header().Set("WWW-Authenticate", "Bearer")
			newProblem(codeUnauthorized, "Send a live API key in the header Authorization: Bearer <key>.").write(w)
		case err != nil:
			failure(r.Context(), err).write(w)
		default:
			state := stateOf(r.Context())
			state.caller, state.log.AgencyID, state.log.KeyID = caller, caller.Agency.ID, caller.Key.ID
			limited.ServeHTTP(w, r)
		}
	})
}

func refuseIfSuspended(w http.ResponseWriter, r *http.Request) (refused bool) {
	if callerOf(r.Context()).Agency.SuspendedAt == nil {
		return false
	}
	w.Header().Del("Retry-After") // waiting would not help, even if a limit is spent too
	newProblem(codeAgencySuspended, "The agency is suspended. Ask the operator of this API to resume it.").write(w)
	return true
}

// onceMigrated is inside the guard, so that kept responses are replayed meanwhile.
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
