#!/bin/sh
# shellcheck disable=SC2016,SC2317 # inner shells expand the quoted dollars; each_command calls the functions
# Every command: unprivileged, on one CPU, in a container, on an old kernel, without output, and signalled.
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=../support/every_command.sh
. "$tests/support/every_command.sh"
cpu=$("$NUMALENS" topo --json | jq -r '.machine.allowed.cpus | scan("^[0-9]+")')
old_files=$(dirname "$REFUSE")/libold_files.so

# Where another user can reach them.
chmod 755 "$work"
fixtures=$work/fixtures
cp -r "$tests/fixtures" "$NUMALENS" "$work"
chmod -R a+rX "$work"
NUMALENS=$work/numalens
pid=$("$SUBJECT" 1 0 1 &)
started=$pid
export NUMALENS_TEST_MARK="$work"

strays() { grep -lsaF "NUMALENS_TEST_MARK=$work" /proc/[0-9]*/environ | xargs -r -n 1 dirname | xargs -r -I @ grep -lsx -e numalens -e sleep @/comm; }

leaves_nothing() {
    for _ in 1 2 3 4 5 6 7 8 9 10; do
        [ -n "$(strays)" ] || break
        env -u NUMALENS_TEST_MARK sleep 0.3
    done
    expect 'no stray process or file' [ -z "$(strays; find "$work" -name '.numalens-*')" ]
}

# Under the words of $hardship. Those named in $may_fail may end in an error, and the rest must not.
endures() {
    name=$1
    shift
    # shellcheck disable=SC2086 # a command and its options
    attempt timeout -k 5 60 $hardship "$NUMALENS" "$@"
    ends_well
    case " rdma $may_fail " in *" $name "*) ;; *) exits 0 ;; esac
    echo "$name" >>"$work/names"
}

hardship="taskset -c $cpu" may_fail='c2c queue trial'
each_command endures
run 0 --help
expect 'every command in the list' [ "$(sed -n '/^Commands/,/^$/s/^  \([a-z0-9_]*\) .*/\1/p' "$work/out" | grep . | sort)" = "$(sort "$work/names")" ]
may_fail='c2c queue trial'
[ "$(nproc)" -lt 2 ] || may_fail=
hardship="$REFUSE mbind,set_mempolicy,get_mempolicy,move_pages,migrate_pages,perf_event_open" may_fail="$may_fail pin"
each_command endures
if [ "$(id -u)" -eq 0 ]; then
    hardship='setpriv --reuid=65534 --regid=65534 --clear-groups' may_fail="$may_fail stat optimize"
    each_command endures
    may_fail=${may_fail% stat optimize}
fi
hardship="$REFUSE newer env LD_PRELOAD=$old_files" may_fail=${may_fail% pin}
each_command endures
run 0 topo --json
jq '.machine | {counts, cores, l3_groups, nodes: (.nodes | map(del(.usage, .counters)))}' "$work/out" >"$work/map"
# shellcheck disable=SC2086 # a command and its options
attempt $hardship "$NUMALENS" topo --json
holds "(.machine | {counts, cores, l3_groups, nodes: (.nodes | map(del(.usage, .counters)))}) == $(cat "$work/map") and .settings.vulnerabilities == null"
leaves_nothing

cannot_write() {
    case $1 in run | rdma | stat | lat_mem_rd) return ;; esac
    shift
    for redirection in '>&- <&-' '>/dev/full'; do
        attempt timeout -k 5 60 sh -c "exec \"\$@\" $redirection" - "$NUMALENS" "$@"
        exits 1
        ends_well
    done
}
each_command cannot_write
attempt sh -c 'exec "$@" <&- >&- 2>&-' - "$NUMALENS" trial --rounds 5 --json -o "$work/closed.json" -- echo words
exits 0
expect 'a whole file' jq -e .measurements "$work/closed.json"
attempt sh -c 'exec "$@" <&-' - "$NUMALENS" run -- sh -c '[ ! -e /proc/self/fd/0 ]'
exits 0
attempt sh -c 'exec "$@" 2>/dev/full' - "$NUMALENS" lat_mem_rd -N 1 4k
exits 1

# The seed is printed, so that a failure can be repeated with NUMALENS_TEST_SEED.
seed=${NUMALENS_TEST_SEED:-$$}
echo "seed $seed"
signalled() {
    name=$1
    shift
    case $name in
    trial | stat) set -- "$name" --json -o "$work/result" -- sleep 0.1 ;;
    run | mlc | lat_mem_rd | tune | manual) ;;
    *) set -- "$@" -o "$work/result" ;;
    esac
    for signal in INT TERM INT TERM; do
        seed=$(((seed * 1103515245 + 12345) % 2147483648))
        # From 1 ms to half a second, evenly in the logarithm.
        delay=$(awk "BEGIN { printf \"%.4f\", 0.001 * 500 ^ ($seed / 2147483648) }")
        echo '{"format": "old"}' >"$work/result"
        attempt timeout --preserve-status -s "$signal" -k 20 "$delay" "$NUMALENS" "$@"
        case $status in 130 | 143) ;; *) [ "$status" -eq 0 ] || ends_well ;; esac
        expect 'the old file or a whole new one' jq -e .format "$work/result"
    done
    leaves_nothing
}
each_command signalled
finish
