#!/bin/sh
# No published healthy machine raises a finding, and each does when it is 2.2 times slower.
. "$(dirname "$0")/../support/harness.sh"
published=${NUMALENS_PUBLISHED:-$tests/../../shared/reference/published.tsv}
[ -f "$published" ] || skip "no figures at $published; NUMALENS_PUBLISHED names another place"

# What lscpu would say of each: a part of the row's processor, the model's name, and a socket's
# cores, L3 groups and their MiB. Last, what the line has no published figure for.
cat >"$work/models" <<'END'
X5570|Intel(R) Xeon(R) CPU X5570 @ 2.93GHz|4|1|8|
X7560|Intel(R) Xeon(R) CPU X7560 @ 2.27GHz|8|1|24|bandwidth
E5-2680 v2|Intel(R) Xeon(R) CPU E5-2680 v2 @ 2.80GHz|10|1|25|
E5-2680 v3|Intel(R) Xeon(R) CPU E5-2680 v3 @ 2.50GHz|12|1|30|
E5-2680 v4|Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz|14|1|35|
E5-2680|Intel(R) Xeon(R) CPU E5-2680 0 @ 2.70GHz|8|1|20|
E5-2690 v2|Intel(R) Xeon(R) CPU E5-2690 v2 @ 3.00GHz|10|1|25|
E5-2695 v3|Intel(R) Xeon(R) CPU E5-2695 v3 @ 2.30GHz|14|1|35|
E5-2697 v4|Intel(R) Xeon(R) CPU E5-2697 v4 @ 2.30GHz|18|1|45|
E5-2699|Intel(R) Xeon(R) CPU E5-2699 v4 @ 2.20GHz|22|1|55|
E5-2682|Intel(R) Xeon(R) CPU E5-2682 v4 @ 2.50GHz|16|1|40|
8180|Intel(R) Xeon(R) Platinum 8180 CPU @ 2.50GHz|28|1|38|
6132|Intel(R) Xeon(R) Gold 6132 CPU @ 2.60GHz|14|1|19|
6148|Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz|20|1|27|
8174|Intel(R) Xeon(R) Platinum 8174 CPU @ 3.10GHz|24|1|33|
5122|Intel(R) Xeon(R) Gold 5122 CPU @ 3.60GHz|4|1|16|
8280|Intel(R) Xeon(R) Platinum 8280 CPU @ 2.70GHz|28|1|38|
6252N|Intel(R) Xeon(R) Gold 6252N CPU @ 2.30GHz|24|1|36|
6240|Intel(R) Xeon(R) Gold 6240 CPU @ 2.60GHz|18|1|25|
6248|Intel(R) Xeon(R) Gold 6248 CPU @ 2.50GHz|20|1|27|
8360Y|Intel(R) Xeon(R) Platinum 8360Y CPU @ 2.40GHz|36|1|54|
6342|Intel(R) Xeon(R) Gold 6342 CPU @ 2.80GHz|24|1|36|
8480+|Intel(R) Xeon(R) Platinum 8480+|56|1|105|
9462|Intel(R) Xeon(R) CPU Max 9462|32|1|75|
8592V|INTEL(R) XEON(R) PLATINUM 8592V|64|1|320|
Emerald Rapids|INTEL(R) XEON(R) PLATINUM 8559C|48|1|320|
6780E|Intel(R) Xeon(R) 6780E|144|1|108|
6787P|Intel(R) Xeon(R) 6787P|86|1|336|
6985P|Intel(R) Xeon(R) 6985P-C|120|1|480|
C3858|Intel(R) Atom(TM) CPU C3858 @ 2.00GHz|12|1|12|bandwidth latency
2435|Six-Core AMD Opteron(tm) Processor 2435|6|1|6|
6174|AMD Opteron(tm) Processor 6174|12|2|6|
7451|AMD EPYC 7451 24-Core Processor|24|8|8|
7601|AMD EPYC 7601 32-Core Processor|32|8|8|
7452|AMD EPYC 7452 32-Core Processor|32|8|16|
7742|AMD EPYC 7742 64-Core Processor|64|16|16|
7V12|AMD EPYC 7V12 64-Core Processor|64|16|16|
7T83|AMD EPYC 7T83 64-Core Processor|64|8|32|
9224|AMD EPYC 9224 24-Core Processor|24|4|16|
9354P|AMD EPYC 9354P 32-Core Processor|32|8|32|
9V33X|AMD EPYC 9V33X 96-Core Processor|96|12|96|
9355P|AMD EPYC 9355P 32-Core Processor|32|8|32|
9955WX|AMD Ryzen Threadripper PRO 9955WX 16-Cores|16|2|32|
7260|Hygon C86 7260 24-core Processor|24|8|8|bandwidth
7280|Hygon C86 7280 32-core Processor|32|8|8|bandwidth
920-4826|Kunpeng-920|48|2|24|bandwidth
S2500|Phytium,S2500/64|64|8|8|bandwidth
3231|Sunway 3231|32|1|16|bandwidth
Q80-30|Ampere(R) Altra(R) Processor|80|1|32|
CN9980|ThunderX2 99xx|32|1|32|
Graviton2|AWS Graviton2|64|1|32|
Grace|Grace A02|72|1|114|
END

