# The corpus's facts about a tool's output, read from a snapshot.
include "snapshot";

def listed: if . == [] then "none" else map(tostring) | join(",") end;
def of($kind): [.measurements[] | select(.kind == $kind)];
def mib: . / 1048576;

def node_facts: .machine.nodes as $nodes | .machine.counts + {
    cpuless_nodes: [$nodes[]? | select(.cpus == "").id],
    memoryless_nodes: [$nodes[]? | select(.memory_bytes == 0 and .cpus != null).id]};

def lscpu_facts: node_facts + (.machine | {
    model,
    node0_cpus: (.nodes[0].cpus | ids),
    threads_per_core: (.counts.cpus / .counts.cores),
    cores_per_socket: (.counts.cores / .counts.packages),
    l3_as_printed: (.counts.l3_groups as $groups | .l3
        | if . == null then null
          elif .total_bytes == null then "\(.group_bytes / 1024)K"
          else "\(.total_bytes | mib) MiB" + (if $groups then " (\($groups) instances)" else "" end) end)});

def numactl_facts: node_facts + (.machine.nodes | map(select(.distances).distances | map(.)) as $rows | {
    node_ids: map(.id),
    nodes_listed: map(select(.memory_bytes)) | length,
    cpus: [.[].cpus // "" | ids[]] | length,
    total_mb: map(.memory_bytes) | add | mib,
    distance_shape: "\($rows | length)x\($rows[0] | length)",
    distance_corners: [$rows[0, -1] | .[0, -1]]});

def matrix_facts($name; $scale): .machine.nodes as $nodes | of($name + "-matrix")[0].points // empty
    | . as $points | ([.[].cpu_node] | unique) as $rows | {
        "\($name)_shape": "\($rows | length)x\($nodes | length)",
        "\($name)_dash_columns": ([$nodes[].id] - [.[].memory_node]),
        "\($name)_corners": [$rows[0, -1] as $row | $nodes[0, -1].id as $column
            | [$points[] | select(.cpu_node == $row and .memory_node == $column).value * $scale][0]]};

def mlc_facts: [matrix_facts("latency"; 1), matrix_facts("bandwidth"; 1000), {
    version: (.measurements[0].source_version // "none"),
    first_all_reads_mbs: ((of("bandwidth-mix")[0].points[0].value // 0) * 1000),
    loaded_latency_rows: of("loaded-latency")[0].points | length}] | add;

def lat_mem_rd_facts: points as $points | {
    strides: [.measurements[].conditions.stride_bytes // empty] | listed,
    points: $points | length,
    first_point: $points[0] | [(.size_bytes | mib), .value],
    last_point: $points[-1] | [(.size_bytes | mib), .value],
    max_ns: [$points[].value] | max};

# A doubled row is kept once, and warnings about the clock are not kept.
def perftest_facts($given): points as $points
    | (if $given.unit == "Gb/sec" then 8 else 1e9 / 1048576 end) as $scale
    | ($given | {unit, rows, frequency_warnings}) + {
    test: (if $given.test | ascii_downcase | contains("_" + $points[0].test) then $given.test else null end),
    device: $points[0].device,
    link: .measurements[0].conditions.link_layer | sub("InfiniBand"; "IB"),
    distinct_sizes: $points | length,
    last_bytes: $points[-1].message_bytes,
    last_average: ($points[-1].value * $scale),
    max_average: (([$points[].value] | max) * $scale)};

# A flash chip's record is not kept.
def dmidecode_facts($given): .machine | (.dimms | map(select(.size_bytes > 0))) as $filled | {
    type17_records: $given.type17_records,
    packages: .counts.packages,
    dimm_slots: .dimms | length,
    dimms_populated: $filled | length,
    total_mb: $filled | map(.size_bytes) | add | mib,
    dimm_sizes_mb: $filled | group_by(.size_bytes) | map("\(length)x\(.[0].size_bytes | mib)") | join(" "),
    nonvolatile_dimms: $filled | map(select(.persistent)) | length,
    configured_speeds: $filled | map(if .speed_mts then "\(.speed_mts) MT/s" else "absent" end) | unique | join(" "),
    populated_locators: $filled | map(.bank as $bank
        | "\(.locator | ltrimstr("\($bank) "))|\($bank // "Not Specified")") | join(";")};

# The clusters are those of another method; tests/unit/c2c.c checks ours.
def c2c_facts($given): points | ([.[].cpu_b] | max) as $last | map(select(.cpu_a == 0)) as $first | {
    clusters: $given.clusters,
    cpus: ($last + 1),
    min_ns: map(.value) | min,
    max_ns: map(.value) | max,
    cell_1_0: $first[0].value,
    cell_last_0: $first[-1].value,
    nearest_to_cpu0: $first | min_by(.value).cpu_b};

# Numbers are compared to as many digits as the text has.
def is($text):
    if type == "number" then
        (. - ($text | tonumber) | fabs) <= 0.51 * pow(10; -($text | split(".")[1] // "" | length))
    elif type == "array" and ($text | contains(" ")) then
        [., ($text | split(" "))] | transpose | all(.[1] as $part | .[0] | is($part))
    elif type == "array" then . == ($text | sub("none"; "") | ids)
    else (. // "-") == $text end;

def wrong_facts($tool; $lines):
    ([$lines | split("\n")[] | select(. != "") | split("\t") | {(.[0]): .[1]}] | add) as $given
    | (if $tool == "lscpu" then lscpu_facts
       elif $tool == "numactl" then numactl_facts
       elif $tool == "mlc" then mlc_facts
       elif $tool == "lat_mem_rd" then lat_mem_rd_facts
       elif $tool == "perftest" then perftest_facts($given)
       elif $tool == "dmidecode" then dmidecode_facts($given)
       else c2c_facts($given) end) as $found
    | $given | to_entries[] | select(.value as $text | $found[.key] | is($text) | not)
    | "\(.key): \($found[.key]), not \(.value)";
