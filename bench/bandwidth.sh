# shellcheck shell=sh disable=SC2154 # run.sh sources this, and sets the rest
# The sections that compare bandwidth. Every program runs on the first allowed CPUs.

# Sizes for each thread, well inside the caches of any server core.
levels='L1:16384 L2:262144 L3:4194304 memory:500000000'

# likwid-bench's kernels for the row. One that the processor lacks gives no figure.
likwid_kernels() {
    case $level:$traffic in
    *:read) echo load_avx load_avx512 ;;
    memory:triad) echo stream_mem_avx_fma stream_mem_avx512 stream_mem_sse ;;
    memory:write) echo store_mem_avx store_mem_avx512 store_mem_sse ;;
    memory:copy) echo copy_mem_avx copy_mem_avx512 copy_mem_sse ;;
    *:triad) echo stream_avx_fma stream_avx512_fma ;;
    *:write) echo store_avx store_avx512 ;;
    *:copy) echo copy_avx copy_avx512 ;;
    esac
}

# A run of multiload takes 8 s, so it is left out unless the section is asked for by name.
list_peers() {
    likwid_kernels | tr ' ' '\n' | if grep -qw avx512f /proc/cpuinfo; then cat; else grep -v 512; fi
    [ "$traffic" != copy ] || echo memcpy
    [ -z "$by_name" ] || ! on_path multiload || echo multiload
}

# peer_gbs PEER
peer_gbs() {
    case $1 in
    memcpy) "$tools/libc_copy" $((bytes * threads)) "$threads" "$first_cpu" ;;
    multiload)
        case $traffic in
        read) load=stream-sum ;; write) load=memset-libc ;; copy) load=memcpy-libc ;; triad) load=stream-triad ;;
        esac
        taskset -c "$cpus" multiload -n 1 -t "$threads" -m $((bytes / 4096 * 4096)) -l "$load" |
            awk -F , 'END { print $9 * 1.048576 / 1000 }'
        ;;
    *)
        # Memory is slow, so it gets fewer bytes to move.
        likwid-bench -t "$1" -w "N:$((bytes * threads))B:$threads" -i $((12000000000 / bytes / (1 + bytes / 400000000))) \
            2>/dev/null </dev/null | awk '/^MByte\/s/ { print $2 / 1000 }'
        ;;
    esac
}

# Notes where the hypervisor has the two CPUs now: on one core, near, far, or moving.
note_placement() {
    [ "$threads" -gt 1 ] || return 0
    "$numalens" c2c --all --cpus "$cpus" --budget 40ms --force --json 2>/dev/null |
        jq -r '.measurements[0].points[0] | if .unsteady or .disturbed then "moving"
            elif .value < 15 then "core" elif .value < 50 then "near"
            elif .value > 70 then "far" else "moving" end' >>"$work/placements"
}

our_bandwidth() {
    our_figure=$(ours bandwidth --traffic "$traffic" --threads "$threads" --cpus "$cpus" --size $((bytes * threads)))
    note_placement
}

their_bandwidth() {
    for peer in $peers; do echo "$peer $(peer_gbs "$peer")"; done >"$work/peers"
    note_placement
}

# Figures count only if the CPUs kept their placement from before the first until after the last.
compare_bandwidth() {
    for _ in 1 2 3; do
        : >"$work/placements"
        note_placement
        in_turn our_bandwidth their_bandwidth
        case $(sort -u "$work/placements" | paste -sd , -) in '' | core | near | far) ;; *) continue ;; esac
        [ -n "$our_figure" ] || continue
        record "$row" numalens "$our_figure"
        while read -r peer figure; do record "$row" "$peer" "$figure"; done <"$work/peers"
        # Peers that are far behind are not run again.
        peers=$(sort -k 2gr "$work/peers" | awk 'NR == 1 { best = $2 } $2 >= 0.97 * best { print $1 }')
        break
    done
}

section_bandwidth() {
    [ "$round" -eq 1 ] || return 0
    for threads in 1 2; do
        cpus=$first_cpu-$((first_cpu + threads - 1))
        for level in $levels; do
            bytes=${level#*:} level=${level%:*}
            for traffic in read write copy triad; do
                row="bandwidth: $level $traffic, threads=$threads"
                target least "$row" 1.0 GB/s
                peers=$(list_peers)
                for round in $(seq "$rounds"); do compare_bandwidth; done
                show
            done
        done
    done
    target mean 'bandwidth, geometric mean' 1.1 bandwidth:
}

section_race() {
    [ "$round" -eq 1 ] || return 0
    for level in $levels; do
        for traffic in read write copy triad; do
            row="race: ${level%:*} $traffic"
            target least "$row" 0.97 GB/s
            for round in $(seq "$rounds"); do
                figures=$("$tools/race" "$traffic" "${level#*:}")
                record "$row" numalens "${figures% *}"
                record "$row" search "${figures#* }"
            done
            show
        done
    done
}
