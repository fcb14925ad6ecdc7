#!/bin/sh
# shellcheck disable=SC2016 # the backquotes are part of a remedy
# The remedies that need a reboot, and those that start a program somewhere better.
. "$(dirname "$0")/../support/guest.sh"

look() {
    boot "$1" <<'END'
step doctor numalens --no-measure --json
END
    recall doctor
}

# reboot PROFILE FINDING...: changes the command line as their grubby commands would, and boots that.
reboot() {
    profile=$1
    shift
    line=" $(jq -r .settings.kernel_command_line "$work/out") "
    others=$(jq -c '[.findings[].id] - $ARGS.positional' "$work/out" --args "$@")
    for id; do
        command=$(jq -r --arg id "$id" '.findings[] | select(.id == $id).remedy | scan("`(grubby [^`]*)`")[]' "$work/out")
        expect "a command for $id" [ -n "$command" ]
        eval "$command"
    done
    export NUMA_GUEST_CMDLINE="$line"
    look "$profile"
    unset NUMA_GUEST_CMDLINE
    for id; do holds "any(.passed_checks[]; . == \"$id\")"; done
}

# shellcheck disable=SC2317 # called by the remedies
grubby() {
    for option; do
        case $option in
        --args=*) line="$line${option#*=} " ;;
        --remove-args=*) for word in ${option#*=}; do line=$(echo "$line" | sed "s/ $word / /"); done ;;
        esac
    done
}

export NUMA_GUEST_APPEND='numa=off no_stf_barrier intel_iommu=on'
export NUMA_GUEST_QEMU='-device intel-iommu -drive if=none,id=disk,driver=null-co -device nvme,drive=disk,serial=lab'
look two-socket
holds '.settings.iommu == "translating"'
reboot two-socket numa-off mitigations-off kernel-option-ignored iommu-translating
# This firmware gives the drive no node, which did not show while there was only one.
holds "[.findings[].id] - $others == [\"device-node-unknown\"] and .machine.counts.nodes == 2 and .settings.iommu == \"passthrough\""
unset NUMA_GUEST_APPEND NUMA_GUEST_QEMU

# These findings are about the machine, so they stay. A program started as advised must be spared.
cat >"$work/start.sh" <<'END'
start() {
    command=$(numalens --no-measure --json | jq -r "first(.findings[] | select(.id == \"$1\")).remedy | scan(\"\`(numalens run .*) CMD\`\")[]")
    pid=$(${command:-false} subject 0 2 32 &)
    step "$1" numalens inspect "$pid" --json
    kill "$pid"
}
END
nodes_used='[.processes[0].pages[] | select(.bytes > 4194304).node]'

boot hygon-unbalanced <<END
. $work/start.sh
start node-without-memory
start node-memory-uneven
END
for id in node-without-memory node-memory-uneven; do
    recall $id
    holds ".findings == [] and ($nodes_used as \$used | (.machine.nodes | map(.memory_bytes) | max) as \$most
        | [.machine.nodes[] | select(.id | IN(\$used[])).memory_bytes] | length > 0 and all(. > 0.8 * \$most))"
done

boot multi-l3 <<END
. $work/start.sh
start split-l3
END
recall split-l3
holds '.findings == [] and (.processes[0].allowed_cpus as $cpus | any(.machine.l3_groups[]; (($cpus | ids) - (.cpus | ids)) == []))'
finish
