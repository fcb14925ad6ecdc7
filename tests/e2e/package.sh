#!/bin/sh
# The static binary.
. "$(dirname "$0")/../support/harness.sh"
static=$(dirname "$NUMALENS")/package/numalens
[ -x "$static" ] || skip "there is no static binary; ./dev package makes one"

run 0 --json --from "$tests/fixtures/server.xml"
cp "$work/out" "$work/expected"
cp "$static" "$work/numalens"
NUMALENS=$work/numalens
run 0 --json --from "$tests/fixtures/server.xml"
same_as "$work/expected"
run 0 --force --size 8M --json
holds '.measurements | length >= 2'
attempt readelf --program-headers "$NUMALENS"
shows LOAD
hides INTERP
hides DYNAMIC
finish
