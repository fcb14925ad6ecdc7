#!/bin/sh
# A ticket with every tool's output in it, in each encoding and with each kind of damage.
# shellcheck disable=SC2317 # the functions that make a mess are called through eval
. "$(dirname "$0")/../support/harness.sh"
ticket=$tests/fixtures/ticket.txt

run 0 --json --from "$ticket"
says 'recognised lscpu on lines 4-20, lscpu -e on lines 22-26, numactl -H on lines 28-38, Intel MLC'
holds '[.findings[].id] == ["node-memory-uneven", "node-bandwidth-uneven", "channels-unpopulated",
    "rdma-below-link-rate", "mount-unsafe", "boost-off", "mitigations-off", "kernel-option-ignored",
    "crypto-missing"]'
holds '[.measurements[].kind] == ["latency-matrix", "bandwidth-matrix", "cache-transfer",
    "latency-by-cpu", "c2c", "rdma"]'
holds '.machine.counts == {packages: 2, cores: 4, cpus: 4, nodes: 2, l3_groups: 2}'
holds '.machine.cpu_flags | contains("popcnt xsave avx")'
hides 5EC2E7
cp "$work/out" "$work/clean.json"

tab=$(printf '\t')
nbsp=$(printf '\302\240')
escape=$(printf '\033')
mess() { "$@" <"$ticket" >"$work/messy"; }
fenced() { echo '```text' && cat && echo '```'; }
marked() { printf '\357\273\277' && cat; }
from_windows() { sed 's/$/\r/' | iconv -f UTF-8 -t "$1"; }
with_emoji() { sed '1s/$/ 😀/' | from_windows "$1"; }
full_width_gbk() { sed 's/ /　/g; s/:/：/g; s/(/（/g; s/1/１/g' | from_windows GBK; }
while read -r how; do
    eval "mess $how"
    run 0 --json --from "$work/messy"
    subject=$how
    same_as "$work/clean.json"
done <<END
from_windows UTF-8
from_windows UTF-16
from_windows UTF-16LE
from_windows UTF-16BE
with_emoji UTF-16
with_emoji UTF-16BE
from_windows GBK
full_width_gbk
marked
fenced
expand
tr -s ' $tab' ' '
tr '\n' '\r'
sed 's/ /$nbsp/g'
sed 's/ /　/g; s/:/：/g'
sed 's/^/    /; s/\$/ $tab/'
sed G
sed 's/^/> /'
sed 's/^/> > /; G'
sed 's/[0-9][0-9]*/${escape}[01;31m${escape}[K&${escape}[m/g'
sed '/[0-9]\$/s|\$| // 注意 this|'
sed '/[0-9]\$/s|\$|   <-- 2 times too slow|'
sed '1s/^/{code}\n/'
sed '1s/^/<admin> /'
END

run 0 --json --from "$tests/fixtures/lscpu-pt.txt"
holds '.machine | .cpu_flags == "fpu sse2 aes avx2 hypervisor" and .cpu_family == 25
    and .counts.cores == 4 and [.nodes[].cpus] == ["0-3", "4-7"]'
cp "$work/out" "$work/portuguese.json"
for space in ' ' "$nbsp"; do
    sed "s/ /$space/g" "$tests/fixtures/lscpu-pt.txt" | from_windows CP1252 >"$work/messy"
    run 0 --json --from "$work/messy"
    same_as "$work/portuguese.json"
done

run 0 --json --from "$work/clean.json"
same_as "$work/clean.json"
fenced <"$work/clean.json" >"$work/fenced"
run 0 --json --from "$work/fenced"
same_as "$work/clean.json"
sed -n '1,38p' "$ticket" >"$work/first"
sed '1,38d' "$ticket" >"$work/second"
run 0 --json --from "$work/first" --from "$work/second"
same_as "$work/clean.json"

run 0 topo --from "$ticket"
shows 'Socket 1: 1 x 32 GiB; DDR4 at 2666 MT/s; 1 of 2 slots filled, 1 of 2 channels filled'
run 0 latency --from "$ticket"
shows 'Remote latency is 2.00-2.10 times local latency; firmware claims 2.2.'
shows 'from mlc v3.9'
run 0 c2c --from "$ticket"
shows 'other socket'
sed -n '/ibstat/,/dmidecode -t/p' "$ticket" >"$work/rdma"
run 0 bandwidth --from "$work/rdma"
shows '50 % of the port'
run 0 bandwidth --from "$work/rdma" --format csv
shows ',mlx5_0,write,1048576'
refuses 2 'has no latency matrix' latency --from "$work/rdma"
run 3 --from "$ticket" --fail-on problem --verbose
shows 'passed   numa-off'
shows 'skipped  cpu-frequency-scaling'

sed '46s/ 200.0//' "$ticket" >"$work/cut"
refuses 2 'line 46 (Intel MLC): the output is incomplete: the row has no complete figure for node 1' --from "$work/cut"
{ cat "$ticket" && echo 'available: 8 nodes (0-7)'; } >"$work/two"
refuses 2 'seems to come from another machine' --json --from "$work/two"

report=$work/report/sosreport-db-2026
mkdir -p "$report/proc" "$report/sys/devices/system/cpu"
for part in processor/lscpu:4,20 numa/numactl_--hardware:28,38 hardware/dmidecode:87,127 infiniband/ibstat:1,1; do
    mkdir -p "$(dirname "$report/sos_commands/${part%:*}")"
    sed -n "${part#*:}p" "$ticket" >"$report/sos_commands/${part%:*}"
done
echo 'ro mitigations=off' >"$report/proc/cmdline"
run 0 --json --from "$work/report"
says 'sos_commands/hardware/dmidecode: recognised dmidecode'
holds '[.findings[].id] == ["node-memory-uneven", "channels-unpopulated", "boost-off", "mitigations-off",
    "crypto-missing"]'

# The snippet that the manual gives must give the same facts as reading this host directly.
sed -n '/^    (export LC_ALL/,/^$/p' "$tests/../docs/inputs.md" | sh >"$work/own" 2>&1
run 0 topo --json
cp "$work/out" "$work/live.json"
run 0 --json --from "$work/own"
for key in settings.kernel_command_line settings.mounts machine.cpus machine.cpu_flags machine.counts.cores; do
    holds ".$key | . != null and . == $(jq -c ".$key" "$work/live.json")"
done
finish
