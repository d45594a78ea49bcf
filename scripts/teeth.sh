#!/bin/sh
# Takes out one safeguard at a time, in an overlay, and requires the simulation to notice.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# without NAME FILE SED-SCRIPT EXPECTED-MESSAGE
without() {
	sed "$3" "$2" >"$work/mutant.go"
	if cmp -s "$2" "$work/mutant.go"; then
		echo "the edit for $1 no longer matches $2" >&2
		exit 1
	fi
	printf '{"Replace": {"%s": "%s"}}' "$PWD/$2" "$work/mutant.go" >"$work/overlay.json"
	if go test -overlay "$work/overlay.json" -count=1 -run 'TestSimulation$' ./test/simulation >"$work/log" 2>&1 ||
		! grep -q "$4" "$work/log"; then
		echo "without $1: NOT caught" >&2
		head -n 20 "$work/log" >&2
		exit 1
	fi
	echo "without $1: caught, $(grep -o 'seed [0-9]* failed' "$work/log"): $(grep -o "$4[^:]*" "$work/log" | head -n 1)"
}

# The edits keep every placeholder in use, so that the engine still accepts the expression.
without "the holder check" pkg/idempotency/store.go \
	's/stillHeld = "#s = :s AND #h = :h"/stillHeld = "#s = :s AND (#h = :h OR #h <> :h)"/' "an old holder's"
without "the expiry check" pkg/idempotency/store.go \
	's/OR #e <= :sec OR/OR (#e <= :sec AND #e > :sec) OR/' "effects once the record had expired"
without "the burst condition" pkg/limits/counters.go \
	's/number(int64(p.Quota))/number(int64(max(p.Quota, longestOf(policies).Quota)))/' "a window of 1s admitted"
