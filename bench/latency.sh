# shellcheck shell=sh disable=SC2154 # run.sh sources this, and sets the rest
# The sections that compare latency, and that check how repeatable it is.

pinned() { taskset -c "$first_cpu" "$@"; }

# multichase's mean, not its best. It uses small pages, because -H may change the system's settings.
multichase_ns() { pinned multichase -a -n 2 -m "$@" | awk '{ print $1 }'; }

our_latency() {
    record "$row" numalens "$(ours latency --cpus "$first_cpu" --pages small --size "$size" --pattern "$pattern")"
}

# By default multichase uses one line in four, and so fills less of a cache than its size says. When
# it uses all, a prefetcher hides a quarter of L3's latency, unless the whole buffer is shuffled.
their_latency() {
    if [ "$pattern" = random ]; then set -- -s 64 -T "$size"; fi
    record "$row" multichase "$(multichase_ns "$size" "$@")"
}

section_latency() {
    for size in 16k 256k 4m 1g; do
        row="latency at $size" pattern=random
        [ "$size" != 1g ] || pattern=windowed
        target within "$row" 10 ns "$(if_missing multichase)"
        ! on_path multichase || in_turn our_latency their_latency
    done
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

# Twenty pairs of back-to-back runs of the main job. For the loss, the second run's figures are made
# a quarter worse. This section runs in the first round only.
section_reruns() {
    [ "$round" -eq 1 ] || return 0
    target limit 'reruns, pairs with a false change' 1 'of 20'
    target limit 'reruns, loss of latency not found' 1 'of 20'
    target limit 'reruns, loss of bandwidth not found' 1 'of 20'
    target limit 'reruns, figures outside the interval' 10 %
    "$numalens" --json -o "$work/after.json"
    for _ in $(seq 20); do
        mv "$work/after.json" "$work/before.json"
        "$numalens" --json -o "$work/after.json"
        jq '.measurements[] |= ((if .unit == "ns" then 4 / 3 else 3 / 4 end) as $loss
            | .points[] |= ((.value, .low, .high) *= $loss))' "$work/after.json" >"$work/worse.json"
        for second in after worse; do "$numalens" diff "$work/before.json" "$work/$second.json" --json; done
    done | jq -rs '[.[].diff] as $all | [$all[range(0; length; 2)]] as $same | [$all[range(1; length; 2)]] as $worse
        | def missed($kind): [$worse[] | select(any(.measurements[] | select(.kind == $kind).points[]; .verdict == "worse") | not)] | length;
        [([$same[] | select(.changes != [] or any(.measurements[].points[]; .verdict | IN("better", "worse")))] | length),
         missed("latency-matrix"), missed("bandwidth-matrix"),
         ([$same[].measurements[].points[] | select(.verdict != "doubtful")
           | if .after.value < .before.low or .after.value > .before.high then 100 else 0 end] | add / length)] | @tsv' >"$work/reruns"
    read -r changed latency bandwidth outside <"$work/reruns"
    record 'reruns, pairs with a false change' numalens "$changed"
    record 'reruns, loss of latency not found' numalens "$latency"
    record 'reruns, loss of bandwidth not found' numalens "$bandwidth"
    record 'reruns, figures outside the interval' numalens "$outside"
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
