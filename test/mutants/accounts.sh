# shellcheck shell=sh
suite ./test/compat TestRecordsAndCursors
without "the stored hash of a secret" internal/accounts/secret.go \
	's/Sum256(\[\]byte(secret))/Sum256([]byte(secret + "."))/' "status 401"

suite ./internal/accounts TestRollsThatOverlap
without "the condition on a roll" internal/accounts/roll.go \
	's/"#secret_hash = :read_hash"/"#secret_hash = :read_hash OR attribute_exists(pk)"/' "the secrets are"

suite ./internal/api TestAKeyInALoop
without "checking a key's limit before the agency's" internal/api/budgets.go \
	's/keyThenAgency := key.Wrap(agencyOnly)/keyThenAgency := agency.Wrap(key.Wrap(next))/' "RateLimit"

suite ./internal/api TestALoopAgainstAnExhausted
without "skipping a key's limit once the agency's is exhausted" internal/api/budgets.go \
	's/case l.isKnownExhausted(r):/case false:/' "RateLimit"

suite ./internal/cli/agencies TestADeletionLeavesNothing
without "waiting for running requests before deleting an agency" internal/cli/agencies/delete.go \
	's/accounts.RevocationDelay + api.Timeout/accounts.RevocationDelay - api.Timeout\/2/' "items still hold"

suite ./internal/cli/agencies TestADeletionCutShort
without "emptying a deleted agency's compressed webhook responses" internal/cli/agencies/responses.go \
	's/if r.GzipBody != nil/if false/' "the tables after the deletion"

suite ./internal/cli/restore TestARestoreDoesNotBringBack
without "deleting an agency again after a restore" internal/cli/restore/restore.go \
	's/r.repeatDeletions, r.migrate/r.migrate/' "items still hold"
