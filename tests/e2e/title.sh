#!/bin/sh
# --title, on each command that can write a page.
. "$(dirname "$0")/../support/harness.sh"
snapshot=$tests/fixtures/numalens-1.json

for command in "report --from $snapshot" "doctor --from $snapshot" "--from $snapshot" \
    "diff $snapshot $snapshot" "fleet $snapshot"; do
    # shellcheck disable=SC2086 # a command and its options
    set -- $command
    run 0 "$@" --title 'Ticket <7> & "db07"' -o "$work/page.html"
    for element in title h1; do
        expect "the title in <$element>" \
            grep -qF "<$element>Ticket &lt;7&gt; &amp; &quot;db07&quot;</$element>" "$work/page.html"
    done
    expect 'the version' grep -qF "Made by $("$NUMALENS" --version)<" "$work/page.html"
    refuses 2 '--title is for an HTML page, but the format is json' "$@" --title Ticket --json
done
refuses 2 'but the format is text' --from "$snapshot" --title Ticket
refuses 2 '--title is not an option of topo' topo --title Ticket
refuses 2 '--title' report --from "$snapshot" --title ''
finish
