# shellcheck shell=sh
suite ./test/compat TestRecordsAndCursors
without "the stored hash of a secret" internal/accounts/secret.go \
	's/Sum256(\[\]byte(secret))/Sum256([]byte(secret + "."))/' "status 401"
