#!/bin/sh
# shellcheck disable=SC2317 # each_command calls the functions
# Every command in 128 MiB, without /sys, on a full disk and with a CPU coming and going; and an empty root.
. "$(dirname "$0")/../support/guest.sh"
# shellcheck source=../support/every_command.sh
. "$tests/support/every_command.sh"
static=$(dirname "$NUMALENS")/package/numalens
[ -x "$static" ] || skip "there is no static binary; ./dev package makes one"
fixtures=$tests/fixtures pid=0

# endure <SCRIPT: afterwards, the settings are the same and nothing of ours is left running.
endure() {
    hardships=$(cat)
    boot two-socket <<END
fixtures='$fixtures' static='$static'
. '$tests/support/every_command.sh'
$(cat <<'GUEST'
settings() {
    grep -rs . /proc/sys/vm/nr_hugepages /proc/sys/kernel/numa_balancing /proc/sys/kernel/perf_event_paranoid \
        /sys/kernel/mm/transparent_hugepage/enabled /sys/kernel/mm/transparent_hugepage/defrag /sys/devices/system/cpu/online
}
endures() {
    name=$1
    shift
    step "$phase-$name" timeout -k 5 100 $hardship numalens "$@"
}
pid=$(subject 1 0 1 &)
step before settings
GUEST
)
$hardships
step after settings
step strays sh -c 'cat /proc/[0-9]*/comm | grep -x numalens'
END
    recall after
    same_as "$work/steps/before.out"
    recall strays 1
}

judge() {
    recall "$phase-$1" "$(cat "$work/steps/$phase-$1.status")"
    ends_well
    case $phase-$1 in
    blind-diff | blind-fleet | blind-manual) exits 0 ;;
    blind-*) expect 'a word of /sys' grep -q /sys "$work/err" ;;
    esac
}

endure <<'END'
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/small
echo 128M >/sys/fs/cgroup/small/memory.max
echo 'echo $$ >/sys/fs/cgroup/small/cgroup.procs && exec "$@"' >/run/small
phase=small hardship='sh /run/small' limits=
each_command endures
unset limits
step kills grep oom_kill /proc/vmstat

echo 'mount -t tmpfs none /sys && exec "$@"' >/run/blind
phase=blind hardship='unshare -m sh /run/blind'
each_command endures

mkdir /run/disk && mount -t tmpfs -o size=8k none /run/disk
echo old >/run/disk/result && cat /dev/zero >/run/disk/filler 2>/dev/null
step full numalens report --no-measure -o /run/disk/result
step kept sh -c 'ls -A /run/disk; cat /run/disk/result'

mkdir -p /run/root/sys /run/root/proc && cp "$static" /run/root
mount --bind /sys /run/root/sys && mount --bind /proc /run/root/proc
step empty chroot /run/root /numalens --force --size 8M --json
step chinese chroot /run/root /numalens topo --lang zh
END
for phase in small blind; do each_command judge; done
recall kills
shows 'oom_kill 0'
recall full 1
says 'No space left'
recall kept
expect 'the old file, and no other' [ "$(tr '\n' ' ' <"$work/out")" = 'filler result old ' ]
recall empty
holds 'has_matrices([0, 1]; [0, 1])'
recall chinese
shows 节点

# A kernel patches its own code as CPUs come and go, and can hang if QEMU runs them in parallel.
export NUMA_GUEST_THREAD=single
endure <<'END'
while [ ! -e /run/enough ]; do
    for state in 0 1; do echo $state >/sys/devices/system/cpu/cpu3/online && sleep 0.3; done
done &
phase=flicker hardship=
each_command endures
step flicker-full numalens --full --force --size 4M --budget 15s --json
touch /run/enough && wait $!
END
phase=flicker
each_command judge
recall flicker-full
ends_well
finish
