#!/bin/sh
# PostgreSQL and Redis under a real systemd, and containers started by crun. Each misplacement is
# found once, and running the printed remedy clears it and raises nothing new.
. "$(dirname "$0")/../support/guest.sh"
for directory in /usr/lib/postgresql/*/bin; do PATH=$directory:$PATH; done
needs postgres redis-server crun /lib/systemd/systemd

# The guest sees /tmp. PostgreSQL refuses to run as root.
files=$(mktemp -d /tmp/numalens-services.XXXXXX)
trap 'rm -rf "$work" "$files"' EXIT
owner=$(id -u)
[ "$owner" -ne 0 ] || owner=65534
chmod 755 "$files" && chown "$owner" "$files"
as_owner() { if [ "$(id -u)" -eq 0 ]; then setpriv --reuid "$owner" "$@"; else "$@"; fi; }
cd "$files" || exit
attempt as_owner initdb -D data -U lab --no-sync --wal-segsize 1
exits 0
# 8,192 pages of 8 KiB.
attempt as_owner postgres --single -F -D data postgres <<'END'
create extension pg_prewarm;
create unlogged table t with (fillfactor = 10) as select repeat('x', 1000) from generate_series(1, 8192);
END
exits 0

cat >common.sh <<'END'
await() {
    for _ in $(seq 150); do
        ! "$@" || return 0
        sleep 0.2
    done
    echo "waited in vain for: $*" >&2
    tail ./*.log backend >&2
    exit 1
}
# cure NAME TARGET...: inspects, runs every command of the remedy, and inspects again.
cure() {
    case=$1
    shift
    step "$case" numalens inspect "$@" --json
    jq -r '.findings[].remedy | scan("`([^`]*)`")[]' "$case.out" >"$case.sh"
    step "$case-remedy" sh -e "$case.sh"
    step "$case-after" numalens inspect "$@" --json
}
END

cat >units.sh <<'END'
step() { name=$1; shift; "$@" >"$name.out" 2>"$name.err"; echo $? >"$name.status"; }
. "$files/common.sh"
sql() { psql -h /run/lab -U lab -qAt postgres "$@"; }
members() { cat /sys/fs/cgroup/system.slice/system-postgresql.slice/*/cgroup.procs; }
confine() { for member in $(members); do taskset -cp "$1" "$member"; done >/dev/null 2>&1; }
# session STATEMENT THEN: a backend that runs the one, and then stays in the other.
session() {
    rm -f ready
    sql -c "$1" -c 'select pg_backend_pid()' -c '\! touch ready' -c "$2" >backend 2>&1 &
    await [ -e ready ]
}
load_buffers() {
    session "select pg_prewarm('t', 'buffer', 'main', 0, 5119)" 'select pg_sleep(300)'
    session "select pg_prewarm('t', 'buffer', 'main', 3072, 8191)" 'select pg_sleep(300)'
}
spin() { session 'select 1' 'do $$ begin loop end loop; end $$'; }
pg='--unit postgresql@15-main'

systemctl start postgresql@15-main
load_buffers
step healthy numalens inspect $pg --json
step near-miss numalens inspect --unit postgres
confine 2-3
step backend numalens inspect "$(tail -n 1 backend)"
cure remote $pg
systemctl restart postgresql@15-main
step restarted numalens inspect $pg --json

confine 2
spin
spin
cure crowded

# The backend that filled the buffers has ended, so no process maps them.
systemctl restart postgresql@15-main
confine 0-1
sql -c "select pg_prewarm('t')" >/dev/null
confine 2-3
cure unmapped $pg
load_buffers
step remapped numalens inspect $pg --json

systemctl restart postgresql@15-main
load_buffers
confine 0
spin
confine 0-3
cure spread $pg

spin
spin
spin
confine 0-3
sleep 1
cure big $pg
systemctl restart postgresql@15-main
load_buffers
spin
spin
step interleaved numalens inspect $pg --json
systemctl stop postgresql@15-main

systemctl start redis-server
redis-cli -s /run/lab/redis setrange key 50000000 x >/dev/null
step list numalens inspect
cure cpuset --unit redis
systemctl restart redis-server
step cpuset-restarted numalens inspect --unit redis --json
step stat numalens stat --unit redis --budget 200ms --json
END

boot two-socket <<END
export files=$files owner=$owner
$(cat <<'GUEST'
. "$files/common.sh"
echo +cpuset +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir -p /run/bin /run/root /run/bundle
mount --rbind / /run/root
# Docker's daemon passes an update on to the runtime in the same way.
printf '#!/bin/sh\nexec crun "$@"\n' >/run/bin/docker
chmod +x /run/bin/docker
PATH=/run/bin:$PATH
# contain NAME CGROUP CPU-RESOURCES ARGUMENT...
contain() {
    container=$1 cgroup=$2 resources=$3
    shift 3
    jq -n --arg cgroup "$cgroup" --argjson cpu "$resources" '{ociVersion: "1.0.0", root: {path: "/run/root"}, mounts: [],
        process: {cwd: "/", args: $ARGS.positional, env: ["PATH=" + env.PATH]},
        linux: {cgroupsPath: $cgroup, resources: {cpu: $cpu}, namespaces: [{type: "pid"}, {type: "mount"}]}}' \
        --args "$@" >/run/bundle/config.json
    crun run --no-pivot --detach --bundle /run/bundle "$container" >"$container.ready" </dev/null || exit
    await [ -s "$container.ready" ]
}
id=3f4ab02c9d11
contain $id /docker/$id$(printf %052d 0) '{"cpus": "0-1", "mems": "1"}' subject 0 0 48
cure docker --container 3f4a
crun delete -f $id
contain plain /plain '{"cpus": "0"}' subject 0 2 1
cure plain --container plain
crun delete -f plain
contain capped /capped '{"cpus": "0", "quota": 20000, "period": 100000}' subject 0 2 1
step capped numalens inspect --cgroup /sys/fs/cgroup/capped
crun delete -f capped

