#!/bin/sh
# Cgroups, a full node and an offline CPU.
. "$(dirname "$0")/../support/guest.sh"

boot two-socket <<'END'
groups=/sys/fs/cgroup
echo '+memory +cpuset' >$groups/cgroup.subtree_control
mkdir $groups/small $groups/small/inner $groups/tiny $groups/half
echo 48M >$groups/small/memory.max
echo 8M >$groups/tiny/memory.max
echo 2-3 >$groups/half/cpuset.cpus
echo 1 >$groups/half/cpuset.mems
inside() { sh -c 'echo $$ >/sys/fs/cgroup/$0/cgroup.procs && exec "$@"' "$@"; }
step small inside small/inner numalens --force --json
step tiny inside tiny numalens latency
step half inside half numalens --force --size 8M --json

# The kernel loads itself on either node, so what is free differs from boot to boot.
free_kib=$(awk '/MemFree/ { print $4 }' /sys/devices/system/node/node1/meminfo)
mount -t tmpfs -o mpol=bind:1,size=512M hog /dev/shm
head -c $((free_kib - 120 * 1024))K /dev/zero >/dev/shm/hog
step full numalens latency --json
step kills grep oom_kill /proc/vmstat
rm /dev/shm/hog

echo 0 >/sys/devices/system/cpu/cpu3/online
step offline numalens --force --size 8M --json
step gone numalens latency --cpus 3
END
recall small
holds 'has_matrices([0, 1]; [0, 1]) and all(matrix("latency", "bandwidth").points[]; .undersized)'
holds 'any(.skipped_checks[]; .id == "node-bandwidth-uneven")'
says "the cgroup's memory limit"
recall tiny 1
says "the cgroup's memory limit allows only"
recall half
holds 'has_matrices([1]; [1]) and .machine.allowed == {cpus: "2-3", memory_nodes: "1"}'
holds '.machine.counts.cpus == 4 and problems == []'
recall full
holds 'points | length == 4 and all((.size_bytes < 128 * 1048576) == (.memory_node == 1))'
recall kills
shows 'oom_kill 0'
recall offline
holds 'has_matrices([0, 1]; [0, 1]) and .machine.offline_cpus == "3"'
recall gone 2
says 'CPU 3: offline'
finish
