#!/bin/sh
# The verdict and the views, on saved input.
. "$(dirname "$0")/../support/harness.sh"
uneven=$tests/fixtures/uneven.json

run 0 --from "$uneven"
shows 'PROBLEM  Node 0 has CPUs but no memory'
shows 'these CPUs wait 190 ns for their nearest memory'
shows '110-120 ns'
shows '3 problems.'
shows '31 checks were skipped.'
hides 'stale verdict'
hides "$(printf '\033')"
expect 'ASCII in the C locale' [ -z "$(tr -d '\n -~' <"$work/out")" ]
run 0 doctor --verbose --from "$uneven"
shows 'passed   numa-off'
shows 'the L3 groups or the nodes are unknown'
awk '$1 == "passed" || $1 == "skipped" { print $2 } $1 == "PROBLEM" { print $NF }' "$work/out" |
    sort >"$work/rules"
expect 'docs/findings.md to explain exactly the rules' \
    [ "$(sed -n 's/^## \(.*-.*\)$/\1/p' "$tests/../docs/findings.md" | sort)" = "$(cat "$work/rules")" ]
expect "docs/testing.md to say how each rule's remedy is tested" \
    [ "$(sed -n '/^## Remedies/,/^## The lab/p' "$tests/../docs/testing.md" | grep -Fowf "$work/rules" | sort)" = "$(cat "$work/rules")" ]

run 3 --from "$uneven" --fail-on problem --json
holds 'problems == ["node-without-memory", "node-memory-uneven", "node-bandwidth-uneven"]'
cp "$work/out" "$work/saved.json"
for command in doctor topo latency bandwidth; do
    run 0 "$command" --json --from "$work/saved.json"
    same_as "$work/saved.json"
done
run 0 --from "$uneven" --fail-on note --ignore node-without-memory:node:0 \
    --ignore node-memory-uneven --ignore node-bandwidth-uneven
run 0 --from "$tests/fixtures/server.xml" --ignore node-without-memory --fail-on advice
run 3 --from "$tests/fixtures/server.xml" --ignore node-without-memory --fail-on note
shows 'only CPUs 0-2'
shows 'Node 1: net ib0; RDMA mlx5_0'

run 0 bandwidth --from "$uneven" --format csv
cat >"$work/expected" <<END
kind,unit,cpu_node,memory_node,size_bytes,value,low,high,disturbed,undersized,threads,pattern,traffic,source,cpu,cpu_a,cpu_b,percentile,delay,bandwidth_gbs,domain,unsteady,transfer,writer_node,device,test,message_bytes,model,ring,placement,cpus,standing,origin,healthy_low,healthy_high,peak_gbs,rounds,wide
bandwidth-matrix,GB/s,1,1,,20,,,false,false,,,read,fixture,,,,,,,,false,,,,,,,,,,,,,,,,false
bandwidth-matrix,GB/s,2,2,,40,,,false,false,,,read,fixture,,,,,,,,false,,,,,,,,,,,,,,,,false
END
same_as "$work/expected"
refuses 2 'no bandwidth matrix of that type' bandwidth --from "$uneven" --traffic copy
refuses 2 'no latency sweep' latency --sweep --from "$uneven"

# Two DIMMs share channel A, and C is empty: two channels at the slower speed.
jq '.machine.dimms = [[["A", 3200], ["A", 2500], ["B", 3200]][]
        | {channel: .[0], speed_mts: .[1], size_bytes: 1024}] + [{channel: "C", size_bytes: 0}]
    | .measurements = [{kind: "bandwidth-mix", unit: "GB/s", points: [{traffic: "read", value: 30}]}]' \
    "$uneven" >"$work/mix.json"
run 0 bandwidth --mix --from "$work/mix.json"
shows '75 % of peak'
shows '75 % of 40.0'

jq '.machine.l3_groups = [{cpus: "0-3"}] | .measurements = [{kind: "c2c", unit: "ns", points: [
        range(4) as $a | range($a + 1; 4)
        | {cpu_a: $a, cpu_b: ., value: (if (. - $a) == 2 then 20 else 120 end)}]}]' \
    "$uneven" >"$work/c2c.json"
run 0 c2c --from "$work/c2c.json"
shows 'Measured CPU clusters: 0,2  1,3'
shows '     2 ..  ####'
shows topology-contradicted

# The heat map has a shade for the undisturbed pair, twice, and none for the disturbed one.
jq '.measurements[0].points |= [.[0], .[1] + {disturbed: true}]' "$work/c2c.json" >"$work/disturbed.json"
run 0 report --format html --from "$work/disturbed.json"
expect 'two shaded cells' [ "$(grep '^<path class="h' "$work/out" | grep -o v1H | wc -l)" -eq 2 ]

jq '.machine.model = "\u001b[2Jx"' "$uneven" >"$work/escape.json"
run 0 topo --from "$work/escape.json"
shows '?[2Jx'

# both SNAPSHOT TEXT...: the text and the page each show every one of the texts.
both() {
    snapshot=$1
    shift
    for command in 'doctor --verbose' 'report --format html'; do
        # shellcheck disable=SC2086 # several words
        run 0 $command --from "$snapshot"
        for text; do
            shows "$text"
        done
    done
}

everything=$tests/fixtures/numalens-1.json
both "$everything" 'Remote latency is 2.09 times local latency; firmware claims 3.2.' \
    'CPUs 4,6' 'p10=102  p50=110  p90=118' '110 ns (100 % of the lines)' \
    '86 % of peak' '86 % of 76.8' 'saturated' 'still rising' \
    'other socket' '0-1  2-3  4-5' '50 % of the port' \
    'moves 7.5 times as many items' 'one-l3 is fastest: 4.0 times as fast as other-l3.' \
    'worse, -25 %' 'Winner: one-l3.' 'numalens run --cpus 0-1 -- CMD' \
    52.5 96.0 '78.3 %' 'some were refused' '20 % of 1 GiB' 'CPU 8' SLIT
shows '<code class="command">sudo dmidecode -t 17</code>'

# A stat without hardware counters has no points, and a trial can take under a millisecond.
jq '.measurements |= map(if .kind == "fills" then .points = [] | .conditions.command = "a <b >c"
        elif .kind == "trial" then .points[] |= (.value /= 1e6 | .low /= 1e6 | .high /= 1e6)
        else empty end)' "$everything" >"$work/programs.json"
both "$work/programs.json" '2.00 s elapsed, 3.90 s of CPU time' 0.0009000 0.001200
shows '<code class="command">a &lt;b &gt;c</code>'

jq '.measurements = [{kind: "rdma", unit: "GB/s", points: [[0, 10], [1, 24]]
        | map({cpu_node: .[0], value: .[1], message_bytes: 65536, device: "mlx5_0"})}]' \
    "$everything" >"$work/rdma.json"
both "$work/rdma.json" '96 % of the port, adapter' 'Node 0 was 58 % slower'

# POWER9 numbers its two sockets 0 and 8.
jq '.machine.packages[1].id = 8 | .machine.dimms = null' "$everything" >"$work/power9.json"
run 0 topo --from "$work/power9.json"
expect 'node 1 on socket 8' grep -qE '^ +1 +8 ' "$work/out"
run 0 report --format html --from "$work/power9.json"
shows '<h3>Socket 8 '
hides '<h3>Socket 1 '
finish
