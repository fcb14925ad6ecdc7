#!/bin/sh
# Two sockets in one node, for three different reasons; as root and as an ordinary user.
. "$(dirname "$0")/../support/guest.sh"

# verdicts PROFILE FINDING SRAT-DOMAINS [WHAT ONLY ROOT FINDS]
verdicts() {
    boot "$1" <<'END'
step root numalens --no-measure --json
cp "$(command -v numalens)" /dev/shm
step user setpriv --reuid=65534 /dev/shm/numalens --no-measure --json
END
    others='findings - of_every_guest - ["split-l3 note"]'
    recall user
    holds "$others == [\"$2\"]"
    recall root
    holds "$others == [\"$2\"] + ${4:-[]}"
    holds ".settings.srat.cpu_domains == $3"
    recall user
    holds '.settings.srat | .needs_root and .cpu_domains == null'
}

verdicts numa-off 'numa-off problem' 8 '["channels-unpopulated problem"]'
verdicts interleaved 'numa-interleaved problem' 1
verdicts vm 'numa-interleaved note' 1
finish