one=$(taskset -c 0 subject 0 1 1 &)
other=$(taskset -c 0 subject 0 1 1 &)
step collision-target numalens inspect "$other" --json
cure collision
kill "$one" "$other"

one=$(taskset -c 0-1 subject 0 0 80 &)
other=$(taskset -c 2-3 subject 0 0 48 &)
taskset -acp 0-1 "$other" >/dev/null
cure outweighed --name subject
kill "$one" "$other"

mount -t tmpfs tmpfs /etc/systemd/system
mkdir -m 777 /run/lab
unit() {
    name=$1
    shift
    printf '%s\n' '[Unit]' DefaultDependencies=no "$@" >"/etc/systemd/system/$name"
}
unit lab.target
unit postgresql@.service '[Service]' Type=notify "User=$owner" Group=0 CPUAffinity=0-1 KillMode=mixed KillSignal=SIGINT \
    "ExecStart=$(command -v postgres) -F -D $files/data -k /run/lab -h '' -B 96MB -c jit=off -c autovacuum=off"
unit redis-server.service '[Service]' Type=notify AllowedCPUs=0-1 AllowedMemoryNodes=1 \
    "ExecStart=$(command -v redis-server) --port 0 --unixsocket /run/lab/redis --save '' --supervised systemd"
ln -s redis-server.service /etc/systemd/system/redis.service
env container=lab SYSTEMD_UNIT_PATH=/etc/systemd/system SYSTEMD_GENERATOR_PATH=/run/none \
    unshare --pid --fork --mount-proc /lib/systemd/systemd --unit=lab.target >systemd.log 2>&1 &
await [ -S /run/systemd/private ]
nsenter --target "$(pgrep -P $!)" --pid --mount --root --wd=/run/steps sh "$files/units.sh" >&2
GUEST
)
END

# cured NAME FINDING COMMAND...: the remedy had each of these commands.
cured() {
    recall "$1"
    holds "[.findings[].id] == [\"$2\"]"
    case=$1
    shift 2
    for command; do
        expect "'$command' in the remedy" grep -qF -- "$command" "$work/steps/$case.sh"
    done
    recall "$case-remedy"
    recall "$case-after"
    holds '.findings == [] and .verdict == "clear"'
}

cured docker cpuset-memory-remote 'docker update --cpuset-cpus 0-1 --cpuset-mems 0-1 3f4ab02c9d11'
holds '.services[0].pages | map(select(.node == 0).bytes) | add > 48 * 1048576'
cured plain cpus-oversubscribed 'tee /sys/fs/cgroup/plain/cpuset.cpus'
recall capped
shows 'its quota is 20 % of one CPU'
shows throttled
shows 'No problems'
recall collision-target
holds '[.findings[] | [.id, .subject]] == [["cpus-oversubscribed", "pid:\(.processes[0].pid)"]]'
cured collision cpus-oversubscribed
cured outweighed process-memory-remote '--cpus 0-1 --migrate'

# Two backends have 40 MiB of the buffers each, of which 16 MiB are the same.
recall healthy
holds '.findings == [] and (.services[0].pages | map(.shared_bytes) | add / 1048576 | . > 62 and . < 76)'
recall near-miss 1
says 'did you mean postgresql@15-main.service?'
recall backend
shows 'numalens inspect --unit postgresql@15-main.service'
expect 'one remedy, for the service' [ "$(grep -o 'numalens pin .*' "$work/out")" = \
    'numalens pin --unit postgresql@15-main.service --cpus 2-3 --migrate' ]
cured remote process-memory-remote 'CPUAffinity=2-3'
recall restarted
holds '.findings == [] and .services[0].allowed_cpus == "2-3"'
cured crowded cpus-oversubscribed 'numalens pin --unit postgresql@15-main.service --nodes 1'
cured unmapped process-memory-remote '--cpus 2-3 --migrate'
for step in unmapped-after remapped; do
    recall $step
    holds '.findings == [] and (.services[0].pages | map(select(.node == 1).shared_bytes) | add / 1048576 | . > 62 and . < 76)'
done
cured spread process-memory-remote '--nodes 1'
recall big
holds '[.findings[].id] == ["process-memory-remote"] and (.findings[0].remedy | contains("NUMAPolicy=interleave"))'
recall big-remedy
recall interleaved
holds '.findings == [] and (.services[0] | .memory_policy == "interleave" and .allowed_cpus == "0-3")'

recall list
shows redis-server.service
shows 'its cpuset has CPUs 0 and 1 and the memory of node 1'
expect 'no shell in the list' sh -c "! grep -E '^ *[0-9]+  (sh|systemd) ' '$work/out'"
cured cpuset cpuset-memory-remote AllowedMemoryNodes=0-1
recall cpuset-restarted
holds '.findings == [] and .services[0].cgroup.memory_nodes == "0-1"'
recall stat
holds '.measurements[0].usage.memory_bytes > 0'
finish
