#!/bin/sh
# top on two nodes of two L3 groups each: load, misses, and a finding that goes with its cause.
. "$(dirname "$0")/../support/guest.sh"
needs numactl tmux

boot multi-l3 <<'END'
echo 0 >/proc/sys/kernel/numa_balancing
in_tmux() { tmux -S /run/tmux -f /dev/null "$@"; }
await() {
    for _ in $(seq 100); do
        in_tmux capture-pane -p -J | grep -E "$1" && return
        sleep 0.3
    done
    false
}
# First touch on node 1, and then a move to node 0.
pid=$(taskset -c 15 subject 0 1 80 &)
taskset -a -p -c 0 "$pid" >/dev/null
step frame numalens top --interval 1s --json
step text numalens top --interval 1s

in_tmux new-session -d -x 100 -y 40 numalens top --interval 1s
step found await '>subject .* PROBLEM'
in_tmux send-keys Enter
step remedy await "^ +numalens pin $pid "
in_tmux send-keys Escape
step fix sh remedy.out
step cleared await '>subject .* 0 +[0-9]+M 0 +0% +[0-9]+s -'

kill "$pid"
mib=$(awk '/MemTotal/ { print int($4 / 1024) }' /sys/devices/system/node/node1/meminfo)
numactl --preferred 1 subject 0 0 "$mib" >/dev/null &
step misses await '^ +1( +[^ ]+){3} +[1-9]'
in_tmux send-keys q
END
recall frame
holds '.load.cpus | length == 16 and .[0].busy > 0.25'
holds '[.findings[].id] == ["process-memory-remote"]'
recall text
expect 'node 0 first in load' grep -qE '^ +0( +[^ ]+){4} +[1-9][0-9]* +[0-9]+$' "$work/out"
expect 'threads on 0, pages on 1' grep -qE '^  subject +[0-9]+ 0 +8[0-9]M 1 +(99|100)% +0s PROBLEM' "$work/out"
for name in found remedy fix cleared misses; do recall "$name"; done
finish
