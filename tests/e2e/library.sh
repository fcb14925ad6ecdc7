#!/bin/sh
# The installed library, as other projects' builds find it.
# shellcheck disable=SC2046 # pkg-config's options are meant to be split into words
. "$(dirname "$0")/../support/harness.sh"
example=$tests/../examples/pipeline.c
prefix=$work/prefix

attempt cmake --install "$(dirname "$NUMALENS")" --prefix "$prefix"
exits 0
libdir=$(dirname "$(find "$prefix" -name libnumalens.a)")
export PKG_CONFIG_PATH="$libdir/pkgconfig" LD_LIBRARY_PATH="$libdir"

attempt "$prefix/libexec/numalens/mlc" --version
shows stand-in
expect 'no mlc in bin' [ ! -e "$prefix/bin/mlc" ]

exports() {
    attempt nm --defined-only "$@"
    expect 'the functions of the header, and nothing else' [ \
        "$(awk 'NF == 3 && $2 != "A" { sub(/@.*/, "", $3); print $3 }' "$work/out" | sort)" = \
        "$(grep -o 'numalens_[a-z_]*(' "$prefix/include/numalens/numalens.h" | tr -d '(' | sort -u)" ]
}
exports -D "$libdir/libnumalens.so"
exports -g "$libdir/libnumalens.a"

# With fewer than three cores the example can only say so; the lab runs it in full.
works() {
    attempt "$1"
    expect 'a placement, or the reason for none' \
        grep -qE 'stage 2 runs on CPU|3 threads cannot be placed' "$work/out" "$work/err"
}

attempt cc -std=c11 -Wall -Wextra -Wpedantic -Werror -o "$work/shared" "$example" \
    $(pkg-config --cflags --libs numalens) -pthread
exits 0
works "$work/shared"
attempt cc -o "$work/static" "$example" \
    $(pkg-config --cflags --libs --static numalens | sed 's/-lnumalens/-l:libnumalens.a/')
exits 0
works "$work/static"
if command -v c++ >/dev/null; then
    attempt c++ -x c++ -Wall -Wpedantic -Werror -o "$work/cxx" "$example" \
        $(pkg-config --cflags --libs numalens) -pthread
    exits 0
fi

mkdir "$work/project"
cp "$example" "$work/project"
cat >"$work/project/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(numalens 0.1 REQUIRED)
foreach(library numalens static)
    add_executable(with_${library} pipeline.c)
    target_link_libraries(with_${library} numalens::${library} Threads::Threads)
endforeach()
END
attempt cmake -S "$work/project" -B "$work/project" -DCMAKE_PREFIX_PATH="$prefix"
exits 0
attempt cmake --build "$work/project"
exits 0
works "$work/project/with_numalens"
works "$work/project/with_static"
finish
