#!/bin/sh
# Mutation tests: plants each bug that test/mutants lists, and requires a test to report that very bug.
#
# Usage: mutants.sh [--check] [TEXT]
#   --check  run no test; only check that each edit still matches its file
#   TEXT     plant only the bugs whose name contains TEXT
#
# The bugs are planted in a build overlay, so the source files never change.
set -eu
action=plant
if [ "${1:-}" = --check ]; then
	action=accept
	shift
fi
only=${1:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# suite PACKAGE TEST chooses the test that must catch the bugs that follow. TEST is a pattern for go test -run.
suite() {
	package=$1 test=$2
}

# without NAME FILE SED-SCRIPT EXPECTED-MESSAGE describes one bug.
without() {
	name=$1 file=$2 edit=$3 expected=$4
	case $name in *"$only"*) ;; *) return ;; esac
	# Every worker reads the whole list. The worker that creates a bug's folder takes that bug.
	number=$((number + 1))
	dir=$work/$number
	mkdir "$dir" 2>/dev/null || return 0

	if ! sed "$edit" "$file" >"$dir/mutant.go" || cmp -s "$file" "$dir/mutant.go"; then
		fail "the edit no longer matches $file"
	else
		$action
	fi
}

accept() {
	: >"$dir/passed"
}

fail() {
	echo "without $name: $1" | tee "$dir/failed"
}

plant() {
	printf '{"Replace": {"%s": "%s"}}' "$PWD/$file" "$dir/mutant.go" >"$dir/overlay.json"
	# GOFLAGS also reaches the builds that a test starts.
	if GOFLAGS="$(go env GOFLAGS) -overlay=$dir/overlay.json" \
		go test -vet=off -count=1 -failfast -timeout 5m -run "$test" "$package" >"$dir/log" 2>&1; then
		fail "NOT caught by $test"
	elif grep -q "$expected" "$dir/log"; then
		echo "without $name: caught: $(grep -o "${expected}[^:]*" "$dir/log" | head -n 1 | cut -c 1-100)"
		accept
	else
		fail "the run failed, but not with \"$expected\":
$(head -n 12 "$dir/log" | cut -c 1-200)"
	fi
}

worker() {
	number=0
	# An edit to a DynamoDB expression must keep every placeholder in use, so that the engine still accepts it.
	for list in test/mutants/*.sh; do
		# shellcheck source=/dev/null
		. "./$list"
	done
}

# A rebuild is mostly one package after another, so one worker alone would leave processors idle.
workers=
for _ in $(seq "$(getconf _NPROCESSORS_ONLN)"); do
	worker &
	workers="$workers $!"
done
for pid in $workers; do
	wait "$pid"
done

total=$(find "$work" -name mutant.go | grep -c . || true)
passed=$(find "$work" -name passed | grep -c . || true)
echo
echo "$passed of $total mutants passed."
find "$work" -name failed -exec head -n 1 {} \;
[ "$total" -gt 0 ] && [ "$passed" -eq "$total" ]
