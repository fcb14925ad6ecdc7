# shellcheck shell=sh disable=SC2154 # run.sh sources this, and sets the rest
# The sections that compare latency, and that check how far it can be trusted.

pinned() { taskset -c "$first_cpu" "$@"; }

# Its mean, not its best. Small pages, since with -H it may rewrite the system's settings.
multichase_ns() { pinned multichase -a -n 2 -m "$1" | awk '{ print $1 }'; }

our_latency() { record "$row" numalens "$(ours latency --cpus "$first_cpu" --pages small --size "$size")"; }
their_latency() { record "$row" multichase "$(multichase_ns "$their_size")"; }

section_latency() {
    if on_path multichase; then
        for size in 16k 256k 4m 1g; do
            row=latency,$size their_size=$size
            target within "$row" 10 ns
            in_turn our_latency their_latency
        done
        # It touches one line in four, so only this pair asks as much of the L3.
        row=latency,4m-of-lines size=4m their_size=16m
        target shown "$row" - ns
        in_turn our_latency their_latency
    fi
    # MLC has another method, and so no target.
    if on_path mlc; then
        target shown idle-latency - ns
        record idle-latency numalens "$(ours latency --cpus "$first_cpu")"
        record idle-latency mlc \
            "$(mlc --idle_latency -e -r -c"$first_cpu" | awk '/^Each iteration/ { print $(NF - 1) }')"
    fi
}

# Twenty quiet runs, each followed by one with a busy loop on the measuring CPU. Done once.
section_trust() {
    [ "$round" -eq 1 ] || return 0
    target spread repeated 5 ns
    target limit quiet-runs-flagged 1 of-20
    target limit busy-runs-wrong 0 of-20
    flagged=0 wrong=0
    for round in $(seq 20); do
        quiet=$(ours latency --cpus "$first_cpu")
        if [ "$round" -le 10 ]; then
            record repeated numalens "$quiet"
            ! on_path multichase || record repeated multichase "$(multichase_ns 1g)"
        fi
        taskset -c "$first_cpu" sh -c 'while :; do :; done' &
        spinner=$!
        busy=$(ours latency --cpus "$first_cpu")
        kill "$spinner"
        spinner=
        [ -n "$quiet" ] || flagged=$((flagged + 1))
        last_quiet=${quiet:-${last_quiet:-$busy}}
        [ -z "$busy" ] || awk "BEGIN { exit ($busy / $last_quiet - 1) ^ 2 > 0.15 ^ 2 }" ||
            wrong=$((wrong + 1))
    done
    round=1
    record quiet-runs-flagged numalens "$flagged"
    record busy-runs-wrong numalens "$wrong"
}

# stand_in_sweep WHO COMMAND...
stand_in_sweep() {
    who=$1
    shift
    start_ns=$(date +%s%N)
    pinned "$@" -W 5 -N 5 -t 64M 2>"$work/$who"
    record lat_mem_rd,time "$who" "$((($(date +%s%N) - start_ns) / 1000000))e-3"
    for rung in 16k=0.01562 256k=0.25000 4m=4.00000 64m=64.00000; do
        record "lat_mem_rd,${rung%=*}" "$who" "$(awk -v size="${rung#*=}" '$1 == size { print $2 }' "$work/$who")"
    done
}

our_sweep() { stand_in_sweep numalens "$numalens" lat_mem_rd; }

# Without ENOUGH, its calibration may settle on a second for each repetition.
their_sweep() { stand_in_sweep lat_mem_rd env ENOUGH=100000 lat_mem_rd; }

section_stand_ins() {
    target limit lat_mem_rd,time 6 s
    if ! on_path lat_mem_rd; then
        our_sweep
        return
    fi
    for size in 16k 256k 4m 64m; do
        target within "lat_mem_rd,$size" 15 ns
    done
    in_turn our_sweep their_sweep
    target limit lat_mem_rd,other-sizes 0 rows
    record lat_mem_rd,other-sizes numalens \
        "$(awk '/^[0-9]/ { print $1 }' "$work/numalens" "$work/lat_mem_rd" | sort | uniq -u | wc -l)"
}
