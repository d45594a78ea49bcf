package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/platform/each"
)

// The sets of key scopes that a route can accept.
var (
	fullKeys      = []accounts.Scope{accounts.Full}
	readingKeys   = []accounts.Scope{accounts.Full, accounts.Read}
	ingestingKeys = []accounts.Scope{accounts.Full, accounts.Ingest}
	allKeys       = []accounts.Scope{accounts.Full, accounts.Read, accounts.Ingest}
)

func scopeNames(scopes []accounts.Scope) []string {
	return each.Map(scopes, func(s accounts.Scope) string { return string(s) })
}

// withinScope answers 403 unless the caller's key has one of the scopes. It runs before the idempotency guard, so a
// refusal neither reads nor stores an idempotency record.
func withinScope(scopes []accounts.Scope, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if scope := callerOf(r.Context()).Key.Scope; !slices.Contains(scopes, scope) {
			newProblem(codeForbidden, fmt.Sprintf("This key has the scope %s. Use a key with the scope %s.",
				scope, strings.Join(scopeNames(scopes), " or "))).write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// checkSource returns a 403 problem if the caller's key is restricted to a different source.
func checkSource(ctx context.Context, source string) error {
	if own := callerOf(ctx).Key.Source; own != "" && own != strings.TrimSpace(source) {
		return newProblem(codeForbidden, fmt.Sprintf("This key may only send the source %q.", own))
	}
	return nil
}
