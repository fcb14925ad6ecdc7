#!/bin/sh
# Two sockets in one node, for three different reasons; as root and as anyone.
. "$(dirname "$0")/../support/guest.sh"

verdicts() {
    boot "$1" <<'END'
step root numalens --no-measure --json
cp "$(command -v numalens)" /dev/shm
step user setpriv --reuid=65534 /dev/shm/numalens --no-measure --json
END
    for who in user root; do
        recall "$who"
        holds "findings - of_every_guest - [\"split-l3 note\"] == [\"$2\"]"
    done
    holds ".settings.srat.cpu_domains == $3"
    recall user
    holds '.settings.srat | .needs_root and .cpu_domains == null'
}

verdicts numa-off 'numa-off problem' 8
verdicts interleaved 'numa-interleaved problem' 1
verdicts vm 'numa-interleaved note' 1
finish
