#!/bin/sh
# Runs the simulations for many requests: soak.sh FIRST-SEED REQUESTS
#
# A seed replaces the whole process's source of randomness, so episodes cannot run side by side in one process.
# Instead each processor gets a process, with its share of the requests and its own range of seeds.
set -eu
seed=$1
requests=$2
processors=$(getconf _NPROCESSORS_ONLN)
share=$(((requests + processors - 1) / processors))
work=$(mktemp -d)
pids=
# shellcheck disable=SC2086 # a list of process ids
trap 'kill $pids 2>/dev/null; exit 130' INT TERM
trap 'rm -rf "$work"' EXIT

go test -vet=off -c -o "$work/simulation.test" ./test/simulation
cd test/simulation
for n in $(seq 0 $((processors - 1))); do
	GOMAXPROCS=1 "$work/simulation.test" -test.v -test.run '^TestSimulation' \
		-seed $((seed + n * 1000000)) -requests "$share" >"$work/$n.log" 2>&1 &
	pids="$pids $!"
done
status=0
for pid in $pids; do
	wait "$pid" || status=1
done
grep -hv -e '^=== ' -e '^ *--- PASS: .*/' "$work"/*.log
exit $status