# paste_of SLOWNESS <ROW: the row as the tools would print it. The first line says what to expect.
paste_of() {
    awk -F '\t' -v slowness="$1" -v models="$work/models" '
    function matrix(title, own, other,   from, to, apart) {
        printf "%s\n\t\tNuma node\nNuma node", title
        for (to = 0; to < nodes; to++) printf "\t%d", to
        for (from = 0; from < nodes; from++) {
            printf "\n%d", from
            for (to = 0; to < nodes; to++) {
                apart = int(from * sockets / nodes) != int(to * sockets / nodes)
                printf "\t%.1f", apart ? other : own
            }
        }
        print "\n"
    }
    {
        while ((getline line <models) > 0 && split(line, model, "|") && !index($2, model[1])) model[2] = ""
        sockets = $3 ? $3 : $10 || ($14 && $2 ~ /HB|7560/) ? 2 : 1
        nodes = $4 ? $4 - ($5 ~ /CXL/) - 2 * ($5 ~ /HBM/) : $2 ~ /7601/ ? 8 : sockets * ($5 ~ /NPS4/ ? 4 : 1)
        cores = sockets * model[3]
        node_gbs = $11 ? $11 : $12 ? $12 * sockets / nodes : 0
        print "#", model[2] ? "" : "unknown", ($9 && model[6] !~ /latency/ ? "latency" : ""),
            ((node_gbs || $13 || $14) && model[6] !~ /bandwidth/ ? "bandwidth" : "")
        printf "$ lscpu\nCPU(s): %d\nModel name: %s\nThread(s) per core: 1\n", cores, model[2]
        printf "Core(s) per socket: %d\nSocket(s): %d\n", model[3], sockets
        if ($2 ~ /Hygon/) print "Vendor ID: HygonGenuine\nCPU family: 24\nModel: 1"
        printf "L3: %d MiB (%d instances)\nNUMA node(s): %d\n", sockets * model[4] * model[5], sockets * model[4], nodes
        for (node = 0; node < nodes; node++)
            printf "NUMA node%d CPU(s): %d-%d\n", node, node * cores / nodes, (node + 1) * cores / nodes - 1
        if ($2 ~ /Hopper/) printf "$ numactl -H\navailable: 1 nodes (0)\nnode 0 size: %d MB\n", $2 ~ /480/ ? 480000 : 120000
        if ($8 ~ /lat_mem_rd/) {
            printf "$ numactl -C 0 -m 0 lat_mem_rd -t 64M\ncore:0\n64.00000 %.3f\n", $9 * slowness
        } else if ($9) {
            matrix("$ mlc\nMeasuring idle latencies for random access (in ns)...", $9 * slowness, ($10 ? $10 : 1.7 * $9) * slowness)
        }
        if ($8 ~ /STREAM/) {
            if ($8 ~ /32 threads/) print "$ export GOMP_CPU_AFFINITY=0-63:2"
            printf "$ ./stream\nNumber of Threads counted = %d\n", $8 ~ /32 threads/ ? 32 : cores
            printf "Function Best Rate MB/s Avg time Min time Max time\nTriad: %.1f 0.07 0.07 0.07\n", ($14 ? $14 : $12) * 1000 / slowness
        } else if (node_gbs) {
            matrix("Measuring Memory Bandwidths between nodes within system", node_gbs * 1000 / slowness, ($15 ? $15 : node_gbs / 2) * 1000 / slowness)
        } else if ($13) {
            printf "Measuring Peak Injection Memory Bandwidths for the system\nALL Reads : %.1f\n", $13 * 1000 / slowness
        }
    }'
}

ours='[.findings[].id | select(test("expected|node-latency-uneven"))] | join(" ")'
awk -F '\t' '$16 ~ /^healthy/' "$published" >"$work/rows"
while IFS= read -r row; do
    name=$work/$(printf '%s\n' "$row" | cut -f 2 | tr -c 'A-Za-z0-9\n' -)
    printf '%s\n' "$row" | paste_of 1 >"$name.txt"
    printf '%s\n' "$row" | paste_of 2.2 >"$name-slow.txt"
    read -r judged <"$name.txt"
    subject=$name
    expect 'a processor that the test knows' [ "${judged#*unknown}" = "$judged" ]
    ids=
    case $judged in *bandwidth*) ids=bandwidth-below-expected ;; esac
    case $judged in *latency*) ids="${ids:+$ids }latency-above-expected" ;; esac
    run 0 --json --from "$name.txt"
    holds "($ours) == \"\""
    case $name in
    # One is above its model's peak. The other has slow DIMMs, and the paste does not show them.
    *6985P-C | *EPYC-7452) holds 'any(.skipped_checks[]; .id == "bandwidth-below-expected")' ;;
    *) holds "[.passed_checks[] | select(test(\"expected\"))] | join(\" \") == \"$ids\"" ;;
    esac
    run 0 --json --from "$name-slow.txt"
    holds "($ours) == \"$ids\""
done <"$work/rows"
finish
