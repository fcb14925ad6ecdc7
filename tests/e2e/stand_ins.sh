#!/bin/sh
# mlc and lat_mem_rd, called as the programs that parse them call them.
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=../support/mlc_readers.sh
. "$tests/support/mlc_readers.sh"
links=$(dirname "$NUMALENS")/libexec
export NUMALENS_FORCE=1
"$NUMALENS" topo --json >"$work/out"
holds '.machine | .counts.cores >= 1 and (.allowed.cpus | length > 0) and (.cpus | length > 0)
    and (.nodes | length > 0 and all(has("memory_bytes")))'
fact() { jq -r -L "$tests/support" "include \"snapshot\"; .machine | $1" "$work/out"; }
cpu=$(fact '.allowed.cpus | ids[0]')
node=$(fact '.allowed.memory_nodes | ids[0]')
cpus=$(fact '.allowed.cpus | ids | length')
columns=$(fact '.allowed.memory_nodes | ids | length')
cores=$(fact .counts.cores)
rows=$(fact '[.nodes[] | select(.cpus != "")] | length')
[ "$(fact '.allowed.cpus == .cpus and all(.nodes[]; .memory_bytes > 0)')" = true ] ||
    skip "it needs the whole machine, and memory on every node"

attempt "$links/mlc" --version
exits 0
mlc_basics
run 0 mlc --latency_matrix -b8192 -X
mlc_matrix "$rows" "$columns"
shows 'for random access'
shows 'Using buffer size of 8.000MiB'
run 0 mlc --latency_matrix -a -l128 -D512 -x1 -b1m
mlc_matrix "$cpus" "$columns"
run 0 mlc --bandwidth_matrix -b16 -X
mlc_matrix "$rows" "$columns"
shows 'Using buffer size of 0.016MiB/thread'
shows 'Using only one thread from each core'
run 0 mlc --bandwidth_matrix -W6 -b4m
hides Read-only
run 0 mlc -Z --idle_latency -b64K -t0.1 -c"$cpu" -i"$cpu" -j"$node" -l256 -r -e
mlc_idle
says '-Z has no effect in this mode'
run 0 mlc -X --peak_injection_bandwidth -b2m
mlc_mixes 0
run 0 mlc --max_bandwidth -b2m -t0.05
mlc_mixes 1
run 0 mlc --loaded_latency -d0 -T -b2m -k"$cpu"
mlc_loaded 1
shows "$(printf ' 00000\t  0.00\t')"
printf '\357\273\277# a team\r\n%s R seq 4000 dram %s\r\n\r\n' "$cpu" "$node" >"$work/teams"
printf '20000\n0\n0\n' >"$work/delays"
run 0 mlc --loaded_latency -o"$work/teams" -g"$work/delays" -T
expect 'the delays in their order' [ "$(tail -n 3 "$work/out" | cut -f 1 | tr -d '\n')" = ' 20000 00000 00000' ]
if [ "$cores" -gt 1 ]; then
    run 0 mlc --loaded_latency -b4m -X -W3
    mlc_loaded 19
    run 0 mlc --c2c_latency
    mlc_transfers
    run 0 mlc
    expect 'five sections' [ "$(grep -c '^Measuring' "$work/out")" -eq 5 ]
    hides 'Command line'
    hides 'Using buffer'
fi
attempt taskset -c "$cpu" "$links/mlc" -b1m
exits 1
says '--loaded_latency was skipped'
shows 'Stream-triad like'

for flag in -U -u -B -w2 -H -f3 -J/mnt -P -Z4 -K1 --memory_bandwidth_scan; do
    refuses 2 "$flag is not implemented" mlc --loaded_latency "$flag"
done
refuses 2 '-W12: that mix is not implemented' mlc --bandwidth_matrix -W12
refuses 2 '-l128: for load threads' mlc --bandwidth_matrix -l128
refuses 2 '-c is not implemented for --c2c_latency' mlc --c2c_latency -c1
refuses 2 '-b1: give 4 KiB or more' mlc --idle_latency -b1
refuses 2 'without a space' mlc --idle_latency -b 100
refuses 2 '-R cannot be used with -W' mlc --loaded_latency -R -W2
refuses 2 '-j999: node 999 has no usable memory' mlc --idle_latency -j999
refuses 2 'no CPU is free to measure the latency' mlc --loaded_latency -c"$cpu" -k"$cpu"
refuses 1 'give a smaller -b' mlc --idle_latency -b9000g
refuses 2 'must come first' -v mlc
echo "$cpu W2 rand 4000 dram $node" >"$work/teams"
run 0 mlc --loaded_latency -d0 -T -o"$work/teams"
expect 'a row of its own' [ "$(tail -n 1 "$work/out" | awk '{ print $1, ($3 > 0) }')" = '00000 1' ]
echo '0 R stride 4000 dram 0' >"$work/teams"
refuses 2 'line 1: the order must be seq or rand' mlc --loaded_latency -o"$work/teams"
refuses 2 'line 1: each line must be one delay' mlc --loaded_latency -g"$work/teams"

attempt "$links/lat_mem_rd" -W 5 -N 1 -t 64M
exits 0
shows_nothing
expect 'the 107 sizes' [ "$(grep -cE '^[0-9]+[.][0-9]{5} [0-9]+[.][0-9]{3}$' "$work/err")" -eq 107 ]
expect 'the header, and the first and last size' [ "$(grep -v warning "$work/err" | sed -n '1p; 2p; 108p' | cut -d ' ' -f 1 | tr '\n' ' ')" = '"stride=64 0.00049 64.00000 ' ]
expect 'no empty line' [ "$(grep -c '^$' "$work/err")" -eq 0 ]
run 0 lat_mem_rd -N 1 4k 128 2k
expect 'a block for each stride' [ "$(grep -v warning "$work/err" | cut -d ' ' -f 1 | tr '\n' ' ')" = \
    '"stride=128 0.00049 0.00098 0.00195 0.00293 0.00391  "stride=2048 0.00195 0.00293 0.00391  ' ]
run 0 lat_mem_rd -N 1 1G 512m
says '1024.00000 '
# shellcheck disable=SC2016 # expanded by the inner shell
attempt sh -c 'ulimit -v 200000 && exec "$0" -t 512' "$links/lat_mem_rd"
exits 1
says 'ulimit -v allows only'
for misuse in '' '-P 0 1' '-q 1' '1X' '1 12' '-N'; do
    # shellcheck disable=SC2086 # several words
    refuses 255 'Usage: lat_mem_rd' lat_mem_rd $misuse
done
refuses 1 'give a smaller -P' lat_mem_rd -P $((cpus + 1)) 1
finish
