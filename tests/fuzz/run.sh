#!/bin/sh
# Usage: run.sh BUILD [SECONDS [PARSER]...]
# With 0 seconds it makes a short run from a fixed seed. What it learns, and any input that crashes,
# stays in BUILD; copy such an input to tests/fuzz/crashes/PARSER-NAME once the fault is fixed.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
corpus=${NUMALENS_CORPUS:-$here/../../../shared/corpus}
build=$1 seconds=${2:-300}
shift $(($# < 2 ? $# : 2))
[ $# -gt 0 ] || set -- paste snapshot xml smbios srat ids sizes lines

add_seeds() {
    for text; do
        # shellcheck disable=SC2059 # its escapes are meant
        printf "$text" >"$seeds/$(echo "$text" | cksum | tr -d ' ')"
    done
}

zeros() { printf "%${1}s" '' | sed 's/ /\\0/g'; }

write_seeds() {
    case $1 in
    paste)
        cp "$here/../fixtures/ticket.txt" "$here/../fixtures/several.txt" "$here"/../fixtures/pastes/*.txt "$seeds"
        [ "$seconds" -eq 0 ] || [ ! -d "$corpus" ] || cp -f "$corpus"/*/*.txt "$corpus"/*/*.csv "$corpus"/../cases/*.txt "$seeds"
        ;;
    snapshot)
        cp "$here"/../fixtures/*.json "$seeds"
        jq -c '. as $all | (.measurements[] as $one | $all | {format, machine, measurements: [$one]}), del(.measurements)' \
            "$here/../fixtures/numalens-1.json" | split -l 1 - "$seeds/part-"
        sed -E 's/"(c2c|3:1|L2|nvme|own-l3|passthrough|all)"/"later"/' "$here/../fixtures/numalens-1.json" |
            jq -c 'del(.measurements[0, 1, 3, 4, 5, 6], .findings)' >"$seeds/later"
        ;;
    xml) cp "$here/../fixtures/server.xml" "$seeds" ;;
    smbios) add_seeds "\\21\\50$(zeros 10)\\0\\100\\11\\0\\1\\2\\32\\0\\0\\200\\14$(zeros 17)DIMM_A1\\0P0 CHANNEL A\\0\\0" ;;
    srat) add_seeds "SRAT\\100$(zeros 43)\\0\\20\\1\\0\\1$(zeros 11)" "SLIT\\60$(zeros 31)\\2$(zeros 7)\\12\\24\\24\\12" ;;
    ids) add_seeds '0-3,8,8190-8191' '000000ff,00000001' ;;
    sizes) add_seeds 1.5GiB '256 MB' 500ms ;;
    lines) add_seeds '0-2 W21 seq 40000 dram 0 dram 1 25\n4 R seq 4m dram 0' '0\n20000' 'db01\ndb02.r7' ;;
    esac
    find "$here/crashes" -name "$1-*" -exec cp {} "$seeds" \;
}

status=0
for parser; do
    seeds=$build/inputs/$parser limit=-max_total_time=$seconds
    [ "$seconds" -ne 0 ] || { seeds=$build/seeds limit='-seed=1 -runs=3000' && rm -rf "$seeds"; }
    mkdir -p "$seeds"
    write_seeds "$parser"
    # shellcheck disable=SC2086 # one or two options
    if NUMALENS_PARSER=$parser "$build/fuzz" $limit -max_len=32768 -timeout=60 \
        -artifact_prefix="$build/$parser-" "$seeds" >"$build/$parser.log" 2>&1; then
        echo "$parser: $(tail -n 1 "$build/$parser.log")"
    else
        tail -n 60 "$build/$parser.log" && status=1
    fi
done
exit "$status"
