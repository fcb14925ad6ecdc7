#!/bin/sh
# Measuring beside a service, in a cgroup where one OOM kill would end both.
. "$(dirname "$0")/../support/guest.sh"

boot two-socket <<'END'
pod=/sys/fs/cgroup/pod
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir $pod
echo 200M >$pod/memory.max
echo 0 >$pod/memory.swap.max
echo 1 >$pod/memory.oom.group
inside() { sh -c 'echo $$ >/sys/fs/cgroup/pod/cgroup.procs && exec "$@"' sh "$@"; }
hold() { (inside subject 0 0 "$1" &) | head -n 1; }
service=$(hold 40)

# beside NAME RUNS MIB...: the service grows in these steps once a buffer is in place.
beside() {
    label=$1 runs='' more=''
    for run in $(seq "$2"); do
        step "$label$run" inside numalens $job &
        runs="$runs $!"
    done
    shift 2
    until [ "$(awk '$1 == "anon" { print $2 }' $pod/memory.stat)" -gt $((64 << 20)) ] ||
        [ -e "${label}1.status" ]; do sleep 0.02; done
    for mib; do more="$more $(hold "$mib")"; done
    wait $runs
    step "$label" kill -0 $service $more
    [ -z "$more" ] || kill $more
    until [ "$(wc -l <$pod/cgroup.procs)" -le 1 ]; do sleep 0.1; done
}
job='latency --sweep --json'
beside calm 2
beside grown 1 70
beside both 2 70
# A sweep may end first, but this holds its buffer until it has to give way.
job='mlc --idle_latency -t60'
beside full 1 20 20 20 20 20 20 20
step kills cat $pod/memory.events
END
for run in calm1 calm2; do
    recall $run
    holds '[points[].size_bytes] | max | . >= 16 * 1048576 and . <= 40 * 1048576'
    says 'a quarter of the room'
done
expect 'one run to wait for the other' \
    [ "$(cat "$work"/steps/calm?.err | grep -c 'waiting for another run')" -eq 1 ]
for name in calm grown both full; do recall $name; done
recall full1 1
says 'gave its memory back'
recall kills
shows 'oom_kill 0'
finish
