#!/bin/sh
# A plan for each device, rank or heap, on a made-up GPU server and on the corpus's real ones.
# shellcheck disable=SC2016 # jq programs
. "$(dirname "$0")/../support/harness.sh"
unset CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER NVIDIA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES
unset LOCAL_RANK SLURM_LOCALID OMPI_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID
cd "$work" || exit
jq -n -f "$tests/support/gpu_server.jq" >server.json
input=server.json
variant() { jq "$1" server.json >variant.json && input=variant.json; }

# plans 'VARIABLE=VALUE...' KEY EXPECTED OPTION...: that key of each instance, with spaces between.
plans() {
    variables=$1 key=$2 expected=$3
    shift 3
    # shellcheck disable=SC2086 # one word for each
    attempt env $variables "$NUMALENS" plan --from "$input" --json "$@"
    exits 0
    holds "[.plan.instances[].$key] | join(\" \") == \"$expected\""
}

# fails 'VARIABLE=VALUE...' STATUS MESSAGE OPTION...
fails() {
    variables=$1 wanted=$2 message=$3
    shift 3
    # shellcheck disable=SC2086 # one word for each
    attempt env $variables "$NUMALENS" plan --from "$input" "$@"
    exits "$wanted"
    says "$message"
}

run 0 topo --from server.json
shows 'GPU card0 gpu2=card2'
plans '' cpus '24-27,56-59 28-31,60-63 0-7,32-39 8-15,40-47' --per gpu
plans '' device 'card4 card3 card2 card1' --per gpu
# Not the port that is down, nor the slow one, though both are nearer to gpu2.
plans '' adapter 'mlx5_1 mlx5_0 mlx5_4 mlx5_4' --per gpu
plans '' cpus '24-26 28-30 4-6 8-10' --per gpu --threads 3
plans '' device 'mlx5_1 mlx5_0 mlx5_3 mlx5_4' --per rdma
plans '' cpus '16-23,48-55 24-31,56-63' --per node --nodes 2-3
plans '' cpus '8-9 12-13' --per l3 --nodes 1 --threads 2
plans '' memory_nodes '2 2 0 1' --per gpu --avoid 24-31,56-63
says 'gpu1 is on node 3, which has too few cores that may be used; using node 2 instead'
fails '' 1 '2 instances of 5 threads cannot be placed on node 3, which has 8 usable cores; give --threads 4' --per gpu --threads 5
fails '' 1 'the 4 devices each need a core of their own' --per gpu --cpus 0-2
fails '' 2 'has no network adapter' --per network
fails '' 2 'decides the number' --per gpu --instances 2
plans '' cpus '24 28 4 8' --per gpu --threads 1 --smt
plans '' cpus '24 28 25 29' --per gpu --threads 1 --smt --nodes 3

for launcher in LOCAL_RANK OMPI_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID SLURM_LOCALID; do
    plans "$launcher=1" cpus 28-31,60-63 --per gpu --instance auto
done
plans 'SLURM_LOCALID=3 LOCAL_RANK=-1' gpu gpu3 --per gpu --instance auto
plans 'SLURM_LOCALID=0 LOCAL_RANK=2' gpu gpu2 --per gpu --instance auto
plans 'LOCAL_RANK=1 LOCAL_WORLD_SIZE=2' cpus 0-15 --instance auto
plans 'SLURM_LOCALID=1 SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE=8(x2),2' cpus 0-15 --instance auto
fails '' 2 'found no rank' --per gpu --instance auto
fails LOCAL_RANK=x 2 "LOCAL_RANK is 'x'" --per gpu --instance auto
fails LOCAL_RANK=0 2 'add --instances or --per' --instance auto
fails LOCAL_RANK=4 2 'no instance 4 (from LOCAL_RANK); the last one is 3' --per gpu --instance auto

