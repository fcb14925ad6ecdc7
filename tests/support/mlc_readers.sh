# shellcheck shell=sh disable=SC2154,SC2016 # the harness sets $work; the quoted dollars are awk's
# What the programs that parse MLC's output rely on. Each check is about the last attempt's stdout.

awk_finds() { expect "$1" awk "$2" "$work/out"; }

# Whatever the mode: cxlbench takes the sixth word, and only a table's rows may look like figures.
mlc_basics() {
    awk_finds 'a two-part version as the sixth word' 'NR == 1 { exit $6 !~ /^v[0-9]+[.][0-9]+$/ }'
    awk_finds 'a tab in every line that begins with a digit' '/^ *[0-9]/ && !/\t/ { exit 1 }'
    hides 'numalens:'
}

# mlc_matrix ROWS COLUMNS: PerfSpect splits on tabs, SuperBench and cxlbench on white space.
mlc_matrix() {
    mlc_basics
    awk_finds "$1 rows of $2 numbers" '/^ *[0-9]/ {
            rows++
            wrong += $0 !~ /^ +[0-9]+[ \t]+[0-9]/ || split($0, cells, "\t") != NF || NF != '"$2"' + 1
            for (i = 2; i <= NF; i++) wrong += $i !~ /^[0-9]+[.][0-9]$/ || $i <= 0
        }
        END { exit wrong || rows != '"$1"' || $0 !~ /^ +[0-9]/ }'
    mlc_reads_back '/^ *[0-9]/ { for (i = 2; i <= NF; i++) print $i }'
}

# PerfSpect takes the first "( number ns)"; Phoronix and cxlbench go by the line's words.
mlc_idle() {
    mlc_basics
    awk_finds 'one result, in the last line' '/[0-9][ \t]*ns/ { results++ } END { exit results != 1 ||
        $0 !~ /^Each iteration took [0-9]+[.][0-9] base frequency clocks \(\t[0-9]+[.][0-9]\tns\)$/ }'
    mlc_reads_back '/^Each/ { print $9 }'
}

# mlc_mixes EMPTY-LINES: Phoronix goes by the labels, and SuperBench takes the last six lines.
mlc_mixes() {
    mlc_basics
    expect 'the five mixes at the end' [ "$(tail -n $((5 + $1)) "$work/out" | sed 's/\t[0-9]*[.][0-9]*$/|/' | tr -d '\n')" = \
        'ALL Reads        :|3:1 Reads-Writes :|2:1 Reads-Writes :|1:1 Reads-Writes :|Stream-triad like:|' ]
    mlc_reads_back '/:\t/ { print $NF }'
}

# mlc_loaded ROWS: PerfSpect takes any two decimals side by side; cxlbench, all that follows the rule.
mlc_loaded() {
    mlc_basics
    awk_finds "$1 rows, and nothing else after the rule" '
        /[0-9]*[.][0-9]+[ \t]*[0-9]*[.][0-9]+/ { pairs++ }
        below { rows++; wrong += NF != 3 || $0 !~ /^ [0-9][0-9][0-9][0-9][0-9]+\t/ || $3 <= 0 }
        /^=+$/ && length == 26 { below = 1 }
        END { exit wrong || rows != '"$1"' || pairs != rows }'
    mlc_reads_back '/^ [0-9]/ { print $3; if ($2 > 0) print $2 }'
}

mlc_transfers() {
    mlc_basics
    mlc_reads_back '/^Local/ { print $NF } /^ +[0-9]/ { for (i = 2; i <= NF; i++) print $i }'
}

# mlc_reads_back AWK: the importer finds the figures that this prints, and no others.
mlc_reads_back() {
    tenths() { awk '$1 != "-" { printf "%.1f\n", $1 + 0.001 }' | sort -n; }
    awk "$1" "$work/out" | tenths >"$work/printed"
    "$NUMALENS" --from "$work/out" --json 2>/dev/null |
        jq '.measurements[] | (if .unit == "GB/s" then 1000 else 1 end) as $scale
            | .points[] | .value * $scale, (.bandwidth_gbs // empty) * 1000' | tenths >"$work/imported"
    expect 'some figure' [ -s "$work/printed" ]
    expect 'the importer to read the same figures' cmp "$work/printed" "$work/imported"
}
