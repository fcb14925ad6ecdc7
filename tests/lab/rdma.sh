#!/bin/sh
# shellcheck disable=SC2016 # the backquotes are part of a remedy
# An RDMA server on the far socket, before and after its client has come.
. "$(dirname "$0")/../support/guest.sh"
command -v ib_write_bw >/dev/null || skip 'perftest is not installed'

boot epyc-nic <<'END'
serve() {
    taskset -c 0-1 ib_write_bw -d rxe0 -F -s 4M "$@" >/dev/null 2>&1 &
    server=$!
    until ss -ltn | grep -q :18515; do sleep 0.2; done
}
serve
step waiting numalens inspect $server --json
step overview numalens inspect --json
step doctor numalens --no-measure --json
step pin sh -c "$(numalens inspect $server | grep -o 'numalens pin .*')"
step moved numalens inspect $server --json
kill $server
wait $server

serve --run_infinitely
ib_write_bw -d rxe0 -F -s 4M --run_infinitely 192.0.2.1 >/dev/null 2>&1 &
client=$!
until grep -q 'VmPin:.*[1-9]' /proc/$server/status; do sleep 0.2; done
kill -STOP $client
step connected numalens inspect $server --json
step stuck numalens pin $server --near rxe0 --migrate
kill -KILL $client $server
wait

$(jq -r '.findings[0].remedy | scan("`(numalens run .*) CMD`")[]' connected.out) ib_write_bw -d rxe0 -F -s 4M >/dev/null 2>&1 &
until ss -ltn | grep -q :18515; do sleep 0.2; done
step restarted numalens inspect $! --tree --json
END
for step in waiting overview doctor; do
    recall $step
    holds '[.findings[] | select(.id == "process-far-from-device").remedy] | length == 1
        and (.[0] | test("numalens pin [0-9]+ --near rxe0 --migrate`$"))'
done
recall pin
shows 'on CPUs 14-15'
recall moved
holds 'findings == [] and .processes[0].allowed_cpus == "14-15"'
recall connected
holds '.findings[0].remedy | endswith("`numalens run --near rxe0 -- CMD`")'
holds '.processes[0].devices | map([.name, .kind, .nodes]) | contains([["rxe0", "rdma", "7"], ["eth0", "socket", "7"]])'
recall stuck
expect 'the 8 MiB that stayed' grep -qE '^Stayed +8(.[0-9]+)? MiB' "$work/out"
shows 'numalens run --near rxe0 -- CMD'
recall restarted
holds 'findings == [] and .services[0].allowed_cpus == "14-15" and any(.services[0].devices[]; .name == "rxe0")'
finish
