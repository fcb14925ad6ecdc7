# shellcheck shell=sh disable=SC2154 # harness.sh sets the variables
# For the tests of optimize: programs whose groups are known, and the CPUs of their threads.
export TMPDIR="$work"

# talk LEVEL ARGUMENT...: starts talkers as built with -O LEVEL. Its id becomes $started.
talk() {
    [ -z "$started" ] || kill "$started"
    level=$1
    shift
    "$(dirname "$REFUSE")/talkers_O$level" "$@" | cat >"$work/truth"
    started=$(jq .pid "$work/truth")
}

# finds_the_groups [COMMAND]...: a look, under COMMAND. It samples, so it gets three tries here; the
# bench measures how often one is right.
finds_the_groups() {
    exact="([.sharing.groups[].threads | sort] | sort) == $(jq -c '[.groups[] | sort] | sort' "$work/truth")"
    for _ in 1 2 3; do
        attempt "$@" "$NUMALENS" optimize "$started" --tree --dry-run --json
        ! jq_holds "$exact" || break
    done
    exits 0
    holds "$exact"
}

all=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
pinned() { cat "/proc/$started"/task/*/status | awk -v all="$all" '/^Cpus_allowed_list/ && $2 != all { n++ } END { print n + 0 }'; }
is_pinned() { [ "$(pinned)" -eq "$1" ]; }
has_pinned() { expect "$1 pinned threads, not $(pinned)" is_pinned "$1"; }
records() { find "$work" -name 'undo-*' | wc -l; }

# eventually WHAT COMMAND...: within 60 s.
eventually() {
    tries=0 about=$1
    shift
    until "$@" >/dev/null || [ $((tries += 1)) -gt 1200 ]; do sleep 0.05; done
    expect "$about" [ "$tries" -le 1200 ]
}

# Sleeping chains are tried on single cores only where they outnumber them.
cores=$("$NUMALENS" topo --json | jq .machine.counts.cores)
chains=$(yes mutex:3 | head -n "$cores" | xargs)
# shellcheck disable=SC2034 # for the caller
threads=$((3 * cores))
if [ "${all%%[-,]*}" = "$all" ] || [ "$cores" -lt 2 ] || [ "$cores" -gt 16 ]; then skip 'it needs 2 to 16 cores'; fi

# shellcheck disable=SC2086 # several words
talk_in_chains() { talk 2 "$@" $chains; }
talk_in_chains -l 1 -i 2
run 0 optimize "$started" --dry-run --json
jq_holds '.warnings == []' || skip "$(head -n 1 "$work/err")"
