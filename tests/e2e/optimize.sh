#!/bin/sh
# optimize on this host. Verdicts come from a command that reads the affinities, not from timings.
# shellcheck disable=SC2016 # expanded by the inner shells
. "$(dirname "$0")/../support/harness.sh"
. "$(dirname "$0")/../support/talkers.sh"

finds_the_groups env
holds '.optimization | .verdict == "unknown" and .kept == false and .doubt == "dry-run" and (.placements | length > 0)'
holds '.sharing | .idle_threads == 3 and all(.pairs[]; .weight > 0 and .weight <= 1 and .via != null)'
holds '[.sharing, .optimization | .. | numbers] | max < 1e8'
has_pinned 0
cp "$work/out" "$work/graph.json"
run 0 optimize --from "$work/graph.json" --json
holds ".optimization == $(jq -c .optimization "$work/graph.json")"
jq '.sharing.threads[].name = "<i id=injected>"' "$work/graph.json" >"$work/named.json"
run 0 optimize --from "$work/named.json"
shows 'Group 2'
shows 'Nothing was changed'
for command in optimize report; do
    run 0 $command --from "$work/named.json" --format html
    shows '<path class="tie'
    shows '&lt;i id=injected&gt;'
    hides '<i id=injected>'
done

refuses 2 'optimize needs a process id' optimize
refuses 2 '--interval needs --watch' optimize 1 --interval 5s
refuses 2 '--metric needs a program' optimize 1 --metric x
refuses 2 '--watch takes no program' optimize --unit x --watch -- true
refuses 2 'does not say which threads share data' optimize --from "$tests/fixtures/uneven.json"
refuses 1 'there is no process 4194304' optimize 4194304
refuses 1 'the command failed: it exited with 1' optimize "$started" -- false

# prove WHEN-PINNED: the command says 100 while no thread is pinned.
cat >"$work/score" <<END
grep -h Cpus_allowed_list /proc/$started/task/*/status | grep -qv '[[:space:]]$all\$' && echo \$1 || echo 100
END
prove() { run 0 optimize "$started" --json --metric '[0-9]+' --higher-is-better -- sh "$work/score" "$1"; }
prove 50
holds '.optimization | .verdict == "slower" and .gain == 0.5 and .kept == false and all(.placements[]; .rounds == 5)'
has_pinned 0
prove 150
holds '.optimization | .verdict == "faster" and [.low, .gain, .high] == [1.5, 1.5, 1.5] and .kept'
has_pinned "$threads"

# Someone pins one of them elsewhere, and the undo leaves that.
undo=$(jq -r .optimization.undo "$work/out")
thread=$(jq '.optimization.placements[-1].parts[0].threads[0]' "$work/out")
taskset -cp "$(jq -r '.optimization.placements[-1].parts[1].cpus' "$work/out")" "$thread" >/dev/null
attempt sh -c "$undo"
shows '1 thread has been pinned by someone else'
has_pinned 1
expect 'no record' [ "$(records)" -eq 0 ]
mask=$(taskset -p "$thread")
run 0 optimize "$started" --keep --json
holds '.optimization | .verdict == "unknown" and .doubt == "unproven" and .kept'
expect 'the pinned thread left alone' [ "$(taskset -p "$thread")" = "$mask" ]
run 0 optimize --undo
has_pinned 1
run 0 optimize "$started" --undo
shows 'nothing to undo'
finish
