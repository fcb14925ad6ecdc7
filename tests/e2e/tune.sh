#!/bin/sh
# The script that tune prints, run on a scratch copy of the files that it would change.
. "$(dirname "$0")/../support/harness.sh"
cd "$work" || exit
cpu=$work/sys/devices/system/cpu

# shellcheck disable=SC2016 # the names are meant to look like commands
jq -n '{format: "numalens/1", host: {name: "a\n$(touch hacked)`touch hacked`\u001b[31m"},
    machine: {vendor: "AuthenticAMD",
        packages: [{id: 0, cpus: "0"}, {id: 1, cpus: "1"}], nodes: [{id: 0, cpus: "0"}, {id: 1, cpus: "1"}],
        devices: [{name: "eth\ntouch hacked", kind: "network", pci: "x y;touch hacked", nodes: "1",
                   irqs: [{id: 50, allowed_cpus: "0"}, {id: 51, allowed_cpus: "0"}]}]},
    settings: {zone_reclaim_mode: 0, boost: false, boost_switch: "cpufreq", kernel_command_line: "mitigations=off",
        frequency_policies: [{cpus: "0", driver: "amd-pstate-epp", governor: "powersave",
                              energy_preference: "power"}, {cpus: "1", governor: "performance"}]}}' >host.json
vectors='sys/bus/pci/devices/x y;touch hacked/msi_irqs'
preference=$cpu/cpu0/cpufreq/energy_performance_preference
mkdir -p "$cpu/cpu0/cpufreq" "$cpu/cpufreq" proc/irq/50 proc/irq/51 proc/sys/kernel/random "$vectors"
echo first >proc/sys/kernel/random/boot_id
echo powersave >"$cpu/cpu0/cpufreq/scaling_governor"
echo power >"$preference"
echo 0 | tee "$cpu/cpufreq/boost" proc/irq/50/smp_affinity_list >proc/irq/51/smp_affinity_list
values() { cat "$cpu"/cpu0/cpufreq/* "$cpu/cpufreq/boost" "$work"/proc/irq/*/* | paste -sd ' ' -; }
has_values() { expect "the values $1, not $(values)" [ "$(values)" = "$1" ]; }
original='power powersave 0 0 0' tuned='performance performance 1 1 1'

run 0 tune --from host.json
shows '#   mitigations-off'
hides 'could not be made'
hides "$(printf '\033')"
says_nothing
has_values "$original"
# save_script ROOT: the script that was printed, for the files below ROOT instead of this host's.
save_script() { sed -E "s#([ =])(/sys/|/proc/)#\1$1\2#g" out >tune.sh; }
save_script "$work"

# Root may write to any file, so the scripts run as an ordinary user, in a folder with an odd name.
# shellcheck disable=SC2016 # it must stay text
folder="$work/"'it'\''s a "$(touch hacked)" \n folder'
mkdir "$folder"
as_user() { "$@"; }
if [ "$(id -u)" -eq 0 ]; then
    needs setpriv
    chown -R 65534 "$work"
    as_user() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
fi
cd "$folder" || exit
tune() { attempt as_user sh "$work/tune.sh" "$@"; }
leaves_nothing() { expect "no file, not $(ls -A)" [ -z "$(ls -A)" ]; }
declines() {
    exits 1
    says 'Nothing was changed'
    says "$1"
    has_values "$original"
}
# Pastes the command that the script printed.
undo() {
    attempt as_user sh -c "cd / && $(sed '1s/^To undo: //' "$work/out")"
    exits 0
    has_values "${1:-$original}"
    leaves_nothing
}

tune
declines 'is not as it was'
touch "$work/$vectors/50" "$work/$vectors/51"
chmod a-w "$cpu/cpufreq/boost"
tune
declines 'boost is not writable. Run this script as root'
chmod u+w "$cpu/cpufreq/boost"
tune absent/undo.sh
declines 'cannot write'
leaves_nothing

