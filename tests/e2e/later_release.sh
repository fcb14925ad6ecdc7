#!/bin/sh
# shellcheck disable=SC2016 # the dollars are jq's
# A snapshot from a later release opens, and what this release does not know is kept but not used.
. "$(dirname "$0")/../support/harness.sh"
old=$work/old.json new=$work/new.json
warning='a newer numalens would show it'

run 0 topo --json --from "$tests/fixtures/numalens-1.json"
cp "$work/out" "$old"
jq '{format, host}' "$old" >"$work/host.json"

# later JQ: makes the new snapshot from the old one.
later() { jq "$1" "$old" >"$new"; }

warnings() { expect "$1 warnings of a later release" [ "$(grep -c "$warning" "$work/err")" -eq "$1" ]; }

# is_kept FILE: the last output has what the file has, and one more warning.
is_kept() {
    expect "the content of $1" jq -e --slurpfile given "$1" --arg warning "$warning" '
        def saved: del(.verdict, .verdict_reason, .findings, .skipped_checks, .passed_checks, .measurements[]?.points[]?.peak_gbs)
            | .warnings |= map(select(contains($warning) | not));
        saved == ($given[0] | saved) and (.warnings | map(select(contains($warning))) | length) == 1' "$work/out"
}

# The enum fields are the strings whose error for a wrong type lists names. Each is tried once, and
# those of points and plateaus once in each measurement.
jq -c '[paths(type == "string") | select(.[0] != "format")]
    | unique_by((if .[0] == "measurements" and (.[3] | type) == "number" then .[1] else null end), map(strings))[]' "$old" >"$work/strings"
jq -r --slurpfile paths "$work/strings" '$paths[] as $path | ($path, setpath($path; 7)) | tojson' "$old" >"$work/probes"
while read -r path && read -r damaged; do
    printf '%s\n' "$damaged" | "$NUMALENS" topo --from - 2>&1 | grep -q 'should be .* or ' && echo "$path"
done <"$work/probes" >"$work/enums"
attempt jq -s 'map(map(strings)) | unique | length' "$work/enums"
holds '. >= 30'

commands='doctor --verbose --from
doctor --format csv --from
doctor --format prometheus --from
topo --verbose --from
latency --from
latency --sweep --from
bandwidth --from
bandwidth --mix --from
bandwidth --scaling --from
c2c --from
queue --from
rdma --from
inspect --from
plan --threads 2 --from
tune --from
report --from
diff old.json
fleet old.json'

# Only a command that shows one kind of measurement may miss what was set aside.
# shellcheck disable=SC2317 # expect calls it
ends_well() {
    case "$status ${command%% *} $path" in
    0*) ;;
    '2 latency ["measurements"'* | '2 bandwidth ["measurements"'* | '2 rdma ["measurements"'*) ;;
    '2 queue ["measurements"'*) ;;
    *) return 1 ;;
    esac
    # The page of report has the warning, and so the name.
    ! grep -qE '\(null\)|\<nan\>' "$work/out" &&
        { [ "${command%% *}" = report ] || lacks from-the-future "$work/out"; }
}

cd "$work" || exit
while read -r path <&3; do
    # The neighbours that have the same name get the new one too, as a whole series would.
    later "$path"' as $path | getpath($path) as $name
        | if ($path[-3] == "points" and $path[0] == "measurements")
          then (getpath($path[:-2])[][$path[-1]] | select(. == $name)) = "from-the-future"
          else setpath($path; "from-the-future") end'
    while read -r command; do
        # shellcheck disable=SC2086 # a command and its options
        attempt "$NUMALENS" $command new.json
        subject="$subject, with a new $path"
        expect "a result, not status $status" ends_well
    done <<END
$commands
END
    run 0 topo --json --from "$new"
    subject="$subject, with a new $path"
    case $path in
    '["findings"'* | '["verdict"]')
        same_as "$old"
        continue
        ;;
    esac
    warnings 1
    is_kept "$new"
    cp "$work/out" "$work/again.json"
    run 0 topo --json --from "$work/again.json"
    same_as "$work/again.json"
    run 0 topo --json --from "$work/host.json" --from "$new"
    same_as "$work/again.json"
    run 0 topo --json --from "$new" --from "$work/host.json"
    same_as "$work/again.json"
done 3<"$work/enums"

