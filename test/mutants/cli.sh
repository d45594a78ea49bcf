# shellcheck shell=sh
suite ./internal/cli/export 'TestEachActivityIsExportedOnceWhereverAMoveFalls/API'
without "an API export's watch for merges" internal/cli/export/source_api.go \
	's/!write.IsMerge() && //' "in the export"
without "an API export's watch for splits" internal/cli/export/source_api.go \
	's/!write.IsSplit() && //' "in the export"
without "an export's later rounds" internal/cli/export/snapshot.go \
	's/if len(outdated) == 0 {/if len(outdated) == 0 || s.round > 0 {/' "in the export"
