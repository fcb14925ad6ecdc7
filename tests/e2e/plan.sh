#!/bin/sh
# Plans from a file, and programs started under them on this host.
# shellcheck disable=SC2016 # scripts for another shell
. "$(dirname "$0")/../support/harness.sh"
ticket=$tests/fixtures/ticket.txt
cpu=$("$NUMALENS" plan --threads 1 --as cpulist)

run 0 plan --from "$ticket" --threads 2 --nodes 1
shows 'CPUs     2-3'
shows 'Why      2 cores in one'
run 0 plan --from "$ticket" --instances 2 --json
holds '.plan.instances | map([.cpus, .memory_nodes, .memory_policy])
    == [["0-1", "0", "preferred"], ["2-3", "1", "preferred"]]'
cp "$work/out" "$work/saved.json"
run 0 plan --from "$work/saved.json" --instances 2 --json
same_as "$work/saved.json"
run 0 plan --from "$ticket" --instances 2 --instance 1 --memory bind --as docker
shows '--cpuset-cpus=2-3 --cpuset-mems=1'
run 0 plan --from "$ticket" --memory interleave --as taskset
says 'cannot express'
run 0 plan --from "$tests/fixtures/server.xml" --near mlx5_0 --as numactl
shows 'numactl --physcpubind=2 --preferred=0'
refuses 1 'only 4 cores can be used' plan --from "$ticket" --threads 5
refuses 1 'choose a node with --nodes' plan --from "$ticket" --near mlx5_0
refuses 2 '--near: there is no device named no-such-thing' plan --near no-such-thing
refuses 2 '--near: cannot find the device behind /no/such/file: No such file' plan --near /no/such/file
refuses 2 "--near: 'pid:x' does not name a process" plan --near pid:x
refuses 2 '--nodes: node 9 cannot be used' plan --from "$ticket" --nodes 9
run 0 plan --near "pid:$$"

run 0 latency --size 64K --budget 1s --json -o "$work/own.json"
run 0 plan --measurements "$work/own.json" --json
holds '.measurements[0].kind == "latency-matrix"'
jq '.host.name = "elsewhere"' "$work/own.json" >"$work/other.json"
refuses 2 'elsewhere' plan --measurements "$work/other.json"
refuses 2 'it has no host name' plan --measurements "$ticket"
refuses 2 'XML' plan --measurements "$tests/fuzz/crashes/xml-node-without-complete-nodeset"

run 0 run --cpus "$cpu" -- grep -x "Cpus_allowed_list:.$cpu" /proc/self/status
run 7 run sh -c 'exit 7'
run 143 run --threads 1 -- sh -c 'kill $$'
run 0 run echo --threads -- -v
shows '--threads -- -v'
refuses 127 'cannot run no-such-program' run -- no-such-program
refuses 126 'Permission denied' run -- "$ticket"
refuses 125 'cannot be placed' run --threads 8192 -- true
refuses 125 'needs a program' run --threads 1
refuses 125 '--instance' run --instances 2 -- true

# What a program inherits: the environment, ignored and blocked signals, and descriptors.
state='env | grep -v ^_= | sort; grep -E "^Sig(Blk|Ign)" /proc/self/status; ls /proc/self/fd'
attempt sh -c 'trap "" USR1 && exec "$@"' sh sh -c "$state"
cp "$work/out" "$work/direct"
attempt sh -c 'trap "" USR1 && exec "$@"' sh "$NUMALENS" run -- sh -c "$state"
same_as "$work/direct"

attempt "$REFUSE" set_mempolicy "$NUMALENS" run -- true
exits 0
attempt "$REFUSE" set_mempolicy "$NUMALENS" run --memory bind -- true
exits 125
says 'the call is refused'
finish
