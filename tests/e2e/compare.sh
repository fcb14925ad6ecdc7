#!/bin/sh
# diff and fleet, on files.
. "$(dirname "$0")/../support/harness.sh"
corpus=${NUMALENS_CORPUS:-$tests/../../shared/corpus}
hosts=$work/hosts
mkdir "$hosts"
"$MAKE_FLEET" "$hosts" 16 7:1
"$MAKE_FLEET" "$work" 2 2:4
header_is() { expect "the header $1" [ "$(head -n 1 "$work/out")" = "$1" ]; }

run 0 fleet "$hosts"
expect 'the outlier and its cause' grep -qE 'db07: local bandwidth is 4[0-9] % lower than on its 15 peers; it has 8 of 16 channels filled' "$work/out"
expect 'a common finding once' [ "$(grep -c split-l3 "$work/out")" -eq 1 ]
shows 'Hosts  db[01-16]'
run 3 fleet "$hosts" --fail-on problem --ignore channels-unpopulated
run 0 fleet "$hosts"/db0[1-6].json --fail-on advice
run 3 fleet "$hosts"/db0[1-6].json --fail-on note

head -c 5000 "$hosts/db01.json" >"$hosts/cut.json"
jq '.host.taken_at = "2020-01-01T00:00:00Z"' "$hosts/db02.json" >"$hosts/a-old.json"
with_hostile_names <"$hosts/db03.json" >"$hosts/hostile.json"
mkfifo "$hosts/pipe"
ln -s loop "$hosts/loop"
cp "$tests/fixtures/server.xml" "$hosts/other.xml"
run 0 fleet "$hosts" --json -o "$hosts/result.json"
says 'cut.json: line'
run 0 fleet "$hosts" --json
holds '.fleet | .hosts == 18 and .groups[0].range == "db[01-16]" and [.groups[].outliers[] | .host, .causes[]] == ["db07", "channels"]'
holds '[.fleet.left_out[].name | sub(".*/"; "")] | sort == ["a-old.json", "cut.json", "loop", "pipe", "result.json"]'
cp "$work/out" "$work/saved.json"
run 0 topo --from "$work/saved.json" --json
same_as "$work/saved.json"
run 0 fleet "$hosts" --format csv
shows "ordinary,\"'=1+1\"\""
shows 'outlier,db07,'
header_is 'status,host,hardware,summary,causes,findings,local_bandwidth_gbs,slowest_node_bandwidth_gbs,local_latency_ns,slowest_node_latency_ns,remote_bandwidth_gbs,remote_latency_ns,read_bandwidth_gbs,rdma_bandwidth_gbs,verdict'
expect 'causes, findings and figures in their columns' grep -qE '^outlier,db07,"[^"]*","[^"]*",channels,[a-z0-9 -]+(,[0-9.]+){6},,,problems$' "$work/out"
expect 'a reason in the summary column' grep -qE '^left-out,[^,]*a-old.json,,a newer snapshot of host db02 [^,]*,{11}$' "$work/out"
expect 'a row for each host and each file left out' [ "$(wc -l <"$work/out")" -eq 24 ]
refuses 2 'found no host' fleet "$hosts/cut.json"
refuses 2 'either files and directories, or --hosts' fleet
refuses 2 '--save needs --hosts' fleet "$hosts" --save "$work"
refuses 2 'has no prometheus format' fleet "$hosts" --format prometheus

run 0 diff "$work/db1.json" "$work/db2.json"
shows 'added: numa=off'
shows '8 -> 1'
expect 'the new finding' grep -qE 'New +PROBLEM .*numa-off' "$work/out"
expect 'the sum of the nodes' grep -qE 'local, total .* times worse' "$work/out"
expect 'no verdict on one node of eight against the only node' grep -qE 'node 0 to 0 .* no verdict' "$work/out"
run 0 diff "$hosts/db01.json" "$hosts/db01.json" --json
holds '.diff | .changes == [] and ([.measurements[].points[].verdict] | unique) == ["same"]'
run 0 diff "$hosts/db03.json" "$hosts/hostile.json" --format csv
shows "hardware,model,Processor,Made-up 32-core processor,\"'=1+1"
header_is 'section,key,label,before,after,unit,ratio,noise,verdict'
expect 'figures in their columns' grep -qE '^figures,latency-matrix,[^,]+,([0-9.]+),\1,ns,1,0.05,doubtful$' "$work/out"
refuses 2 'needs two inputs' diff "$work/db1.json"
refuses 2 'cannot read' diff "$work/db1.json" "$work/absent"

if [ -d "$corpus" ]; then
    run 0 diff "$corpus"/perftest/epyc7763-write-*-socket.txt
    expect '2.07 times at 8 MiB' grep -qE '^ +8 MiB .* 2[.]07 times' "$work/out"
    run 0 diff "$corpus"/perftest/epyc7763-write-*-socket.txt --json
    holds '[.diff.measurements[] | has("local")] == [false]'
    cp "$work/out" "$work/compared.json"
    run 0 diff "$work/compared.json" "$work/compared.json"
    run 0 diff "$corpus"/mlc/broadwell-cod-4n-v3.1a.txt "$corpus"/mlc/icelake-2s-v3.10-no-prefetch-control.txt
    shows 'not comparable'
    run 0 fleet "$corpus" --json
    holds '.fleet.hosts > 50 and [.fleet.groups[].outliers[]] == []'
fi
finish
