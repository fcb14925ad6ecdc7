#!/bin/sh
# Dumps of hosts that were once misjudged, each with its right result. tune.sh has those about
# frequency, and dimm_faults.sh the one about udev.
. "$(dirname "$0")/../support/harness.sh"
cd "$work" || exit

# judged DUMP IDS: it has these findings and no others.
judged() {
    run 0 --json --from "$1"
    holds "[.findings[].id] | sort | join(\" \") == \"$2\""
}
was_skipped() { holds "any(.skipped_checks[]; .id == \"$1\")"; }
counts() { holds ".machine.counts | [.packages, .cores, .cpus, .l3_groups] == [$1]"; }
governs() {
    run 0 tune --from "$1"
    expect "$2 governors" [ "$(grep -c 'scaling_governor performance' out)" -eq "$2" ]
}

# sosreport CORES: two sockets with SMT and L3 groups of 6 cores. Like sos, it has only the 64 CPU
# directories whose names sort first.
sosreport() {
    cores=$1 last=$(($1 * 2 - 1)) cpus=sos/sys/devices/system/cpu
    rm -rf sos && mkdir -p $cpus sos/sos_commands/processor
    echo "0-$last" >$cpus/online
    for cpu in $(seq 0 $last | sort | head -n 64); do
        core=$((cpu % cores)) directory=$cpus/cpu$cpu
        first=$((core / 6 * 6))
        mkdir -p "$directory/topology" "$directory/cpufreq" "$directory/cache/index0"
        echo $((core * 2 / cores)) >"$directory/topology/physical_package_id"
        echo "$core,$((core + cores))" >"$directory/topology/thread_siblings_list"
        echo 3 >"$directory/cache/index0/level"
        echo 32768K >"$directory/cache/index0/size"
        echo "$first-$((first + 5)),$((first + cores))-$((first + cores + 5))" >"$directory/cache/index0/shared_cpu_list"
        echo ondemand >"$directory/cpufreq/scaling_governor"
    done
    seq 0 $last | awk -v cores="$cores" 'BEGIN { print "CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE" }
        { c = $1 % cores; s = int(c * 2 / cores); print $1, s, s, c, c ":" c ":" c ":" int(c / 6), "yes" }' \
        >sos/sos_commands/processor/lscpu_-ae
}

sosreport 96
run 0 --json --from sos
counts '2, 96, 192, 16'
holds 'all(.machine.l3_groups[]; .size_bytes == 33554432)'
governs sos 192
says 'taken to be those of the others'
echo performance >$cpus/cpu1/cpufreq/scaling_governor
governs sos 63
says 'leave them out'
rm sos/sos_commands/processor/lscpu_-ae
run 0 --json --from sos
counts 'null, null, 192, null'
says 'add the output of lscpu -ae'

# Each missing CPU has a sibling that is there.
sosreport 36
run 0 --json --from sos
counts '2, 36, 72, 6'
governs sos 72

sosreport 24
run 0 --json --from sos
counts '2, 24, 48, 4'
holds '.warnings | all(contains("sosreport") | not)'

faults=${NUMALENS_FAULTS:-$tests/../../shared/faults}
if [ ! -d "$faults/hosts" ]; then
    echo "skipped: host_faults.sh, in part: no dumps at $faults; NUMALENS_FAULTS names another place"
    finish
fi
for name in arm-x86-options bond-alb iommu-snp nopti-no-microcode sos-64-cpu-dirs; do
    tar -xf "$faults/hosts/$name.tar.bz2"
done

judged arm-x86-options kernel-option-ignored
judged iommu-snp ''
judged nopti-no-microcode ''
judged "$faults/hosts/front-side-bus.xml" ''
judged "$faults/hosts/mitigations-32bit.txt" ''
was_skipped mitigations-off

run 0 plan --near bond0 --from bond-alb
shows 'bond0 (eth0,'
shows 'on nodes 0 and 1'

run 0 --json --from sos-64-cpu-dirs
counts '2, 128, 256, 16'
governs sos-64-cpu-dirs 256
run 0 plan --threads 128 --from sos-64-cpu-dirs
shows '128 cores'

finish
