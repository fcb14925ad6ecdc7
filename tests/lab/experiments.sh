#!/bin/sh
# Each experiment's threads and pages, as the kernel shows them while it runs.
. "$(dirname "$0")/../support/guest.sh"

boot two-socket <<'END'
trace=/sys/kernel/tracing
mount -t tracefs tracefs $trace
echo 'comm == "numalens"' >$trace/events/sched/sched_process_exit/filter
echo 1 >$trace/events/sched/sched_process_exit/enable

# watched NAME ARGUMENT...: runs numalens, and saves the CPUs on which its threads ended and the
# nodes that had pages of a bound buffer. It runs again if it ended before any page was seen.
watched() {
    name=$1
    shift
    for _ in 1 2 3 4 5; do
        : >$trace/trace
        numalens "$@" --force --json >"$name.out" 2>"$name.err" &
        while grep -s -e ' bind:' -e ' stack' /proc/$!/numa_maps; do :; done >pages
        wait $!
        echo $? >"$name.status"
        grep -v "pid=$! " $trace/trace | sed -n 's/.* \[00\([0-9]\)\] .*/\1/p' | sort -u |
            paste -sd , >"$name.cpus"
        grep ' bind:' pages | grep -o ' N[0-9]=' | tr -d ' N=' | sort -u | paste -sd , >"$name.nodes"
        ! grep -q . "$name.nodes" || break
    done
}
across='--cpus 2-3 --memory-nodes 0'
watched by_cpu latency --by-cpu $across
watched distribution latency --distribution --size 32M $across
watched loaded latency --loaded --size 8M $across
watched scaling bandwidth --scaling --size 8M $across
watched sweep bandwidth --sweep --size 64K --threads 2 $across
watched c2c c2c $across
watched mix bandwidth --mix --size 8M
watched all_pairs c2c --all
END

# placed NAME CPUS NODES: no thread or page was seen elsewhere, and some were seen.
placed() {
    recall "$1"
    holds '.measurements[0] | .conditions.placement_verified and .incomplete == false and (.points | length > 0)'
    expect "threads on CPUs $2 only" grep -qxE "([$2],?)+" "$work/steps/$1.cpus"
    expect "pages on nodes $3 only" grep -qxE "([$3],?)+" "$work/steps/$1.nodes"
}

placed by_cpu 23 0
holds '[points[] | [.cpu, .memory_node]] == [[2, 0], [3, 0]]'
placed distribution 23 0
holds 'points | all(.cpu_node == 1 and .memory_node == 0 and (.cpus == "2" or .cpus == "3"))'
placed loaded 23 0
holds 'points | all(.cpus == "2-3" and .memory_node == 0)'
placed scaling 23 0
holds '[points[] | [.threads, .cpu_node, .memory_node]] == [[1, 1, 0], [2, 1, 0]]'
placed sweep 23 0
holds 'points | all(.cpus == "2-3" and .memory_node == 0)'
placed c2c 23 0
holds '[points[] | [.cpu_a, .cpu_b]] == [[2, 3]]'
placed mix 0-3 01
holds 'points | all(.cpus == "0-3")'
expect 'all four CPUs' grep -qx 0,1,2,3 "$work/steps/mix.cpus"
expect 'both nodes' grep -qx 0,1 "$work/steps/mix.nodes"
placed all_pairs 0-3 01
holds 'points | length == 6'

boot interleaved <<'END'
step main numalens --force --json --size 8M
END
recall main
holds '[.measurements[].kind] == ["latency-matrix", "latency-by-cpu", "c2c", "bandwidth-matrix"]'
holds '[.measurements[1].points[].cpu / 4 | floor] == [0, 1]'
finish
