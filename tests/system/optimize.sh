#!/bin/sh
# optimize with each kind of sharing, with less than it asks of the kernel, when killed, and as a watch.
# shellcheck disable=SC2016,SC2317 # inner shells expand the quoted dollars; eventually calls the functions
. "$(dirname "$0")/../support/harness.sh"
. "$(dirname "$0")/../support/talkers.sh"

# learns LEVEL ARGUMENT...
learns() {
    talk "$@"
    finds_the_groups env
}
for level in 0 2; do
    learns "$level" -l 2 spin:2 mutex:4 pool:6 eventfd:3
    learns "$level" -p -l 1 spin:3 spin:2 mutex:3
    learns "$level" -g -l 2 spin:3 spin:3
done
learns 2 pool:6
learns 2 -l 4
holds '.optimization.doubt == "no-groups"'
learns 2 pipe:2 unix:2 tcp:2
holds '[.sharing.pairs[].via] | unique == ["ip-socket", "pipe", "unix-socket"]'

# At this pace all of them sleep, which is all that /proc shows.
talk 2 -r 2000 mutex:2 mutex:2
finds_the_groups "$REFUSE" perf_event_open
says 'running threads could not be sampled'
talk 2 spin:2 spin:2
finds_the_groups "$REFUSE" process_vm_readv
says 'memory could not be read'

talk_in_chains
run 0 optimize "$started" --json
holds '.optimization | .measured_by == "indices" and .low <= .gain and .gain <= .high and .kept == (.verdict == "faster")'
run 0 optimize "$started" --undo

for signal in INT TERM KILL; do
    # A shell starts background jobs with SIGINT ignored, but numalens sets its own handler.
    "$NUMALENS" optimize "$started" >"$work/out" 2>"$work/err" &
    subject="SIG$signal"
    eventually 'a trial' is_pinned "$threads"
    expect 'a record before the move' [ "$(records)" -eq 1 ]
    kill -s $signal $!
    wait $!
    status=$?
    if [ $signal = KILL ]; then
        run 0 optimize "$started" --undo
    else
        exits 130
    fi
    has_pinned 0
    eventually 'no record' sh -c '! ls "$0"/numalens-*/undo-* 2>/dev/null' "$work"
done

"$NUMALENS" optimize "$started" >"$work/out" 2>"$work/err" &
subject='a target that ends'
eventually 'a trial' is_pinned "$threads"
talk_in_chains
wait $!
status=$?
exits 1
says 'ended'

logged() { [ "$(grep -c "$2" "$work/out")" -ge "$1" ]; }
metric() { awk -v name="numalens_optimize_$1" '$1 == name { print $2 }' "$work/watch.prom"; }

# A copy with a name of its own, so that --name matches nothing else.
name=talk$$
cp "$(dirname "$REFUSE")/talkers_O2" "$work/$name"
restart() {
    kill "$started"
    # shellcheck disable=SC2086 # several words
    started=$("$work/$name" $chains | jq .pid)
}
restart
"$NUMALENS" optimize --name "$name" --watch --keep --interval 1s --metrics-file "$work/watch.prom" \
    >"$work/out" 2>"$work/err" &
watcher=$!
subject=--watch
eventually 'a decision' logged 1 ': kept, unknown (unproven)'
has_pinned "$threads"
eventually 'metrics' sh -c 'grep -q "^numalens_optimize_placed_threads $1" "$0"' "$work/watch.prom" "$threads"
expect 'two looks first' [ "$(metric looks_total)" -ge 2 ]
kill -s USR1 "$started"
eventually 'the new thread to be released' logged 1 'released 1 new thread'
has_pinned "$threads"
restart
eventually 'a decision after the restart' logged 2 ': kept'
has_pinned "$threads"
kill "$watcher"
wait "$watcher"
status=$?
exits 0
shows "undone for $threads threads: the watch is ending"
says_nothing
has_pinned 0
expect 'no placed threads in the metrics' [ "$(metric placed_threads)" -eq 0 ]
! command -v promtool >/dev/null || expect 'valid metrics' promtool check metrics <"$work/watch.prom"

"$NUMALENS" optimize "$started" --watch --keep --interval 1s >"$work/out" 2>"$work/err" &
eventually 'a decision' logged 1 ': kept'
"$NUMALENS" optimize "$started" --undo >/dev/null
eventually 'the undo to be noticed' logged 1 'undone by someone else'
has_pinned 0
kill $!
wait $!

"$NUMALENS" optimize "$started" --watch --keep --interval 1s >"$work/out" 2>"$work/err" &
eventually 'a decision' logged 1 ': kept'
kill -s KILL $!
eventually 'the guard to undo it' is_pinned 0
finish
