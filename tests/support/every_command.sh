# shellcheck shell=sh disable=SC2154 # the caller sets $fixtures and $pid, and may set $limits
# One quick use of each command, for the tests that make its life hard. It runs in the lab too.

# each_command FUNCTION: calls it with a name, and the arguments.
each_command() {
    quick="--force --json ${limits---size 4M}"
    while read -r name arguments <&3; do
        # shellcheck disable=SC2086 # several words, none with a space
        "$1" "$name" "$name" $arguments
    done 3<<END
doctor $quick
topo --json
latency $quick
bandwidth $quick
c2c --json
tune
plan --json
run -- echo done
pin $pid --migrate --json
inspect --json
top --interval 100ms --json
queue --items 20000 --budget 5s --json
trial --rounds 5 --json -- true
optimize $pid --json
stat --json -o /dev/stdout -- true
rdma absent0
report $quick --budget 2s
diff $fixtures/uneven.json $fixtures/numalens-1.json --json
fleet $fixtures/uneven.json $fixtures/numalens-1.json --json
mlc --latency_matrix -t0.05
lat_mem_rd -N 1 8k
manual
END
}

# After an attempt: a whole result, or one of our own errors.
ends_well() {
    case $status in
    0 | 130)
        expect 'a result' grep -q '[0-9a-z]' "$work/out" "$work/err"
        [ "$(head -c 1 "$work/out")" != '{' ] || holds '.format == "numalens/1" and all(points[]; .value >= 0)'
        ;;
    *)
        expect "a status of ours, not $status" [ $((status <= 2 || status == 125)) -eq 1 ]
        expect 'an error with a cause' grep -qE '^numalens: .{20}' "$work/err"
        ;;
    esac
}
