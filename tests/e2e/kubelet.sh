#!/bin/sh
# kubelet-unaligned, on dumps with the files of several kinds of Kubernetes node.
# shellcheck disable=SC2016 # jq programs
. "$(dirname "$0")/../support/harness.sh"
cd "$work" || exit

put() { mkdir -p "dump/${1%/*}" && cat >"dump/$1"; }
echo 0-3 | put sys/devices/system/cpu/online
for cpu in 0 1 2 3; do
    for file in topology/thread_siblings_list cache/index0/shared_cpu_list; do
        echo $cpu | put "sys/devices/system/cpu/cpu$cpu/$file"
    done
    echo 0 | put "sys/devices/system/cpu/cpu$cpu/topology/physical_package_id"
    echo 3 | put "sys/devices/system/cpu/cpu$cpu/cache/index0/level"
    echo Unified | put "sys/devices/system/cpu/cpu$cpu/cache/index0/type"
done
echo 0-1 | put sys/devices/system/node/node0/cpulist
echo 2-3 | put sys/devices/system/node/node1/cpulist
config() { { echo 'kind: KubeletConfiguration' && cat; } | put var/lib/kubelet/config.yaml; }
state() { echo "{\"policyName\":\"$1\",\"defaultCpuSet\":\"\",\"checksum\":1}" | put var/lib/kubelet/cpu_manager_state; }
command_is() { echo kubelet | put proc/77/comm && printf '%s\0' /usr/bin/kubelet "$@" | put proc/77/cmdline; }

# judged OUTCOME [VERSION]: passed, skipped, or the keys that the remedy sets.
judged() {
    run 0 --from dump --json
    jq --arg version "${2-}" '.settings.kubelet |= if . and $version != "" then .version = $version else . end' out >saved.json
    run 0 --from saved.json --json
    cp out result.json
    attempt jq -r '"kubelet-unaligned" as $id
        | (.passed_checks[] | select(. == $id) | "passed"), (.skipped_checks[] | select(.id == $id) | "skipped"),
          (.findings[] | select(.id == $id) | [.remedy | scan("`\"?([A-Za-z]*)\"?: ")[]] | join(" "))' result.json
    expect "'$1', not '$(cat out)'" [ "$(cat out)" = "$1" ]
    cp result.json out
}
base='cpuManagerPolicy reservedSystemCPUs topologyManagerPolicy'

judged skipped
mkdir -p dump/var/lib/kubelet
judged skipped
state none
judged "$base cpuManagerPolicyOptions featureGates"
holds '.findings[] | select(.id == "kubelet-unaligned") | .confidence == "likely" and (.remedy | contains("From 1.32 on"))'
config </dev/null
judged "$base" v1.31.4
shows 'needs version 1.32'
judged "$base cpuManagerPolicyOptions featureGates" v1.33.0-eks-1
judged "$base cpuManagerPolicyOptions" v1.34.3
printf '# cpuManagerPolicy: static\r\nkubeReserved:\r\n  cpu: 500m\r\n' | config
judged 'cpuManagerPolicy topologyManagerPolicy' v1.30.0

printf '%s\n' 'cpuManagerPolicy: "static" # since May' "topologyManagerPolicy: 'restricted'" | config
judged 'cpuManagerPolicy reservedSystemCPUs' v1.30.0
shows 'It last started with the CPU manager policy none'
echo 'reservedSystemCPUs: 0' >>dump/var/lib/kubelet/config.yaml
judged '' v1.30.0
shows 'systemctl start kubelet'
state static
judged passed v1.30.0
judged skipped
judged 'cpuManagerPolicy cpuManagerPolicyOptions' v1.34.0
echo 'cpuManagerPolicyOptions: {distribute-cpus-across-numa: "true"}' >>dump/var/lib/kubelet/config.yaml
judged passed v1.34.0
echo 'a: [' | config
judged skipped

rm dump/var/lib/kubelet/config.yaml
echo 'cpuManagerPolicy: static' | put var/lib/rancher/k3s/agent/etc/kubelet.conf.d/00-k3s-defaults.conf
judged 'cpuManagerPolicy topologyManagerPolicy' v1.30.0
shows 'a new .conf file in /var/lib/rancher/k3s/'

# Drop-ins overrule the file, and flags overrule both.
echo '{"cpuManagerPolicy": "static", "cpuManagerPolicyOptions": {"prefer-align-cpus-by-uncorecache": "true"}}' | put etc/k/a.json
echo 'topologyManagerPolicy: best-effort' | put etc/k/d/10-a.conf
echo 'topologyManagerPolicy: none' | put etc/k/d/20-a.conf.old
command_is --config /etc/k/a.json --fail-swap-on --config-dir=/etc/k/d
judged passed
echo 'cpuManagerPolicyOptions: {prefer-align-cpus-by-uncorecache: "false"}' | put etc/k/d/30-a.conf
judged 'cpuManagerPolicy cpuManagerPolicyOptions' v1.34.0
command_is --config /etc/k/a.json --topology-manager-policy=none --config-dir /etc/k/d --root-dir '/my data'
judged 'cpuManagerPolicy topologyManagerPolicy' v1.30.0
shows '`\"topologyManagerPolicy\": \"best-effort\",`'
shows 'Move its flag --topology-manager-policy'
shows "rm -f '/my data/cpu_manager_state'"
finish
