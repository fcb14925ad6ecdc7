#!/bin/sh
# Usage: where.sh [VARIABLE]...
# Prints those variables, and then the CPUs and the memory policy that the kernel has for it.
line=
for name; do line="$line$(printenv "$name") "; done
while read -r key cpus; do [ "$key" != Cpus_allowed_list: ] || break; done </proc/$$/status
read -r _ policy _ </proc/$$/numa_maps
echo "$line$cpus $policy"
