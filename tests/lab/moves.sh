#!/bin/sh
# pin and trial on real servers: they move all of a service, do no harm, and put it back.
. "$(dirname "$0")/../support/guest.sh"

postgres=$(echo /usr/lib/postgresql/*/bin | tr ' ' '\n' | tail -n 1)
PATH=$postgres:$PATH
needs initdb pgbench redis-server redis-benchmark numactl setpriv

output_is() { expect "'$1', not '$(xargs <"$work/out")'" [ "$(xargs <"$work/out")" = "$1" ]; }

# The guest sees the host's /tmp. A database is slow to make in there, and refuses to run as root.
tools=$(mktemp -d /tmp/numalens-lab.XXXXXX)
trap 'rm -rf "$work" "$tools"' EXIT
owner=$(id -u)
as_owner=
[ "$owner" -ne 0 ] || owner=65534 as_owner='setpriv --reuid 65534 --regid 65534 --clear-groups'
chown "$owner" "$tools" && chmod 755 "$tools" && cp "$NUMALENS" "$tools/own-numalens"
# shellcheck disable=SC2086 # a command, or nothing
attempt $as_owner env -C "$tools" initdb --no-sync -A trust -U lab -D data
exits 0
truncate -s 300M "$tools/holes"
cat >"$tools/helpers" <<END
tools=$tools
as_owner='setpriv --reuid $owner --regid $owner --clear-groups'
END
cat >>"$tools/helpers" <<'END'
groups=/sys/fs/cgroup
# It replaces the shell that calls it.
in_group() { mkdir -p "$groups/$1" && echo 0 >"$groups/$1/cgroup.procs" && shift && exec "$@"; }
masks() { cat $(sed 's|.*|/proc/&/status|' "$groups/$1/cgroup.threads") 2>/dev/null | awk '/^Cpus_allowed_list/ { print $2 }' | sort -u; }
undo() { sed -n 's/^Undo  *//p' "/run/steps/$1.out" | sh; }
# The node with most of a process's pages.
home() { tr ' ' '\n' <"/proc/$1/numa_maps" | awk -F '[N=]' '/^N[0-9]/ { n[$2] += $3 } END { print (n[1] > n[0]) }'; }
END
PATH=$tools:$PATH

boot two-socket <<'END'
. helpers
echo +cpuset >$groups/cgroup.subtree_control
echo 0 >/proc/sys/kernel/numa_balancing

# Moving these pages would fill node 1, and its next allocation would get the bound process killed.
bound=$(numactl -N 1 -m 1 subject 0 0 280 &)
big=$(numactl -N 0 subject 0 0 240 &)
step full-dry numalens pin "$big" --nodes 1 --migrate --dry-run
step full numalens pin "$big" --nodes 1 --migrate
step full-mask taskset -cp "$big"
next=$(numactl -N 1 -m 1 subject 0 0 40 &)
step survivors kill "$bound" "$next"
# A node that is full of cache has room.
numactl -m 1 dd if="$tools/holes" of=/dev/null bs=4M status=none
step cache-free awk '/MemFree/ { print ($4 < 200000) }' /sys/devices/system/node/node1/meminfo
step cache numalens pin "$big" --nodes 1 --migrate
step cache-home home "$big"
kill "$big"

confined=$(in_group confined numactl -m 0 subject 1 0 8 &)
echo 0 >$groups/confined/cpuset.mems
step cpuset numalens pin "$confined" --nodes 1 --migrate
step outside numalens pin "$confined" --memory-nodes 1 --migrate
step cpuset-home home "$confined"
undo cpuset >/dev/null
# An unpinned thread follows its cpuset when that grows.
echo 0-1 >$groups/confined/cpuset.cpus
step small numalens pin "$confined" --cpus 0
step small-undo undo small
echo 0-3 >$groups/confined/cpuset.cpus
step grown masks confined
step reuse numalens pin "$confined" --cpus 1
kill "$confined"
while [ -e "/proc/$confined" ]; do sleep 0.1; done
echo $((confined - 1)) >/proc/sys/kernel/ns_last_pid
taskset -c 1 sleep 100 &
step same-id [ $! -eq "$confined" ]
step reuse-undo undo reuse
step stranger taskset -cp $!
kill $!

unit=system.slice/postgresql.service
export PGHOST=/tmp PGUSER=lab PGDATABASE=postgres
start_postgres() {
    (in_group $unit numactl -N 0 $as_owner env -C / pg_ctl -D "$tools/data" -w -s -l /tmp/postgres.log \
        -o "-k /tmp -h '' -c shared_buffers=64MB -c fsync=off $*" start) >&2
    postmaster=$(head -n 1 "$tools/data/postmaster.pid")
    psql -qc 'create table if not exists kept as select generate_series(1, 10000), repeat($$x$$, 900)' \
        -c 'select count(*) from kept' -c checkpoint >&2
    for task in $(cat $groups/$unit/cgroup.procs); do taskset -cp 0-3 "$task" >/dev/null 2>&1; done
}
start_postgres -c huge_pages=off
step alone numalens pin "$postmaster"
undo alone >/dev/null
step sized numalens pin --unit postgresql --dry-run --json
step unprivileged $as_owner own-numalens pin "$postmaster" --tree --nodes 1 --migrate
undo unprivileged >/dev/null
# Each transaction has a new backend.
echo 'select count(*) from pg_class' >/tmp/query
pgbench -n -C -c 2 -T 200 -f /tmp/query >/dev/null 2>&1 &
step service numalens pin --unit postgresql --nodes 1 --migrate --json
step service-masks masks $unit
psql -c 'select pg_sleep(200)' >/dev/null 2>&1 &
until psql -Atc 'select query from pg_stat_activity' | grep -q '^select pg_sleep'; do sleep 0.2; done
step service-undo sh -c "$(sed -n 's/.*"undo": "\(.*\)".*/\1/p' service.out)"
step undone-masks masks $unit
step undone numalens pin --unit postgresql --dry-run --json
$as_owner env -C / pg_ctl -D "$tools/data" -s -m fast stop
wait

# Huge pages come from the new node's pool, however little else is free there.
pool() { echo "$2" >"/sys/devices/system/node/node$1/hugepages/hugepages-2048kB/nr_hugepages"; }
pool 0 45
start_postgres -c huge_pages=on
step no-pool numalens pin --unit postgresql --nodes 1 --migrate
pool 1 45
step huge numalens pin --unit postgresql --nodes 1 --migrate
step pools sh -c 'cat /sys/devices/system/node/node*/hugepages/hugepages-2048kB/nr_hugepages'
step pgbench numalens trial --unit postgresql --nodes 0 --rounds 5 --metric 'tps = ([0-9.]+)' --higher-is-better \
    --json -- pgbench -n -t 2 -f /tmp/query
step pgbench-masks masks $unit
$as_owner env -C / pg_ctl -D "$tools/data" -s -m immediate stop
echo 0 >/proc/sys/vm/nr_hugepages

unit=system.slice/redis.service
(in_group $unit numactl -N 0 redis-server --port 0 --unixsocket /run/redis.sock --save '' --daemonize yes \
    --pidfile /run/redis.pid --enable-debug-command yes) >/dev/null
until redis-cli -s /run/redis.sock debug populate 4000 key 10000 >/dev/null 2>&1; do sleep 0.2; done
redis=$(cat /run/redis.pid)
taskset -acp 0-3 "$redis" >/dev/null
cat >/run/load <<'EOF'
. helpers
echo "$(sed -n 's/^Cpus_allowed_list:.//p' /proc/self/status) $(masks system.slice/redis.service) $(home "$1")" >>/run/seen
exec redis-benchmark -s /run/redis.sock -t get -n 300 -c 2 -q
EOF
step redis numalens trial --unit redis --migrate --rounds 5 --metric '([0-9.]+) requests per second' \
    --higher-is-better --json -- sh /run/load "$redis"
step seen sort -u /run/seen
step redis-after echo "$(masks $unit) $(home "$redis")"
numalens trial --unit redis --migrate --nodes 1 -- \
    sh -c '. helpers; [ "$(home "$0")" = 0 ] || { touch /run/away; sleep 200; }' "$redis" >/dev/null 2>&1 &
until [ -e /run/away ] || ! kill -0 $!; do sleep 0.2; done
step killed kill -9 $!
for _ in $(seq 100); do ls /run/numalens-0/undo-0-* >/dev/null 2>&1 && sleep 0.2; done
step killed-after echo "$(masks $unit) $(home "$redis")"
END

for step in full-dry full; do
    recall $step 1
    says 'node 1 has room for'
    says 'nothing was changed'
done
recall full-mask
shows ': 0,1'
recall survivors
recall cache-free
output_is 1
recall cache
hides Stayed
recall cache-home
output_is 1

recall cpuset
shows 'Its cpuset allows no memory on node 1'
shows 'its own memory policy (bind)'
recall outside 2
says 'node 1'
recall cpuset-home
output_is 0
recall small-undo
recall grown
output_is 0-3
recall same-id
recall reuse-undo
shows 'have all ended'
recall stranger
shows 'list: 1'

recall alone
says 'children, which are not moved'
says 'will also be confined to CPU'
recall sized
holds '.plan.instances[0].cpus | . == "0-1" or . == "2-3"'
recall unprivileged
shows 'CAP_SYS_NICE'
# shellcheck disable=SC2016 # of jq
share='def share($node): .services[0].pages | (map(select(.node == $node).bytes) | add) / (map(.bytes) | add);'
recall service
holds "$share"'share(1) > 0.95 and .services[0].process_count >= 6'
recall service-masks
output_is 2-3
recall service-undo
shows 'sent back to node 0'
recall undone-masks
output_is 0-3
recall undone
holds "$share"'share(0) > 0.8'
recall no-pool 1
says 'the pool of node 1 has 0'
recall huge
hides Stayed
recall pools
output_is '45 45'
recall pgbench
holds 'points | any(.placement == "current" and .cpus == "2-3") and all(.value > 0 and .samples == 5)'
recall pgbench-masks
output_is 2-3

recall redis
holds 'points | (map([.placement, .cpus]) | sort) == [["node", "2"], ["one-l3", "0"], ["unpinned", "0,2"]] and all(.value > 0)'
recall seen
output_is '1,3 0 0 1,3 0,2 0 1,3 2 1'
recall redis-after
output_is '0-3 0'
recall killed
recall killed-after
output_is '0-3 0'
finish
