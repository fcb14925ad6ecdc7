#!/bin/sh
# The command that numalens prints for a packed file works as printed.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

mkdir "$work/bin" "$work/dump"
ln -s "$NUMALENS" "$work/bin/numalens"
! command -v 7zz >/dev/null || ln -s "$(command -v 7zz)" "$work/bin/7z"
PATH=$work/bin:$PATH
cd "$work" || exit
printf 'CPU(s): 1\nOn-line CPU(s) list: 0\nModel name: Packed 100\n' >ticket.txt
mkdir -p host/sys/devices/system/cpu/cpu0/topology host/proc
echo 0 >host/sys/devices/system/cpu/online
printf 'processor : 0\nmodel name : Packed 100\n' >host/proc/cpuinfo

# follows_hint LABEL FILE: the command after the label reads it, by its name and from a pipe.
follows_hint() {
    for from in "$2" -; do
        run 2 "--from=$from" <"$2"
        hint=$(sed -n "s/ ; or,/\n/g; p" "$work/err" | sed -n "s/.*$1: //p")
        attempt sh -c "$hint" <"$2"
        shows 'Packed 100'
    done
    rm -- "$2"
}

for program in gzip bzip2 xz zstd lz4; do
    command -v "$program" >/dev/null || continue
    for name in "-it's a:b" other.tar.xz; do
        "$program" <ticket.txt >"./$name"
        follows_hint '\(first\|holds text\)' "$name"
        tar -c host | "$program" >"./$name"
        follows_hint 'a dump' "$name"
        tar -c ticket.txt | "$program" >"./$name"
        follows_hint 'a tar archive' "$name"
    done
done
for packer in 'tar -cf' 'zip -qr' '7z a -bso0 -t7z'; do
    command -v "${packer%% *}" >/dev/null || continue
    $packer './-a b.x' ticket.txt
    follows_hint 'holds text' '-a b.x'
    $packer './-a b.x' host
    follows_hint 'a dump' '-a b.x'
done
expect 'an earlier directory to be left alone' rmdir dump

gzip <ticket.txt >ticket.txt.gz
refuses 2 'unpack it first: gzip -dc <ticket.txt.gz | numalens --from -' --from ticket.txt.gz
tar -czf host.tgz host
refuses 2 'gzip; if it holds a sosreport or a dump: mkdir dump && tar -xf host.tgz -C dump' --from host.tgz
finish
