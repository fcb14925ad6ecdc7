#!/bin/sh
# The verdict in every command and format. unit/rules/verdicts.c has the rules for it.
# shellcheck disable=SC2016 # the dollars are jq's, or an inner shell's
. "$(dirname "$0")/../support/harness.sh"
cd "$work" || exit
"$MAKE_FLEET" "$work" 4
jq '.machine.nodes[3].memory_bytes = 16000000000' db1.json >small.json && mv small.json db1.json
jq '.machine.dimms = null | del(.machine.dimms_listed) | .measurements = []' db2.json >open.json
jq '.host.name = "db9"' open.json >db9.json

# verdict FILE VERDICT [OPTION]...
verdict() {
    file=$1 name=$2
    shift 2
    run 0 --from "$file" --json "$@"
    holds ".verdict == \"$name\""
    run 0 --from "$file" --format prometheus "$@"
    expect "only $name" [ "$(grep '^numalens_verdict.* 1$' out)" = "numalens_verdict{verdict=\"$name\"} 1" ]
    run 0 --from "$file" "$@"
    if [ "$name" = clear ]; then shows 'No problems'; else hides 'No problems'; fi
}
verdict db1.json problems
verdict db2.json clear
verdict open.json inconclusive --fail-on problem
shows 'Inconclusive'

# A saved verdict is never trusted.
jq '.verdict = "clear" | del(.findings)' open.json >stale.json
for command in doctor topo tune; do
    run 0 $command --from stale.json --json
    holds '.verdict == "inconclusive" and (.verdict_reason | length > 0)'
done
jq '.verdict = "splendid"' open.json >later.json
verdict later.json inconclusive

verdict db1.json clear --ignore node-memory-uneven:node:3
expect 'no warning' lacks warning err
run 0 --from db1.json --ignore node-memory-uneven -o ignored.json
verdict ignored.json problems
for command in 'doctor --from db1.json' 'diff db2.json db1.json' 'fleet db1.json db2.json'; do
    # shellcheck disable=SC2086 # a command and its operands
    run 0 $command --ignore node-memory-uneven:node:3 --ignore node-memory-uneven:node:0 --ignore boost-off
    expect 'one warning' [ "$(grep -c 'matches no finding' err)" -eq 1 ]
    says '--ignore node-memory-uneven:node:0 matches no finding'
done

run 0 diff db1.json open.json --json
holds '.diff | [.verdict_before, .verdict_after] == ["problems", "inconclusive"]'
run 0 diff db1.json open.json
shows 'Verdict of A: Problems. Verdict of B: Inconclusive.'

run 0 fleet db1.json db2.json db9.json --json
holds '[.fleet.groups[].hosts[] | [.name, .verdict]] | sort == [["db1", "problems"], ["db2", "clear"], ["db9", "inconclusive"]]'
run 0 fleet db2.json db9.json --format csv
expect 'the last column' [ "$(sed 's/.*,//' out | tr -d '\r' | xargs)" = 'verdict clear inconclusive' ]
run 0 fleet db2.json db9.json --fail-on problem
hides 'No problems'
expect 'db9 to be named' grep -q '^  Inconclusive  db9$' out
run 0 fleet db2.json db3.json
shows 'No problems'
run 0 fleet db2.json db3.json missing.json
hides 'No problems'

# Of two values, neither is the usual one; of three, the one that two hosts have is.
jq '.host.kernel = "9.9"' db4.json >newer.json
run 0 fleet db2.json newer.json
expect 'the other host' grep -q 'DIFFERS .*Kernel: .* on db[24])' out
hides usually
run 0 fleet db2.json db3.json newer.json
shows 'Kernel: 9.9 (usually'

run 2 inspect --from open.json --json
holds '.verdict == "inconclusive" and (.verdict_reason | contains("`numalens inspect`"))'
run 0 inspect $$ --format prometheus
expect 'no verdict on the host' [ "$(grep -c '^numalens_verdict{.*scope="processes"' out)" -eq 3 ]

# The rest mounts over /proc, in namespaces of its own.
if unshare -rm mount -t tmpfs none /proc 2>/dev/null; then
    attempt unshare -rm sh -c 'mount -t tmpfs none /proc && "$0" inspect' "$NUMALENS"
    exits 0
    shows Inconclusive
    shows 'mount -t proc proc /proc'
    hides 'No problems'
fi
if [ "$(id -u)" -eq 0 ] && command -v setpriv >/dev/null && unshare -pf --mount-proc true 2>/dev/null; then
    cp "$NUMALENS" numalens && chmod a+rx . numalens
    for mode in 1 2; do
        attempt unshare -pf --mount-proc sh -c 'mount -o remount,hidepid=$0 /proc &&
            setpriv --reuid 65534 --regid 65534 --clear-groups ./numalens inspect --json &&
            ./numalens inspect --json' $mode
        exits 0
        expect 'root to settle it' jq -es '[.[].verdict] == ["inconclusive", "clear"] and
            (.[0].verdict_reason | endswith("`sudo numalens inspect`"))' out
    done
fi
finish