# A GPU keeps its cores whichever others are visible, so separate jobs share none.
plans CUDA_VISIBLE_DEVICES=3,1 cpus '8-15,40-47 28-31,60-63' --per gpu
says 'CUDA_VISIBLE_DEVICES is set here'
plans CUDA_VISIBLE_DEVICES=3,1 cpus '8-13 24-29' --per gpu --threads 6
says 'a job on those may get the same cores'
plans CUDA_VISIBLE_DEVICES=3,1 cpus '8-15,40-47 28-31,60-63' --per gpu --nodes 1,3
plans CUDA_VISIBLE_DEVICES=1 cpus 28-31,60-63 --per gpu --cpus 1-31,33-63
plans 'CUDA_VISIBLE_DEVICES=1 SLURM_LOCALID=3' cpus 28-31,60-63 --per gpu --instance auto
plans CUDA_VISIBLE_DEVICES=2,-1,0 gpu gpu2 --per gpu
plans 'NVIDIA_VISIBLE_DEVICES=2,3 CUDA_VISIBLE_DEVICES=1' gpu gpu3 --per gpu
plans 'NVIDIA_VISIBLE_DEVICES=all ROCR_VISIBLE_DEVICES=1' gpu 'gpu0 gpu1 gpu2 gpu3' --per gpu
fails CUDA_VISIBLE_DEVICES= 2 'leaves no GPU' --per gpu
fails CUDA_VISIBLE_DEVICES=GPU-1234 2 'cannot tell which GPU' --per gpu
fails 'CUDA_VISIBLE_DEVICES=0,1 LOCAL_RANK=2' 2 'that CUDA_VISIBLE_DEVICES leaves' --per gpu --instance auto
fails CUDA_DEVICE_ORDER=FASTEST_FIRST 0 'CUDA_DEVICE_ORDER=PCI_BUS_ID' --per gpu
variant '.machine.devices[-1].pci_id = "10de:1eb8"'
fails '' 0 'CUDA numbers the GPUs by speed' --per gpu
plans CUDA_DEVICE_ORDER=PCI_BUS_ID gpu 'gpu0 gpu1 gpu2 gpu3' --per gpu
says_nothing
variant '(.machine.devices[].pci_id | values) |= sub("10de"; "1002")'
plans 'ROCR_VISIBLE_DEVICES=3,2,1 HIP_VISIBLE_DEVICES=2,0 CUDA_VISIBLE_DEVICES=1' gpu 'gpu1 gpu3' --per gpu
variant '.machine.allowed.cpus = "0-31"'
plans CUDA_VISIBLE_DEVICES=1 cpus 24-31 --per gpu
variant '.machine |= (del(.cores, .l3_groups) | .counts.cores = null) | .machine.devices[0].nodes = null'
plans '' cpus '24-27,56-59 28-31,60-63 0-7,32-39 8-15,40-47' --per gpu
says 'that is a guess'
fails '' 2 'a rankfile names cores' --per gpu --as rankfile
plans '' device 'mlx5_1 mlx5_3 mlx5_4' --per rdma
says 'their node is unknown: mlx5_0'
variant '.machine.devices[-1].nodes = null'
fails '' 1 'the node of card4 is unknown' --per gpu
# Three GPUs on two L3 groups: none straddles both.
variant '.machine.devices[-3].nodes = "3"'
plans '' cpus '24-25,56-57 26-27,58-59 28-31,60-63 8-15,40-47' --per gpu

# Each instance moves only among its own spare cores, so launches that disagree still share none.
variant '.load.busy_adapters = [{name: "eth0", cpus: "24,61"}]'
plans '' cpus '25-26 28,30 4-5 8-9' --per gpu --threads 2
holds '.plan.instances[0].reason | contains("keeps off the interrupts of eth0, on CPUs 24 and 61")'
plans '' cpus '24-27 28-31 4-7 8-11' --per gpu --threads 4
holds '.plan.instances[1].reason | contains("shares cores with the interrupts of eth0, on CPU 61")'
variant '.load.busy_adapters = [{name: "eth0", cpus: "8-10"}]'
plans '' cpus 12-13 --nodes 1 --threads 2
plans '' cpus '11 12' --nodes 1 --threads 1 --instances 2

input=server.json
plans '' cpus 24-31,56-63 --near gpu0 --near mlx5_0
plans '' cpus 0-15,32-47 --near gpu2 --near mlx5_4
fails '' 1 'not in one socket: gpu0 is on node 3, mlx5_4 is on node 1' --near gpu0 --near mlx5_4
fails '' 2 'no device named eth9' --near eth9 --near gpu0

