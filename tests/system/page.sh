#!/bin/sh
# The HTML pages, as a browser shows them.
. "$(dirname "$0")/../support/harness.sh"
needs chromium
cp "$tests/fixtures/inspect-page.html" "$work"

# No name resolves, so the browser reaches nothing but these files.
browse() {
    HOME=$work timeout 100 chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage \
        --disable-background-networking --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' \
        --user-data-dir="$work/profile" --allow-file-access-from-files --window-size=1300,1000 "$@" 2>/dev/null
}

# inspect_at WIDTH [BROWSER OPTION]
inspect_at() {
    width=$1
    shift
    browse "$@" --dump-dom "file://$work/inspect-page.html#$width" | sed -n 's/^<pre>\(.*\)<.pre>$/\1/p' >"$work/out"
    holds '.foreign == 0 and .deadLinks == 0 and (.overflows | not) and .clipped == [] and .brokenCommands == []'
    holds '.hiddenFlags == 0 and .coveredLabels == 0 and .tab == .title and all(.tips[]; . != null)'
    expect 'no NaN or infinity' [ "$(grep -ciE '[^a-z](nan|inf)[^a-z]' "$work/page.html")" -eq 0 ]
}

# inspect [BROWSER OPTION], of a page with charts
inspect() {
    inspect_at 1200 "$@"
    holds '.tips != []'
}

phone=360
red='"rgb(189, 36, 24)"'
green='"rgb(0, 112, 79)"'
grey='"rgb(90, 101, 115)"'

"$MAKE_FLEET" "$work" 1 1:2
run 0 report --from "$work/db1.json" -o "$work/page.html"
inspect
holds '.sections == ["Findings", "Machine", "Measurements", "Settings"]'
holds '.marked == ["Node 3"] and .markedSlots == 1 and (.tips[0] | test("^node 0 to 0: 1[0-9]+ ns"))'
holds "(.headlines[0][1] == $red) and any(.flags[]; test(\"channels is empty\"))"
holds '.paper == "rgb(245, 246, 248)"'
inspect --blink-settings=preferredColorScheme=0
holds '.paper == "rgb(18, 22, 28)"'
browse --print-to-pdf="$work/page.pdf" "file://$work/page.html" >/dev/null
expect 'a printout' grep -qa '/Type /Page' "$work/page.pdf"

run 0 report --from "$tests/fixtures/numalens-1.json" -o "$work/page.html"
inspect
holds '.tips | length >= 14'
holds '.commands | index("numalens run --cpus 0-1 -- CMD") != null'
run 0 report --from "$tests/fixtures/numalens-1.json" --lang zh -o "$work/page.html"
inspect
holds '.language == "zh-CN" and .sections[0] == "诊断结果"'
inspect_at $phone

# With a processor that has healthy figures.
jq '.machine.model = "AMD EPYC 7763 64-Core Processor"' "$tests/fixtures/numalens-1.json" >"$work/known.json"
run 0 report --from "$work/known.json" -o "$work/page.html"
inspect
holds '.bands >= 6'

echo 'Architecture: x86_64
CPU(s): 8' >"$work/little.txt"
run 0 report --from "$work/little.txt" -o "$work/page.html"
inspect_at $phone
holds "(.headlines[0] | (.[0] | startswith(\"Inconclusive\")) and .[1] == $grey) and any(.commands[]; test(\"numactl\"))"

"$MAKE_FLEET" "$work" 0
run 0 report --from "$work/large.json" -o "$work/page.html"
expect 'under 2 MiB' [ "$(wc -c <"$work/page.html")" -lt 2097152 ]
inspect
holds '.cellPixels[0] >= 2.9'

mkdir "$work/fleet"
"$MAKE_FLEET" "$work/fleet" 8 3:1
with_hostile_names <"$work/fleet/db3.json" >"$work/hostile.json"
run 0 report --from "$work/hostile.json" -o "$work/page.html"
inspect
holds '.title | contains("id=injected") and endswith("{{style}}%s")'
jq '.host.name = "<i id=injected>"' "$work/fleet/db3.json" >"$work/fleet/<i id=injected>"
echo broken >"$work/fleet/<b id=injected>"
title='</title><i id=injected>{{body}}%s'
run 0 fleet "$work/fleet" "$work/hostile.json" --title "$title" -o "$work/page.html"
inspect
holds '.sections[-2:] == ["Left out", "Hosts"] and (.tips | length) >= 6'
holds '(.hosts | length) == 10 and (.hosts[:3] | index("db3")) and (.title | endswith("{{body}}%s"))'
inspect_at $phone

run 0 diff "$work/fleet/db1.json" "$work/fleet/<i id=injected>" -o "$work/page.html"
inspect_at $phone
holds ".headlines == [[\"Clear\", $green], [\"Problems\", $red]]"
holds '.sections == ["Findings", "Hardware", "Measurements"]'
finish
