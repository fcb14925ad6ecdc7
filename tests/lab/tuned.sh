#!/bin/sh
# The profile of tune --as tuned, in the real tuned. It runs only in the guest: Debian's package is
# unpacked and never installed, which would start it here. NUMALENS_TUNED can name another release,
# unpacked in the same layout.
. "$(dirname "$0")/../support/guest.sh"
needs apt-get dbus-daemon /usr/bin/python3
/usr/bin/python3 -c 'import dbus, gi, procfs, pyudev' 2>/dev/null ||
    skip "it needs python3-dbus, python3-gi, python3-linux-procfs and python3-pyudev"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/numa-guest
package=${NUMALENS_TUNED:-$cache/tuned}
modules=usr/lib/python3/dist-packages
if [ ! -d "$package" ] && [ -z "${NUMALENS_TUNED-}" ]; then
    (cd "$work" && apt-get download tuned) >"$work/log" 2>&1 || skip "cannot download tuned: $(tail -n 1 "$work/log")"
    # Compiling here saves seconds of emulation.
    mkdir -p "$cache" && dpkg -x "$work"/tuned_*.deb "$package.new" &&
        /usr/bin/python3 -m compileall -q "$package.new/$modules" && mv "$package.new" "$package" || exit
fi
release=$(sed -n 's/^TUNED_VERSION_MINOR = //p' "$package/$modules/tuned/version.py")
[ -n "$release" ] || skip "there is no tuned in $package"
ln -s "$(cd "$package" && pwd)" "$work/tuned"

cat >"$work/guest.sh" <<'END'
cover() {
    layer=$(mktemp -d /run/layer.XXXXXX) && mkdir "$layer/upper" "$layer/work"
    mount -t overlay -o "lowerdir=$1,upperdir=$layer/upper,workdir=$layer/work" overlay "$1"
}
cpu=/sys/devices/system/cpu
cover /etc
cp -r "$package/etc/tuned" /etc
profiles=/etc/tuned
[ "$release" -lt 23 ] || profiles=/etc/tuned/profiles
mkdir -p $profiles/numalens /run/tuned /run/dbus

# An emulated machine has no cpufreq, so plain files stand in for it. The interrupts are real.
cover $cpu
mkdir -p $cpu/cpufreq $cpu/intel_pstate
for id in $(seq 0 15); do
    policy=$cpu/cpufreq/policy$id
    mkdir "$policy" && ln -s "$policy" "$cpu/cpu$id/cpufreq"
    echo intel_pstate >"$policy/scaling_driver"
    echo powersave >"$policy/scaling_governor"
    echo performance powersave >"$policy/scaling_available_governors"
    echo power >"$policy/energy_performance_preference"
    echo performance power >"$policy/energy_performance_available_preferences"
done
sed 's/AuthenticAMD/GenuineIntel/; s/^flags.*/& ida hwp_epp/' /proc/cpuinfo >/run/cpuinfo
mount --bind /run/cpuinfo /proc/cpuinfo
irqs=$(ls /sys/class/net/eth0/device/msi_irqs)
for irq in $irqs; do echo 1-2 >"/proc/irq/$irq/smp_affinity_list"; done

cat >/run/bus.conf <<BUS
<busconfig><listen>unix:path=/run/dbus/system_bus_socket</listen>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>
BUS
dbus-daemon --config-file=/run/bus.conf --fork
# udev would refuse the covered part of /sys.
export PYTHONPATH="$package/usr/lib/python3/dist-packages" SYSTEMD_DEVICE_VERIFY_SYSFS=0
echo manual >/etc/tuned/profile_mode
/usr/bin/python3 "$package/usr/sbin/tuned" --daemon --debug --log /run/tuned.log --no-socket 2>/run/tuned.err

values() {
    for file in scaling_governor energy_performance_preference; do
        awk 1 $cpu/cpufreq/policy*/$file | sort -u
    done
    awk 1 "$switch"
    for irq in $irqs; do cat "/proc/irq/$irq/smp_affinity_list"; done
}
# try NAME SWITCH OFF: with boost turned off by that file.
try() {
    switch=$2
    echo "$3" >"$switch"
    step "$1-profile" numalens tune --as tuned -o $profiles/numalens/tuned.conf
    : >/run/tuned.log
    step "$1-load" /usr/bin/python3 "$package/usr/sbin/tuned-adm" profile numalens
    step "$1-loaded" values
    step "$1-findings" numalens --no-measure --json
    step "$1-off" /usr/bin/python3 "$package/usr/sbin/tuned-adm" off
    step "$1-restored" values
    step "$1-log" cat /run/tuned.log
}
try boost $cpu/cpufreq/boost 0
try turbo $cpu/intel_pstate/no_turbo 1
END
boot epyc-nic <<END
package='$work/tuned' release='$release'
. '$work/guest.sh'
END

lines_are() { expect "$1" [ "$(paste -sd ' ' "$work/out")" = "$1" ]; }
# The guest lacks these two programs.
excused='polkit|x86_energy_perf_policy'
routes='14 15 8' left='[]'
# Before 2.23 the interrupts stay, and the rest of the profile must still work.
[ "$release" -ge 23 ] || routes='1-2 1-2 1-2' left='["irqs-far-from-device"]' excused="$excused|plugin.irq"
for round in 'boost 0 1' 'turbo 1 0'; do
    # shellcheck disable=SC2086 # three words
    set -- $round
    recall "$1-profile"
    says_nothing
    recall "$1-load"
    recall "$1-loaded"
    lines_are "performance performance $3 $routes"
    recall "$1-findings"
    holds '["cpu-frequency-scaling", "boost-off", "irqs-far-from-device"] - .passed_checks == '"$left"
    recall "$1-off"
    recall "$1-restored"
    lines_are "powersave power $2 1-2 1-2 1-2"
    recall "$1-log"
    expect 'no complaint from tuned' [ -z "$(grep -E ' (WARNING|ERROR) ' "$work/out" | grep -vE "$excused")" ]
    # A real driver pins the preference under the performance governor, so the order matters.
    order=$(sed -n "s|.*Writing to file: '.*/cpu0/cpufreq/.*' < '\(.*\)'|\1|p" "$work/out" | paste -sd ' ' -)
    expect "the preference to be restored last, not $order" [ "$order" = 'performance performance powersave power' ]
done
finish
