# shellcheck shell=sh disable=SC2154,SC2086,SC2046 # run.sh sets the variables; lists are several words
# optimize: whether it finds the groups, what looking costs, and whether it keeps what it should.

talkers=$(dirname "$numalens")/tests/talkers_O
sizes='2 3 4 5 6 2 3 4 5 6 3 4 5'
four_chains='mutex:3 mutex:3 mutex:3 mutex:3'

# talk LEVEL ARGUMENT...: its id becomes $spinner, which run.sh ends if it is interrupted.
talk() {
    level=$1
    shift
    "$talkers$level" -c "$work/items" "$@" | cat >"$work/truth"
    spinner=$(jq .pid "$work/truth")
    sleep 0.5
}
hush() { kill $spinner && spinner= && sleep 0.5; }
now_ns() { date +%s%N; }
items() { od -An -v -tu8 "$work/items" | awk '{ sum += $1 + $2 } END { printf "%.0f\n", sum }'; }

# rate_during COMMAND...: the subject's items a second.
rate_during() {
    first=$(items) start_ns=$(now_ns)
    "$@" >/dev/null
    awk "BEGIN { print ($(items) - $first) * 1e9 / ($(now_ns) - $start_ns) }"
}

# Adds the true groups, and those of them that a look gets wrong, to $groups and $wrong.
judge_look() {
    /usr/bin/time -f %e -a -o "$work/seconds" \
        "$numalens" optimize "$(jq .pid "$work/truth")" --tree --dry-run --json >"$work/look"
    groups=$((groups + $(jq '.groups | length' "$work/truth")))
    wrong=$((wrong + $(jq -s '(.[0].groups | map(sort)) - (.[1].sharing.groups | map(.threads)) | length' \
        "$work/truth" "$work/look")))
}
record_wrong() { record "$1" numalens "$(awk "BEGIN { print 100 * $wrong / $groups }")" && groups=0 wrong=0; }

