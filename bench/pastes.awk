# Writes one of the pastes that are hardest to read, chosen with -v kind=NAME; without, their names.

function put(text) {
    bytes += length(text)
    if (bytes > 1048576) {
        exit
    }
    printf "%s", text
}

# Each % becomes the number of the repetition.
function repeat(text,    pieces, count, i, j, copy) {
    count = split(text, pieces, "%")
    for (i = 0; ; i++) {
        copy = pieces[1]
        for (j = 2; j <= count; j++) {
            copy = copy i pieces[j]
        }
        put(copy)
    }
}

function is(name) {
    if (kind == "") {
        print name
    }
    return kind == name
}

# lscpu -e of 8,192 CPUs, with this many of them in each core, L3 group, node and socket.
function cpu_table(threads, in_l3, in_node, in_socket,    cpu, core) {
    put("CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE\n")
    for (cpu = 0; cpu < 8192; cpu++) {
        core = cpu % (8192 / threads)
        put(sprintf("%d %d %d %d %d:%d:%d:%d yes\n", cpu, core * threads / in_node,
                    core * threads / in_socket, core, core, core, core, core * threads / in_l3))
    }
}

function matrix(nodes, label, local, remote,    from, to) {
    for (to = 0; to < nodes; to++) {
        put(" " to)
    }
    for (from = 0; from < nodes; from++) {
        put("\n" from label)
        for (to = 0; to < nodes; to++) {
            put(" " (from == to ? local : remote))
        }
    }
    put("\n")
}

function numactl(nodes, with_distances,    node) {
    put("available: " nodes " nodes (0-" nodes - 1 ")\n")
    for (node = 0; node < nodes; node++) {
        put("node " node " cpus: " node " " node + nodes "\nnode " node " size: " 9000 + 99 * node " MB\n")
    }
    if (with_distances) {
        put("node distances:\nnode")
        matrix(nodes, ":", 10, 20)
    }
}

function c2c(cpus,    a, b) {
    for (a = 0; a < cpus; a++) {
        for (b = 0; b < cpus; b++) {
            put((b < a ? 10 + (int(a / 8) != int(b / 8)) * 60 + (a * b) % 7 : "") (b < cpus - 1 ? "," : "\n"))
        }
    }
}

function dimms(count, in_socket,    i) {
    put("# dmidecode 3.3\n")
    for (i = 0; i < count; i++) {
        put(sprintf("Memory Device\nSize: %s\nLocator: DIMM 0\nBank Locator: P%d CHANNEL %d\n",
                    i % 3 ? 8 * (i % 3) " GB" : "No Module Installed", i / in_socket, i % in_socket))
        put("Speed: 3200 MT/s\nConfigured Memory Speed: 2400 MT/s\n")
    }
}

BEGIN {
    lscpu = "Architecture: x86_64\nCPU(s): 4\nOn-line CPU(s) list: 0-3\n"
    node = "available: 1 nodes (0)\nnode 0 cpus: 0 1\nnode 0 size: 9000 MB\n"
    latencies = "Measuring idle latencies (in ns)...\nNuma node"

    if (is("cpus-plain")) cpu_table(1, 16, 256, 1024)
    if (is("cpus-smt")) cpu_table(2, 16, 256, 1024)
    if (is("cpus-1024-nodes")) cpu_table(2, 8, 8, 32)
    if (is("cpus-l3-each")) cpu_table(1, 1, 8, 32)
    if (is("cpus-socket-each")) cpu_table(1, 1, 8, 1)
    if (is("cpus-one-node")) cpu_table(1, 1, 8192, 8192)
    if (is("cpu-tables")) for (;;) cpu_table(2, 16, 256, 1024)
    if (is("numactl-1024-nodes")) for (;;) numactl(1024, 0)
    if (is("numactl-distances")) numactl(570, 1)
    if (is("mlc-matrix")) { put(latencies); matrix(450, "", "80.1", "99.5") }
    if (is("mlc-matrices")) for (;;) { put(latencies); matrix(2, "", "80.1", "99.5") }
    if (is("c2c")) c2c(720)
    if (is("c2c-tables")) for (;;) c2c(32)
    if (is("dimms-one-socket")) dimms(4096, 4096)
    if (is("dimms-1024-sockets")) dimms(4096, 4)
    if (is("dimm-listings")) for (;;) dimms(4, 4)
    if (is("dimm-counts")) repeat("$ dmidecode | grep Size | uniq -c\n999 Size: 8 GB\n")
    if (is("mounts")) repeat("/dev/d% /% xfs rw,nobarrier 0 0\n")
    if (is("mounts-between-outputs")) repeat("/dev/d% /% xfs rw 0 0\nCPU(s): 4\n")
    if (is("lscpu-repeated")) repeat(lscpu)
    if (is("lscpu-long-lists")) repeat("CPU(s): 8192\nOn-line CPU(s) list: 0-8191\nNUMA node0 CPU(s): 0-8191\n")
    if (is("tools-in-turn")) repeat("CPU(s): 4\nnode 0 size: 9 MB\n")
    if (is("numactl-repeated")) repeat(node)
    if (is("command-lines")) repeat("BOOT_IMAGE=/vmlinuz ro numa=off\n")
    if (is("command-line-options")) { put("BOOT_IMAGE=/vmlinuz ro"); repeat(" numa%=off") }
    if (is("ibstat")) repeat("CA 'mlx5_%'\nPort 1:\nState: Active\nRate: 100\n")
    if (is("lspci")) repeat("01:00.0 Ethernet controller: Maker %\n\tLnkCap: Speed 8GT/s, Width x8\n")
    if (is("perftest")) repeat("#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec]\n65536 1000 90.00 %.50 0.1\n")
    if (is("lat_mem_rd")) repeat("\"stride=64\n0.00049 1.200\n64.00000 90.000\n")
    if (is("stream")) repeat("Function Best Rate MB/s Avg time Min time Max time\nTriad: 9%.5 0.1 0.1 0.1\n")
    if (is("hosts-by-prefix")) repeat("n%: CPU(s): 4\nn%: Socket(s): 1\n")
    if (is("hosts-by-prompt")) repeat("[root@n% ~]# lscpu\n" lscpu)
    if (is("hosts-by-heading")) repeat("## Server %\n" node)
    if (is("hosts-1000")) for (i = 0; i < 1000; i++) { put("## Server " i "\n" lscpu); dimms(8, 8) }
    if (is("one-line")) repeat("word % ")
    if (is("one-word")) repeat("aaaaaaaaaaaaaaaa")
    if (is("blank-lines")) repeat("\n\n\n\n\n\n\n\n")
    if (is("short-lines")) repeat("1\n1\n1\n1\n")
    if (is("short-lines-after-output")) { put(lscpu); repeat("a\na\na\na\n") }
    if (is("fields")) repeat("Size: 1\n")
    if (is("prose")) repeat("The job on node % is slow / and we do not know why: please look.\n")
    if (is("undefined-gbk")) repeat("\201\177\376\376\252\241\n")
}
