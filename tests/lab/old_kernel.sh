#!/bin/sh
# With what Linux 3.10 lacks taken away, the map, the verdict and the placements stay the same.
. "$(dirname "$0")/../support/guest.sh"

both="both() {
    which=\$1
    shift
    step \$which-new \"\$@\"
    step \$which-old refuse newer env LD_PRELOAD='$(dirname "$REFUSE")/libold_files.so' \"\$@\"
}
both doctor numalens --no-measure --json
"

# agree STEP FILTER
agree() {
    recall "$1-new"
    expected=$(jq -c "$2" "$work/out")
    recall "$1-old"
    holds "($2) == $expected"
}

boot hygon-unbalanced <<END
$both
END
agree doctor '.machine | {counts, nodes: (.nodes | map(del(.usage, .counters))), dimms}'
agree doctor '[.findings[].id]'
holds '(.machine.dimms | length) == 16 and .settings.vulnerabilities == null'

boot epyc-nic <<END
$both
both adapter numalens plan --near eth0 --json
both disk numalens plan --near nvme0n1 --json
for irq in \$(ls /sys/class/net/eth0/device/msi_irqs); do echo 0 >/proc/irq/\$irq/smp_affinity_list; done
step far refuse newer env LD_PRELOAD='$(dirname "$REFUSE")/libold_files.so' numalens --no-measure --json
both family numalens stat --nodes 3 --json -o /dev/stdout -- sh -c 'timeout 8 subject 0 0 32 >/dev/null; true'
END
agree adapter .plan
agree disk '.plan.instances[0].cpus'
agree family '.measurements[0].usage.memory_bytes >= 16 * 1048576'
recall far
holds 'any(.findings[]; .id == "irqs-far-from-device")'
finish
