#!/bin/sh
# What plan --as prints, given to the real systemd, Podman and libvirt, and read back from the kernel.
. "$(dirname "$0")/../support/guest.sh"
PATH=$PATH:/usr/sbin
needs numactl /lib/systemd/systemd podman crun libvirtd virsh

files=$(mktemp -d /tmp/numalens-lab.XXXXXX)
trap 'rm -rf "$work" "$files"' EXIT
cat >"$files/omp.c" <<'END'
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
int main(void)
{
#pragma omp parallel
    printf("%d\n", sched_getcpu());
}
END
attempt cc -fopenmp -o "$files/omp" "$files/omp.c"
exits 0

boot gpus <<END
where=$tests/tools/where.sh files=$files
$(cat <<'GUEST'
plan() { numalens plan --per gpu --instance 1 "$@"; }
step taskset $(plan --as taskset) "$where"
step numactl $(plan --as numactl) "$where"
step omp env $(plan --as omp) "$files/omp"

mkdir -p /run/root/bin && cp /bin/busybox /run/root/bin
contain() {
    podman --root /run/podman --storage-driver vfs --cgroup-manager cgroupfs --events-backend none \
        --runtime crun --tmpdir /run/podman-tmp run --rm --network none --ulimit host --log-driver none "$@" \
        --rootfs /run/root /bin/busybox grep _allowed_list /proc/self/status
}
for directory in /var/lib /var/log /var/cache /var/tmp /etc/systemd/system; do mount -t tmpfs tmpfs $directory; done
# The root of the lab cannot be pivoted away.
export DOCKER_RAMDISK=1
step podman contain $(plan --memory bind --as docker)

# The guests are emulated too, and never run, so they cannot have the host's processor.
mkdir -p /run/etc && mount --bind /run/etc /etc/libvirt
printf '%s\n' 'user = "root"' 'group = "root"' 'stdio_handler = "file"' 'namespaces = []' \
    'security_driver = "none"' >/etc/libvirt/qemu.conf
printf '%s\n' 'auth_unix_rw = "none"' 'keepalive_interval = -1' >/etc/libvirt/libvirtd.conf
for list in passwd group; do
    { cat /etc/$list && grep ^root: /etc/$list | sed s/^root/libvirt-qemu/; } >/run/$list
    mount --bind /run/$list /etc/$list
done
libvirtd >libvirtd.log 2>&1 &
until [ -S /run/libvirt/libvirt-sock ]; do sleep 0.2; done
guest() {
    {
        echo "<domain type='qemu'><name>a</name><memory unit='MiB'>64</memory><os><type>hvm</type></os>"
        numalens plan "$@" --as libvirt | sed "s/ mode='host-passthrough'//"
        echo "<devices><controller type='usb' model='none'/><memballoon model='none'/></devices></domain>"
    } >domain.xml
    virsh -q -k 0 create --paused domain.xml >&2 || ! cat libvirtd.log >&2 || return
    pid=$(cat /run/libvirt/qemu/a.pid)
    virsh -q -k 0 qemu-monitor-command a '{"execute": "query-cpus-fast"}' |
        jq -r '.return[] | [."thread-id", (.props | ."node-id" // 0, ."socket-id", ."core-id", ."thread-id")] | @tsv' |
        while read -r thread place; do
            echo $place on $(sed -n 's/^Cpus_allowed_list:.//p' "/proc/$thread/status")
        done
    sed -En 's/^[0-9a-f]+ (prefer|bind|interleave)[^:]*(:[0-9,-]+).*/\1\2/p' "/proc/$pid/numa_maps" | sort -u
    virsh -q -k 0 destroy a >&2
}
step small guest --per gpu --instance 1
step large guest --cpus 4-11 --memory-size 64M

unit() {
    name=$1
    shift
    printf '%s\n' '[Unit]' DefaultDependencies=no "$@" >"/etc/systemd/system/$name"
}
unit lab.target
for policy in preferred local interleave; do
    unit $policy.service '[Service]' Type=oneshot CPUAffinity=0-1 NUMAPolicy=bind NUMAMask=0 \
        "ExecStart=$where" "StandardOutput=file:/run/$policy"
    mkdir /etc/systemd/system/$policy.service.d
    plan --memory $policy --as systemd >/etc/systemd/system/$policy.service.d/place.conf
done
env container=lab SYSTEMD_UNIT_PATH=/etc/systemd/system SYSTEMD_GENERATOR_PATH=/run/none \
    unshare --pid --fork --mount-proc /lib/systemd/systemd --unit=lab.target >systemd.log 2>&1 &
until [ -S /run/systemd/private ]; do sleep 0.2; done
step systemd nsenter --target "$(pgrep -P $!)" --pid --mount --root \
    sh -c 'systemctl start preferred local interleave && cat /run/preferred /run/local /run/interleave'
GUEST
)
END

# prints NAME LINE...
prints() {
    recall "$1"
    shift
    printf '%s\n' "$@" >"$work/expected"
    same_as "$work/expected"
}

prints taskset '12-15 default'
prints numactl '12-15 prefer:1'
recall omp
expect 'a thread on each CPU' [ "$(sort "$work/out" | xargs)" = '12 13 14 15' ]
recall podman
expect 'the CPUs and the node' [ "$(cut -f 2 "$work/out" | xargs)" = '12-15 1' ]
# The guest's node, socket, core and thread of each vCPU, and the host's CPU.
prints small '0 0 0 0 on 12' '0 0 0 1 on 13' '0 0 1 0 on 14' '0 0 1 1 on 15' prefer:1
prints large '0 0 0 0 on 4' '0 0 0 1 on 5' '0 0 1 0 on 6' '0 0 1 1 on 7' \
    '1 1 0 0 on 8' '1 1 0 1 on 9' '1 1 1 0 on 10' '1 1 1 1 on 11' prefer:0 prefer:1
prints systemd '12-15 prefer:1' '12-15 local' '12-15 interleave:1'
finish
