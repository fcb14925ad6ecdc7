# shellcheck shell=sh
# Sourced by the tests that boot an emulated server. Timings in there mean nothing.
# shellcheck source=harness.sh
. "$(dirname "$0")/../support/harness.sh"

[ "$(uname -m)" = x86_64 ] || skip "the lab runs the host's programs, so it needs an x86-64 host"

# boot PROFILE <SCRIPT: runs SCRIPT as root in the guest, where `step NAME COMMAND...` keeps a
# command's outcome for `recall NAME` here.
boot() {
    # shellcheck disable=SC2016 # expanded in the guest
    script='mkdir /run/steps && cd /run/steps || exit
        step() { name=$1; shift; "$@" >"$name.out" 2>"$name.err"; echo $? >"$name.status"; }
        '"$(cat)"'
        tar -cf - .'
    # About one boot in twenty, the emulated kernel panics or locks up by itself: status 125.
    for _ in 1 2 3; do
        attempt env NUMA_GUEST_TIMEOUT=300 "$tests/lab/numa-guest" "$1" -- \
            env PATH="$(dirname "$NUMALENS"):$(dirname "$REFUSE"):$PATH" sh -c "$script"
        [ "$status" -eq 125 ] || break
    done
    [ "$status" -ne 125 ] || [ "$failed" -gt 0 ] || skip "$(tail -n 1 "$work/err")"
    profile=$1
    exits 0
    rm -rf "$work/steps" && mkdir "$work/steps" && tar -xf "$work/out" -C "$work/steps"
}

# recall NAME [STATUS]
recall() {
    subject="$profile, $1"
    for stream in out err; do cat "$work/steps/$1.$stream" >"$work/$stream"; done
    status=$(cat "$work/steps/$1.status") || status=-1
    exits "${2:-0}"
}
