#!/bin/sh
# queue on this host. It checks the shape of results, never their speed.
. "$(dirname "$0")/../support/harness.sh"

refuses 2 'different CPUs in order' queue --chain 0,0
refuses 2 'different CPUs in order' queue --chain 0,
refuses 2 'CPU 8191 cannot be used' queue --chain 0,8191
refuses 2 'names the CPU of each stage' queue --chain 0,1 --stages 3
refuses 2 'two stages' queue --model route-worker --stages 3
refuses 2 '--items takes' queue --items 0
refuses 2 'has no queue' queue --from "$tests/fixtures/server.xml"

run 0 topo --json
cpus=$(jq -r -L "$tests/support" 'include "snapshot"; .machine.allowed.cpus | ids[:2] | reverse | join(",")' "$work/out")
refuses 1 'needs 2 CPUs, one for each thread' queue --cpus "${cpus%,*}"
case $cpus in *,*) ;; *) finish ;; esac

run 0 queue --cpus "$cpus" --items 300_001 --json
says 'the pipeline model needs 3 CPUs'
holds 'points | map([.model, .ring, .items]) == [["route-worker", "classic", 300001], ["route-worker", "tuned", 300001]]'
cp "$work/out" "$work/saved.json"
run 0 queue --from "$work/saved.json" --json
same_as "$work/saved.json"
run 0 queue --from "$work/saved.json" --format csv
shows ',route-worker,tuned,'
run 0 queue --chain "$cpus" --ring tuned --work 100 --items 1 --json
holds "points | map([.placement, .cpus]) == [[\"chain\", \"$cpus\"]]"

# A run that would take days.
refuses 1 'ran out' queue --chain "$cpus" --items 1000000000000 --work 1000000 --budget 1s
attempt timeout --preserve-status -k 20 -s INT 2 "$NUMALENS" queue --chain "$cpus" --items 1000000000000
exits 130
finish
