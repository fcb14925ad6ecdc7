# shellcheck shell=sh disable=SC2154 # run.sh sources this, and sets the rest
# The time that --from takes on the hardest pastes of up to 1 MiB. Some are refused, which counts.

section_pastes() {
    kinds=$(awk -f "$here/pastes.awk")
    for kind in $kinds; do
        [ -e "$work/$kind.txt" ] || awk -v kind="$kind" -f "$here/pastes.awk" >"$work/$kind.txt"
        row="paste $kind, slowest command"
        slowest_ns=0
        for command in doctor 'doctor --verbose' 'doctor --json' topo report 'plan --threads 64'; do
            start_ns=$(date +%s%N)
            # shellcheck disable=SC2086 # a command and its options
            "$numalens" $command --from "$work/$kind.txt" >/dev/null 2>&1 || [ $? -eq 2 ] ||
                fail "numalens $command failed on the paste $kind"
            elapsed_ns=$(($(date +%s%N) - start_ns))
            slowest_ns=$((elapsed_ns > slowest_ns ? elapsed_ns : slowest_ns))
        done
        target limit "$row" 300 ms
        record "$row" numalens "$((slowest_ns / 1000000))"
    done
}
