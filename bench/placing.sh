# shellcheck shell=sh disable=SC2154 # run.sh sets the variables
# The time of plan, run and inspect.

# 16 sockets of 4 nodes of 4 L3 groups of 8 cores of 2 CPUs.
write_big_machine() {
    jq -n 'def cpus($cores): "\(. * $cores)-\(. * $cores + $cores - 1)," +
            "\(2048 + . * $cores)-\(2047 + . * $cores + $cores)";
        def distance($a; $b):
            if $a == $b then 10 elif ($a / 4 | floor) == ($b / 4 | floor) then 12 else 32 end;
        {format: "numalens/1", machine: {
            cpus: "0-4095",
            counts: {packages: 16, cores: 2048, cpus: 4096, nodes: 64, l3_groups: 256},
            packages: [range(16) | {id: ., cpus: cpus(128)}],
            cores: [range(2048) | {cpus: cpus(1)}],
            l3_groups: [range(256) | {cpus: cpus(8), size_bytes: 33554432}],
            nodes: [range(64) | . as $node | {id: ., cpus: cpus(32), memory_bytes: 68719476736,
                distances: [range(64) | {key: tostring, value: distance($node; .)}] | from_entries}]
        }}' >"$work/big.json"
}

# time_us COMMAND...: the mean of five runs.
time_us() {
    start_ns=$(date +%s%N)
    for _ in 1 2 3 4 5; do
        "$@" >/dev/null || fail "$* failed"
    done
    echo $((($(date +%s%N) - start_ns) / 5000))
}

record_ms() { record "$1" numalens "$(awk "BEGIN { print $2 / 1000 }")"; }

time_plans() {
    target limit 'plan for 4,096 CPUs, slowest of 5 requests' 50 ms
    target limit 'plan for 2,048 instances' 50 ms
    [ -e "$work/big.json" ] || write_big_machine
    slowest_us=0
    for request in '--threads 3' '--threads 1000' '--threads 2048 --goal bandwidth' \
        '--instances 40 --threads 50' '--instances 256'; do
        # shellcheck disable=SC2086 # several words
        elapsed_us=$(time_us "$numalens" plan --from "$work/big.json" $request)
        slowest_us=$((elapsed_us > slowest_us ? elapsed_us : slowest_us))
    done
    record_ms 'plan for 4,096 CPUs, slowest of 5 requests' "$slowest_us"
    record_ms 'plan for 2,048 instances' "$(time_us "$numalens" plan --from "$work/big.json" --instances 2048)"
}

# time_inspect WHAT OPTION TOOL ARGUMENT...
time_inspect() {
    what=$1 option=$2 tool=$3
    shift 3
    target limit "inspect of $what" 1000 ms
    mkfifo "$work/ready"
    "$tools/$tool" "$@" >"$work/ready" &
    spinner=$!
    read -r _ <"$work/ready" || fail "cannot start $what"
    record_ms "inspect of $what" "$(time_us "$numalens" inspect "$spinner" ${option:+"$option"})"
    kill "$spinner"
    wait "$spinner" 2>/dev/null || :
    spinner=
    rm "$work/ready"
}

section_placing() {
    time_plans
    target limit 'run, time added to a launch' 20 ms
    record_ms 'run, time added to a launch' $(($(time_us "$numalens" run --threads 1 -- /bin/true) - $(time_us /bin/true)))
    target limit 'run --per, time added to a rank' 20 ms
    record_ms 'run --per, time added to a rank' $(($(time_us env LOCAL_RANK=0 "$numalens" run --per node --instance auto -- /bin/true) - $(time_us env /bin/true)))
    time_inspect '10,000 threads' '' subject 10000 0 0
    time_inspect '1,000 processes that share 1 GiB' --tree workers 1000 1024 anonymous
    # Until init has reaped the workers, they would slow the next round's launches.
    sleep 3
}
