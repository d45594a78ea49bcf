# shellcheck shell=sh
suite ./test/compat TestRecordsAndCursors
without "the stored hash of a secret" internal/accounts/secret.go \
	's/Sum256(\[\]byte(secret))/Sum256([]byte(secret + "."))/' "status 401"

suite ./internal/accounts TestRollsThatOverlap
without "the condition on a roll" internal/accounts/roll.go \
	's/"#secret_hash = :read_hash"/"#secret_hash = :read_hash OR attribute_exists(pk)"/' "the secrets are"

suite ./internal/api TestAKeyInALoop
without "checking a key's limit before the agency's" internal/api/budgets.go \
	's/l.keyMiddleware().Wrap(l.agency.Wrap(chargeKey(next)))/l.agency.Wrap(l.keyMiddleware().Wrap(chargeKey(next)))/' "RateLimit"
without "charging a key's limit for a replay" internal/api/budgets.go \
	's/Wrap(chargeKey(next))/Wrap(next)/' "RateLimit\|429"

suite ./internal/api TestARequestThatTheAgencys
without "refunding a key's limit" internal/api/budgets.go \
	'/Estimate: keyCost,/d' "429"

suite ./internal/cli/agencies TestADeletionLeavesNothing
without "waiting for running requests before deleting an agency" internal/cli/agencies/delete.go \
	's/accounts.RevocationDelay + api.Timeout/accounts.RevocationDelay - api.Timeout\/2/' "items still hold"

suite ./internal/cli/agencies TestADeletionCutShort
without "emptying a deleted agency's compressed webhook responses" internal/cli/agencies/responses.go \
	's/if r.GzipBody != nil/if false/' "the tables after the deletion"

suite ./internal/cli/restore TestARestoreDoesNotBringBack
without "deleting an agency again after a restore" internal/cli/restore/restore.go \
	's/r.repeatDeletions, r.migrate/r.migrate/' "items still hold"
