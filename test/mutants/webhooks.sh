# shellcheck shell=sh
suite ./test/simulation TestFlakyReceivers
without "the 2xx before an endpoint's cursor moves" internal/webhooks/deliver.go \
	's/result, err := s.send(ctx, change)/done.cursor = changes.CursorAfter(i + 1); &/' "a receiver missed a change"
