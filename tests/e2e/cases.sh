#!/bin/sh
# Pasted output of real servers must give the findings that are listed for it.
. "$(dirname "$0")/../support/harness.sh"
cases=${NUMALENS_CASES:-$tests/../../shared/cases}
[ -f "$cases/EXPECTED.tsv" ] || skip "no cases at $cases; NUMALENS_CASES names another place"

grep -v -e '^#' -e '^file' "$cases/EXPECTED.tsv" >"$work/rows"
while IFS='	' read -r file must must_not; do
    run 0 doctor --from "$cases/$file" --json
    for id in ${must#-}; do
        holds "any(.findings[]; .id == \"$id\")"
    done
    for id in ${must_not#-}; do
        holds "all(.findings[]; .id != \"$id\" and .severity != \"$id\")"
    done
    holds 'all(.findings[]; all(.summary, .evidence, .cost, .remedy; length > 0))'
done <"$work/rows"
finish
