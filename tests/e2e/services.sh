#!/bin/sh
# Targets of several processes on this host, whose shared memory counts once.
. "$(dirname "$0")/../support/harness.sh"
[ -e /proc/self/numa_maps ] || skip 'this kernel has no numa_maps'

# A name that no other process has.
name=w$$
cp "$(dirname "$REFUSE")/workers" "$work/$name"
launch() {
    [ -z "$started" ] || kill "$started"
    started=$("$work/$name" "$@" &)
}
# about FIELD LOW HIGH: in MiB.
about() { holds ".services[0].pages | map(.$1) | add / 1048576 | . >= $2 and . <= $3"; }

# Where pages cannot be looked up, as in a container, one worker's quarter is all that is known.
may_look_up=true
grep -q 'Seccomp:.0' /proc/self/status || may_look_up=false
for kind in anonymous sysv "file /dev/shm/$name" "file $work/mapped"; do
    # shellcheck disable=SC2086 # one word or two
    launch 8 64 $kind
    run 0 inspect "$started" --tree --json
    holds ".services[0] | .pid == $started and .process_count == 9 and .thread_count == 9"
    ! $may_look_up || about shared_bytes 62 66
    # The 16 MiB from before the forks count once too.
    about bytes 16 86
done

launch 100 64 anonymous
run 0 inspect "$started" --tree --json
holds '.services[0].pages_estimated'
! $may_look_up || about bytes 76 96
worker=$(jq '.services[0].threads[1].pid' "$work/out")
run 0 inspect --name "$name"
shows '101 in 101 processes'
shows 'estimated from a sample'
run 0 inspect "$worker" --json
holds ".processes | length == 1 and (.[0] | .pid == $worker and .thread_count == 1 and .service_pid == $started)"
cp "$work/out" "$work/saved.json"
run 0 inspect "$worker" --from "$work/saved.json"
shows "numalens inspect $started --tree"
run 0 inspect --name "$name" --from "$work/saved.json"
shows "Service $name ($started)"
refuses 2 'the input has no process for --unit x' inspect --unit x --from "$work/saved.json"
run 0 inspect
expect 'one row for the service' [ "$(grep -c " $name " "$work/out")" -eq 1 ]
run 0 stat --name "$name" --budget 100ms --json
holds '.measurements[0].usage.memory_bytes / 1048576 | . > 15 and . < 96'

cp "$(command -v sh)" "$work/s$$"
# shellcheck disable=SC2016 # for the inner shell
attempt "$work/s$$" -c '"$0" inspect --name "$1"; exit' "$NUMALENS" "s$$"
exits 1
says 'no process has a name like'
refuses 1 "did you mean $name?" inspect --name "${name}x"
refuses 2 '--tree needs a process id' inspect --tree
refuses 125 '--tree needs --pid' stat --tree
refuses 2 'give one target' inspect 1 --unit a
refuses 2 'give one target' inspect --unit a --unit b
refuses 125 '--unit cannot be used with a program' stat --unit a -- true
finish
