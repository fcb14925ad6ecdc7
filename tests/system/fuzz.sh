#!/bin/sh
# A short run of the fuzzer on every parser, and on each input that once crashed one.
. "$(dirname "$0")/../support/harness.sh"
fuzzer=$(dirname "$NUMALENS")/fuzz
[ -x "$fuzzer/fuzz" ] || skip "there is no fuzzer; ./dev fuzz builds one"

attempt sh "$tests/fuzz/run.sh" "$fuzzer" 0
exits 0
expect 'eight parsers' [ "$(grep -c ': Done ' "$work/out")" -eq 8 ]
finish
