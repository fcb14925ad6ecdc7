#!/bin/sh
# Several machines in one paste, and hosts that only their directories name.
. "$(dirname "$0")/../support/harness.sh"
cd "$work" || exit

# describe SIZE-OF-NODE-1; measure LOCAL-LATENCY
describe() {
    printf 'available: 2 nodes (0-1)\nnode 0 cpus: 0 1\nnode 0 size: 64000 MB\n'
    printf 'node 1 cpus: 2 3\nnode 1 size: %s MB\n' "$1"
}
measure() { printf 'Measuring idle latencies (in ns)...\nNuma node 0 1\n0 %s 150.0\n1 150.0 %s\n' "$1" "$1"; }

{ echo '==> db01 <==' && describe 64000 && measure 90.0 && echo '==> db02 <==' && describe 0; } >two.txt
run 0 --from two.txt
shows '== Machine 1 of 2: db01 (lines 2-10)'
shows '== Machine 2 of 2: db02 (lines 12-16)'
expect 'one problem, after the second title' [ "$(sed -n '/Machine 2 of/,$p' out | grep -c '^PROBLEM')" -eq "$(grep -c '^PROBLEM' out)" ]
expect 'the latencies side by side' grep -qE '^  local latency +90.0 ns +-$' out
expect 'the problem in the second column' grep -qE '^ {30,}node-without-memory$' out
run 3 --from two.txt --fail-on problem
run 0 --from two.txt --fail-on problem --machine 1
hides 'Machine 1'
run 0 --from two.txt --machine 2 --json
holds '.host.name == "db02" and [.machine.nodes[].memory_bytes] == [67108864000, 0] and .findings[0].id == "node-without-memory"'
run 0 latency --from two.txt
shows 'the input has no latency matrix'
refuses 2 'has no' c2c --from two.txt
for command in 'doctor --json' plan tune 'report -o page.html' 'topo --format prometheus'; do
    # shellcheck disable=SC2086 # several words
    refuses 2 '1 (db01, lines 2-10), 2 (db02, lines 12-16)' $command --from two.txt
    says 'pick one with --machine N'
done
run 0 plan --from two.txt --machine 1 --threads 2 --smt --as cpulist
shows 2-3
refuses 2 'there is no machine 3: the input has only 2 machines' --from two.txt --machine 3
refuses 2 '--machine needs --from' topo --machine 1

# Another file adds to the machine that is picked, or to the hosts that it names.
measure 120.0 >table.txt
refuses 2 'pick one with --machine N' --from two.txt --from table.txt
run 0 --from table.txt --from two.txt --machine 1 --json
holds '[.measurements[].points[0].value] == [90, 120]'
{ echo '==> db03 <==' && measure 70.0 && echo '==> db02 <==' && measure 80.0; } >tables.txt
run 0 latency --from two.txt --from tables.txt
expect 'three hosts, joined by name' grep -qE '^  local latency +90.0 ns +80.0 ns +70.0 ns$' out

# Hosts whose names differ only in the domain stay apart, and a short name must fit only one.
for name in db.east db.west db; do
    { echo "[root@$name ~]# mlc" && measure 90.0 && echo '==> web1 <==' && measure 80.0; } >$name.txt
    { echo "[root@$name ~]# numactl -H" && describe 64000; } >$name.one
done
cat db.east.one db.west.one >domains.txt
run 0 --from db.east.txt --from db.west.txt
shows 'Machine 3 of 3: db.west'
run 0 --from db.east.txt --from db.txt
shows 'Machine 2 of 2'
run 0 --from domains.txt --from db.west.txt --machine 2 --json
holds '.host.name == "db.west" and (.measurements | length) == 1'
refuses 2 'host db in one input may be db.east or db.west' --from domains.txt --from db.txt
refuses 2 'host db in one input may be db.east or db.west' --from db.txt --from domains.txt
run 0 --from db.east.one --from db.west.one
says 'one names host db.east and another db.west'

{ echo 'Before:' && describe 0 && echo 'After:' && describe 64000; } >change.txt
run 0 diff change.txt
shows 'change.txt (Before, lines 2-6)'
shows node-without-memory
refuses 2 'save one with: numalens --from FILE --machine N' diff change.txt table.txt
refuses 2 'diff needs two inputs' diff table.txt

hosts() { holds "[.fleet.groups[].hosts[].name] | sort == $1"; }
run 0 fleet two.txt change.txt --json
hosts '["change#1", "change#2", "db01", "db02"]'
holds '.fleet.findings[0].hosts == 2 and .fleet.left_out == []'

for name in numa ticket; do
    mkdir -p $name/alpha $name/beta $name/gamma
    describe 64000 | tee $name/alpha/$name.txt >$name/beta/$name.txt
    describe 0 >$name/gamma/$name.txt
    run 3 fleet $name --fail-on problem --json
    hosts '["alpha", "beta", "gamma"]'
    holds '.fleet.findings[0].range == "gamma" and .fleet.left_out == []'
done
measure 90.0 >numa/alpha/mlc.txt
echo 'ibstat: command not found' >numa/alpha/ibstat.txt
run 0 fleet numa --json
hosts '["alpha", "beta", "gamma"]'
holds '[.fleet.groups[].hosts[] | .figures.local_latency_ns] == [90, null, null]'
holds '[.fleet.left_out[].name] == ["numa/alpha/ibstat.txt"]'

mkdir -p racks/r1 racks/r2
describe 64000 | tee racks/r1/n01.txt racks/r1/n02.txt racks/r2/n01.txt >racks/r2/n03.txt
run 0 fleet racks --json
hosts '["n02", "n03", "r1/n01", "r2/n01"]'
finish
