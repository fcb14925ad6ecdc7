# shellcheck shell=sh disable=SC2154 # run.sh sources this, and sets the rest
# Snapshots as the main job saves them on 8 nodes and 128 CPUs: 2 GB in all, read from the page cache.

section_fleet() {
    if [ ! -d "$work/hosts" ]; then
        mkdir "$work/hosts" "$work/quarter"
        "$(dirname "$numalens")/tests/make_fleet" "$work/hosts" 10000 7:1
        ln "$work"/hosts/db0[01]*.json "$work"/hosts/db02[0-4]*.json "$work/hosts/db02500.json" "$work/quarter"
        sync
    fi
    target limit fleet-10000 10 s
    target limit fleet-10000,memory 500 MiB
    timed fleet-10000 1e9 fleet "$work/hosts" --json
    whole_ns=$elapsed_ns
    timed fleet-2500 1e9 fleet "$work/quarter" --json
    # Four times the hosts.
    target limit fleet-growth 5 times
    record fleet-growth numalens "$(awk "BEGIN { print $whole_ns / $elapsed_ns }")"
}
