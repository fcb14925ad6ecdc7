# shellcheck shell=sh disable=SC2154 # run.sh sources this, and sets the rest
# The sections that compare bandwidth. Every program runs on the first allowed CPUs.

# likwid KERNEL BYTES THREADS ITERATIONS, in GB/s. A kernel that the processor lacks prints nothing.
likwid() {
    likwid-bench -t "$1" -w "N:${2}B:$3" -i "$4" 2>/dev/null </dev/null |
        awk '/^MByte\/s/ { print $2 / 1000 }'
}

sysbench_read() {
    taskset -c "$first_cpu" sysbench memory --time=1 --memory-block-size=512M \
        --memory-total-size=100T --memory-oper=read run |
        sed -n 's/.*(\([0-9.]*\) MiB\/sec).*/\1/p' | awk '{ print $1 * 1.048576 / 1000 }'
}

# likwid-bench's kernels for each traffic type. numalens is compared with the fastest.
memory_kernels() {
    case $1 in
    read) echo load_avx load_avx512 ;;
    write) echo store_mem_avx store_mem_avx512 store_mem_sse ;;
    copy) echo copy_mem_avx copy_mem_avx512 copy_mem_sse ;;
    triad) echo stream_mem_avx_fma stream_mem_avx512 stream_mem_sse ;;
    esac
}

cache_kernels() {
    case $1 in
    read) echo load_avx load_avx512 ;;
    write) echo store_avx store_avx512 ;;
    copy) echo copy_avx copy_avx512 ;;
    triad) echo stream_avx_fma stream_avx512_fma ;;
    esac
}

our_memory() {
    figure=$(ours bandwidth --traffic "$traffic" --threads 1 --cpus "$first_cpu" --size 1000000000)
    record "memory $traffic, 1 thread" numalens "$figure"
    [ "$traffic" != read ] || record "$against_load_avx" numalens "$figure"
}

their_memory() {
    for kernel in $(memory_kernels "$traffic"); do
        figure=$(likwid "$kernel" 1000000000 1 12)
        record "memory $traffic, 1 thread" "$kernel" "$figure"
        [ "$kernel" != load_avx ] || record "$against_load_avx" "$kernel" "$figure"
    done
    [ "$traffic" != read ] || record 'memory read, 1 thread' sysbench "$(sysbench_read)"
}

section_memory() {
    against_load_avx='memory read, against load_avx only'
    target least "$against_load_avx" 1.4 GB/s
    target least 'memory read, 1 thread' 1.5 GB/s
    target least 'memory write, 1 thread' 0.97 GB/s
    target least 'memory copy, 1 thread' 1.1 GB/s
    target least 'memory triad, 1 thread' 1.1 GB/s
    for traffic in read write copy triad; do
        in_turn our_memory their_memory
    done
}

# Notes where the hypervisor has the two CPUs now: on one core, near, far, or moving.
note_placement() {
    "$numalens" c2c --all --cpus "$pair" --budget 100ms --force --json 2>/dev/null |
        jq -r '.measurements[0].points[0] | if .unsteady or .disturbed then "moving"
            elif .value < 15 then "core" elif .value < 50 then "near"
            elif .value > 70 then "far" else "moving" end' >>"$work/placements"
}

our_pair() {
    our_figure=$(ours bandwidth --traffic "$traffic" --threads 2 --cpus "$pair" --size 1000000000)
    note_placement
}

their_pair() {
    their_figure=$(likwid "$kernel" 1000000000 2 12)
    note_placement
}

# Two figures are compared only if the CPUs kept their placement from before the first until after
# the second.
section_pairs() {
    pair=$first_cpu,$((first_cpu + 1))
    for traffic in read write copy triad; do
        kernel=$(memory_kernels "$traffic" | cut -d ' ' -f 1)
        row="memory $traffic, 2 threads"
        target least "$row" 0.97 GB/s
        for _ in 1 2 3; do
            : >"$work/placements"
            note_placement
            in_turn our_pair their_pair
            placement=$(sort -u "$work/placements" | paste -sd , -)
            case $placement in core | near | far) ;; *) continue ;; esac
            [ -n "$our_figure" ] || continue
            record "$row" numalens "$our_figure"
            record "$row" "$kernel" "$their_figure"
            break
        done
    done
}

our_cache() {
    record "$row" numalens \
        "$(ours bandwidth --sweep --traffic "$traffic" --cpus "$first_cpu" --size "$bytes")"
}

their_cache() {
    for kernel in $(cache_kernels "$traffic"); do
        record "$row" "$kernel" "$(likwid "$kernel" "$bytes" 1 $((15000000000 / bytes)))"
    done
}

# Sizes well inside the caches of any server core.
section_caches() {
    for level in L1:16384 L2:262144 L3:4194304; do
        bytes=${level#*:}
        for traffic in read write copy triad; do
            row="${level%:*} $traffic"
            target least "$row" 0.97 GB/s
            in_turn our_cache their_cache
        done
    done
}
