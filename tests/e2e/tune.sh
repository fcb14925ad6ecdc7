#!/bin/sh
# The script that tune prints, run on a scratch copy of the files that it would change.
. "$(dirname "$0")/../support/harness.sh"
cd "$work" || exit
cpu=sys/devices/system/cpu

# shellcheck disable=SC2016 # the names are meant to look like commands
jq -n '{format: "numalens/1", host: {name: "a\n$(touch hacked)`touch hacked`\u001b[31m"},
    machine: {vendor: "AuthenticAMD",
        packages: [{id: 0, cpus: "0"}, {id: 1, cpus: "1"}], nodes: [{id: 0, cpus: "0"}, {id: 1, cpus: "1"}],
        devices: [{name: "eth\ntouch hacked", kind: "network", pci: "x y;touch hacked", nodes: "1",
                   irqs: [{id: 50, allowed_cpus: "0"}, {id: 51, allowed_cpus: "0"}]}]},
    settings: {boost: false, boost_switch: "cpufreq", kernel_command_line: "mitigations=off",
        frequency_policies: [{cpus: "0", driver: "amd-pstate-epp", governor: "powersave",
                              energy_preference: "power"}, {cpus: "1", governor: "performance"}]}}' >host.json
vectors='sys/bus/pci/devices/x y;touch hacked/msi_irqs'
mkdir -p $cpu/cpu0/cpufreq $cpu/cpufreq proc/irq/50 proc/irq/51 "$vectors"
echo powersave >$cpu/cpu0/cpufreq/scaling_governor
echo power >$cpu/cpu0/cpufreq/energy_performance_preference
echo 0 | tee $cpu/cpufreq/boost proc/irq/50/smp_affinity_list >proc/irq/51/smp_affinity_list
values() { cat $cpu/cpu0/cpufreq/* $cpu/cpufreq/boost proc/irq/*/* | paste -sd ' ' -; }
has_values() { expect "the values $1, not $(values)" [ "$(values)" = "$1" ]; }

run 0 tune --from host.json
shows '#   mitigations-off'
hides "$(printf '\033')"
has_values 'power powersave 0 0 0'
sed 's| /sys/| ./sys/|g; s| /proc/| ./proc/|g' out >tune.sh

attempt sh tune.sh
exits 1
says 'is not as it was; nothing was changed'
has_values 'power powersave 0 0 0'

touch "$vectors/50" "$vectors/51"
attempt sh tune.sh
exits 0
has_values 'performance performance 1 1 1'
attempt sh tune.sh
exits 1
says 'cannot create numalens-undo.sh'
attempt sh numalens-undo.sh
exits 0
has_values 'power powersave 0 0 0'
expect 'names to stay text' [ ! -e hacked ]

run 0 tune --from host.json --as tuned --ignore boost-off
expect 'these settings' [ "$(grep -v -e '^#' -e '^$' out | paste -sd ' ' -)" = "[main] summary=Remedies from \
numalens [cpu] governor=performance energy_performance_preference=performance [irq50] type=irq \
devices=irq50 affinity=1 [irq51] type=irq devices=irq51 affinity=1" ]
jq '.machine.devices[0].pci = "x" * 600 + "end"' host.json >long.json
run 0 tune --from long.json
shows 'xxxend/msi_irqs/50'
refuses 2 '--as takes sh or tuned' tune --as ansible
run 0 tune --from "$tests/fixtures/uneven.json"
says 'nothing to change'
finish
