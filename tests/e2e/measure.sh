#!/bin/sh
# Every experiment on this host. It checks the shape and conditions of results, never their speed.
. "$(dirname "$0")/../support/harness.sh"

run 0 --force --json
holds '[matrix("latency", "bandwidth")] | length == 2'
holds 'points | length >= 2 and all(0 < .low and .low <= .value and .value <= .high)'
cp "$work/out" "$work/saved.json"
run 0 --json --from "$work/saved.json"
same_as "$work/saved.json"
run 0 --no-measure --json
holds '.measurements == []'

for pattern in windowed random sequential; do
    run 0 latency --pattern "$pattern" --size 16M --pages small --json
    holds ".measurements[0].conditions | .pattern == \"$pattern\" and .huge_page_share == 0"
done
for traffic in read write copy triad 2:1; do
    run 0 bandwidth --force --traffic "$traffic" --threads 1 --size 64K --json
    holds ".measurements[0].conditions | .traffic == \"$traffic\" and .streams >= 1"
    holds 'points | length > 0 and all(.threads == 1 and .size_bytes == 65536 and .undersized)'
done

run 0 latency --sweep --size 100K --json
holds '[points[].size_bytes / 1024] == [4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 100]'
jq '.measurements[0] |= (.conditions.clock_ghz = 3.2
    | .plateaus = [{level: "L1", from_bytes: 4096, to_bytes: 16384, value: 1.25, cycles: 4}])' \
    "$work/out" >"$work/sweep.json"
attempt env LC_ALL=C.UTF-8 "$NUMALENS" latency --sweep --from "$work/sweep.json"
shows '└┬───────┬'
shows '4K      16K     64K'
shows 'L1     1.25    4.00  4 KiB  16 KiB'

run 0 --full --force --json
holds '(.measurements | length) == (if .machine.allowed.cpus | ids | length > 1 then 10 else 8 end)'
holds '.measurements | length > 0 and all(.incomplete == false and (.points | length > 0 and all(.value > 0)))'
cp "$work/out" "$work/full.json"
run 0 --json --from "$work/full.json"
same_as "$work/full.json"
for mode in 'latency --by-cpu' 'latency --distribution' 'bandwidth --mix' 'bandwidth --scaling' \
    'bandwidth --sweep'; do
    # shellcheck disable=SC2086 # a command and its option
    run 0 $mode --from "$work/full.json"
    shows '##'
done
run 0 --format csv --from "$work/full.json"
expect 'the same number of fields in every row' [ "$(awk -F , '{ print NF }' "$work/out" | sort -u | wc -l)" -eq 1 ]
finish
