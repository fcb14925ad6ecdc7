#!/bin/sh
# stat, with or without hardware counters.
# shellcheck disable=SC2016 # expanded by the watched program
. "$(dirname "$0")/../support/harness.sh"

echo input >"$work/input"
run 3 stat -- sh -c 'cat; exit 3' <"$work/input"
same_as "$work/input"
says 'Page faults'
run 143 stat -- sh -c 'kill $$'
refuses 127 'cannot run' stat -- ./absent
refuses 126 'cannot run' stat -- "$work/input"
refuses 125 'cannot watch process 4194304' stat --pid 4194304
refuses 125 'choose one' stat --pid 1 -- true
refuses 125 'use pin' stat --pid 1 --threads 2
run 0 stat --threads 1 -- nproc
expect 'one CPU' [ "$(cat "$work/out")" = 1 ]
attempt grep -E '^Sig(Ign|Blk)' /proc/self/status
cp "$work/out" "$work/signals"
run 0 stat -- grep -E '^Sig(Ign|Blk)' /proc/self/status
same_as "$work/signals"

# A child's memory and page faults are counted, even where perf_event_open is refused.
for refused in nothing perf_event_open; do
    attempt "$REFUSE" $refused "$NUMALENS" stat --json -o "$work/saved.json" -- \
        sh -c 'timeout 2 "$SUBJECT" 0 0 32; :'
    exits 0
    run 0 --json --from "$work/saved.json"
    holds '.measurements[0] | .kind == "fills"
        and if .points == [] then .conditions.why_no_counters | length > 0
            else (.points | length > 0) and .conditions.why_no_counters == null end'
    holds '.measurements[0].usage | .page_faults > 16 and .seconds >= 2'
    [ ! -e /proc/self/numa_maps ] || holds '.measurements[0].usage.memory_bytes >= 32 * 1048576'
done
# With perf_event_open refused, migrations come from /proc if the kernel reports them there.
sampled=null
! grep -qs se.nr_migrations /proc/self/sched || sampled=true
holds '.measurements[0].points == []'
holds ".measurements[0].usage | has(\"migrations_sampled\") and .migrations_sampled == $sampled"

# A long command is saved whole, and a shell reads the same words back.
long=$(seq -f "it's \"word\" \$%g;" 400 | tr -d '\n')
printf '<%s>' true "$long" '' last >"$work/words"
run 0 stat --json -o "$work/saved.json" -- true "$long" '' last
run 0 --json --from "$work/saved.json"
attempt sh -c "printf '<%s>' $(jq -r '.measurements[0].conditions.command' "$work/out")"
same_as "$work/words"

"$SUBJECT" 2 1 1 >/dev/null &
started=$!
run 0 stat --pid $started --budget 300ms --json
holds '.measurements[0].usage.seconds >= 0.25'
# The CPU time may be unknown only where the kernel refuses its software events.
holds '.measurements[0].usage | has("cpu_seconds")
    and (.cpu_seconds > 0 or (.cpu_seconds == null and .migrations_sampled != false))'
attempt timeout --preserve-status -s INT 1 "$NUMALENS" stat --pid $started
exits 0
shows 'Remote pages'
finish