# is_like LATER PLAIN: a snapshot changed by the first filter is shown like one changed by the second.
is_like() {
    for format in text csv prometheus; do
        later "$2"
        run 0 --verbose --format $format --from "$new"
        cp "$work/out" "$work/plain"
        later "$1"
        run 0 --verbose --format $format --from "$new"
        same_as "$work/plain"
    done
}
of() { echo "(.measurements[] | select(.kind == \"$1\"))"; }
is_like "$(of bandwidth-matrix).conditions.traffic = \"4:1\"" "del($(of bandwidth-matrix))"
is_like "$(of bandwidth-mix).points[0].traffic = \"4:1\"" "del($(of bandwidth-mix).points[0])"
is_like "$(of rdma).points[].test = \"atomic\"" "del($(of rdma))"
is_like "$(of fills).points[0].origin = \"own-l4\"" "del($(of fills))"
is_like "$(of trial).points[1].placement = \"one-die\"" "del($(of trial))"
is_like '.machine.devices[0].kind = "fpga"' 'del(.machine.devices[0])'
is_like '.machine.cores[0].kind = "dense"' '.machine.cores[0].kind = null'
is_like '.machine.dimms_listed = "guessed"' '.machine.dimms_listed = "some"'

# A new kind may have any shape, and each input keeps its own.
later '.measurements = [{kind: "power", watts: [-1.5, {}]}] + .measurements[:1]
    | .machine.devices += [{name: "fpga0", kind: "fpga", nodes: [1]}] | .settings.iommu = "nested"'
jq '.measurements[0].kind = "heat" | .machine.devices += [{name: "cxl0", kind: "cxl"}]' "$new" >"$work/other.json"
run 0 topo --json --from "$new" --from "$work/other.json"
warnings 1
says 'machine.devices.kind "fpga", machine.devices.kind "cxl", settings.iommu "nested", measurements.kind "power", measurements.kind "heat"'
holds '[.measurements[].kind] == ["power", "latency-matrix", "heat", "latency-matrix"]'
holds '.measurements[2] == {kind: "heat", watts: [-1.5, {}]}'
holds '[.machine.devices[].name] == ["mlx5_0", "nvme0", "fpga0", "cxl0"]'
cp "$work/out" "$work/merged.json"

# Stand-ins for ClusterShell, by which one host answers with the new snapshot.
mkdir "$work/bin" "$work/saved"
printf '#!/bin/sh\necho db01\n' >"$work/bin/nodeset"
printf '#!/bin/sh\nsed "s/^/db01: @/" "%s"; echo "db01: @status 0"\n' "$new" >"$work/bin/clush"
chmod +x "$work/bin/nodeset" "$work/bin/clush"
attempt env PATH="$work/bin:$PATH" "$NUMALENS" fleet --hosts db01 --save "$work/saved"
exits 0
warnings 1
attempt jq --slurpfile given "$new" 'del(.host) == ($given[0] | del(.host))' "$work/saved/db01.json"
holds .

jq '.machine.devices[0].kind = "dpu"' "$old" >"$work/dpu.json"
run 0 diff "$work/dpu.json" "$old"
hides Devices

for command in diff fleet; do
    run 0 $command "$new" "$new"
    warnings 1
done
run 0 topo --json
jq '.measurements = [{kind: "power"}, {kind: "latency-matrix", unit: "ns", points: [{cpu_node: 0, memory_node: 0, value: 90}]}]' "$work/out" >"$work/here.json"
run 0 plan --threads 1 --measurements "$work/here.json"
warnings 1

# The warning is dropped by a release that knows the values.
jq --slurpfile saved "$work/merged.json" '.warnings += $saved[0].warnings[-1:]' "$old" >"$work/known.json"
run 0 topo --json --from "$work/known.json"
same_as "$old"

later '.measurements = [range(20) | {kind: "kind-\(.)"}] | .measurements[0].kind = "\u001b[2J"'
run 0 topo --from "$new"
says 'measurements.kind "?[2J"'
says '"kind-7", and more.'

later '.measurements[0].kind = 7'
refuses 2 '.measurements[0].kind should be latency-matrix' topo --from "$new"
later '.measurements[0].kind = "power" | .measurements[1].points[0].value = "fast"'
refuses 2 '.measurements[1].points[0].value should be a number' topo --from "$new"
finish
