#!/bin/sh
# The installed library, as other projects' builds find it.
# shellcheck disable=SC2046,SC2016 # pkg-config's options are split on purpose; the dollars are for other programs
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
        "$(grep -o 'numalens_[a-z0-9_]*(' "$prefix/include/numalens/numalens.h" | tr -d '(' | sort -u)" ]
}
exports -D "$libdir/libnumalens.so"
exports -g "$libdir/libnumalens.a"

works() {
    attempt "$@"
    exits 0
    expect 'three stages' [ "$(grep -c '^stage [0-2] runs on CPU [0-9]' "$work/out")" -eq 3 ]
    says_nothing
}

attempt cc -std=c11 -Wall -Wextra -Wpedantic -Werror -o "$work/shared" "$example" \
    $(pkg-config --cflags --libs numalens) -pthread
exits 0
works "$work/shared"
works "$NUMALENS" run --threads 1 -- "$work/shared"
shows 'stages share a core'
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

user=$work/library_user
attempt cc -D_GNU_SOURCE -o "$user" "$tests/tools/library_user.c" $(pkg-config --cflags --libs numalens) -pthread
exits 0

# A container that refuses memory policies fails only a policy that would change the result.
attempt "$REFUSE" set_mempolicy,mbind "$work/shared"
exits 0
attempt "$REFUSE" set_mempolicy "$user" bind 0 0
exits 1
says 'cannot set the memory policy bind for node 0: the call is refused'

# The rest needs two cores that nothing is pinned to.
run 0 plan --threads 1 --json
if ! jq_holds '[.load.holds[]?.cpus | ids[]] as $pinned | .machine.allowed.cpus as $allowed
    | [.machine.cores[].cpus | ids | select(. - $pinned == . and . - ($allowed | ids) != .)] | length >= 2'; then
    echo 'left out the checks of separate CPUs: there are no two free cores'
    finish
fi
different() { expect "two different CPUs, not $(xargs <"$1")" [ "$(grep -x '[0-9][0-9]*' "$1" | sort -u | wc -l)" -eq 2 ]; }

for snapshot in same new; do
    for threads in 'main main' 'main other' 'other main' 'other other'; do
        # shellcheck disable=SC2086 # two arguments
        attempt "$user" again $snapshot $threads
        exits 0
        different "$work/out"
    done
done

# launch library|program: it prints its CPU, and stays until it is killed.
launch() {
    [ "$1" = program ] || exec "$user" start 200
    exec "$NUMALENS" run --threads 1 -- sh -c 'awk "/^Cpus_allowed_list/ { print \$2 }" /proc/self/status; exec sleep 60'
}
wait_for_lines() {
    for _ in $(seq 500); do
        [ "$(cat "$work/cpus" "$work/err" | wc -l)" -lt "$1" ] || break
        sleep 0.02
    done
}
stop() {
    # shellcheck disable=SC2086 # a list of ids
    kill $started && wait $started 2>/dev/null
    started=
}
for launchers in 'library library' 'library program' 'program program'; do
    subject="starting together: $launchers"
    for _ in 1 2 3; do
        : >"$work/cpus" 2>"$work/err"
        for launcher in $launchers; do
            launch "$launcher" >>"$work/cpus" 2>>"$work/err" &
            started="$started $!"
        done
        wait_for_lines 2
        different "$work/cpus"
        says_nothing
        stop
    done
done

# A plan that is only kept makes others avoid its CPUs without waiting, until its owner ends.
: >"$work/cpus" 2>"$work/err"
"$user" keep >>"$work/cpus" 2>>"$work/err" &
started=$!
wait_for_lines 1
kept=$(cat "$work/cpus")
attempt timeout 4 "$NUMALENS" run --threads 1 -- awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status
exits 0
says_nothing
cat "$work/out" >>"$work/cpus"
different "$work/cpus"
stop
run 0 plan --threads 1 --as cpulist
expect "CPU $kept again" [ "$(cat "$work/out")" = "$kept" ]

# Freeing a plan ends its reservation, and a second plan for the same CPUs counts too.
attempt "$user" reserve
exits 0
expect 'the CPUs A B A B, and then B' awk 'END { exit !($1 != $2 && $5 == $2 && $3 != $4) }' "$work/out"
finish
