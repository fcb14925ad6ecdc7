# Readings of a snapshot, for the test scripts.

def ids: [splits(",") | select(. != "") | split("-") | map(tonumber) | range(.[0]; .[-1] + 1)];

def matrix($kind): .measurements[] | select(.kind == $kind + "-matrix");

def points: [.measurements[].points[]];

def findings: [.findings[] | "\(.id) \(.severity)"];

# The lab boots with mitigations=off, and QEMU's Hygon has no AES.
def of_every_guest: ["mitigations-off advice", "crypto-missing note"];

def problems: [.findings[] | select(.severity == "problem") | .id];

# Both matrices have every cell, on verified pages, from CPUs of the row's node.
def has_matrices($rows; $columns):
    . as $snapshot
    | [matrix("latency", "bandwidth")]
    | length == 2 and all(
        .conditions.placement_verified and .incomplete == false
        and [.points[] | [.cpu_node, .memory_node]] == [$rows[] as $row | $columns[] | [$row, .]]
        and all(.points[];
            .cpu_node as $node
            | .value > 0
              and (.cpus | ids) - ($snapshot.machine.nodes[] | select(.id == $node) | .cpus | ids) == []));