# Two servers, each with its main thread and two I/O threads, under one shell.
start_redis() {
    sh -c 'for n in 1 2; do redis-server --port 0 --unixsocket "$0/redis$n" --save "" --io-threads 3 \
        --io-threads-do-reads yes --pidfile "$0/redis$n.pid" >/dev/null & done; wait' "$work" &
    parent=$!
    sleep 1
    for n in 1 2; do
        redis-benchmark -s "$work/redis$n" -t get -c 50 -l -q >/dev/null 2>&1 &
        spinner="$spinner $! $(cat "$work/redis$n.pid")"
    done
    for n in 1 2; do
        grep -lE '^(redis-server|io_thd)' "/proc/$(cat "$work/redis$n.pid")"/task/*/comm | cut -d / -f 5 | jq -s .
    done | jq -s "{pid: $parent, groups: .}" >"$work/truth"
    sleep 1
}

section_groups() {
    groups=0 wrong=0
    : >"$work/seconds"
    for kind in spin mutex pool eventfd pipe unix tcp; do
        target limit "groups wrong among 60 threads, $kind" 5 %
        for level in 0 2; do
            talk $level -l 4 -i 4 $(for size in $sizes; do echo "$kind:$size"; done)
            judge_look
            hush
        done
        record_wrong "groups wrong among 60 threads, $kind"
    done
    target limit 'groups wrong among 60 processes' 5 %
    for kind in spin mutex; do
        talk 2 -p -l 4 -i 4 $(for size in $sizes; do echo "$kind:$size"; done)
        judge_look
        hush
    done
    record_wrong 'groups wrong among 60 processes'
    target limit 'groups wrong, Java' 5 % "$(if_missing java)"
    if on_path java; then
        java "$here/Pipeline.java" $sizes >"$work/truth" &
        spinner=$!
        until grep -q groups "$work/truth"; do sleep 1; done
        sleep 5
        judge_look
        hush
        record_wrong 'groups wrong, Java'
    fi
    target limit 'groups wrong, Redis' 5 % "$(if_missing redis-server)"
    if on_path redis-server; then
        start_redis
        judge_look
        hush
        record_wrong 'groups wrong, Redis'
    fi
    target limit 'longest look' 3 s
    record 'longest look' numalens "$(sort -n "$work/seconds" | tail -n 1)"
}

# Each true group on one CPU.
pin_by_hand() {
    jq -r '.groups | to_entries[] | "\(.key % 2) \(.value[])"' "$work/truth" |
        while read -r cpu thread; do taskset -cp $((first_cpu + cpu)) "$thread"; done >/dev/null
}

# slowdown ROW: the median of seven looks, each beside as long a time without one.
slowdown() {
    target limit "slowdown while watching, $1" 5 %
    record "slowdown while watching, $1" numalens "$(for _ in $(seq 7); do
        echo "$(rate_during "$numalens" optimize $spinner --dry-run) $(rate_during sleep 2)"
    done | awk '{ print 100 * (1 - $1 / $2) }' | sort -g | sed -n 4p)"
}

section_looks() {
    talk 2 -w 2000 -l 2
    slowdown 'no sleeps'
    hush
    talk 2 $four_chains
    # The scheduler's own choices would change the rate by far more than a look does.
    pin_by_hand
    slowdown 'many sleeps'
    target least 'its sleeps a second' 1 ''
    record 'its sleeps a second' needed 100000
    record 'its sleeps a second' numalens "$("$numalens" optimize $spinner --dry-run --json |
        jq '[.sharing.threads[].sleeps_per_second] | add')"
    hush
}

section_gains() {
    talk 2 $four_chains
    free=$(rate_during sleep 4)
    start_ns=$(now_ns)
    "$numalens" optimize $spinner --json >"$work/look"
    target limit 'four chains, time to keep' 15 s
    record 'four chains, time to keep' numalens "$(awk "BEGIN { print ($(now_ns) - $start_ns) / 1e9 }")"
    target least 'four chains, gain' 0.8 %
    placed=$(rate_during sleep 4)
    pin_by_hand
    by_hand=$(rate_during sleep 4)
    record 'four chains, gain' numalens "$(awk "BEGIN { print 100 * ($placed / $free - 1) }")"
    record 'four chains, gain' 'by hand' "$(awk "BEGIN { print 100 * ($by_hand / $free - 1) }")"
    target shown 'four chains, gain reported' - times
    record 'four chains, gain reported' numalens "$(jq .optimization.gain "$work/look")"
    record 'four chains, gain reported' 'by hand' "$(awk "BEGIN { print $by_hand / $free }")"
    hush
}

# With so much work for each item, both CPUs are full wherever the threads are.
section_ties() {
    talk 2 -w 10000 $four_chains
    kept=0
    for _ in $(seq 20); do
        "$numalens" optimize $spinner --json | jq -e '.optimization | .gain and (.kept | not)' >/dev/null ||
            kept=$((kept + 1))
        "$numalens" optimize $spinner --undo >/dev/null
    done
    target limit 'changes kept without a gain' 1 'of 20'
    record 'changes kept without a gain' numalens $kept
    hush
}

# Three minutes at the usual interval, after the first decision.
section_watch() {
    talk 2 -l 4 -i 4 $(for size in $sizes; do echo "mutex:$size"; done)
    "$numalens" optimize $spinner --watch >"$work/log" &
    watcher=$! spinner="$spinner $!"
    sleep 40
    before_ns=$(cut -d ' ' -f 1 "/proc/$watcher/schedstat")
    sleep 180
    target limit 'optimize --watch, CPU' 0.2 %
    record 'optimize --watch, CPU' numalens "$(awk "{ print (\$1 - $before_ns) / 180e7 }" "/proc/$watcher/schedstat")"
    target limit 'optimize --watch, peak memory' 30 MiB
    record 'optimize --watch, peak memory' numalens "$(awk '/^VmHWM/ { print $2 / 1024 }' "/proc/$watcher/status")"
    hush
}
