#!/bin/sh
# Usage: run.sh NUMALENS [ROUNDS [SECTION]...]
# Prints each speed target of the chosen sections as soon as it is measured. Machines drift, so each
# figure of ours is compared with the peers' from the same round. Exits with 1 if a target is missed.
set -eu

numalens=$1
rounds=${2:-3}
shift $(($# < 2 ? $# : 2))
quick_sections='bandwidth race latency reruns times placing'
all_sections="$quick_sections trust top groups looks gains ties watch rings trials stand_ins fleet pastes"
by_name=$*
sections=${*:-$quick_sections}
[ "$sections" != all ] || sections=$all_sections
tools=$(dirname "$numalens")/tests
here=$(dirname "$0")
work=$(mktemp -d)
spinner=
trap '[ -z "$spinner" ] || kill $spinner; rm -rf "$work"' EXIT
trap 'show; exit 130' INT TERM
export LC_ALL=C

fail() { echo "bench: $*" >&2 && exit 2; }
case $rounds in '' | *[!0-9]* | 0) fail "ROUNDS must be a number above 0" ;; esac
for section in $sections; do
    case " $all_sections " in *" $section "*) ;; *) fail "unknown section $section; choose all, or from: $all_sections" ;; esac
done

# record ROW WHO VALUE: for the current round. An empty value is not recorded.
record() { [ -z "$3" ] || printf '%s\t%s\t%s\t%s\n' "$1" "$2" "$round" "$3" >>"$work/figures"; }

# target KIND ROW BOUND UNIT [REASON]: report.awk lists the kinds. A target without a figure counts
# as missed, unless REASON says why this host cannot measure it.
target() { printf '%s\t%s\t%s\t%s\t%s\n' "$1" "$2" "$3" "$4" "${5-}" >>"$work/targets"; }

# Prints the targets that have been set since the last call, with the figures so far.
status=0
show() {
    awk -f "$here/report.awk" "$work/figures" "$work/targets" || status=1
    : >"$work/targets"
}

on_path() { command -v "$1" >/dev/null; }

# if_missing PEER: the reason for a target that needs this peer, or nothing if it is installed.
if_missing() { on_path "$1" || echo "$1 is not on PATH"; }

# ours ARGUMENT...: the value of the last point, or nothing if it is disturbed or unsteady.
ours() {
    "$numalens" "$@" --json |
        jq '.measurements[0].points[-1] | select((.disturbed or .unsteady) | not) | .value'
}

# in_turn OURS THEIRS: runs both commands. Ours goes first in even rounds.
in_turn() {
    if [ $((round % 2)) -eq 0 ]; then "$1" && "$2"; else "$2" && "$1"; fi
}

# shellcheck source=bandwidth.sh
. "$here/bandwidth.sh"
# shellcheck source=latency.sh
. "$here/latency.sh"
# shellcheck source=placing.sh
. "$here/placing.sh"
# shellcheck source=top.sh
. "$here/top.sh"
# shellcheck source=proof.sh
. "$here/proof.sh"
# shellcheck source=optimize.sh
. "$here/optimize.sh"
# shellcheck source=fleet.sh
. "$here/fleet.sh"
# shellcheck source=pastes.sh
. "$here/pastes.sh"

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
    record "$row, peak memory" numalens "$(($(cat "$work/kib") / 1024))"
}

# The longest time that --from takes to read one pasted text, CSV or XML file of the corpus.
time_corpus() {
    row='numalens --from, slowest file'
    corpus=${NUMALENS_CORPUS:-$here/../../shared/corpus}
    if [ ! -d "$corpus" ]; then
        target limit "$row" 300 ms 'NUMALENS_CORPUS names no directory'
        return
    fi
    target limit "$row" 300 ms
    slowest_ns=0
    for file in "$corpus"/*/*.txt "$corpus"/*/*.csv "$corpus"/*/*.xml; do
        start_ns=$(date +%s%N)
        "$numalens" doctor --from "$file" >/dev/null 2>&1 || :
        elapsed_ns=$(($(date +%s%N) - start_ns))
        slowest_ns=$((elapsed_ns > slowest_ns ? elapsed_ns : slowest_ns))
    done
    record "$row" numalens "$((slowest_ns / 1000000))"
}

section_times() {
    target limit numalens 1.5 s
    target limit 'numalens, peak memory' 600 MiB
    timed numalens 1e9
    target limit 'numalens --full' 20 s
    timed 'numalens --full' 1e9 doctor --full
    target limit 'numalens latency --sweep' 1.2 s
    timed 'numalens latency --sweep' 1e9 latency --sweep
    target limit 'numalens topo' 30 ms
    timed 'numalens topo' 1e6 topo
    target limit 'numalens --no-measure' 100 ms
    timed 'numalens --no-measure' 1e6 doctor --no-measure
    time_corpus
}

: >"$work/figures"
: >"$work/targets"
first_cpu=$("$numalens" topo --json | jq -r '.machine.allowed.cpus | scan("^[0-9]+")')
"$numalens" topo --json |
    jq -r '.machine | "\(.model) (family \(.cpu_family), model \(.cpu_model)), \(.counts.cpus) CPUs"'

awk -v heading=1 -f "$here/report.awk" /dev/null

for section in $sections; do
    for turn in $(seq "$rounds"); do
        round=$turn
        "section_$section"
    done
    show
done
[ -n "$by_name" ] || echo "Not run: ${all_sections#"$quick_sections" }. Name them, or give: $rounds all"
[ $status -eq 0 ]
