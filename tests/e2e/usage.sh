#!/bin/sh
# The command line, and where the output goes.
. "$(dirname "$0")/../support/harness.sh"
xml=$tests/fixtures/server.xml

run 0 --version
shows 'numalens 0.'
run 0 --help
for command in doctor topo latency bandwidth c2c tune plan run pin inspect queue trial stat rdma \
    report diff fleet manual; do
    run 0 "$command" --help
    shows "Usage: numalens $command"
    expect 'an example' [ "$(sed -n '/^Examples:/,$p' "$work/out" | grep -c numalens)" -gt 0 ]
    grep -o -e '--[a-z-]*' "$work/out" | sort -u >"$work/options"
    while read -r option; do
        expect "$option in the docs" grep -qE -- "\`([a-z]+ )?${option}[\` ]" \
            "$tests"/../docs/*.md
    done <"$work/options"
done

refuses 2 "no command 'topology' (did you mean topo?)" topology
refuses 2 '(did you mean bandwidth?)' bandwdith
refuses 2 "no command 'frobnicate'; see" frobnicate
refuses 2 "no option '--jso' (did you mean --json?)" topo --jso
refuses 2 '(did you mean --no-measure?)' --no_measure
refuses 2 '(did you mean --threads?)' plan --thraeds=2
refuses 2 '(did you mean --latency_matrix?)' mlc --latency-matrix
refuses 2 "no option '-x'" -x
refuses 2 '--from needs a value' topo --from
refuses 2 'give --from server.xml' topo server.xml
refuses 2 '--loaded is not an option of bandwidth' bandwidth --loaded
refuses 2 'choose one' latency --sweep --loaded
refuses 2 'each traffic in turn' bandwidth --mix --traffic copy
refuses 2 'windowed, random or sequential' latency --pattern zigzag
refuses 2 'nothing is measured' latency --from "$xml" --size 1G
refuses 2 '--json cannot be used with' --json --format csv
refuses 2 'topo has no csv format (it has: text, json, prometheus)' topo --format csv
refuses 2 'numalens report writes a page' topo --format html
refuses 2 "to read that file, give --from $xml" "$xml"
refuses 2 'run: numalens latency --sweep --pattern random --json' latency --from "$xml" --sweep --pattern random
refuses 2 'crypto-missing' --ignore split
refuses 2 '--sweep is not an option of topo' --sweep topo
refuses 2 '--json cannot be used with --as' plan --as omp --json
refuses 125 '--smt cannot be used with --pid' stat --pid 1 --smt
refuses 2 'not in this machine' latency --cpus 8191
refuses 2 'this machine has only' latency --nodes 1023
for size in 0 1 -5 abc 1X 1e9 99999999999999999999 ''; do
    refuses 2 '--size takes a size' latency --size "$size"
done
refuses 2 '--threads takes' bandwidth --threads 0
refuses 2 '--budget takes' --budget 0

# The suffix of -o chooses the format in every command, unless an option does.
snapshot=$tests/fixtures/numalens-1.json
while read -r suffix format arguments <&3; do
    # shellcheck disable=SC2086 # a command and its options
    set -- $arguments
    run 0 "$@" --format "$format"
    cp "$work/out" "$work/expected"
    run 0 "$@" -o "$work/result.$suffix"
    expect "$format" cmp "$work/expected" "$work/result.$suffix"
done 3<<END
json json doctor --from $snapshot
csv csv doctor --from $snapshot
prom prometheus doctor --from $snapshot
html html doctor --from $snapshot
JSON json topo --from $snapshot
prom prometheus inspect --from $snapshot
csv csv c2c --from $snapshot
json json plan --from $snapshot
json json report --from $snapshot
html html report --from $snapshot
txt html report --from $snapshot
csv csv diff $snapshot $snapshot
html html fleet $snapshot
json json fleet $snapshot
log text latency --from $snapshot
END
run 0 topo --from "$xml" --format text -o "$work/result.json"
expect '--format to win' grep -q '^Cores' "$work/result.json"
run 0 plan --from "$xml" --threads 1 --as cpulist -o "$work/result.json"
expect '--as to win' grep -qx '[0-9,]*' "$work/result.json"
run 0 topo --from "$xml" -o "$work/result.html"
says 'warning: the file is written as text, because topo has no html format'

run 0 topo --from "$xml"
cp "$work/out" "$work/expected"
echo old >"$work/result"
chmod 640 "$work/result"
ln -s result "$work/link"
run 0 --from "$xml" topo -o "$work/link"
shows_nothing
expect 'the file to be replaced' cmp "$work/expected" "$work/result"
expect 'the link to stay' [ -L "$work/link" ]
expect 'the mode to stay' [ "$(stat -c %a "$work/result")" = 640 ]
refuses 2 'cannot read' topo --from "$work/absent" -o "$work/result"
expect 'a failed run to leave the file' cmp "$work/expected" "$work/result"
attempt sh -c 'trap "" XFSZ; ulimit -f 1; exec "$@"' - "$NUMALENS" topo --json --from "$xml" -o "$work/result"
exits 1
expect 'a failed write to leave the file' cmp "$work/expected" "$work/result"
expect 'no temporary file' [ -z "$(find "$work" -name '.numalens-*')" ]
run 0 topo --from "$xml" -o /dev/stdout
same_as "$work/expected"
refuses 1 'cannot write' -o "$work/absent/result"
refuses 1 'Is a directory' -o "$work"
refuses 1 'No space left' topo --from "$xml" -o /dev/full
finish
