#!/bin/sh
# -o spares the inputs, and keeps the owner of a file that it replaces.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

cd "$work" || exit
xml=$tests/fixtures/server.xml
mkdir -p hosts/a parent/dump/sys/devices/system/cpu/cpu0/topology
echo 0 >parent/dump/sys/devices/system/cpu/online
cp "$tests/fixtures/lscpu-pt.txt" ticket
cp ticket hosts/a/numa.txt
cp ticket outside
ln -s ../outside hosts/linked
ln -s ticket soft
ln ticket hard
echo '{"lscpu": [{"field": "CPU(s):", "data": "4"}]}' >lscpu.json
run 0 --from "$xml" -o saved.json

# spares FILE ARGUMENT...
spares() {
    file=$1
    shift
    cp "$file" before
    refuses 2 'would destroy' "$@" -o "$file"
    expect "$file to stay" cmp before "$file"
}

for file in ticket ./hosts/../ticket soft hard; do
    spares "$file" --from "$xml" --from ticket
done
spares ticket --from soft --json
spares ticket --from - <hard
spares lscpu.json --from lscpu.json
spares saved.json --from saved.json --format text
spares saved.json plan --from saved.json --threads 1 --as cpulist
spares saved.json diff "$xml" saved.json
spares saved.json fleet "$xml" saved.json
spares hosts/a/numa.txt fleet hosts
spares outside fleet hosts
spares parent/dump/sys/devices/system/cpu/online --from parent/dump
spares parent/dump/sys/devices/system/cpu/online --from parent
spares parent/dump/sys/devices/system/cpu/online diff parent/dump "$xml"

run 0 topo --from saved.json -o saved.json
for _ in first again; do
    run 0 --from parent/dump -o parent/dump/report.txt
    run 0 --from parent -o parent/report.txt
    for name in result.json result.csv result.html result.txt; do
        run 0 fleet hosts -o "hosts/$name"
    done
    run 0 fleet hosts --lang zh -o hosts/chinese.txt
done

if [ "$(id -u)" -eq 0 ] && chown 12345:54321 outside; then
    chmod 606 outside
    run 0 --from "$xml" -o outside
    expect 'the owner to stay' [ "$(stat -c '%u %g %a' outside)" = '12345 54321 606' ]
    if command -v setpriv >/dev/null; then
        attempt setpriv --bounding-set -chown "$NUMALENS" --from "$xml" --json -o outside
        exits 0
        expect 'the owner to stay' [ "$(stat -c '%u %g %a' outside)" = '12345 54321 606' ]
        expect 'the new content' jq -e .format outside
    fi
fi
finish
