#!/bin/sh
# Real tools' output, against the plain facts that come with it.
. "$(dirname "$0")/../support/harness.sh"
corpus=${NUMALENS_CORPUS:-$tests/../../shared/corpus}
[ -f "$corpus/EXPECTED.tsv" ] || skip "no corpus at $corpus; NUMALENS_CORPUS names another place"

for file in "$corpus"/*/*.txt "$corpus"/c2c/*.csv; do
    name=${file#"$corpus"/}
    run 0 --json --from "$file"
    cp "$work/out" "$work/saved.json"
    awk -F '\t' -v name="$name" '$1 == name { print $2 "\t" $3 }' "$corpus/EXPECTED.tsv" >"$work/facts"
    # shellcheck disable=SC2016 # a jq program
    attempt jq -L "$tests/support" --rawfile facts "$work/facts" --arg tool "${name%/*}" \
        'include "facts"; wrong_facts($tool; $facts)' "$work/saved.json"
    subject=$name
    exits 0
    expect 'some facts' [ -s "$work/facts" ]
    shows_nothing

    run 0 --json --from "$work/saved.json"
    same_as "$work/saved.json"
    sed 's/\t/  /g; s/^/> /; s/$/\r/; G' "$file" >"$work/messy"
    run 0 --json --from "$work/messy"
    same_as "$work/saved.json"
    run 0 --verbose --from "$file"
done
finish
