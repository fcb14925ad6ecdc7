#!/bin/sh
# One CPU, little memory, a container, a busy host, no time and Ctrl-C.
. "$(dirname "$0")/../support/harness.sh"
cpu=$("$NUMALENS" topo --json | jq -r '.machine.allowed.cpus | scan("^[0-9]+")')

attempt taskset -c "$cpu" "$NUMALENS" --force --size 8M --json
exits 0
holds "points | length >= 2 and all(.cpus == \"$cpu\")"
attempt taskset -c "$cpu" "$NUMALENS" bandwidth --force --threads 2
exits 2
says 'only 1 usable CPU'
attempt taskset -c "$cpu" "$NUMALENS" c2c
exits 1
says 'needs two CPUs'
attempt taskset -c "$cpu" "$NUMALENS" latency --loaded --force
exits 1
says 'needs two cores'

# shellcheck disable=SC2016 # expanded by the inner shell
limited() { attempt sh -c 'ulimit -v "$0" && exec "$@"' "$@"; }
limited 100000 "$NUMALENS" --force --json
exits 0
says 'to stay within ulimit -v'
holds 'points | length >= 2 and all(.value > 0 and (.size_bytes // 0) < 100000 * 1024)'
limited 100000 "$NUMALENS" latency --sweep --json
exits 0
holds '.measurements[0].incomplete'
limited 14000 "$NUMALENS" latency
exits 1
says 'ulimit -v allows only'
refuses 1 'give a smaller --size' latency --size 900T

attempt "$REFUSE" mbind,move_pages "$NUMALENS" --force --size 8M --json
exits 0
holds '.measurements | length >= 2 and all(.conditions.placement == "first-touch")'
if [ -e /proc/self/numa_maps ]; then
    expect 'one warning' [ "$(grep -c 'mbind and move_pages are refused' "$work/err")" -eq 1 ]
    holds '.measurements | all(.conditions.placement_check == "numa_maps")'
fi

refuses 1 'the --budget ran out' latency --budget 1ms
run 0 --budget 1ms --force --json
says 'the latency matrix was skipped'
holds '.findings != null'

sh -c 'while :; do :; done' &
started=$!
for mode in bandwidth 'bandwidth --mix' 'bandwidth --scaling' 'bandwidth --sweep' 'latency --loaded'; do
    # shellcheck disable=SC2086 # a command and its option
    refuses 1 '--force' $mode
done
run 0 --size 8M --json
says 'the bandwidth matrix was skipped: the host is busy'
holds '.load.busy and [.measurements[].kind] - ["c2c"] == ["latency-matrix"]'
run 0 bandwidth --force --size 8M
shows 'Other programs were running during the measurement'
kill "$started"
started=

# The shell starts background jobs with SIGINT ignored, so a caught one is numalens's own doing.
# Just after the fork, it may still have this shell's handler.
catches_sigint() { grep -qx numalens "/proc/$1/comm" && grep -q '^SigCgt:.*[2367abef]$' "/proc/$1/status"; }
"$NUMALENS" latency --sweep --json >"$work/out" 2>"$work/err" &
started=$!
until catches_sigint "$started" || [ -s "$work/out" ] || [ -s "$work/err" ]; do sleep 0.01; done
kill -INT "$started"
subject=Ctrl-C status=0
wait "$started" || status=$?
started=
exits 130
says interrupted
holds '.machine.counts.cpus > 0 and all(.measurements[]; .incomplete)'
finish
