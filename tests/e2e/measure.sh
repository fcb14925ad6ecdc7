#!/bin/sh
# Every experiment on this host. What is asserted is shape and conditions, never speed.
. "$(dirname "$0")/../support/harness.sh"

run 0 --force --json
holds '[.measurements[].kind] == ["latency-matrix", "bandwidth-matrix"] and .findings != null'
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
for traffic in read write copy triad; do
    run 0 bandwidth --force --traffic "$traffic" --threads 1 --size 64K --json
    holds ".measurements[0].conditions | .traffic == \"$traffic\" and .streams >= 1"
    holds 'points | all(.threads == 1 and .size_bytes == 65536 and .undersized)'
done

run 0 latency --sweep --size 100K --json
holds '[points[].size_bytes / 1024] == [4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 100]'
jq '.measurements[0].plateaus = [{level: "L1", from_bytes: 4096, to_bytes: 16384, value: 1.25, cycles: 4}]' \
    "$work/out" >"$work/sweep.json"
attempt env LC_ALL=C.UTF-8 "$NUMALENS" latency --sweep --from "$work/sweep.json"
shows '└┬───────┬'
shows '4K      16K     64K'
shows 'L1     1.25    4.00  4 KiB  16 KiB'
finish
