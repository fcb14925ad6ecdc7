#!/bin/sh
# What plan --as prints, given to the tools that it is for.
# shellcheck disable=SC2046 # what it prints is meant to be split into words
. "$(dirname "$0")/../support/harness.sh"
for tool in taskset numactl systemd-analyze virt-xml-validate xmllint; do
    command -v $tool >/dev/null || skip "$tool is not installed"
done
cpu=$("$NUMALENS" plan --threads 1 --as cpulist)
plan() { "$NUMALENS" plan --cpus "$cpu" "$@"; }
plan_two() { "$NUMALENS" plan --from "$tests/fixtures/ticket.txt" --threads 2 "$@" 2>/dev/null; }

attempt $(plan --as taskset) grep -x "Cpus_allowed_list:.$cpu" /proc/self/status
exits 0

cat >"$work/omp.c" <<'END'
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
int main(void)
{
#pragma omp parallel
    printf("on %d\n", sched_getcpu());
}
END
cc -fopenmp -o "$work/omp" "$work/omp.c"
attempt env $(plan --as omp) "$work/omp"
expect "one thread on CPU $cpu" [ "$(cat "$work/out")" = "on $cpu" ]
says_nothing

for policy in preferred bind interleave local; do
    if numactl --localalloc true; then
        attempt $(plan --memory $policy --as numactl) numactl --show
        shows "policy: $policy"
        shows "physcpubind: $cpu "
    fi

    # systemd only warns of a line that it cannot read.
    { plan_two --memory $policy --as systemd && echo ExecStart=/bin/true; } >"$work/a.service"
    attempt systemd-analyze verify "$work/a.service"
    exits 0
    expect 'no warning about the unit' lacks a.service "$work/err"

    {
        echo "<domain type='kvm'><name>a</name><memory>1024</memory><os><type>hvm</type></os>"
        plan_two --memory $policy --as libvirt && echo '</domain>'
    } >"$work/domain.xml"
    attempt virt-xml-validate "$work/domain.xml" domain
    exits 0
done
finish
