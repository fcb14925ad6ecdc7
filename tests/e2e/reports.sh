#!/bin/sh
# The verdict and the views, on saved input.
. "$(dirname "$0")/../support/harness.sh"
uneven=$tests/fixtures/uneven.json

run 0 --from "$uneven"
shows 'PROBLEM  Node 0 has CPUs but no memory'
shows 'the nearest memory is 190 ns away; local memory elsewhere, 110-120 ns'
shows '3 problems. 1 check skipped'
hides 'stale verdict'
hides "$(printf '\033')"
expect 'ASCII in the C locale' [ -z "$(tr -d '\n -~' <"$work/out")" ]
run 0 doctor --verbose --from "$uneven"
shows 'passed   numa-off'
shows 'the L3 groups or the nodes are unknown'
awk '$1 == "passed" || $1 == "skipped" { print $2 } $1 == "PROBLEM" { print $NF }' "$work/out" |
    sort >"$work/rules"
expect 'docs/findings.md to explain exactly the rules' \
    [ "$(sed -n 's/^## \(.*-.*\)$/\1/p' "$tests/../docs/findings.md" | sort)" = "$(cat "$work/rules")" ]

run 3 --from "$uneven" --fail-on problem --json
holds 'problems == ["node-without-memory", "node-memory-uneven", "node-bandwidth-uneven"]'
cp "$work/out" "$work/saved.json"
for command in doctor topo latency bandwidth; do
    run 0 "$command" --json --from "$work/saved.json"
    same_as "$work/saved.json"
done
run 0 --from "$uneven" --fail-on note --ignore node-without-memory:node:0 \
    --ignore node-memory-uneven --ignore node-bandwidth-uneven
run 0 --from "$tests/fixtures/server.xml" --ignore node-without-memory --fail-on advice
run 3 --from "$tests/fixtures/server.xml" --ignore node-without-memory --fail-on note
shows 'only CPUs 0-2'
shows 'Node 1: net ib0; RDMA mlx5_0'

run 0 bandwidth --from "$uneven" --format csv
cat >"$work/expected" <<END
kind,unit,cpu_node,memory_node,size_bytes,value,low,high,disturbed,undersized,threads,pattern,traffic,source
bandwidth-matrix,GB/s,1,1,,20,,,false,false,,,read,fixture
bandwidth-matrix,GB/s,2,2,,40,,,false,false,,,read,fixture
END
same_as "$work/expected"
refuses 2 'no such bandwidth-matrix' bandwidth --from "$uneven" --traffic copy
refuses 2 'no latency-sweep' latency --sweep --from "$uneven"

jq '.machine.model = "\u001b[2Jx"' "$uneven" >"$work/escape.json"
run 0 topo --from "$work/escape.json"
shows '?[2Jx'
finish
