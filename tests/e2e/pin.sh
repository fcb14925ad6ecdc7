#!/bin/sh
# Inspecting and moving a process on this host.
# shellcheck disable=SC2016 # expanded by the inner shells
. "$(dirname "$0")/../support/harness.sh"
all=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
cpu=${all%%[-,]*}
[ "$cpu" != "$all" ] || skip 'moving a process needs two CPUs'

# launch ARGUMENT...: the subject's id becomes $started.
launch() {
    [ -z "$started" ] || kill "$started"
    started=$("$SUBJECT" "$@" &)
}
masks() { cat "/proc/$started"/task/*/status | awk '/^Cpus_allowed_list/ { print $2 }' | sort | uniq -c | xargs; }
has_masks() { expect "the masks $1, not $(masks)" [ "$(masks)" = "$1" ]; }
export TMPDIR="$work"
undo() { sed -n 's/^Undo  *//p' "$1" | sh >/dev/null; }

launch 2 1 40
run 0 inspect "$started" --json
holds '.processes[0] | .thread_count == 4 and ([.pages[].bytes] | add) >= 41943040'
holds '.processes[0].threads | map(select(.busy > 0).name) == ["worker"] and any(.name == "idle) 1 (?[m")'
cp "$work/out" "$work/saved.json"
run 0 inspect "$started" --from "$work/saved.json" --verbose
shows "Process $started (subject)"
run 0 inspect --json
holds "any(.processes[]; .pid == $started)"
refuses 1 'there is no process 4194304' inspect 4194304
refuses 2 'is not a process id' inspect self
refuses 2 'needs a process id' pin --threads 1

run 0 pin "$started" --cpus "$cpu" --dry-run
shows 'Nothing was changed'
has_masks "4 $all"
run 0 pin "$started" --cpus "$cpu"
shows "Before   4 threads on CPUs $all"
has_masks "4 $cpu"
cp "$work/out" "$work/moved"
run 0 plan --json
holds "any(.load.holds[]; .cpus == \"$cpu\")"
undo "$work/moved"
has_masks "4 $all"

run 0 pin "$started" --match 'work*' --each --cpus "$cpu"
has_masks "1 $cpu 3 $all"
undo "$work/out"
has_masks "4 $all"
refuses 2 'no thread of process' pin "$started" --match nothing
refuses 1 '4 threads cannot be placed' pin "$started" --each --cpus "$cpu"
has_masks "4 $all"

# The undo is saved first, so it survives a result that cannot be written.
attempt sh -c '"$@" >/dev/full' sh "$NUMALENS" pin "$started" --cpus "$cpu"
exits 1
has_masks "4 $cpu"
sed -n 's/.*to undo the move, run: //p' "$work/err" | sh >/dev/null
has_masks "4 $all"
mkfifo "$work/pipe"
attempt sh -c 'exec 3<>"$0" >"$0" 3<&-; "$@"' "$work/pipe" "$NUMALENS" pin "$started" --cpus "$cpu"
exits 1
says 'to undo the move, run:'
run 0 pin --undo "$(echo "$work"/numalens-*/undo-"$started"-*)"
shows '4 threads have their old CPUs again'
refuses 1 'cannot write' pin "$started" --cpus "$cpu" -o "$work/absent/result"
attempt sh -c 'trap "" XFSZ; (ulimit -f 0; "$@" 2>&1) | cat' sh "$NUMALENS" pin "$started" --cpus "$cpu"
shows 'cannot save how to undo the move'
has_masks "4 $all"

run 0 pin "$started" --cpus "$cpu" --json
says "will also be confined to CPU $cpu"
holds '.plan.undo | contains(" pin --undo ")'
record=$(echo "$work"/numalens-*/undo-"$started"-*)
# As if the ids had gone to other tasks, which started at another time.
awk '$1 == "thread" { $3 -= 1; $5 -= 1 } 1' "$record" >"$work/reused"
run 0 pin --undo "$work/reused"
shows 'have all ended'
sed 's/^host .*/host other/' "$record" >"$work/rebooted"
refuses 2 'before the last boot' pin --undo "$work/rebooted"
sed '$d' "$record" >"$work/cut"
refuses 2 'damaged' pin --undo "$work/cut"
refuses 2 'takes no process' pin "$started" --undo "$record"
has_masks "4 $cpu"
run 0 pin --undo "$record"
has_masks "4 $all"
refuses 2 'removed once the move is undone' pin --undo "$record"

# A server that starts a child for each line that it reads. The child "own" picks its CPU itself.
kill "$started"
mkfifo "$work/orders" "$work/children"
exec 3<>"$work/orders" 4<>"$work/children"
sh -c 'while read -r prefix; do $prefix sh -c "echo \$\$; exec sleep 60" & done' <&3 >&4 &
server=$! started=$!
fork() {
    echo "$*" >&3
    read -r child <&4
    started="$started $child"
}
runs_on() {
    wanted=$1
    shift
    for pid; do
        expect "process $pid on CPUs $wanted" grep -q "^Cpus_allowed_list:.$wanted\$" "/proc/$pid/status"
    done
}
other=${all##*[-,]}
fork && early=$child
run 0 pin "$server" --cpus "$cpu"
says 'has 1 child, which is not moved; add --tree'
fork && late=$child
fork taskset -c "$other" && own=$child
runs_on "$cpu" "$server" "$late"
runs_on "$all" "$early"
undo "$work/out"
runs_on "$all" "$server" "$early" "$late"
runs_on "$other" "$own"

run 0 pin "$server" --tree --cpus "$cpu"
says_nothing
shows 'and 3 more processes'
runs_on "$cpu" "$server" "$early" "$late" "$own"
cp "$work/out" "$work/first"
# The first undo also reaches a child that was born under a second move.
run 0 pin "$server" --tree --cpus "$other"
fork
undo "$work/first"
runs_on "$all" "$server" "$early" "$late" "$child"
runs_on "$other" "$own"
run 0 pin "$server" --tree --json
holds '.services[0].process_count == 5 and (.plan.instances[0].cpus | ids | length) > 1'
# shellcheck disable=SC2086 # several ids
kill $started
started=

launch 0 0 0 churn
run 0 inspect "$started" --json
holds '.processes[0] | .busy_cpus > 0.2 and .thread_count < 10'

launch 200 0 0 spawn
run 0 pin "$started" --cpus "$cpu"
expect "every new thread on CPU $cpu, not $(masks)" [ "$(masks | cut -d ' ' -f 2-)" = "$cpu" ]
undo "$work/out"
expect "every new thread on CPUs $all, not $(masks)" [ "$(masks | cut -d ' ' -f 2-)" = "$all" ]
finish