# shellcheck disable=SC2016 # it must stay text
for name in '' '-my "undo'\'' `touch hacked`;*' "$(printf 'two\nlines\\c')"; do
    tune "$name"
    exits 0
    has_values "$tuned"
    tune "$name"
    exits 0
    undo
done

# A run that is killed half way.
# shellcheck disable=SC2016 # for the script to expand
sed 's/^apply() {$/& [ "$2" != 1 ] || kill -KILL $$/' "$work/tune.sh" >"$work/killed.sh"
attempt as_user sh "$work/killed.sh"
has_values 'performance performance 0 0 0'
tune
exits 0
has_values "$tuned"
undo

# A value that the kernel refuses: this file takes only numbers.
mv "$preference" "$work/preference"
ln -s /proc/self/oom_score_adj "$preference"
for _ in 1 2; do
    tune
    exits 1
    says "Could not set $preference"
    has_values "$(cat "$preference") performance 1 1 1"
done
undo "$(cat "$preference") powersave 0 0 0"
mv "$work/preference" "$preference"

# A second script adds to the undo script of the first.
grep -v /proc/irq/ "$work/tune.sh" >"$work/fewer.sh"
attempt as_user sh "$work/fewer.sh"
has_values 'performance performance 1 0 0'
tune
cp "$work/out" "$work/printed"

# An undo that fails can be repeated too; and it never applies after a reboot.
chmod a-w "$cpu/cpufreq/boost"
attempt as_user sh numalens-undo.sh
exits 1
has_values 'power powersave 1 0 0'
chmod u+w "$cpu/cpufreq/boost"
echo second >"$work/proc/sys/kernel/random/boot_id"
attempt as_user sh numalens-undo.sh
exits 1
says 'Nothing was restored'
tune
says 'is not your undo script from this boot'
has_values 'power powersave 1 0 0'
echo first >"$work/proc/sys/kernel/random/boot_id"
cp "$work/printed" "$work/out"
undo

as_user sh -c 'echo precious >notes; ln -s absent link'
for name in notes link .; do
    tune "$name"
    declines 'is not your undo script'
done
expect 'other files to stay' [ "$(echo * "$(cat notes)")" = 'link notes precious' ]
cd "$work" || exit
expect 'names to stay text' [ -z "$(find . -name hacked)" ]

has_settings() { expect "the settings $1" [ "$(grep -v -e '^#' -e '^$' out | paste -sd ' ' -)" = "$1" ]; }
main='[main] summary=Remedies from numalens' cpu=/sys/devices/system/cpu
run 0 tune --from host.json --as tuned
has_settings "$main [sysfs] $cpu/cpu0/cpufreq/energy_performance_preference=performance $cpu/cpufreq/boost=1 \
[cpu] governor=performance energy_performance_preference=performance [irq50] type=irq \
devices=irq50 affinity=1 [irq51] type=irq devices=irq51 affinity=1"
shows 'type=irq needs tuned 2.23'
jq '.settings.boost_switch = "intel_pstate" | .machine.cpu_flags = "fpu ida"' host.json >intel.json
run 0 tune --from intel.json --as tuned --ignore cpu-frequency-scaling --ignore irqs-far-from-device
has_settings "$main [cpu] no_turbo=0"
jq '.machine.devices[0].pci = "x" * 600 + "end"' host.json >long.json
run 0 tune --from long.json
shows 'xxxend/msi_irqs/50'
refuses 2 '--as takes sh or tuned' tune --as ansible

# "Nothing to change" needs all three checks.
jq '.settings.boost = true | del(.settings.frequency_policies[0]) | .machine.devices[0].irqs[].allowed_cpus = "1"' \
    host.json >healthy.json
