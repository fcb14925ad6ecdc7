#!/bin/sh
# What --from reads, and what it refuses.
. "$(dirname "$0")/../support/harness.sh"
xml=$tests/fixtures/server.xml

run 0 topo --json --from "$xml"
says_nothing
holds '.machine.counts == {packages: 2, cores: 4, cpus: 4, nodes: 3, l3_groups: 4}'
holds '[.machine.nodes[] | [.cpus, .memory_bytes / 1073741824]] == [["0-1", 64], ["2-3", 0], ["", 128]]'
holds '.machine.nodes[1].distances == {"0": 32, "1": 10, "2": 60}'
holds '.machine.allowed == {cpus: "0-2", memory_nodes: "0,2"}'
holds '(.machine.devices[1] | del(.pci_bridges, .pcie_gbit)) == {name: "mlx5_0", kind: "rdma", pci: "0000:c1:00.0", nodes: "1"}'
cp "$work/out" "$work/saved.json"
cp "$xml" "$work/saved.xml"

for clean in "$work/saved.json" "$work/saved.xml"; do
    sed 's/$/\r/' "$clean" >"$work/crlf"
    { printf '\357\273\277\n\n' && cat "$clean"; } >"$work/bom"
    iconv -f UTF-8 -t UTF-16 "$work/crlf" >"$work/utf16"
    sed 's/  /\t/g; s/$/ /' "$clean" >"$work/tabs"
    for messy in "$clean" "$work/crlf" "$work/bom" "$work/utf16" "$work/tabs"; do
        run 0 topo --json --from "$messy"
        same_as "$work/saved.json"
    done
    run 0 topo --json --from - <"$work/bom"
    same_as "$work/saved.json"
    head -c 900 "$clean" >"$work/cut"
    refuses 2 'cut short' topo --from "$work/cut"
done

sed 's/topology version="2.0"/topology version="3.0"/' "$xml" >"$work/v3.xml"
refuses 2 'XML v3' topo --from "$work/v3.xml"
sed '7s/ complete_nodeset="[^"]*"//' "$xml" >"$work/bare.xml"
refuses 2 'line 7 has no complete_nodeset' topo --from "$work/bare.xml"
sed 's/type="Core"/type="Kernel"/' "$xml" >"$work/odd.xml"
refuses 2 'hwloc rejects' topo --from "$work/odd.xml"
echo '<?xml version="1.0"?><html></html>' >"$work/page.xml"
refuses 2 'no <topology>' topo --from "$work/page.xml"
refuses 2 'No such file' topo --from "$work/absent"
refuses 2 'it is empty' topo --from /dev/null
refuses 2 'larger than 64 MiB' topo --from /dev/zero
refuses 2 'not recognised' topo --from "$0"
mkdir "$work/dump"
refuses 2 'has no sys/devices/system/cpu' topo --from "$work/dump"
mkdir -p "$work/dump/host/sys/devices/system/cpu"
refuses 2 'no online CPU' topo --from "$work/dump"
for flag in '' -z -j; do
    tar $flag -cf "$work/it's" -C "$work" dump
    refuses 2 "tar -xf '$work/it'\\''s' -C dump" topo --from "$work/it's"
done

jq '{format, settings: {kernel_command_line: "quiet"}}' "$work/saved.json" >"$work/more.json"
run 0 topo --json --from "$xml" --from "$work/more.json"
holds '.machine.counts.cpus == 4 and .settings.kernel_command_line == "quiet"'
refuses 2 'another machine' topo --from "$xml" --from "$tests/fixtures/uneven.json"

run 0 topo --json
holds ".machine.counts.cpus == $(getconf _NPROCESSORS_ONLN) and .host.kernel == \"$(uname -r)\""
# Some releases of hwloc crash on a node that has lost this attribute.
sed '/NUMANode" os_index="1"/s/" complete_nodeset/x complete_nodeset/' "$tests/fixtures/server.xml" >"$work/damaged.xml"
refuses 2 'export it again' topo --from "$work/damaged.xml"
refuses 2 'export it again' plan --measurements "$work/damaged.xml"
refuses 2 'export it again' diff "$xml" "$work/damaged.xml"
finish
