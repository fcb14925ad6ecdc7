#!/bin/sh
# The Prometheus format and the alert rules, through promtool and a real node_exporter.
. "$(dirname "$0")/../support/harness.sh"
needs promtool prometheus-node-exporter curl
mkdir "$work/metrics"
"$MAKE_FLEET" "$work" 1 1:2
# Every measurement twice, since one repeated series would make the file invalid.
with_hostile_names <"$work/db1.json" | jq '.measurements += .measurements' >"$work/hostile.json"

run 0 --from "$work/hostile.json" --format prometheus -o "$work/metrics/numalens.prom"
run 0 --no-measure --format prometheus -o "$work/live.prom"
for file in "$work/metrics/numalens.prom" "$work/live.prom"; do
    attempt promtool check metrics <"$file"
    exits 0
done
attempt promtool test rules "$tests/fixtures/alerts.yml"
exits 0
if command -v systemd-analyze >/dev/null; then
    attempt systemd-analyze verify "$tests"/../packaging/numalens-*.service "$tests"/../packaging/*.timer
    exits 0
    says_nothing
fi

# node_exporter logs "TLS is disabled" only after it has bound the port.
for port in $(seq $((20000 + $$ % 10000)) 13 $((20100 + $$ % 10000))); do
    prometheus-node-exporter --web.listen-address="127.0.0.1:$port" --collector.disable-defaults \
        --collector.textfile --collector.textfile.directory="$work/metrics" 2>"$work/log" &
    started=$!
    until grep -qE 'TLS is disabled|level=error' "$work/log" || ! kill -0 "$started"; do sleep 0.1; done
    ! grep -q 'TLS is disabled' "$work/log" || break
    started=
done
[ -n "$started" ] || skip "node_exporter found no free port"
attempt curl -sf --noproxy '*' "http://127.0.0.1:$port/metrics"
exits 0
shows 'node_textfile_scrape_error 0'
shows 'numalens_finding{confidence="certain",id="node-memory-uneven",severity="problem",subject="node:3"} 1'
shows 'numalens_verdict{verdict="problems"} 1'
shows 'numalens_verdict{verdict="clear"} 0'
shows 'numalens_findings{severity="advice"} 0'
shows "model=\"=1+1\\\"\\\\'>"
expect 'every sample' [ "$(grep -c ^numalens_ "$work/out")" -eq "$(grep -c ^numalens_ "$work/metrics/numalens.prom")" ]
expect 'seconds' grep -qE '^numalens_latency_seconds.cpu_node="0",memory_node="0",.* 1[.][0-9]+e-07$' "$work/out"
expect 'no complaint' lacks level=error "$work/log"
finish
