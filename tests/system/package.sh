#!/bin/sh
# The static binaries, and their packages. The .deb is installed only if NUMALENS_TEST_INSTALL is 1.
. "$(dirname "$0")/../support/harness.sh"
dist=$(dirname "$NUMALENS")/dist
[ -x "$dist/numalens-$(uname -m)" ] || skip "there is no static binary; ./dev package makes one"
cd "$work" || exit
run 0 --json --from "$tests/fixtures/server.xml"
cp "$work/out" "$work/expected"

# does_the_main_job COMMAND...
does_the_main_job() {
    attempt "$@" --json --from "$tests/fixtures/server.xml"
    same_as "$work/expected"
    # A static binary has only the converters that are built into glibc.
    for pair in ticket.txt:UTF-16 ticket.txt:UTF-16BE ticket.txt:GBK lscpu-pt.txt:CP1252; do
        run 0 --json --from "$tests/fixtures/${pair%:*}"
        cp "$work/out" "$work/from-utf8"
        iconv -f UTF-8 -t "${pair#*:}" "$tests/fixtures/${pair%:*}" >"$work/encoded"
        attempt "$@" --json --from "$work/encoded"
        same_as "$work/from-utf8"
    done
    attempt "$@" --force --size 8M --json
    exits 0
    holds '.measurements | length >= 2'
}

for binary in "$dist"/numalens-x86_64 "$dist"/numalens-aarch64; do
    [ -e "$binary" ] || continue
    attempt readelf --program-headers --notes "$binary"
    shows LOAD
    hides INTERP
    hides DYNAMIC
    expect 'Linux 3.10 to be new enough' grep -qE 'ABI: (2[.]|3[.][0-9][.])' "$work/out"
    expect 'at most 4 MiB' [ "$(wc -c <"$binary")" -le 4194304 ]
    if [ "${binary##*-}" = "$(uname -m)" ]; then
        does_the_main_job "$REFUSE" newer "$binary"
    elif command -v "qemu-${binary##*-}" >/dev/null; then
        does_the_main_job "qemu-${binary##*-}" "$binary"
    fi
done

has_its_files() {
    for file in bin/numalens libexec/numalens/mlc libexec/numalens/lat_mem_rd share/man/man1/numalens.1 \
        share/bash-completion/completions/numalens share/zsh/site-functions/_numalens \
        share/fish/vendor_completions.d/numalens.fish lib/systemd/system/numalens-metrics.timer \
        lib/systemd/system/numalens-optimize.service; do
        shows "/usr/$file"
    done
}

for rpm in "$dist"/*.rpm; do
    [ -e "$rpm" ] || continue
    attempt rpm --dbpath "$work/rpmdb" -qp --list --requires --qf '%{PAYLOADCOMPRESSOR}\n' "$rpm"
    has_its_files
    shows gzip
    hides .so
    case $rpm in *".$(uname -m).rpm")
        attempt rpm --dbpath "$work/rpmdb" -i --badreloc --relocate "/usr=$work/usr" "$rpm"
        exits 0
        does_the_main_job "$work/usr/bin/numalens"
        ;;
    esac
done

for deb in "$dist"/*.deb; do
    [ -e "$deb" ] || continue
    attempt dpkg-deb --contents "$deb"
    has_its_files
    case ${NUMALENS_TEST_INSTALL-}$deb in "1"*"_$(dpkg --print-architecture).deb")
        # shellcheck disable=SC2317 # attempt calls it
        as_root() { if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi; }
        attempt as_root dpkg --install "$deb"
        exits 0
        does_the_main_job /usr/bin/numalens
        attempt /usr/libexec/numalens/mlc --version
        shows stand-in
        attempt as_root dpkg --purge numalens
        expect 'it to be gone' [ ! -e /usr/bin/numalens ]
        ;;
    esac
done
finish
