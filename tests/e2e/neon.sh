#!/bin/sh
# The Arm kernels, from a machine of another kind. On Arm itself, unit/kernels runs them.
. "$(dirname "$0")/../support/harness.sh"
for tool in aarch64-linux-gnu-gcc qemu-aarch64; do
    command -v "$tool" >/dev/null || skip "$tool is not installed"
done

cd "$tests/../src" || exit
attempt aarch64-linux-gnu-gcc -std=c11 -O2 -Wall -Wextra -Wconversion -Werror -static -I. \
    -o "$work/check" "$tests/tools/check_kernels.c" measure/kernels/scalar.c \
    measure/kernels/stream.c measure/kernels/neon.c measure/kernels/portable.c
exits 0
attempt qemu-aarch64 "$work/check"
exits 0
shows 'neon: right'
finish
