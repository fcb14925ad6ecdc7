#!/bin/sh
# optimize across L3 groups and nodes. Timings mean nothing here, so a verdict comes from a command
# that reads the affinities.
# shellcheck disable=SC2016 # expanded in the guest
. "$(dirname "$0")/../support/guest.sh"

cat >"$work/helpers.sh" <<'END'
talk() { talkers_O2 "$@" | cat >truth; pid=$(jq .pid truth); sleep 1; }
mask() { awk '/^Cpus_allowed_list/ { print $2 }' "/proc/$1/status"; }
# A line for each true group, with the masks that its threads have.
masks() {
    jq -r '.groups[] | join(" ")' truth | while read -r ids; do
        for id in $ids; do mask "$id"; done | sort -u | paste -sd ' ' -
    done | sort -n | paste -sd ';' -
}
as_user() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
until_placed() { for _ in $(seq 60); do masks | grep -q 0-15 || break; sleep 1; done; }
until_logged() { for _ in $(seq 60); do grep -q "$1" log && break; sleep 1; done; }
END
masks_are() { recall "$1" && expect "the masks $2" [ "$(cat "$work/out")" = "$2" ]; }
own_groups='0-3;4-7;8-11;12-15'
unpinned='0-15;0-15;0-15;0-15'

boot multi-l3 <<END
. $work/helpers.sh
for kind in spin mutex; do
    talk -i 2 \$kind:3 \$kind:3 \$kind:3 \$kind:3
    step keep-\$kind numalens optimize \$pid --keep --json
    step kept-\$kind masks
    step undo-\$kind numalens optimize \$pid --undo
    step undone-\$kind masks
    kill \$pid
done

echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/app && echo 5-10 >/sys/fs/cgroup/app/cpuset.cpus
talk mutex:2 mutex:2
echo \$pid >/sys/fs/cgroup/app/cgroup.procs
step keep-cpuset numalens optimize --cgroup /app --keep
step kept-cpuset masks
numalens optimize --cgroup /app --undo >/dev/null
echo 0-15 >/sys/fs/cgroup/app/cpuset.cpus
step grown masks
kill \$pid

# Its pages are on node 0, and its cpuset leaves it only node 1's CPUs.
numactl -N 0 talkers_O2 -m 64 mutex:2 mutex:2 | cat >truth
pid=\$(jq .pid truth)
echo 8-15 >/sys/fs/cgroup/app/cpuset.cpus
echo \$pid >/sys/fs/cgroup/app/cgroup.procs
taskset -acp 0-15 \$pid >/dev/null
score="grep -h Cpus_allowed_list /proc/\$pid/task/*/status | grep -qv 8-15 && echo \\\$0 || echo 100"
for figure in 100 200; do
    step prove-\$figure numalens optimize \$pid --json --metric '[0-9]+' --higher-is-better -- sh -c "\$score" \$figure
    step pages-\$figure numalens inspect \$pid --json
done
step undo-pages numalens optimize \$pid --undo
step pages-back numalens inspect \$pid --json
kill \$pid
END
for kind in spin mutex; do
    recall keep-$kind
    holds '.warnings == [] and .optimization.chosen == "l3-groups" and (.sharing.groups | length) == 4'
    masks_are kept-$kind "$own_groups"
    masks_are undone-$kind "$unpinned"
done
masks_are kept-cpuset '5-7;8-10'
masks_are grown '0-15;0-15'
home='.processes[0].pages | max_by(.bytes).node'
recall prove-100
holds '.optimization | .verdict == "tied" and .kept == false'
holds 'all(.sharing.threads[]; .memory_node == 0)'
recall prove-200
holds '.optimization | .verdict == "faster" and .kept and .page_nodes == "1"'
for step in 100:0 200:1 back:0; do
    recall "pages-${step%:*}"
    holds "($home) == ${step#*:}"
done

boot multi-l3 <<END
. $work/helpers.sh
as_user talkers_O2 spin:2 spin:2 mutex:2 mutex:2 | cat >truth
pid=\$(jq .pid truth)
look() { step "\$1" as_user numalens optimize \$pid --dry-run --json; }
sysctl -q kernel.perf_event_paranoid=2 kernel.yama.ptrace_scope=0
look owner
step stranger setpriv --reuid=1 numalens optimize \$pid
sysctl -q kernel.yama.ptrace_scope=1
look yama
sysctl -q kernel.perf_event_paranoid=3 kernel.yama.ptrace_scope=0
look paranoid
kill \$pid
as_user talkers_O2 -p pipe:2 | cat >truth
sysctl -q kernel.yama.ptrace_scope=1
step neither as_user numalens optimize \$(jq .pid truth) --tree --dry-run --json
kill \$(jq .pid truth)

# The whole host: two services, of which one restarts.
talk mutex:3 mutex:3
first=\$pid
cp truth first
talk mutex:3 mutex:3
numalens optimize --watch --keep --interval 1s >log 2>&1 &
until_placed
kill \$pid
talk mutex:3 mutex:3
jq -s '{groups: map(.groups[])}' first truth >both && mv both truth
until_placed
until_logged 'changed or ended'
until_placed
step watched masks
kill \$!
wait \$!
step ended echo \$?
step released masks
step log cat log
END
recall owner
holds '.warnings == [] and (.sharing.groups | map(.threads | length)) == [2, 2, 2, 2]'
recall stranger 1
says 'run as root'
recall yama
says 'kernel.yama.ptrace_scope is 1'
holds '.sharing.groups | length >= 2'
recall paranoid
says 'kernel.perf_event_paranoid is 3'
holds '.sharing.groups | length <= 2'
recall neither
holds '[.sharing.pairs[].via] == ["pipe"]'
# The services are placed one by one, by loads that mean nothing here, so two may share a group.
recall watched
expect 'one L3 group for each chain' grep -qE '^((0-3|4-7|8-11|12-15)(;|$)){4}$' "$work/out"
masks_are ended 0
masks_are released "$unpinned"
recall log
shows 'the groups have changed or ended'
finish
