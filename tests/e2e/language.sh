#!/bin/sh
# Chinese: when it is used, that it is complete and aligned, and what it leaves alone.
. "$(dirname "$0")/../support/harness.sh"
snapshot=$tests/fixtures/numalens-1.json
in_locale() {
    locale=$1
    shift
    attempt env LC_ALL= LC_CTYPE= LC_MESSAGES= LANG="$locale" "$NUMALENS" "$@"
    exits 0
}
# shellcheck disable=SC2317 # expect calls it
is_ascii() { ! grep -q '[^[:print:][:space:]]' "$work/out"; }

attempt sh "$tests/../po/extract.sh" "$work/texts.pot"
exits 0
attempt msgcmp "$tests/../po/zh_CN.po" "$work/texts.pot"
exits 0
says_nothing

in_locale zh_CN.UTF-8 --from "$snapshot" --verbose
shows '问题     节点 1 的内存为 32.0 GiB；节点 0 为 64.0 GiB'
shows '4 个内存通道中有 1 个是空的'
shows channels-unpopulated
shows 'numalens run --near mlx5_0 -- CMD'
expect 'valid UTF-8' iconv -f UTF-8 -t UTF-8 "$work/out"
expect 'no English sentence' [ "$(grep -v 'some were refused' "$work/out" | grep -cE '\<(the|of|is|and|with)\>')" -eq 0 ]
# In columns, a Chinese character is two letters.
jq -rR 'explode | map(if . >= 12288 then (88, 88) else . end) | implode' "$work/out" >"$work/columns"
expect 'lines within the width' jq -esR 'split("\n") | all(length <= 100)' "$work/columns"
expect 'a table whose columns end together' [ "$(grep -A 4 '^  XXXX  *ns  *XXXX' "$work/columns" | head -n 5 | awk '{ print length }' | sort -u | wc -l)" -eq 1 ]
expect 'ids at the right margin' [ "$(grep -E '^XXXX .*(uneven|unpopulated)$' "$work/columns" | grep -v '^XXXX  *[a-z-]*$' | awk '{ print length }' | sort -u)" = 100 ]

in_locale zh_CN.UTF-8 latency --help
shows '用法： numalens latency'
in_locale zh_CN.UTF-8 mlc --help
shows 节点之间的延迟
in_locale zh_CN.UTF-8 topo --lang en
shows Cores
in_locale C topo --lang zh
shows 核心
for locale in zh_CN.GBK zh_CN C; do
    in_locale "$locale" --from "$snapshot" --verbose
    expect 'plain ASCII' is_ascii
done
in_locale zh_CN.GB18030 topo --lang zh
says 'needs a UTF-8 locale'
expect 'plain ASCII' is_ascii
refuses 2 'en or zh' --lang fr

for form in --json '--format csv' '--format prometheus'; do
    # shellcheck disable=SC2086 # an option and its value
    in_locale zh_CN.UTF-8 --from "$snapshot" $form
    expect 'nothing translated' is_ascii
done
in_locale zh_CN.UTF-8 mlc --idle_latency -b64
expect 'nothing translated' is_ascii
shape='[(paths | map(strings)), (.findings[] | .id, .subject, .severity)]'
run 0 --from "$snapshot" --json
english=$(jq -c "$shape" "$work/out" | cksum)
run 0 --from "$snapshot" --json --lang zh
shows 内存
expect 'the same keys and ids' [ "$(jq -c "$shape" "$work/out" | cksum)" = "$english" ]
finish
