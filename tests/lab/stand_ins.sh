#!/bin/sh
# shellcheck disable=SC2016 # the quoted dollars are the guest's, or awk's
# The stand-ins on several nodes: their layout, and where their pages go.
. "$(dirname "$0")/../support/guest.sh"
# shellcheck source=../support/mlc_readers.sh
. "$tests/support/mlc_readers.sh"

# pages NAME COUNT COMMAND...: keeps the policy and node of its 16 MiB mappings, once COUNT are touched.
watching='export NUMALENS_FORCE=1
pages() {
    name=$1 count=$2
    shift 2
    "$@" >/dev/null 2>&1 &
    until [ "$(grep -c " anon=4096 " /proc/$!/numa_maps)" -ge "$count" ] || ! kill -0 $!; do sleep 0.2; done
    step "$name" awk "/ anon=4096 / { print \$2, \$(NF - 1) }" /proc/$!/numa_maps
    kill $!
    wait $!
}
'
modes='step latency numalens mlc --latency_matrix -b2m -X
step bandwidth numalens mlc --bandwidth_matrix -b1m -X
step idle numalens mlc --idle_latency -b2m -c1 -i3
step peak numalens mlc --peak_injection_bandwidth -b256 -t0.05
step maximum numalens mlc --max_bandwidth -b256 -t0.05
step loaded numalens mlc --loaded_latency -b1m -X
step c2c numalens mlc --c2c_latency
'

check_modes() {
    recall latency
    mlc_matrix 2 "$1"
    recall bandwidth
    mlc_matrix 2 "$1"
    recall idle
    mlc_idle
    recall peak
    mlc_mixes 0
    recall maximum
    mlc_mixes 1
    recall loaded
    mlc_loaded 19
    recall c2c
    mlc_transfers
}

has_pages() {
    recall "$1"
    expect "the mappings $2" [ "$(sort "$work/out" | tr '\n' ' ')" = "$2 " ]
}

boot two-socket <<END
$watching$modes
pages touched 1 numalens mlc --idle_latency -b16m -t100 -c0 -i3
pages named 1 numalens mlc --idle_latency -b16m -t100 -c3 -i3 -j0
step too_large numalens run --cpus 0 --memory-nodes 1 --memory bind -- numalens lat_mem_rd 520
echo 8 >/sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages
step reserved numalens mlc --idle_latency -L -b8m -j1
step unreserved numalens mlc --idle_latency -L -b8m -j0
step gigantic numalens mlc --idle_latency -h
END
check_modes 2
expect 'both tables of remote transfers' [ "$(grep -c "^            [01].*$(printf '\t')     -" "$work/out")" -eq 4 ]
has_pages touched 'bind:1 N1=4096'
has_pages named 'bind:0 N0=4096'
recall too_large 1
says 'not enough memory'
recall reserved
expect 'reserved pages' lacks 'transparent huge pages were used' "$work/err"
recall unreserved
says 'transparent huge pages were used instead'
recall gigantic 1
says 'not enough free 1 GiB huge pages'

boot cxl-like <<END
$watching$modes
echo '1-2 W21 seq 8192 dram 0 dram 2 25' >/run/teams
pages teams 2 numalens mlc --loaded_latency -d0 -T -t100 -o/run/teams
numalens run --cpus 1 --memory-nodes 2 --memory bind -- numalens lat_mem_rd -W 900000000 16 8m &
until [ "\$(ls /proc/\$!/task | wc -l)" -gt 1 ] || ! kill -0 \$!; do sleep 0.2; done
sleep 2
step inherited sh -c "awk '/ anon=/ && !/ file=/ { print \\\$2, substr(\\\$(NF - 1), 1, 2) }' /proc/\$!/numa_maps | sort -u"
step bound grep Cpus_allowed_list /proc/\$!/status
kill \$!
END
check_modes 3
has_pages teams 'bind:0 N0=4096 bind:2 N2=4096'
has_pages inherited 'bind:2 N2'
recall bound
shows "$(printf ':\t1')"

boot hygon-unbalanced <<'END'
step latency numalens mlc --latency_matrix -b1m -t0.02
END
recall latency
awk_finds 'a dash for each node without memory' '/^ +[0-9]/ { rows += $2 $4 $6 $8 == "----" && $3 * $5 * $7 * $9 > 0 }
    END { exit rows != 8 }'
mlc_reads_back '/^ +[0-9]/ { for (i = 2; i <= NF; i++) print $i }'
finish
