#!/bin/sh
# Inspecting and moving a process on this host.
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

launch 200 0 0 spawn
run 0 pin "$started" --cpus "$cpu"
expect "every new thread on CPU $cpu, not $(masks)" [ "$(masks | cut -d ' ' -f 2-)" = "$cpu" ]
finish
