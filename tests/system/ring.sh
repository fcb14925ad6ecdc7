#!/bin/sh
# <numalens/ring.h> under ThreadSanitizer, from C and from C++.
. "$(dirname "$0")/../support/harness.sh"

export TSAN_OPTIONS=halt_on_error=1

# stress INCLUDE-DIRECTORY COMPILER...
stress() {
    include=$1
    shift
    attempt "$@" -O2 -g -Wall -Wextra -Wpedantic -Werror -fsanitize=thread -pthread -I "$include" \
        "$tests/tools/stress_ring.c" -o "$work/stress"
    exits 0
    # shellcheck disable=SC2086 # a command and its options
    attempt $fixed_addresses "$work/stress" 1000
}

# Older runtimes cannot cope with the address randomisation of newer kernels.
fixed_addresses="setarch $(uname -m) -R"
$fixed_addresses true 2>/dev/null || fixed_addresses='env'
echo 'int main(void) { return 0; }' >"$work/probe.c"
{ cc -fsanitize=thread "$work/probe.c" -o "$work/probe" && $fixed_addresses "$work/probe"; } 2>/dev/null ||
    skip 'ThreadSanitizer does not work here'

stress "$tests/../include" cc -std=c11
exits 0
shows '512000 items, 0 wrong'
if command -v c++ >/dev/null; then
    stress "$tests/../include" c++ -x c++ -std=c++11
    exits 0
fi

# Every ordering is needed, and the stress test must notice if one is removed.
mkdir "$work/numalens"
grep -nE 'memory_order_(acquire|release)' "$tests/../include/numalens/ring.h" | cut -d : -f 1 >"$work/lines"
expect 'four orderings' [ "$(wc -l <"$work/lines")" -eq 4 ]
while read -r line; do
    sed -E "${line}s/memory_order_[a-z]+/memory_order_relaxed/" "$tests/../include/numalens/ring.h" >"$work/numalens/ring.h"
    stress "$work" cc -std=c11 -fno-builtin </dev/null
    says 'data race'
done <"$work/lines"
finish
