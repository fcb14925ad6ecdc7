#!/bin/sh
# Full nodes as people paste them, each with its right result.
. "$(dirname "$0")/../support/harness.sh"
faults=${NUMALENS_FAULTS:-$tests/../../shared/faults}
[ -d "$faults/pressure" ] || skip "no pastes at $faults; NUMALENS_FAULTS names another place"
cd "$faults/pressure" || exit

# only FILE 'ID SEVERITY SUBJECT' [TEXT]...
only() {
    run 0 --json --from "$1.txt"
    holds "[.findings[] | .id, .severity, .subject] | join(\" \") == \"$2\""
    run 0 --from "$1.txt"
    shift 2
    for text; do shows "$text"; done
}
only dmesg-node-oom 'node-oom-kill problem node:1' 'memory policy' --preferred=1 --interleave
only numactl-node-exhausted 'node-memory-exhausted advice node:0' '212 MiB free' '95.2 GiB free' 'numastat -m'
only numastat-counters 'numa-misses advice node:0' '29 % of the allocations meant for node 0'
only numastat-m 'node-memory-exhausted advice node:0' '2 nodes' '251 GiB' '252 GiB' 'full of page cache' \
    drop_caches --interleave
only numastat-p 'process-memory-remote problem pid:5120' '94 %' likely
finish
