# shellcheck shell=sh
# Sourced by every test script. A failed expectation is counted, and the script goes on.
set -u

tests=$(cd "$(dirname "$0")/.." && pwd)
: "${NUMALENS:=$tests/../build/numalens}"
: "${REFUSE:=$tests/../build/tests/refuse}"
SUBJECT=$(dirname "$REFUSE")/subject
MAKE_FLEET=$(dirname "$REFUSE")/make_fleet
export NUMALENS REFUSE SUBJECT MAKE_FLEET LC_ALL=C
work=$(mktemp -d)
started=
trap '[ -z "$started" ] || kill $started; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
passed=0 failed=0 subject=

skip() {
    echo "skipped: $(basename "$0"): $*"
    exit 77
}

finish() {
    echo "$passed passed, $failed failed"
    [ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
    exit
}

# expect WHAT COMMAND...
expect() {
    what=$1
    shift
    if "$@" >/dev/null; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED: $subject: expected $what"
        head -n 60 "$work/out" "$work/err"
    fi
}

# attempt COMMAND...: the expectations that follow are about it.
attempt() {
    subject=$*
    status=0
    "$@" >"$work/out" 2>"$work/err" || status=$?
}

exits() { expect "status $1, not $status" [ "$status" -eq "$1" ]; }

# run STATUS ARGUMENT...
run() {
    wanted=$1
    shift
    attempt "$NUMALENS" "$@"
    exits "$wanted"
}

lacks() { ! grep -qF -- "$1" "$2"; }
shows() { expect "'$1' on stdout" grep -qF -- "$1" "$work/out"; }
hides() { expect "no '$1' on stdout" lacks "$1" "$work/out"; }
says() { expect "'$1' on stderr" grep -qF -- "$1" "$work/err"; }
says_nothing() { expect "nothing on stderr" [ ! -s "$work/err" ]; }
shows_nothing() { expect "nothing on stdout" [ ! -s "$work/out" ]; }
same_as() { expect "the same as $1" cmp -s "$1" "$work/out"; }

# jq alone passes on empty input.
jq_holds() { [ "$(jq -L "$tests/support" "include \"snapshot\"; $1" "$work/out")" = true ]; }
holds() { expect "$1" jq_holds "$1"; }

# refuses STATUS MESSAGE ARGUMENT...
refuses() {
    wanted=$1 message=$2
    shift 2
    run "$wanted" "$@"
    says "$message"
    shows_nothing
}

# needs COMMAND...
needs() {
    for command; do
        command -v "$command" >/dev/null || skip "it needs $command"
    done
}

# with_hostile_names <SNAPSHOT: markup, a formula, quotes and a command wherever a name can be.
# shellcheck disable=SC1003,SC2016 # it must stay text
with_hostile_names() {
    jq '"=1+1\"\\'"'"'><i id=injected>$(false)</i>&amp;{{style}}%s" as $text
        | .host.name = $text | .host.kernel = $text | .machine.model = $text
        | .machine.dimms[]?.locator = $text | .settings.kernel_command_line = $text
        | .machine.devices = [{name: $text, kind: "network", nodes: "0", pcie: {width: 8}}]
        | .measurements[].source = $text | .warnings = [$text]'
}
