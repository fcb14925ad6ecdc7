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
    # These two have other methods and no target; lat_mem_rd takes over a minute, so it runs once.
    if on_path lat_mem_rd && [ "$round" -eq 1 ]; then
        target shown random,64m - ns
        record random,64m numalens \
            "$(ours latency --cpus "$first_cpu" --pattern random --pages small --size 64m)"
        record random,64m lat_mem_rd \
            "$(ENOUGH=100000 pinned lat_mem_rd -W 5 -N 5 -t 64M 2>&1 | awk '/^64[.]0/ { print $2 }')"
    fi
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
