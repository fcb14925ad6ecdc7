#!/bin/sh
# Single frames of top: of this host, and of saved machines.
. "$(dirname "$0")/../support/harness.sh"

name=$(printf 'a\033[2Jb%s' $$)
cp "$SUBJECT" "$work/$name"
started=$("$work/$name" 2 1 40 &)

run 0 top --once
shows 'Miss/s'
expect 'its row' grep -qE "^  a\?\[2Jb$$ +[1-9][0-9]* [0-9,-]+ +4[0-9]M .* 0s -" "$work/out"
hides "$(printf '\033')"
run 0 top "$started" --interval 200ms --json
holds '(.load.cpus | length) == .machine.counts.cpus and .load.watched_seconds >= 0.2'
holds '[.load.nodes[].node] == [.machine.nodes[].id] and .load.busy_cpus > 0'
holds ".services | map(.pid) == [$started]"
holds '.services[0] | .busy_cpus > 0 and .pages_age_seconds == 0 and ([.pages[].bytes] | add) >= 41943040'
holds '.services[0].threads | map(select(.busy > 0).name) == ["worker"]'
cp "$work/out" "$work/frame.json"
run 0 top --from "$work/frame.json"
shows "a?[2Jb$$"
run 0 top --name "a*b$$" --interval 100ms -o "$work/named.txt"
expect 'one service' [ "$(sed '1,/Service/d' "$work/named.txt" | wc -l)" -eq 1 ]

if [ "$(id -u)" -eq 0 ] && command -v setpriv >/dev/null; then
    cp "$NUMALENS" "$work/numalens" && chmod 755 "$work"
    attempt setpriv --reuid 65534 --regid 65534 --clear-groups "$work/numalens" top "$started"
    exits 0
    expect 'its CPU, and unknown pages' grep -qE " [1-9][0-9]* [0-9,-]+( +\?){5}$" "$work/out"
    shows 'Only root may read'
fi

refuses 1 'there is no process 4194304' top 4194304
refuses 2 'from 100ms to 1h' top --interval 1ms
refuses 2 'shows a saved frame as it is' top --from "$work/frame.json" --unit cron
refuses 2 'shows a saved frame as it is' top --from "$work/frame.json" 1

corpus=${NUMALENS_CORPUS:-$tests/../../shared/corpus}
for machine in "$tests/fixtures/uneven.json" "$corpus"/xml/[ekpx]*.xml; do
    [ -e "$machine" ] || continue
    nodes=$("$NUMALENS" topo --from "$machine" --json 2>/dev/null | jq '.machine.nodes | length')
    run 0 top --from "$machine"
    expect "$nodes nodes, of unknown load" [ "$(grep -cE '^ *[0-9]+ +[?-] ' "$work/out")" -eq "$nodes" ]
done
finish
