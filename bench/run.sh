#!/bin/sh
# Usage: run.sh NUMALENS [ROUNDS [SECTION]...]
# Checks the speed targets. Machines drift, so each figure of ours is paired with the peers' from
# the same moment, and only the ratios count. Exits with 1 if a target is missed.
set -eu

numalens=$1
rounds=${2:-5}
shift $(($# < 2 ? $# : 2))
all_sections='memory pairs caches latency trust times placing rings trials stand_ins fleet'
sections=${*:-$all_sections}
here=$(dirname "$0")
work=$(mktemp -d)
spinner=
trap '[ -z "$spinner" ] || kill "$spinner"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
export LC_ALL=C

fail() { echo "bench: $*" >&2 && exit 2; }
case $rounds in '' | *[!0-9]* | 0) fail "ROUNDS must be a number above 0" ;; esac
for section in $sections; do
    case " $all_sections " in *" $section "*) ;; *) fail "the sections are: $all_sections" ;; esac
done

# record ROW WHO VALUE: for the current round. An empty value is no figure.
record() { [ -z "$3" ] || echo "$1 $2 $round $3" >>"$work/figures"; }

# target KIND ROW BOUND UNIT; report.awk knows the kinds.
target() { grep -qxF "$*" "$work/targets" || echo "$*" >>"$work/targets"; }

on_path() { command -v "$1" >/dev/null; }

# ours ARGUMENT...: the figure of the last point, unless it is flagged.
ours() {
    "$numalens" "$@" --json |
        jq '.measurements[0].points[-1] | select((.disturbed or .unsteady) | not) | .value'
}

# in_turn OURS THEIRS: two commands, of which ours goes first in even rounds.
in_turn() {
    if [ $((round % 2)) -eq 0 ]; then "$1" && "$2"; else "$2" && "$1"; fi
}

# shellcheck source=bandwidth.sh
. "$here/bandwidth.sh"
# shellcheck source=latency.sh
. "$here/latency.sh"
# shellcheck source=placing.sh
. "$here/placing.sh"
# shellcheck source=proof.sh
. "$here/proof.sh"
# shellcheck source=fleet.sh
. "$here/fleet.sh"

# timed ROW NANOSECONDS-PER-UNIT ARGUMENT...
timed() {
    row=$1 unit_ns=$2
    shift 2
    start_ns=$(date +%s%N)
    /usr/bin/time -f %M -o "$work/kib" "$numalens" "$@" >/dev/null 2>"$work/warnings"
    elapsed_ns=$(($(date +%s%N) - start_ns))
    # A run that skipped an experiment would look faster than it is.
    if grep skipped "$work/warnings" >&2; then
        return
    fi
    record "$row" numalens "$(awk "BEGIN { print $elapsed_ns / $unit_ns }")"
    record "$row,memory" numalens "$(($(cat "$work/kib") / 1024))"
}

# The slowest of the files that --from reads as they are.
time_corpus() {
    corpus=${NUMALENS_CORPUS:-$here/../../shared/corpus}
    [ -d "$corpus" ] || return 0
    target limit slowest-import 300 ms
    slowest_ns=0
    for file in "$corpus"/*/*.txt "$corpus"/*/*.csv "$corpus"/*/*.xml; do
        start_ns=$(date +%s%N)
        "$numalens" doctor --from "$file" >/dev/null 2>&1 || :
        elapsed_ns=$(($(date +%s%N) - start_ns))
        slowest_ns=$((elapsed_ns > slowest_ns ? elapsed_ns : slowest_ns))
    done
    record slowest-import numalens "$((slowest_ns / 1000000))"
}

section_times() {
    target limit main-job 3 s
    target limit main-job,memory 600 MiB
    timed main-job 1e9
    target limit doctor-full 20 s
    timed doctor-full 1e9 doctor --full
    target limit sweep 3 s
    timed sweep 1e9 latency --sweep
    target limit topo 30 ms
    timed topo 1e6 topo
    target limit no-measure 100 ms
    timed no-measure 1e6 doctor --no-measure
    time_corpus
}

: >"$work/figures"
: >"$work/targets"
first_cpu=$("$numalens" topo --json | jq -r '.machine.allowed.cpus | scan("^[0-9]+")')
"$numalens" topo --json |
    jq -r '.machine | "\(.model) (family \(.cpu_family), model \(.cpu_model)), \(.counts.cpus) CPUs"'
for peer in multichase lat_mem_rd mlc; do
    on_path "$peer" || echo "Not on PATH, so left out: $peer"
done

for turn in $(seq "$rounds"); do
    echo "bench: round $turn of $rounds" >&2
    for section in $sections; do
        round=$turn
        "section_$section"
    done
done
awk -f "$here/report.awk" "$work/figures" "$work/targets"
