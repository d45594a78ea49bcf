# shellcheck shell=sh
suite ./test/simulation TestFlakyReceivers
without "the 2xx before an endpoint's cursor moves" internal/webhooks/run.go \
	's/result, err := r.send(ctx, change)/done.cursor = changes.CursorAfter(i + 1); &/' "a receiver missed a change"
