#!/bin/sh
# shellcheck disable=SC2016 # expanded by the inner shells
# The last commit, from a git URL: built and installed, and as a part of another CMake project.
. "$(dirname "$0")/../support/harness.sh"
needs git
top=$(cd "$tests/.." && pwd)
[ -e "$top/.git" ] || skip "this is no git checkout"
cd "$work" || exit

attempt git clone -q "file://$top" source
exits 0
attempt sh -c 'cmake -S source -B source/build && cmake --build source/build --parallel "$(nproc)" &&
    cmake --install source/build --prefix "$PWD/prefix"'
exits 0
rm -rf source
attempt prefix/bin/numalens --force --size 8M
exits 0
shows 'Latency, ns'
expect 'the manual page' [ -s prefix/share/man/man1/numalens.1 ]

mkdir project
cp "$top/examples/pipeline.c" project
cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.16)
project(user C)
include(FetchContent)
FetchContent_Declare(numalens GIT_REPOSITORY "file://$top" GIT_TAG $(git -C "$top" rev-parse HEAD))
FetchContent_MakeAvailable(numalens)
find_package(Threads REQUIRED)
add_executable(pipeline pipeline.c)
target_link_libraries(pipeline numalens::numalens Threads::Threads)
END
attempt sh -c 'cmake -S project -B project/build && cmake --build project/build --target pipeline --parallel "$(nproc)"'
exits 0
expect 'its build type left alone' grep -qx 'CMAKE_BUILD_TYPE:STRING=' project/build/CMakeCache.txt
attempt project/build/pipeline
exits 0
shows 'stage 2 runs on CPU'
finish
