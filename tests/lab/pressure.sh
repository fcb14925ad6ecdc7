#!/bin/sh
# Full nodes on a real kernel: each condition is made, found, and cleared by its printed remedy.
. "$(dirname "$0")/../support/guest.sh"
needs numactl numastat sysctl

# It has no blocks on the host, and fills the page cache in the guest.
truncate -s 600M "$work/file"
cat >"$work/helpers.sh" <<'END'
look() { step "$1" numalens --no-measure --json; }
# remedy STEP ID PATTERN [CMD]: runs the finding's first command that matches.
remedy() {
    command=$(jq -r "first(.findings[] | select(.id == \"$2\")).remedy" "$1.out" | tr '`' '\n' | grep -m 1 -- "$3")
    step "$1-remedy" sh -c "$(echo "${command:-false}" | sed "s|CMD|${4-}|")"
}
END
# hold MIB: starts a process that keeps so much memory, until `release`.
cat >"$work/hold" <<'END'
#!/bin/sh
rm -f /run/held
sh -c 'echo $$ >/run/holder; exec dd if=/dev/zero bs=$0M count=1' "$1" 2>/dev/null |
    { head -c 1 >/run/held; echo >>/run/held; exec sleep 300; } >/dev/null 2>&1 &
until [ -s /run/held ]; do sleep 0.2; done
END
chmod +x "$work/hold"

ours='.id | IN("node-memory-exhausted", "node-oom-kill", "numa-misses", "zone-reclaim", "hugepages-uneven")'
# found STEP ['ID SEVERITY SUBJECT']...: these findings about memory, and as many others as at first.
found() {
    recall "$1"
    shift
    holds "[.findings[] | select($ours) | .id, .severity, .subject] | join(\" \") == \"$*\""
    holds "[.findings[] | select($ours | not).id] == $others"
}

boot cxl-like <<END
. $work/helpers.sh
release() { pid=\$(cat /run/holder); kill \$pid; while grep -qs anon /proc/\$pid/numa_maps; do sleep 0.2; done; sleep 1; }
look idle

sysctl -q vm.zone_reclaim_mode=1
look reclaim
remedy reclaim zone-reclaim sysctl
look reclaim-after
sysctl -q vm.zone_reclaim_mode=1
numalens tune >/run/tune.sh && sh /run/tune.sh /run/undo.sh >/dev/null
step tuned sysctl -n vm.zone_reclaim_mode

pool() { echo \$2 >/sys/devices/system/node/node\$1/hugepages/hugepages-2048kB/nr_hugepages; }
pool 0 40; pool 1 10
look pools
remedy pools hugepages-uneven tee
look pools-after
pool 0 0; pool 1 0

taskset -c 0 cat $work/file >/dev/null
look cache
step numastat sh -c 'numastat -m | numalens --json --from -'
remedy cache node-memory-exhausted drop_caches
look cache-after
remedy cache-after numa-misses numa_stat
look recounted

taskset -c 0 $work/hold 470
look programs
step plan numalens plan --json
step numbered numalens plan --json --instances 2
step bound numalens run --nodes 0 -- true
release
remedy programs node-memory-exhausted interleave 'taskset -c 0 $work/hold 470'
look programs-after
release

grab='dd if=/dev/zero of=/dev/null bs=520M count=1'
cd /sys/fs/cgroup && echo +cpuset +memory >cgroup.subtree_control && mkdir limited db.service && cd /run/steps
echo 20M >/sys/fs/cgroup/limited/memory.max
echo 0 >/sys/fs/cgroup/db.service/cpuset.mems
within() { sh -c "echo \\\$\\\$ >/sys/fs/cgroup/\$1/cgroup.procs; exec \$2"; }
step limited within limited "numactl -m 1 \$grab"
look limit
step membind numactl -m 1 \$grab
step cpuset within db.service "\$grab"
look killed
step pasted sh -c 'dmesg -T | numalens --json --from -'
step user setpriv --reuid 65534 --clear-groups numalens --no-measure --json
remedy killed node-oom-kill preferred "\$grab"
jq '.findings |= reverse' killed.out >confined.out
remedy confined node-oom-kill tee
step widened within db.service "\$grab"
END

recall idle
others=$(jq -c '[.findings[].id]' "$work/out")
found idle
holds "[.skipped_checks[] | select($ours)] == []"
found reclaim zone-reclaim advice machine
found reclaim-after
recall tuned
shows 0
found pools hugepages-uneven advice node:0-1
found pools-after
holds '[.machine.nodes[].huge_pools[].total_bytes / 2097152] == [25, 25]'

found cache node-memory-exhausted advice node:0 numa-misses advice node:0
recall numastat
holds 'any(.findings[]; .summary | startswith("Node 0 is full of page cache"))'
# The counters run from boot, so they can only be told to be old, or be reset.
found cache-after numa-misses note node:0
found recounted

found programs node-memory-exhausted problem node:0
recall plan
holds '.plan.instances[0] | .memory_nodes == "1" and (.reason | contains("no room in the memory of node 0"))'
recall numbered
holds '[.plan.instances[].memory_nodes] | sort == ["0", "1"]'
recall bound
says "there is no room in the memory of node 0"
found programs-after

recall limited 137
found limit
recall membind 137
recall cpuset 137
found killed node-oom-kill problem node:1 node-oom-kill problem node:0
kills='[.machine.oom_kills[] | .confined_by, .nodes, .name, .cpuset] == ["memory-policy", "1", "dd", null, "cpuset", "0", "dd", "/db.service"]'
holds "$kills"
recall pasted
holds "$kills"
recall user
holds 'any(.skipped_checks[]; .id == "node-oom-kill" and .needs_root)'
for step in reclaim pools cache cache-after programs killed confined; do recall "$step-remedy"; done
recall widened

boot epyc-nic <<END
free=\$(awk '/MemFree/ { print int(\$4 / 1024) }' /sys/devices/system/node/node7/meminfo)
step roomy numalens run --near eth0 -- numactl --show
numactl --preferred 7 $work/hold "\$free"
step full numalens run --near eth0 -- numactl --show
step numbered numalens run --near eth0 --instance 0 -- numactl --show
END
recall roomy
shows "preferred node: 7"
says_nothing
recall full
shows "preferred node: 4"
says "eth0 is on node 7, whose memory has no room; using node 4 instead"
recall numbered
shows "preferred node: 7"
says "there is no room in the memory of node 7"
finish
