# shellcheck shell=sh
suite ./test/compat TestRecordsAndCursors
without "the stored hash of a secret" internal/accounts/secret.go \
	's/Sum256(\[\]byte(secret))/Sum256([]byte(secret + "."))/' "status 401"

suite ./internal/accounts TestRollsThatOverlap
without "the condition on a roll" internal/accounts/roll.go \
	's/"#secret_hash = :read_hash"/"#secret_hash = :read_hash OR attribute_exists(pk)"/' "the secrets are"

suite ./internal/api TestAKeyInALoop
without "checking a key's limit before the agency's" internal/api/budgets.go \
	's/l.keyMiddleware().Wrap(agencyOnly)/l.agency.Wrap(l.keyMiddleware().Wrap(next))/' "RateLimit"
