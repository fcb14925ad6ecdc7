#!/bin/sh
# Where queue, trial, stat and rdma really put threads and pages, and what they report.
. "$(dirname "$0")/../support/guest.sh"

boot multi-l3 <<'END'
step queue numalens queue --items 2000 --budget 60s --json
step stages numalens queue --chain 9,2,14,5,0 --items 200000 --budget 20s --json
cat >/run/report <<'EOF'
#!/bin/sh
echo "$(sed -n 's/^Cpus_allowed_list:.//p' /proc/self/status) $(head -n 1 /proc/self/numa_maps | cut -d ' ' -f 2)" >>/run/seen
EOF
step trial numalens trial --threads 2 --rounds 5 --json -- sh /run/report
step seen sort -u /run/seen
step remote numalens stat --cpu-nodes 0 --memory-nodes 1 --json -o /dev/stdout -- timeout 10 sh -c 'exec subject 0 0 64 >/dev/null'
step local numalens stat --nodes 1 --json -o /dev/stdout -- timeout 10 sh -c 'exec subject 0 0 64 >/dev/null'
END
recall queue
holds '[points[] | select(.ring == "classic" and .model == "route-worker").placement]
    == ["smt-siblings", "one-l3", "other-l3", "other-socket"]'
holds '.measurements[0].conditions.placement_verified and (points | any(.threads == 3))'
recall stages
holds 'points | all(.model == "pipeline" and .cpus == "9,2,14,5,0") and length > 0'
recall trial
holds '[points[].placement] == ["unpinned", "one-l3", "spread", "node", "interleaved"]'
jq -r 'def policy: if .placement == "interleaved" then "interleave:0-1"
        elif .placement == "unpinned" or .placement == "spread" then "default"
        else "prefer:\(.cpu_node // 0)" end;
    .measurements[0].points[] | "\(.cpus // "0-15") \(policy)"' "$work/out" | sort >"$work/expected"
recall seen
same_as "$work/expected"
recall remote 124
holds '.measurements[0].usage | .remote_page_share > 0.95 and .memory_bytes >= 32 * 1048576'
recall local 124
holds '.measurements[0].usage.remote_page_share | . >= 0 and . < 0.05'

command -v ib_write_bw >/dev/null || finish
boot epyc-nic <<'END'
# A wrapper for perftest: it records each end's CPUs and memory policy, and acts as a newer release.
mkdir /run/bin
cat >/run/bin/ib_write_bw <<'EOF'
#!/bin/sh
[ "$1" != --help ] || exec echo --disable_numa
end=server
for word; do
    shift
    case $word in 127.0.0.1) end=client ;; --disable_numa) unbound=yes && continue ;; esac
    set -- "$@" "$word"
done
echo "$end $(sed -n 's/^Cpus_allowed_list:.//p' /proc/self/status)" \
    "$(head -n 1 /proc/self/numa_maps | cut -d ' ' -f 2) ${unbound-no}" >>/run/seen
[ ! -e /run/hang ] || exec sleep 300
# What perftest prints when it has failed to calibrate its clock.
if [ $end = client ] && rmdir /run/uncalibrated 2>/dev/null; then
    /usr/bin/ib_write_bw "$@" | sed 's/^ 4096 .*/ 4096 12500 0.00 0.00 0.000000/'
    exit
fi
exec /usr/bin/ib_write_bw "$@"
EOF
mkdir /run/uncalibrated
chmod +x /run/bin/ib_write_bw
step loopback env PATH="/run/bin:$PATH" numalens rdma rxe0 --nodes 0,4,7 --size 4K --timeout 2m --json
step seen sh -c 'grep ^server /run/seen | uniq && grep ^client /run/seen | uniq'
step retried grep -c '^client 0-1 ' /run/seen
touch /run/hang
step hang env PATH="/run/bin:$PATH" numalens rdma rxe0 --timeout 2s
step left sh -c 'cat /proc/[0-9]*/comm | grep -x sleep'
step missing env PATH=/absent "$(command -v numalens)" rdma rxe0
step unknown numalens rdma mlx5_0
step unserved numalens rdma rxe0 --peer 192.0.2.1 --port 19000 --timeout 8s
numalens rdma rxe0 --serve --test read --size 4K --timeout 2m 2>/dev/null &
server=$!
step peer numalens rdma rxe0 --peer 192.0.2.1 --test read --nodes 1,7 --size 4K --timeout 2m
kill -INT $server
step served wait $server
END
recall loopback
holds 'points | map([.cpu_node, .device, .test]) == [[0, "rxe0", "write"], [4, "rxe0", "write"], [7, "rxe0", "write"]]'
holds '.measurements[0].conditions.loopback'
recall seen
printf '%s yes\n' 'server 14-15 prefer:7' 'client 0-1 prefer:0' 'client 8-9 prefer:4' \
    'client 14-15 prefer:7' >"$work/expected"
same_as "$work/expected"
recall retried
expect 'a second try of the first node' test "$(cat "$work/out")" -ge 2
recall hang 1
says 'did not finish within 2 s'
recall left 1
recall missing 1
says 'install the package perftest'
recall unknown 2
says 'this host has rxe0'
recall unserved 1
says 'nothing answers on port 19000'
recall peer
expect "the mark of the adapter's node" grep -qE "^ +7 .*adapter's node" "$work/out"
shows 'no data crossed'
recall served
finish
