#!/bin/sh
# Usage: sysroot.sh DIRECTORY
# Unpacks Debian's arm64 libraries there. apt gets lists of its own, so the system's stay as they are.
set -eu
! cmp -s "$0" "$1/complete" || exit 0
script=$(realpath "$0")
mkdir -p "$1/apt/lists/partial" "$1/apt/cache"
cd "$1/apt"

arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD/cache" "$@"
}

arm_apt update
arm_apt download libhwloc-dev '^libhwloc[0-9]+$' libjansson-dev '^libjansson[0-9]+$' libutf8proc-dev \
    '^libutf8proc[0-9]+$' libyaml-dev libyaml-0-2 libcmocka-dev '^libcmocka[0-9]+$' libudev1
for package in ./*.deb; do
    dpkg-deb -x "$package" ..
done
cd ..
rm -rf apt
# A change to this script, such as a new library, makes it run again.
cp "$script" complete
