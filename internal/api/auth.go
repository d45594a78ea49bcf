package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/pkg/limits"
)

// authenticated admits the callers who have a live API key, and quota left in the budget.
func (s *server) authenticated(budget limits.Middleware, next http.Handler) http.Handler {
	limited := budget.Wrap(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		budget.Limiter.SetPolicyHeader(w.Header())
		caller, err := s.auth.Authenticate(r.Context(), bearerToken(r))
		switch {
		case errors.Is(err, accounts.ErrBadKey):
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

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(strings.TrimSpace(r.Header.Get("Authorization")), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func callerOf(ctx context.Context) accounts.Caller { return stateOf(ctx).caller }
