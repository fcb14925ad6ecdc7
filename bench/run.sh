#!/bin/sh
# Usage: run.sh NUMALENS [ROUNDS]
# Checks the speed targets. Machines drift, so each figure of ours is paired with the peer's from
# the same moment, and only the ratios count. Exits with 1 if a target is missed.
set -eu

numalens=$1
rounds=${2:-7}
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C

case $rounds in '' | *[!0-9]* | 0) echo "bench: ROUNDS must be a number above 0" >&2 && exit 2 ;; esac

# Traffic, the least ratio, and likwid-bench's kernels for it; the fastest of those is the peer.
bandwidth_targets='
read   1.4   load_avx
write  0.97  store_mem_avx store_mem_avx512 store_mem_sse
copy   1.1   copy_mem_avx copy_mem_avx512 copy_mem_sse
triad  1.1   stream_mem_avx_fma stream_mem_avx512 stream_mem_sse
'

# Lines of $work/figures read: row, who, round, value.
record() { [ -z "$4" ] || echo "$1 $2 $3 $4" >>"$work/figures"; }

# Both use the first CPU and 10^9 bytes. A kernel that the processor lacks prints no figure.
likwid_gbs() {
    likwid-bench -t "$1" -w N:1GB:1 -i 12 2>/dev/null </dev/null |
        awk '/^MByte\/s/ { print $2 / 1000 }'
}

numalens_gbs() {
    "$numalens" bandwidth --traffic "$1" --threads 1 --cpus "$first_cpu" --size 1000000000 --json |
        jq '.measurements[0].points[0] | select(.disturbed | not) | .value'
}

# We go first in even rounds and last in odd ones.
bandwidth_round() {
    echo "$bandwidth_targets" | while read -r traffic _ kernels; do
        [ -n "$traffic" ] || continue
        [ $(($1 % 2)) -ne 0 ] || record "$traffic" numalens "$1" "$(numalens_gbs "$traffic")"
        for kernel in $kernels; do
            record "$traffic" "$kernel" "$1" "$(likwid_gbs "$kernel")"
        done
        [ $(($1 % 2)) -eq 0 ] || record "$traffic" numalens "$1" "$(numalens_gbs "$traffic")"
    done
}

# timed ROW ROUND NANOSECONDS-PER-UNIT ARGUMENT...
timed() {
    row=$1 turn=$2 unit_ns=$3
    shift 3
    start_ns=$(date +%s%N)
    /usr/bin/time -f %M -o "$work/kib" "$numalens" "$@" >/dev/null 2>"$work/warnings"
    elapsed_ns=$(($(date +%s%N) - start_ns))
    # A run that skipped an experiment would look faster than it is.
    if grep -q skipped "$work/warnings"; then
        cat "$work/warnings" >&2
        return
    fi
    record "$row" numalens "$turn" "$(awk "BEGIN { print $elapsed_ns / $unit_ns }")"
    record "$row-memory" numalens "$turn" "$(($(cat "$work/kib") / 1024))"
}

first_cpu=$("$numalens" topo --json | jq -r '.machine.allowed.cpus | scan("^[0-9]+")')
"$numalens" topo --json |
    jq -r '.machine | "\(.model) (family \(.cpu_family), model \(.cpu_model)), \(.counts.cpus) CPUs"'

for round in $(seq "$rounds"); do
    echo "bench: round $round of $rounds" >&2
    bandwidth_round "$round"
    timed main-job "$round" 1e9
    timed sweep "$round" 1e9 latency --sweep
    timed topo "$round" 1e6 topo
done

{
    echo "$bandwidth_targets" | awk 'NF { print "ratio", $1, $2, "GB/s" }'
    echo "limit main-job 3 s"
    echo "limit main-job-memory 600 MiB"
    echo "limit sweep 3 s"
    echo "limit topo 30 ms"
} | awk -f "$here/report.awk" "$work/figures" -