plans '' memory_policy preferred --memory-size 60G
plans '' cpus 0-15,32-47 --memory-size 100G
plans '' memory_policy interleave --memory-size 100G
plans '' memory_policy interleave --memory-size 100Gi --memory preferred
says 'only one node can be preferred'
plans '' memory_nodes 2-3 --near gpu0 --threads 2 --memory-size 100G
plans '' memory_nodes '2-3 2-3 0 1' --per gpu --memory-size 50G
fails '' 1 '300 GiB of memory cannot be placed: nodes 0, 1, 2 and 3 have room for 243 GiB' --memory-size 300G
fails '' 1 '4 instances of 70 GiB cannot be placed' --per gpu --memory-size 70G
fails '' 1 'add nodes to --memory-nodes' --memory-nodes 1 --memory-size 100G
variant '.machine.nodes[0, 1, 2].memory_bytes = 17179869184'
plans '' memory_nodes 3 --threads 2 --memory-size 50G
refuses 125 'has room for' run --memory-size 500T -- true

# prints OPTION... <EXPECTED
prints() {
    cat >expected
    run 0 plan --from server.json "$@"
    same_as expected
}
prints --per gpu --threads 2 --as slurm <<'END'
--cpu-bind=mask_cpu:0x3000000,0x30000000,0x30,0x300 --mem-bind=prefer,map_mem:3,3,0,1
END
prints --per rdma --as rankfile <<'END'
rank 0=gpu01 slot=24-27
rank 1=gpu01 slot=28-31
rank 2=gpu01 slot=0-7
rank 3=gpu01 slot=8-15
END
run 0 plan --from server.json --memory-size 100G --as slurm
says 'slurm cannot express that memory policy'
prints --cpus 7-8,39-40 --memory-size 8G --as libvirt <<'END'
<vcpu placement='static'>4</vcpu>
<cputune>
  <vcpupin vcpu='0' cpuset='7'/>
  <vcpupin vcpu='1' cpuset='39'/>
  <vcpupin vcpu='2' cpuset='8'/>
  <vcpupin vcpu='3' cpuset='40'/>
  <emulatorpin cpuset='7-8,39-40'/>
</cputune>
<numatune>
  <memnode cellid='0' mode='preferred' nodeset='0'/>
  <memnode cellid='1' mode='preferred' nodeset='1'/>
</numatune>
<cpu mode='host-passthrough'>
  <topology sockets='2' cores='1' threads='2'/>
  <feature policy='require' name='topoext'/>
  <numa>
    <cell id='0' cpus='0-1' memory='4096' unit='MiB'/>
    <cell id='1' cpus='2-3' memory='4096' unit='MiB'/>
  </numa>
</cpu>
END
says_nothing
run 0 plan --from server.json --threads 16 --as libvirt
says 'give its size with --memory-size'
run 0 plan --from server.json --threads 6 --smt --as libvirt
shows "cores='3' threads='2'"

run 0 --json --from "$tests/fixtures/pastes/nvidia-smi-topo.txt"
holds '[.machine.devices[] | select(.kind == "gpu").rdma_on_switch] == [null, ["mlx5_2"]]'

corpus=${NUMALENS_CORPUS:-$tests/../../shared/corpus}
[ -d "$corpus/xml" ] || { echo "skipped: the real servers of ranks.sh: no corpus at $corpus" && finish; }
for file in "$corpus"/xml/*gpu*.xml; do
    for threads in '' '--threads 3'; do
        # shellcheck disable=SC2086 # two words or none
        run 0 plan --from "$file" --per gpu --json $threads
        holds '.machine as $machine | .plan.instances
            | length == ([$machine.devices[] | select(.kind == "gpu")] | length)
              and ([.[].cpus | ids[]] | length == (unique | length))
              and all(.device as $name | ($machine.devices[] | select(.name == $name).nodes | tonumber) as $node
                  | (.cpus | ids) - ($machine.nodes[] | select(.id == $node).cpus | ids) == [])'
    done
done
input=$corpus/xml/epyc7a53-nps4-8gpu.xml
plans '' adapter 'hsi0 hsi0 hsi1 hsi1 hsi2 hsi2 hsi3 hsi3' --per gpu
input=$corpus/xml/epyc7402-2s-nps1-ib-8gpu.xml
plans ROCR_VISIBLE_DEVICES=0,7 device 'rsmi0 rsmi7' --per gpu
input=$corpus/xml/epyc9555-2s-nps4-4gpu.xml
plans '' adapter 'mlx5_0 mlx5_3 mlx5_4 mlx5_5' --per gpu
finish
