#!/bin/sh
# DIMMs from a real SMBIOS table, and interrupts that a real kernel routes.
. "$(dirname "$0")/../support/guest.sh"

boot hygon-unbalanced <<'END'
step root numalens --no-measure
step json numalens --no-measure --json
cp "$(command -v numalens)" /dev/shm
step user setpriv --reuid=65534 /dev/shm/numalens --no-measure
END
recall root
shows '10 of 16 memory channels are empty'
shows 'Socket 0 has DIMMs in 3 of 8 channels. Empty channels: A, B, D, E, F.'
shows 'Socket 1 has DIMMs in 3 of 8 channels. Empty channels: A, B, E, F, H.'
recall json
holds '.machine.dimms[2] | .locator == "P0 CHANNEL C DIMM 0" and .size_bytes == 536870912 and .speed_mts == 2933'
holds '.settings.slit == {domains: 8, nearest: 16, farthest: 28}'
recall user
shows '(3 for lack of root)'
shows 'SRAT, SLIT, SMBIOS'

boot epyc-nic <<'END'
irqs=$(ls /sys/class/net/eth0/device/msi_irqs)
routes() { for irq in $irqs; do cat "/proc/irq/$irq/smp_affinity_list"; done; }
step before numalens --no-measure --json
for irq in $irqs; do echo 1-2 >"/proc/irq/$irq/smp_affinity_list"; done
step far numalens --no-measure --json
step script numalens tune -o /tmp/tune.sh
step untouched routes
step apply sh /tmp/tune.sh /tmp/undo.sh
step fixed numalens --no-measure --json
step near routes
step undo sh /tmp/undo.sh
step restored routes
step again numalens --no-measure --json
END
for when in before fixed; do
    recall $when
    holds '.passed_checks | index("irqs-far-from-device") != null'
done
holds '.machine.devices[] | select(.kind == "nvme") | any(.irqs[]; .managed)'
for when in far again; do
    recall $when
    holds '[.findings[] | select(.id == "irqs-far-from-device").subject] == ["device:eth0"]'
done
recall script
says 'could not check cpu-frequency-scaling'
expect 'only the checks that the guest lacks' [ "$(grep -vc 'could not check' "$work/err")" -eq 0 ]
for step in apply undo; do
    recall $step
    says_nothing
done
for when in untouched restored; do
    recall $when
    expect 'CPUs 1-2' [ "$(sort -u "$work/out")" = 1-2 ]
done
recall near
expect "node 7's CPUs first, then its socket's" [ "$(paste -sd ' ' "$work/out")" = '14 15 8' ]
finish
