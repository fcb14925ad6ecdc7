#!/bin/sh
# One rank for each GPU under the real Open MPI and Slurm, read back from the kernel.
. "$(dirname "$0")/../support/guest.sh"
PATH=$PATH:/usr/sbin
needs mpirun.openmpi slurmctld slurmd salloc srun munged python3

boot gpus <<END
where=$tests/tools/where.sh
$(cat <<'GUEST'
hostname localhost
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm_rsh_agent=false
mpi() { mpirun.openmpi "$@" "$where" OMPI_COMM_WORLD_RANK; }
each='numalens run --per gpu --instance auto --'
step plan numalens plan --per gpu --json
step bound mpi -n 4 --bind-to core $each
step hidden env CUDA_VISIBLE_DEVICES=3,0 mpirun.openmpi -n 2 $each "$where" OMPI_COMM_WORLD_RANK NUMALENS_ADAPTER CUDA_DEVICE_ORDER
step own mpi -n 2 sh -c "CUDA_VISIBLE_DEVICES=\$((3 - OMPI_COMM_WORLD_RANK)) exec $each \"\$@\"" -
step narrowed taskset -c 0-1,4-5,8-9,12-13 mpirun.openmpi -n 4 $each "$where" OMPI_COMM_WORLD_RANK
step unnumbered numalens run --per gpu -- true
step single env CUDA_VISIBLE_DEVICES=1 taskset -c 1-15 numalens run --per gpu -- "$where"
step counted mpi -n 2 numalens run --instance auto --
numalens plan --per gpu --as rankfile >rankfile
step rankfile mpi -n 4 --rankfile rankfile
echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/job && echo 4-15 >/sys/fs/cgroup/job/cpuset.cpus
echo $$ >/sys/fs/cgroup/job/cgroup.procs
numalens plan --per gpu --as rankfile >rankfile
step cpuset mpi -n 4 --rankfile rankfile
echo $$ >/sys/fs/cgroup/cgroup.procs

mkdir -m 755 /run/munge /run/slurm /run/slurm/spool /sys/fs/cgroup/system.slice
echo IgnoreSystemd=yes >/run/slurm/cgroup.conf
head -c 64 /dev/urandom >/run/slurm/key && chmod 600 /run/slurm/key
munged --force --key-file /run/slurm/key --log-file /run/slurm/munge.log --seed-file /run/slurm/seed
export SLURM_CONF=/run/slurm/slurm.conf
printf '%s\n' ClusterName=lab SlurmctldHost=localhost SlurmUser=root StateSaveLocation=/run/slurm \
    SlurmdSpoolDir=/run/slurm/spool ProctrackType=proctrack/pgid TaskPlugin=task/affinity MpiDefault=none \
    SelectType=select/cons_tres SelectTypeParameters=CR_Core MessageTimeout=60 ReturnToService=2 \
    SlurmctldLogFile=/run/slurm/ctld.log SlurmdLogFile=/run/slurm/d.log CommunicationParameters=NoInAddrAny,NoCtldInAddrAny \
    'NodeName=localhost Sockets=2 CoresPerSocket=4 ThreadsPerCore=2' 'PartitionName=all Nodes=ALL Default=YES' >$SLURM_CONF
ip address add 192.0.2.1/24 dev nic0
slurmctld && slurmd || ! tail /run/slurm/*.log >&2 || exit 1
# A job with the whole node. By itself, srun --exclusive gives each task only one CPU.
task() { salloc --quiet --immediate=20 --exclusive srun "$@" "$where" SLURM_PROCID; }
step srun task -n 4 $each
step shared srun --immediate=20 -n 2 -c 4 -m block:block numalens run --instance auto -- "$where" SLURM_PROCID
step masks task -n 4 $(numalens plan --per gpu --as slurm)
step strict task -n 2 $(numalens plan --per node --memory bind --as slurm)

# A flood of broadcasts keeps the adapter's transmit queue busy.
for irq in /sys/class/net/nic0/device/msi_irqs/*; do echo 9 >"/proc/irq/${irq##*/}/smp_affinity_list"; done
step idle numalens plan --near nic0 --threads 1 --json
taskset -c 0 python3 -c '
import socket
out = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
out.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
print(flush=True)
while True:
    out.sendto(b"x", ("192.0.2.255", 9))
' >flooding &
until [ -s flooding ]; do sleep 0.2; done
step busy numalens run -v --near nic0 --threads 2 --sample-load -- "$where"
kill $!

step fits numalens run --near gpu0 --memory-size 500M -- "$where"
step wide numalens run --near gpu0 --memory-size 1200M -- "$where"
step huge numalens run --memory-size 3G -- "$where"
numactl --membind 0 head -c 600M /dev/zero >/dev/shm/filler
step emptier numalens run --memory-size 500M -- "$where"
GUEST
)
END

# ranks_are NAME LINE...
ranks_are() {
    recall "$1"
    shift
    sort -o "$work/out" "$work/out"
    printf '%s\n' "$@" >"$work/expected"
    same_as "$work/expected"
}

recall plan
holds '[.plan.instances[] | [.gpu, .cpus, .memory_nodes, .adapter]] == [["gpu0", "8-11", "1", "nic0"],
    ["gpu1", "12-15", "1", "nic1"], ["gpu2", "0-3", "0", "nic2"], ["gpu3", "4-7", "0", "nic2"]]'
for step in bound srun masks; do
    ranks_are $step '0 8-11 prefer:1' '1 12-15 prefer:1' '2 0-3 prefer:0' '3 4-7 prefer:0'
done
ranks_are hidden '0 nic2 PCI_BUS_ID 4-7 prefer:0' '1 nic0 PCI_BUS_ID 8-11 prefer:1'
ranks_are own '0 4-7 prefer:0' '1 0-3 prefer:0'
ranks_are narrowed '0 8-9 prefer:1' '1 12-13 prefer:1' '2 0-1 prefer:0' '3 4-5 prefer:0'
recall unnumbered 125
says 'there are 4 instances'
ranks_are single '12-15 prefer:1'
ranks_are counted '0 8,10,12,14 prefer:1' '1 0,2,4,6 prefer:0'
ranks_are rankfile '0 8-11 default' '1 12-15 default' '2 0-3 default' '3 4-7 default'
ranks_are cpuset '0 8-11 default' '1 12-15 default' '2 4-5 default' '3 6-7 default'
# The job has only the first socket, and no cgroup says so.
ranks_are shared '0 4,6 prefer:0' '1 0,2 prefer:0'
ranks_are strict '0 0-7 bind:0' '1 8-15 bind:1'
recall idle
holds '.plan.instances[0].cpus == "8"'
ranks_are busy '12,14 prefer:1'
says 'it keeps off the interrupts of nic0, on CPU 9'
ranks_are fits '8-15 prefer:1'
ranks_are wide '8-15 interleave:0-1'
recall huge 125
says '3 GiB of memory cannot be placed: nodes 0 and 1 have room for 1.'
ranks_are emptier '8-15 prefer:1'
finish
