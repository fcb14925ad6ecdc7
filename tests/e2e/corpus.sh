#!/bin/sh
# Real servers' dumps and XML, against the plain facts that come with them.
. "$(dirname "$0")/../support/harness.sh"
corpus=${NUMALENS_CORPUS:-$tests/../../shared/corpus}
[ -f "$corpus/EXPECTED.tsv" ] || skip "no corpus at $corpus; NUMALENS_CORPUS names another place"

# shellcheck disable=SC2016 # a jq program
facts='
    def listed($facts; $key): ($facts[$key] | select(. != null)) as $text
        | if $text == "unknown" then null elif $text == "none" then [] else $text | ids end;
    def counted($facts; $key): ($facts[$key] | select(. != null))
        | if . == "unknown" then null else tonumber end;
    .machine as $machine | $machine.nodes as $nodes
    | [(("cpus", "packages", "cores", "l3_groups", "nodes") as $key
        | counted($facts; $key) == $machine.counts[$key]),
       listed($facts; "offline_cpus") == (($machine.offline_cpus // "") | ids),
       listed($facts; "node_ids") == [$nodes[].id],
       listed($facts; "cpuless_nodes", "nodes_with_empty_cpuset_in_file")
           == [$nodes[] | select(.cpus == "").id],
       listed($facts; "memoryless_nodes") == (if any($nodes[]; .memory_bytes == null) then null
           else [$nodes[] | select(.memory_bytes == 0).id] end),
       listed($facts; "cpus_without_node") == ($machine.cpus | ids) - [$nodes[].cpus | ids[]],
       counted($facts; "allowed_cpus") == (($machine.allowed.cpus // "") | ids | length),
       counted($facts; "openfabrics_devices") == ([$machine.devices[]? | select(.kind == "rdma")] | length)]
    | length >= 9 and all'

for file in "$corpus"/sysfs/*.tar.bz2 "$corpus"/xml/*.xml; do
    name=${file#"$corpus"/}
    known=$(awk -F '\t' -v name="$name" '$1 == name { print $2 "\t" $3 }' "$corpus/EXPECTED.tsv" |
        jq -Rnc '[inputs | split("\t") | {(.[0]): .[1]}] | add')
    case $file in
    *-v3.xml)
        refuses 2 'XML v3' topo --from "$file"
        continue
        ;;
    *.tar.bz2)
        rm -rf "$work/dump" && mkdir "$work/dump" && tar -xf "$file" -C "$work/dump"
        file=$work/dump
        ;;
    esac

    run 0 --json --from "$file"
    subject=$name
    expect "the facts $known" jq_holds "$known as \$facts | $facts"
    case $name in
    *buggy-numa* | *conflicting*) says 'the topology is inconsistent' ;;
    *offline-cpu0* | *2990wx*) says 'some CPUs belong to no NUMA node' ;;
    *with-comments*) says 'lists no cores or CPUs' ;;
    *) says_nothing ;;
    esac
    case $name in
    *sparse-node-ids* | *memory-tiers*) holds 'problems == ["node-memory-uneven"]' ;;
    *) holds 'problems == []' ;;
    esac
    case $name in
    *hybrid*) holds '[.machine.cores[] | select(.kind == "efficiency")] | length == 8' ;;
    *restricted*) holds '.machine.allowed == {cpus: "0-5", memory_nodes: "0-5"}' ;;
    *epyc7402*) holds 'findings == ["gpu-far-from-nic advice", "split-l3 note"]' ;;
    *power9-gpu-memory*) holds 'findings == ["split-l3 note"] and .machine.devices[0].nodes == "0"' ;;
    *dax-dimms*) holds 'findings == ["device-node-unknown advice"] and (.machine.dimms | length) == 24' ;;
    *snc4.xml) holds 'findings == []' ;;
    esac

    case $name in *epyc7402*) ;; *) holds 'all(.findings[]; .id != "gpu-far-from-nic")' ;; esac

    cp "$work/out" "$work/saved.json"
    run 0 --json --from "$work/saved.json"
    same_as "$work/saved.json"
    run 0 topo --from "$file"
    case $name in *384t*) expect 'one screen' [ "$(wc -l <"$work/out")" -le 23 ] ;; esac
done

run 0 plan --threads 3 --near mlx5_0 --json --from "$corpus/xml/epyc7402-2s-nps1-ib-8gpu.xml"
# shellcheck disable=SC2016 # a jq program
holds '(.plan.instances[0].cpus | ids) as $cpus | .machine
    | (.devices[] | select(.name == "mlx5_0").nodes | tonumber) as $node
    | ([.cores[] | select((.cpus | ids) - $cpus != (.cpus | ids))] | length) == 3
      and any(.l3_groups[]; $cpus - (.cpus | ids) == []) and $cpus - (.nodes[$node].cpus | ids) == []'
finish
