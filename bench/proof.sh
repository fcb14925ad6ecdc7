# shellcheck shell=sh disable=SC2154 # run.sh sets the variables
# The ring against its peers, and how often trial sees a difference where there is none.

queues='numalens atomic_queue atomic_queue-on readerwriterqueue boost ck_ring'

# race_queues KIND ROW TARGET-KIND BOUND UNIT: all the queues in a shuffled order. Their figures
# count only if the CPUs stayed as far apart.
race_queues() {
    # shellcheck disable=SC2086 # one word for each
    for queue in $(shuf -e $queues); do
        echo "$queue $("$work/queues" "$first_cpu" $((first_cpu + 1)) "$queue" "$1")"
    done >"$work/race"
    distance=$(cut -d ' ' -f 2 "$work/race" | sort -u)
    case $distance in near | far) ;; *) return ;; esac
    target "$3" "$2,$distance" "$4" "$5"
    while read -r queue _ figure; do
        record "$2,$distance" "$queue" "$figure"
    done <"$work/race"
}

section_rings() {
    [ -e "$work/queues" ] ||
        c++ -std=c++17 -O2 -DNDEBUG -pthread -I "$here/../include" "$here/queues.cpp" -o "$work/queues"
    race_queues rate ring least 2.3 M/s
    race_queues work ring+work shown 0 M/s
    race_queues trip ring-trip most 0.8 ns
}

# On a machine of one L3 group the candidates are identical; on any other this says nothing.
section_trials() {
    [ "$("$numalens" topo --json | jq .machine.counts.l3_groups)" = 1 ] || return 0
    target limit false-verdicts 1 of-20
    verdicts=0
    for _ in $(seq 20); do
        "$numalens" trial --rounds 10 -- sha256sum "$numalens" "$numalens" >"$work/trial"
        grep -q 'No difference' "$work/trial" || verdicts=$((verdicts + 1))
    done
    record false-verdicts numalens $verdicts
}
