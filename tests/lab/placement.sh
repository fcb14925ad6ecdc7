#!/bin/sh
# Placements, read back from a real kernel.
. "$(dirname "$0")/../support/guest.sh"

output_is() { expect "'$1', not '$(xargs <"$work/out")'" [ "$(xargs <"$work/out")" = "$1" ]; }

# The guest sees the host's /tmp, and the build directory.
build=$(dirname "$NUMALENS")
tools=$(mktemp -d /tmp/numalens-lab.XXXXXX)
trap 'rm -rf "$work" "$tools"' EXIT
attempt cc -D_GNU_SOURCE -pthread -I "$tests/../include" -o "$tools/library_user" "$tests/tools/library_user.c" \
    -L "$build" -Wl,-rpath,"$build" -lnumalens
exits 0
PATH=$tools:$PATH

boot multi-l3 <<'END'
cat >/dev/shm/groups <<'INNER'
for cpu in $(awk '/^Cpus_allowed_list/ { print $2 }' /proc/${1:-self}/status | tr , ' '); do
    for each in $(seq "${cpu%-*}" "${cpu#*-}"); do
        cat "/sys/devices/system/cpu/cpu$each/cache/index3/shared_cpu_list"
    done
done
INNER
step two numalens run --threads 2 -- sh /dev/shm/groups
for launch in 1 2 3 4; do
    numalens run --threads 1 -- sh -c 'sh /dev/shm/groups >/dev/shm/launch$$; exec sleep 60' &
    launched="${launched-} $!"
done
until [ "$(cat /dev/shm/launch* | wc -l)" -eq 4 ]; do sleep 0.2; done 2>/dev/null
step together sort /dev/shm/launch*
step beside numalens run --near "pid:$!" --threads 1 -- sh /dev/shm/groups
step neighbour sh /dev/shm/groups $!
kill $launched
wait
step example pipeline
step again library_user again new other main
launched=
for launch in 1 2 3 4; do
    library_user start 1000 >/dev/shm/library$launch &
    launched="$launched $!"
done
until [ "$(cat /dev/shm/library* | wc -l)" -eq 4 ]; do sleep 0.2; done 2>/dev/null
step libraries sh -c "for pid in $launched; do sh /dev/shm/groups \$pid; done | sort"
kill $launched
wait

pid=$(subject 0 2 0 &)
for task in /proc/$pid/task/*; do
    [ "$(cat "$task/comm")" != worker ] || taskset -cp $((cpu += 4)) "${task##*/}" >/dev/null
done
step spread numalens inspect "$pid" --json
step gather sh -c "$(numalens inspect "$pid" | grep -o 'numalens pin .*')"
step gathered numalens inspect "$pid" --json

set=/sys/fs/cgroup/set
mount -t cgroup2 none /sys/fs/cgroup
echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
mkdir -p $set/narrow
echo 8-15 >$set/cpuset.cpus && echo "$pid" >$set/cgroup.procs
step cpuset numalens pin "$pid" --threads 2 --json
# The last thread gets a narrower cpuset of its own, so the move fails half-way.
echo threaded >$set/narrow/cgroup.type && echo +cpuset >$set/cgroup.subtree_control
echo 15 >$set/narrow/cpuset.cpus && echo "${task##*/}" >$set/narrow/cgroup.threads
step before grep -h Cpus_allowed_list /proc/$pid/task/*/status
step halfway numalens pin "$pid" --cpus 9
step after grep -h Cpus_allowed_list /proc/$pid/task/*/status
kill "$pid"
END
recall two
expect 'two CPUs of one L3' [ "$(uniq -c "$work/out" | awk '{ print $1 }')" = 2 ]
recall together
output_is '0-3 12-15 4-7 8-11'
recall neighbour
cp "$work/out" "$work/neighbour"
recall beside
same_as "$work/neighbour"
recall example
shows '3 cores in 2 L3 groups on node'
shows 'stage 2 runs on CPU'
hides 'share a core'
says_nothing
recall again
expect 'CPUs of two L3 groups' [ "$(awk '{ print int($1 / 4) }' "$work/out" | sort -u | wc -l)" -eq 2 ]
recall libraries
output_is '0-3 12-15 4-7 8-11'
recall spread
holds 'findings == ["process-spans-l3 advice"]'
recall gather
recall gathered
holds 'findings == []'
recall cpuset
holds '.processes[0].allowed_cpus | ids | length == 2 and min >= 8'
recall before
cp "$work/out" "$work/before"
recall halfway 1
says 'every thread still has its old CPUs'
recall after
same_as "$work/before"

boot epyc-nic <<'END'
show='grep Cpus_allowed_list /proc/self/status; grep -m 1 -o "prefer:[0-9]*" /proc/self/numa_maps'
for what in eth0 rxe0 nvme0n1 /dev/nvme0n1 "$(basename "$(readlink /sys/class/net/eth0/device)")"; do
    step "near-$((count += 1))" numalens run --near "$what" -- sh -c "$show"
done
pid=$(taskset -c 0 subject 0 0 64 &)
taskset -acp 8-9 "$pid" >/dev/null
step remote numalens inspect "$pid" --json
step migrate sh -c "$(numalens inspect "$pid" | grep -o 'numalens pin .*')"
step local numalens inspect "$pid" --json
step library-move library_user move "$pid" eth0
step library-moved numalens inspect "$pid" --json
step library-bind library_user bind 2 6
kill "$pid"
END
for step in 1 2 5; do
    recall near-$step
    output_is 'Cpus_allowed_list: 14-15 prefer:7'
done
for step in 3 4; do
    recall near-$step
    output_is 'Cpus_allowed_list: 10-11 prefer:5'
done
recall remote
holds 'findings == ["process-memory-remote problem"]'
recall migrate
shows 'pin --undo'
recall local
holds 'findings == [] and (.processes[0].pages[] | select(.node == 4).bytes) >= 67108864'
recall library-move
output_is 'eth0 network 7'
recall library-moved
holds '.processes[0] | .allowed_cpus == "14-15" and (.pages[] | select(.node == 7).bytes) >= 67108864'
recall library-bind
output_is 'CPU on node 2, own pages on node 6, given pages on node 6, distance 32'

boot hygon-unbalanced <<'END'
for request in '' '--threads 1' '--threads 4' '--instances 4' '--goal bandwidth' '--goal bandwidth --threads 4'; do
    numalens plan $request --json
done >/dev/shm/plans
step plans cat /dev/shm/plans
step forced numalens run -v --nodes 2 -- grep -m 1 -o 'prefer:[0-9]*' /proc/self/numa_maps
END
recall plans
attempt jq -s '[.[].plan.instances[].cpus] | join(",")' "$work/steps/plans.out"
# The memoryless nodes have CPUs 0-1, 4-5, 8-9 and 12-13.
holds 'ids | length >= 20 and all(. % 4 >= 2)'
recall forced
says 'no usable memory on node 2, and the nearest is on node 1'
output_is prefer:1
finish
