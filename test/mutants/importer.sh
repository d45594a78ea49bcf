# shellcheck shell=sh
suite ./internal/cli/importer TestTwoLoadsOfOneFile
without "a row's external id" internal/cli/importer/load.go \
	's/= r.externalID, l.importID/= "", l.importID/' "AlreadyLoaded"
