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

# inspect [BROWSER OPTION]
inspect() {
    browse "$@" --dump-dom "file://$work/inspect-page.html" | sed -n 's/^<pre>\(.*\)<.pre>$/\1/p' >"$work/out"
    holds '.foreign == 0 and .deadLinks == 0 and (.overflows | not) and .clipped == [] and .brokenCommands == []'
    holds '(.tips | length) > 0 and all(.tips[]; . != null)'
    expect 'no NaN or infinity' [ "$(grep -ciE '[^a-z](nan|inf)[^a-z]' "$work/page.html")" -eq 0 ]
}

"$MAKE_FLEET" "$work" 1 1:2
run 0 report --from "$work/db1.json" -o "$work/page.html"
inspect
holds '.sections == ["Findings", "Machine", "Measurements", "Settings"]'
holds '.marked == ["Node 3"] and .markedSlots == 1 and (.tips[0] | test("^node 0 to 0: 1[0-9]+ ns"))'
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
run 0 fleet "$work/fleet" "$work/hostile.json" -o "$work/page.html"
inspect
holds '.sections[-1] == "Left out" and (.tips | length) >= 6'
finish
