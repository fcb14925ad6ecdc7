#!/bin/sh
# trial, with programs whose figures are known.
# shellcheck disable=SC2016 # expanded by the program under trial
. "$(dirname "$0")/../support/harness.sh"

# shellcheck disable=SC2317 # called through expect
is_gone() { [ -s "$1" ] && ! kill -0 "$(cat "$1")" 2>/dev/null; }
await() {
    for _ in $(seq 100); do
        "$@" && return
        sleep 0.1
    done
    return 1
}

refuses 2 'needs a program' trial
refuses 2 'needs a --metric' trial --higher-is-better -- true
refuses 2 'grep -E' trial --metric '(' -- true
refuses 2 'from 5 to 1000' trial --rounds 2 -- true
refuses 1 'cannot run ./absent' trial -- ./absent
refuses 1 'exited with 7 after saying: no config' trial -- sh -c 'echo no config >&2; exit 7'
refuses 1 'signal 9' trial -- sh -c 'kill -9 $$'
refuses 1 'found no number' trial --metric 'tps (.*)' -- echo finished
refuses 1 "might misread the line 'real 0m1.234s'" trial --metric 'real(.*)' -- echo real 0m1.234s
refuses 2 'needs a running server' trial --migrate -- true

run 0 trial --rounds 5 --metric 'tps (.*)' --json -- sh -c 'cat; seq 50000; printf "tps 1\rtps 42"'
holds 'points | length >= 2 and all(.value == 42 and .samples == 5 and (.standing == "best" or .standing == "tied"))'
cp "$work/out" "$work/saved.json"
run 0 --from "$work/saved.json"
shows 'No difference'

# A long command and a long metric are saved whole, and a shell reads the same words back.
long=$(seq -f "it's \"word\" \$%g;" 400 | tr -d '\n')
metric="tps ([0-9]+)$(seq -f "|it's not %g" 100 | tr -d '\n')"
printf '<%s>' sh -c 'echo tps 42' "$long" >"$work/words"
run 0 trial --rounds 5 --metric "$metric" --json -- sh -c 'echo tps 42' "$long"
holds ".measurements[0].conditions.metric == \"$metric\""
attempt sh -c "printf '<%s>' $(jq -r '.measurements[0].conditions.command' "$work/out")"
same_as "$work/words"

# Nothing is left behind: not after a hang, a daemon, Ctrl-C, or our own death.
stubborn='trap "" TERM; setsid sleep 300 & echo $! >"$0"; sleep 300'
refuses 1 'did not finish within 500 ms' trial --timeout 500ms -- sh -c "$stubborn" "$work/hung"
expect 'the hung run to be gone' is_gone "$work/hung"
run 0 trial --rounds 5 -- sh -c 'setsid sleep 300 & echo $! >"$0"' "$work/daemon"
says 'they were killed when it ended'
expect 'the daemon to be gone' is_gone "$work/daemon"
for signal in INT KILL; do
    "$NUMALENS" trial -- sh -c "$stubborn" "$work/$signal" >/dev/null 2>&1 &
    started=$!
    await [ -s "$work/$signal" ]
    kill -s $signal $started
    wait $started
    started=
    expect "nothing to outlive SIG$signal" await is_gone "$work/$signal"
done

[ "$(nproc)" -gt 1 ] || finish
run 0 trial --threads 1 --rounds 5 --metric '.*' -- nproc
expect 'a pinned placement to win' grep -qE 'numalens run --cpus [0-9]+ -- CMD' "$work/out"
run 0 trial --threads 1 --rounds 5 --metric '.*' --higher-is-better -- nproc
shows 'Winner: unpinned'
run 1 trial --threads 1 --rounds 5 --json -- sh -c '[ "$(nproc)" -gt 1 ]'
says 'is left out because the program failed: it exited with 1'
holds '.measurements[0].incomplete and (points | map([.placement, .standing]) == [["unpinned", null]])'

# A running server is placed, and the program is its load.
export TMPDIR="$work"
all=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
server=$("$SUBJECT" 2 0 1 &)
started=$server
# shellcheck disable=SC2317 # called through expect
is_back() { [ "$(cat "/proc/$server"/task/*/status | awk '/^Cpus_allowed_list/ { print $2 }' | uniq)" = "$all" ]; }
note='awk "/^Cpus_allowed_list/ { print \$2 }" /proc/self/status "/proc/$0/status" | xargs >>"$1"'
run 0 trial --pid "$server" --rounds 5 --json -- sh -c "$note" "$server" "$work/seen"
expect 'the server to be back' is_back
holds ".measurements[0].conditions.server | .pid == $server and .pages_moved == false"
holds '(.measurements[0].conditions.server.load_cpus | ids) as $load
    | points | length > 1 and all(.cpus | ids | . - $load == .)'
jq -r '.measurements[0] | .conditions.server.load_cpus + " " + .points[].cpus' "$work/out" | sort -u >"$work/expected"
attempt sort -u "$work/seen"
same_as "$work/expected"
refuses 1 'the load failed in its first run' trial --pid "$server" -- false
expect 'the server to be back' is_back
refuses 1 'each need CPUs of their own' trial --pid "$server" --load-cpus "$all" -- true
for signal in INT TERM HUP KILL; do
    env --default-signal "$NUMALENS" trial --pid "$server" -- sh -c 'echo $$ >"$0"; exec sleep 300' \
        "$work/load-$signal" >/dev/null 2>&1 &
    await [ -s "$work/load-$signal" ]
    expect 'the server to be placed' [ "$(is_back || echo moved)" = moved ]
    kill -s $signal $!
    wait $!
    [ $signal != KILL ] || await is_back
    expect "the server to be back after SIG$signal" is_back
done
refuses 1 "the server (process $server) has ended" trial --pid "$server" -- sh -c 'kill "$0"; sleep 1' "$server"
started=
expect 'no undo file to be left' await [ -z "$(ls "$work"/numalens-*)" ]
finish
