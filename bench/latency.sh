# shellcheck shell=sh disable=SC2154 # run.sh sources this, and sets the rest
# The sections that compare latency, and that check how repeatable it is.

pinned() { taskset -c "$first_cpu" "$@"; }

# multichase's mean, not its best. It uses small pages, because -H may change the system's settings.
multichase_ns() { pinned multichase -a -n 2 -m "$1" | awk '{ print $1 }'; }

our_latency() { record "$row" numalens "$(ours latency --cpus "$first_cpu" --pages small --size "$size")"; }
their_latency() { record "$row" multichase "$(multichase_ns "$their_size")"; }

# compare_latency OUR-SIZE THEIR-SIZE, for the current row.
compare_latency() {
    size=$1 their_size=$2
    ! on_path multichase || in_turn our_latency their_latency
}

section_latency() {
    for size in 16k 256k 4m 1g; do
        row="latency at $size"
        target within "$row" 10 ns "$(if_missing multichase)"
        compare_latency "$size" "$size"
    done
    # multichase uses one line in four, so its 16 MiB fill as much of the L3 as our 4 MiB.
    row='latency at 4m, against 16m'
    target shown "$row" - ns "$(if_missing multichase)"
    compare_latency 4m 16m
    # MLC uses another method, so there is no target.
    row='idle latency, against MLC'
    target shown "$row" - ns "$(if_missing mlc)"
    if on_path mlc; then
        record "$row" numalens "$(ours latency --cpus "$first_cpu")"
        record "$row" mlc \
            "$(mlc --idle_latency -e -r -c"$first_cpu" | awk '/^Each iteration/ { print $(NF - 1) }')"
    fi
}

# Twenty quiet runs, each followed by one with a busy loop on the measuring CPU. A busy run is wrong
# if it is more than 15 % off and not flagged. This section runs in the first round only.
section_trust() {
    [ "$round" -eq 1 ] || return 0
    repeated='latency, spread of 10 runs'
    quiet_flagged='latency, quiet runs flagged'
    busy_wrong='latency, busy runs wrong and unflagged'
    target spread "$repeated" 5 ns
    target limit "$quiet_flagged" 1 'of 20'
    target limit "$busy_wrong" 0 'of 20'
    flagged=0 wrong=0
    for round in $(seq 20); do
        quiet=$(ours latency --cpus "$first_cpu")
        if [ "$round" -le 10 ]; then
            record "$repeated" numalens "$quiet"
            ! on_path multichase || record "$repeated" multichase "$(multichase_ns 1g)"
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
    record "$quiet_flagged" numalens "$flagged"
    record "$busy_wrong" numalens "$wrong"
}

# stand_in_sweep WHO COMMAND...
stand_in_sweep() {
    who=$1
    shift
    start_ns=$(date +%s%N)
    pinned "$@" -W 5 -N 5 -t 64M 2>"$work/$who"
    record 'lat_mem_rd, time of the sweep' "$who" "$((($(date +%s%N) - start_ns) / 1000000))e-3"
    for point in 16k=0.01562 256k=0.25000 4m=4.00000 64m=64.00000; do
        record "lat_mem_rd at ${point%=*}" "$who" "$(awk -v size="${point#*=}" '$1 == size { print $2 }' "$work/$who")"
    done
}

our_sweep() { stand_in_sweep numalens "$numalens" lat_mem_rd; }

# Without ENOUGH, lmbench may choose a whole second for each repetition.
their_sweep() { stand_in_sweep lat_mem_rd env ENOUGH=100000 lat_mem_rd; }

section_stand_ins() {
    target limit 'lat_mem_rd, time of the sweep' 6 s
    for size in 16k 256k 4m 64m; do
        target within "lat_mem_rd at $size" 15 ns "$(if_missing lat_mem_rd)"
    done
    row="lat_mem_rd, sizes that differ from lmbench"
    target limit "$row" 0 sizes "$(if_missing lat_mem_rd)"
    if ! on_path lat_mem_rd; then
        our_sweep
        return
    fi
    in_turn our_sweep their_sweep
    record "$row" numalens \
        "$(awk '/^[0-9]/ { print $1 }' "$work/numalens" "$work/lat_mem_rd" | sort | uniq -u | wc -l)"
}
