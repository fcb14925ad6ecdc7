#!/bin/sh
# Tickets that were once misread, each with its right result.
. "$(dirname "$0")/../support/harness.sh"
faults=${NUMALENS_FAULTS:-$tests/../../shared/faults}
[ -d "$faults/pastes" ] || skip "no tickets at $faults; NUMALENS_FAULTS names another place"
cd "$faults/pastes" || exit

# ticket NAME IDS [OPTION]...: its findings are these and no others.
ticket() {
    name=$1 ids=$2
    shift 2
    run 0 --json --from "$name.txt" "$@"
    holds "[.findings[] | select(.id != \"split-l3\") | .id] | unique | join(\" \") == \"$ids\""
}
nodes() { holds "[.machine.nodes[].cpus] == $1"; }
finding() { holds ".findings[0] | $1"; }

ticket dmesg-pcie pcie-link-degraded
holds '.findings | length == 1'
finding '.confidence == "likely" and (tostring | contains("41:00.0") and contains("x8") and contains("x16"))'
ticket lspci pcie-link-degraded
finding '.confidence == "likely"'
holds '.machine.devices[0] | .pci == "0000:3b:00.0" and .nodes == "0" and .pcie.width == 4 and .pcie.device_width == 16'
ticket nvidia-smi-topo gpu-far-from-nic
nodes '["0-15,32-47", "16-31,48-63"]'
holds '[.machine.devices[] | "\(.name):\(.nodes)"] | sort == ["GPU0:0", "GPU1:0", "GPU2:1", "GPU3:1", "mlx5_0:0"]'
run 0 --json --from lstopo.txt
holds '.machine.counts | .packages == 1 and .l3_groups == 4'
holds '.warnings | any(contains("4-7"))'

ticket dmidecode-middle-fragment ''
holds 'any(.skipped_checks[]; .id == "channels-unpopulated")'
ticket dmidecode-one-slow-dimm dimm-speed-below-rated
finding 'tostring | contains("1866") and contains("3200")'
ticket dmidecode-separate-greps channels-unpopulated
finding '.confidence == "likely" and (.evidence | tostring | test("B(,| and) D"))'

ticket lscpu-model-fragment ''
holds '.machine.model | startswith("Hygon C86 7380")'
run 0 --from lscpu-model-fragment.txt
shows 'nothing could be checked'
ticket lscpu-then-nproc ''
nodes '["0-7", "8-15"]'
ticket lscpu-zh_TW ''
holds '.machine.counts == {packages: 2, cores: 48, cpus: 96, nodes: 8, l3_groups: 16}'
ticket numactl-compress-healthy ''
nodes '["0-23", "24-47"]'
ticket numactl-compress-memoryless node-without-memory
nodes '["0-15,32-47", "16-31,48-63"]'
run 0 --from numactl-one-node-alone.txt
shows 'hidden NUMA could not be checked'
shows /proc/cmdline
hides 'No problems'

ticket fence-same-line ''
holds '[.machine.nodes[] | select(.memory_bytes == 0).id] == [0, 2, 4, 6] and (.machine.nodes | length) == 8'
ticket numactl-log-timestamps node-without-memory
ticket pdsh-prefix numa-interleaved
ticket wrap80-cmdline numa-off
ticket wrap80-mount mount-unsafe
run 0 --json --from wrap80-lat_mem_rd.txt
holds '[.measurements[].conditions.pattern] == ["random"]'

ticket two-runs-one-state numa-off
ticket rdma-before-and-after rdma-uneven
finding 'tostring | contains("2.07") and contains("8 MiB") and contains("node 6") and contains("run --near")'
ticket stream ''
holds '[.measurements[0].points[] | [.traffic, (.value | floor), .threads]] == [["copy", 128, 64], ["triad", 140, 64]]'

ticket one-slow-node node-latency-uneven
finding '.subject == "node:0"'
ticket slow-for-its-model 'bandwidth-below-expected latency-above-expected'
finding 'tostring | contains("31.0 GB/s, 7 % of 461") and contains("empty memory channels") and contains("dmidecode")'

ticket three-hosts '' --machine 1
ticket three-hosts node-bandwidth-uneven --machine 2
holds '.host.name == "db02"'
ticket three-hosts '' --machine 3
for machine in 1 2; do run 0 --from three-servers.txt --machine $machine --fail-on problem; done
run 3 --from three-servers.txt --machine 3 --fail-on problem
shows node-without-memory
refuses 2 'only 3 machines' --from three-servers.txt --machine 4
finish
