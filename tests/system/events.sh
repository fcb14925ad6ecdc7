#!/bin/sh
# Checks stat's event codes against perf's tables. PERF_CPUID selects each processor in turn.
. "$(dirname "$0")/../support/harness.sh"

: "${PERF:=perf}"
"$PERF" --version >/dev/null 2>&1 || skip 'perf is not installed'
[ "$(uname -m)" = x86_64 ] || skip 'this perf has no tables of x86 processors'
pmu=$work/sys/bus/event_source/devices/cpu
mkdir -p "$pmu/format"
echo 4 >"$pmu/type"
echo config:0-7,32-35 >"$pmu/format/event"
echo config:8-15 >"$pmu/format/umask"

# compare required|newer VENDOR FAMILY MODEL: a perf may be too old for a newer processor.
compare() {
    SYSFS_PATH=$work/sys PERF_CPUID=$2-$3-$4-1 "$PERF" list --details 2>/dev/null | awk '
        /^  [a-z]/ { name = $1 }
        match($0, /event=0x[0-9a-f]+/) {
            event = substr($0, RSTART + 6, RLENGTH - 6)
            if (match($0, /umask=(0x)?[0-9a-f]+/)) {
                umask = substr($0, RSTART + 6, RLENGTH - 6)
                print name, event, umask ~ /^0x/ ? umask : "0x" umask
            }
        }' >"$work/published"
    attempt "$(dirname "$REFUSE")/list_events" "$2" "$3" "$4"
    expect 'some events' [ -s "$work/out" ]
    if [ "$1" = newer ] && lacks "$(head -n 1 "$work/out" | cut -d ' ' -f 1)" "$work/published"; then
        echo "skipped: events.sh: this perf does not know $2 family $3 model $4"
        return
    fi
    cp "$work/out" "$work/ours"
    while read -r event; do
        expect "perf to have $event" grep -qxF "$event" "$work/published"
    done <"$work/ours"
}

compare required AuthenticAMD 23 31
compare required AuthenticAMD 25 1
for model in 55 6A 6C; do
    compare required GenuineIntel 6 $model
done
compare newer AuthenticAMD 25 11
compare newer AuthenticAMD 25 A0
compare newer AuthenticAMD 26 2
for model in 8F CF AD; do
    compare newer GenuineIntel 6 $model
done
finish
