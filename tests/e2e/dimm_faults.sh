#!/bin/sh
# Real boards whose DIMMs were once misjudged, each with its right result.
. "$(dirname "$0")/../support/harness.sh"
faults=${NUMALENS_FAULTS:-$tests/../../shared/faults}
[ -d "$faults/dimms" ] || skip "no boards at $faults; NUMALENS_FAULTS names another place"
cd "$faults/dimms" || exit

E=channels-unpopulated M=dimms-mixed S=dimm-speed-below-rated

# judged IDS: the findings about DIMMs are these and no others.
judged() {
    holds "[.findings[].id | select(IN(\"$E\", \"$M\", \"$S\"))] | sort | join(\" \") == \"$1\""
}
board() {
    run 0 --json --from "$1.txt"
    judged "$2"
}
finding() { holds "any(.findings[]; .id == \"$1\" and ($2))"; }
# empty 'N of M' [CHANNELS]...: the count, and the channels named for each socket.
empty() {
    finding $E ".summary | startswith(\"$1 \")"
    shift
    for names; do
        finding $E ".evidence | any(endswith(\"Empty channels: $names.\"))"
    done
}
remedy() { finding "$1" ".remedy | contains(\"$2\")"; }
packages() { holds ".machine.counts.packages == $1"; }
sockets() { holds "[.machine.dimms[].socket] | unique == $1"; }
was_skipped() { holds "[\"$E\", \"$M\"] - [.skipped_checks[].id] == []"; }
was_passed() { holds "[\"$E\", \"$M\"] - .passed_checks == []"; }

board absent-cpu-channels-named $E
empty '2 of 6' 'C, F'
remedy $E 'Add 2 DIMMs of 16 GiB, in DIMM_C1, DIMM_F1.'
board dell-numbered-slots-miss $E
empty '2 of 8' A4/A8/A12 B4/B8/B12
remedy $E 'Add 4 DIMMs of 32 GiB, in A4, A8, B4, B8.'
board dotted-channel-names $E
empty '2 of 6' A D
board epyc-4-channel-names $E
empty '1 of 4' D
remedy $E 'Add 1 DIMM of 64 GiB, in DIMMD1.'
board no-dimm-names-miss $E
empty '2 of 4' 'B, D'
board skipped-named-channels $E
empty '1 of 2' B
board two-channel-board-phantom-slots $E
finding $E '.confidence == "likely"'
board threadripper-phantom-channels ''
was_passed
run 0 topo --from threadripper-phantom-channels.txt
shows '4 of 4 channels filled'

board huawei-slots-24-channels $E
empty '11 of 12'
sockets '[0, 1]'
board huawei-slots-miss $E
empty '4 of 8'
sockets '[0, 1]'
board huawei-slots-false-mixed ''
was_passed

board idle-socket-miss "$E $M"
packages 2
empty '4 of 8'
finding $E '.evidence[0] | startswith("Socket 0 has DIMMs in 0 of 4")'
remedy $E 'DIMM_B5 to DIMM_A1; DIMM_B6 to DIMM_A2.'
board idle-socket-paste-refused $E
packages 2
empty '4 of 8'
board skipped-xeon-5500 $E
packages 2
empty '2 of 6'
board threads-as-sockets ''
holds '.machine.counts.packages | . == 1 or . == null'
board threads-as-sockets-paste-refused ''
packages 1

board mixed-but-balanced-dell ''
was_passed
board mixed-but-balanced-pairs ''
board uneven-count-passes $M
remedy $M 'Add 4 DIMMs of 8 GiB, in DIMM_A7, DIMM_A8, DIMM_B7, DIMM_B8.'

for impossible in all-slots-empty dimm-in-socket-without-cpu repeated-record transposed-labels; do
    board $impossible ''
    was_skipped
    holds '.warnings | any(contains("DIMM"))'
done

mkdir "$work/udev" && tar -xf ../hosts/udev-truncated.tar.bz2 -C "$work/udev" || exit
run 0 --json --from "$work/udev"/*
holds '.machine.dimms | length > 0'
judged ''
was_skipped

finish
