# shellcheck shell=sh disable=SC2154 # run.sh sets the variables
# The ring against its peers, and how often trial sees a difference where there is none.

queues='numalens atomic_queue atomic_queue-on readerwriterqueue boost ck_ring'

# compare_queues TEST ROW TARGET-KIND BOUND UNIT: runs all the queues in a shuffled order. The round
# counts only if the two CPUs stayed near, or stayed far, throughout.
compare_queues() {
    for distance in near far; do
        target "$3" "$2, CPUs $distance" "$4" "$5" "the CPUs never stayed $distance for a round"
    done
    # shellcheck disable=SC2086 # one word for each
    for queue in $(shuf -e $queues); do
        echo "$queue $("$work/queues" "$first_cpu" $((first_cpu + 1)) "$queue" "$1")"
    done >"$work/results"
    distance=$(cut -d ' ' -f 2 "$work/results" | sort -u)
    case $distance in near | far) ;; *) return ;; esac
    while read -r queue _ figure; do
        record "$2, CPUs $distance" "$queue" "$figure"
    done <"$work/results"
}

section_rings() {
    [ -e "$work/queues" ] ||
        c++ -std=c++17 -O2 -DNDEBUG -pthread -I "$here/../include" "$here/queues.cpp" -o "$work/queues"
    compare_queues rate 'ring throughput' least 2.3 'M items/s'
    compare_queues work 'ring with work per item' shown - 'M items/s'
    compare_queues trip 'ring round trip' shown - ns
}

# On a machine with one L3 group all placements are identical, so any that is called worse is a
# false verdict.
section_trials() {
    row='trial, false verdicts'
    if [ "$("$numalens" topo --json | jq .machine.counts.l3_groups)" != 1 ]; then
        target limit "$row" 1 'of 20' 'it needs a host with one L3 group'
        return
    fi
    target limit "$row" 1 'of 20'
    verdicts=0
    for _ in $(seq 20); do
        "$numalens" trial --rounds 10 --json -- sha256sum "$numalens" "$numalens" >"$work/trial"
        jq -e '.measurements[0].points | all(.standing == "best" or .standing == "tied")' \
            "$work/trial" >/dev/null || verdicts=$((verdicts + 1))
    done
    record "$row" numalens $verdicts
}
