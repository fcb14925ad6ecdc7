# shellcheck shell=sh disable=SC2154 # run.sh sources this, and sets the rest
# The time of fleet on generated snapshots of 8 nodes and 128 CPUs: 2 GB, read from the page cache.

section_fleet() {
    if [ ! -d "$work/hosts" ]; then
        mkdir "$work/hosts" "$work/quarter"
        "$(dirname "$numalens")/tests/make_fleet" "$work/hosts" 10000 7:1
        ln "$work"/hosts/db0[01]*.json "$work"/hosts/db02[0-4]*.json "$work/hosts/db02500.json" "$work/quarter"
        sync
    fi
    target limit 'fleet of 10,000 hosts' 10 s
    target limit 'fleet of 10,000 hosts, peak memory' 500 MiB
    timed 'fleet of 10,000 hosts' 1e9 fleet "$work/hosts" --json
    whole_ns=$elapsed_ns
    timed 'fleet of 2,500 hosts' 1e9 fleet "$work/quarter" --json
    row='fleet, time of 10,000 over 2,500 hosts'
    target limit "$row" 5 times
    record "$row" numalens "$(awk "BEGIN { print $whole_ns / $elapsed_ns }")"
}
