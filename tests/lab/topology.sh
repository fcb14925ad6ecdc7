#!/bin/sh
# Devices and L3 groups, as a real kernel shows them.
. "$(dirname "$0")/../support/guest.sh"

boot epyc-nic <<'END'
step verdict numalens --no-measure --json
END
recall verdict
holds '[.machine.devices[] | "\(.kind) \(.name) \(.nodes)"]
    == ["network eth0 7", "rdma rxe0 7", "nvme nvme0 5"]'
holds 'problems == [] and .machine.nodes[0].distances["7"] == 32'

boot multi-l3 <<'END'
step verdict numalens --no-measure --json
step spread numalens bandwidth --force --threads 2 --size 8M --nodes 1 --json
END
recall verdict
holds 'findings - of_every_guest == ["split-l3 note"] and [.machine.l3_groups[].cpus] == ["0-3", "4-7", "8-11", "12-15"]'
recall spread
holds 'points[0].cpus | ids | map(. / 4 | floor) == [2, 3]'
finish
