#!/bin/sh
# shellcheck disable=SC2016 # the dollars are jq's
# What has been released must stay. Add to the fixtures of this test; never change or drop a line.
. "$(dirname "$0")/../support/harness.sh"
snapshot=$tests/fixtures/numalens-1.json

# Findings and checks are worked out afresh, so only their keys are promised.
run 0 topo --from "$snapshot" --json
expect 'every value of numalens/1' jq -e --slurpfile old "$snapshot" '
    . as $new | $old[0] | del(.findings, .skipped_checks, .passed_checks)
    | . as $kept | all(paths(type != "object" and type != "array"); . as $path | ($kept | getpath($path)) == ($new | getpath($path)))' "$work/out"
holds '(.findings[0] | keys) as $keys | ["id", "subject", "severity", "confidence", "summary", "evidence", "cost", "remedy"] - $keys == []'
run 0 --from "$snapshot" --verbose

interface() {
    "$NUMALENS" manual --as fish |
        sed -n "s/^complete -c numalens -n \"__fish_seen_subcommand_from \([a-z0-9_]*\)[^\"]*\" -l \(.*\) -d '.*/\1 --\2/p" |
        tr -d "'" | awk '{
            takes = ""
            for (i = 3; i <= NF; i++) {
                if ($i == "-s") print "option", $1, "-" $(i + 1)
                if (takes && $2 != "--ignore") print "value", $1, $2, $i
                if (takes && $2 == "--ignore") print "finding", $i
                if ($i == "-a") takes = " VALUE"
            }
            print "option", $1, $2 takes
        }'
    for command in mlc lat_mem_rd; do
        "$NUMALENS" "$command" --help | sed -n "s/^  \(-[A-Za-z]\).*/option $command \1/p"
    done
    nm -D --defined-only "$(dirname "$NUMALENS")/libnumalens.so" | awk '$2 != "A" { print "symbol", $3 }'
    "$NUMALENS" --from "$snapshot" --format prometheus | sed -n 's/^# TYPE \([a-z0-9_]*\).*/metric \1/p'
    for command in "doctor --from $snapshot" "diff $snapshot $snapshot" "fleet $snapshot"; do
        # shellcheck disable=SC2086 # a command and its operands
        "$NUMALENS" $command --format csv | head -n 1 | tr , '\n' | awk -v command="${command%% *}" '{ print "column", command, NR, $0 }'
    done
}
interface 2>/dev/null | sort -u >"$work/interface"
attempt comm -23 "$tests/fixtures/interface.txt" "$work/interface"
expect 'nothing released to be gone' [ ! -s "$work/out" ]
attempt comm -13 "$tests/fixtures/interface.txt" "$work/interface"
expect 'what is new to be added to fixtures/interface.txt' [ ! -s "$work/out" ]

attempt cc -std=c11 -Werror -fsyntax-only -I "$tests/../include" -x c "$tests/fixtures/released-api.txt"
exits 0
finish