run 0 tune --from healthy.json
says 'nothing to change'
shows 'Nothing to change'
jq 'del(.settings.boost)' healthy.json >unknown.json
for syntax in tuned sh; do
    run 0 tune --from unknown.json --as $syntax
    says 'could not check boost-off: it is unknown whether'
    expect 'no all-clear' lacks 'nothing to change' err
    shows '#   boost-off: it is unknown whether'
    hides cpu-frequency-scaling
done
mv out unknown.sh
attempt sh unknown.sh
shows 'These checks could not be made: boost-off.'
jq 'del(.settings.boost)' host.json >unknown.json
run 0 tune --from unknown.json
says 'could not check boost-off'
shows 'scaling_governor performance'

# judge VERDICT DRIVER GOVERNOR [FILE=VALUE]...: of a dump with this one policy.
judge() {
    verdict=$1 policy=dump$cpu/cpu0/cpufreq
    rm -rf dump && mkdir -p "$policy" "dump$cpu/cpu0/topology" "dump$cpu/cpufreq"
    echo 0 | tee "dump$cpu/online" "dump$cpu/cpu0/topology/physical_package_id" >"dump$cpu/cpu0/topology/core_id"
    set -- "$@" "scaling_driver=$2" "scaling_governor=$3" cpuinfo_min_freq=400000 cpuinfo_max_freq=3200000
    shift 3
    for file; do
        echo "${file#*=}" >"$policy/${file%%=*}"
    done
    run 0 --json --from dump
    subject="$subject: $*"
    holds '[(.findings[] | select(.id == "cpu-frequency-scaling").cost),
            (.passed_checks[] | select(. == "cpu-frequency-scaling") | "passed"),
            (.skipped_checks[] | select(.id == "cpu-frequency-scaling") | "skipped")] | .[0] | contains("'"$verdict"'")'
}
epp=energy_performance_preference
judge 'is 8.0 times' intel_cpufreq powersave $epp=performance
judge 'is 8.0 times' intel_cpufreq powersave $epp=power
judge 'is 8.0 times' amd-pstate powersave
judge 'is 2.0 times' amd-pstate powersave scaling_min_freq=1600000
judge passed cppc_cpufreq powersave scaling_min_freq=3200000
judge 'takes time' intel_cpufreq schedutil $epp=performance
judge passed intel_cpufreq performance $epp=power
judge passed amd-pstate-epp powersave $epp=balance_performance
judge passed intel_pstate powersave $epp=115
judge 'even under load' intel_pstate powersave $epp=200
judge 'even under load' '' powersave $epp=power
judge skipped '' powersave $epp=balance_performance
judge passed acpi-cpufreq performance ../../cpufreq/boost=1 boost=1
holds '.settings.boost == true'
judge passed acpi-cpufreq performance ../../cpufreq/boost=1 boost=0
holds 'any(.skipped_checks[]; .id == "boost-off")'

faults=${NUMALENS_FAULTS:-$tests/../../shared/faults}
if [ ! -d "$faults/hosts" ]; then
    echo "skipped: tune.sh, in part: no dumps at $faults; NUMALENS_FAULTS names another place"
    finish
fi
for name in intel-cpufreq-powersave tuned-boost; do
    tar -xf "$faults/hosts/$name.tar.bz2"
done
run 0 --json --from intel-cpufreq-powersave
holds '.findings[] | select(.id == "cpu-frequency-scaling") | .summary | contains("lowest clock")'
run 0 tune --as tuned --from tuned-boost --ignore irqs-far-from-device
has_settings "$main [sysfs] $cpu/cpufreq/boost=1"
run 0 tune --as tuned --from tuned-boost
shows 'type=irq needs tuned 2.23'
for name in intel-cpufreq-powersave tuned-boost; do
    run 0 tune --from $name
    save_script "$work/$name"
    attempt sh tune.sh $name.undo
    exits 0
    run 0 --json --from $name
    holds 'all(.findings[]; .id != "cpu-frequency-scaling" and .id != "boost-off")'
done
finish
