# shellcheck shell=sh
suite ./internal/cli/importer TestTwoLoadsOfOneFile
without "a row's external id" internal/cli/importer/load.go \
	's/ExternalID = r.externalID/ExternalID = ""/' "AlreadyLoaded"
