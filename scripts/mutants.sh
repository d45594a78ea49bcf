#!/bin/sh
# Plants one bug at a time, in a build overlay, and requires a suite to report that very bug.
# Usage: mutants.sh [TEXT]   With TEXT, only the bugs whose name contains it are planted.
set -eu
only=${1:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# suite PACKAGE TEST chooses the test that must catch the bugs that follow.
suite() {
	package=$1 test=$2
}

# without NAME FILE SED-SCRIPT EXPECTED-MESSAGE
without() {
	case $1 in *"$only"*) ;; *) return ;; esac
	sed "$3" "$2" >"$work/mutant.go"
	if cmp -s "$2" "$work/mutant.go"; then
		echo "the edit for $1 no longer matches $2" >&2
		exit 1
	fi
	printf '{"Replace": {"%s": "%s"}}' "$PWD/$2" "$work/mutant.go" >"$work/overlay.json"
	# GOFLAGS also reaches the builds that a test starts.
	if GOFLAGS="-overlay=$work/overlay.json" go test -vet=off -count=1 -failfast -run "$test" "$package" >"$work/log" 2>&1 ||
		! grep -q "$4" "$work/log"; then
		echo "without $1: NOT caught" >&2
		head -n 20 "$work/log" >&2
		exit 1
	fi
	echo "without $1: caught: $(grep -o "$4[^:]*" "$work/log" | head -n 1 | cut -c 1-100)"
}

# Edits to a DynamoDB expression keep every placeholder in use, so that the engine still accepts it.
for list in test/mutants/*.sh; do
	# shellcheck source=/dev/null
	. "./$list"
done
