# A made-up server: two sockets of two nodes, each node 64 GiB and two L3 groups of four cores.
# Bus order is not node order: gpu0 and gpu1 are on node 3, gpu2 on node 0, and gpu3 on node 1.
def cpus($first; $count): "\($first)-\($first + $count - 1),\($first + 32)-\($first + $count + 31)";
def device($name; $kind; $bus; $node; $bridges):
    {name: $name, kind: $kind, pci: "0000:\($bus):00.0", nodes: "\($node)", pci_bridges: $bridges};
def gpu($name; $bus; $node; $bridges): device($name; "gpu"; $bus; $node; $bridges) + {pci_id: "10de:2330"};
{
    format: "numalens/1",
    host: {name: "gpu01"},
    machine: {
        vendor: "AuthenticAMD",
        counts: {packages: 2, nodes: 4, l3_groups: 8, cores: 32, cpus: 64},
        cpus: "0-63",
        packages: [range(2) | {id: ., cpus: cpus(. * 16; 16)}],
        nodes: [range(4) as $id | {id: $id, cpus: cpus($id * 8; 8), memory_bytes: 68719476736,
            distances: [range(4) | {key: tostring,
                value: (if . == $id then 10 elif (. / 2 | floor) == ($id / 2 | floor) then 12 else 32 end)}] | from_entries}],
        l3_groups: [range(8) | {cpus: cpus(. * 4; 4)}],
        cores: [range(32) | {cpus: "\(.),\(. + 32)"}],
        devices: [
            device("mlx5_0"; "rdma"; "1c"; 3; "pci0000:10/a/switch/b/inner/y") + {rate_gbit: 400},
            device("mlx5_1"; "rdma"; "14"; 3; "pci0000:10/a/switch/c") + {rate_gbit: 400},
            device("mlx5_2"; "rdma"; "45"; 0; "pci0000:40/a/switch/y") + {active: false},
            device("mlx5_3"; "rdma"; "51"; 0; "pci0000:50/a") + {rate_gbit: 25},
            device("mlx5_4"; "rdma"; "61"; 1; "pci0000:60/a") + {rate_gbit: 400},
            gpu("card0"; "02"; 0; "pci0000:00") + {pci_id: "8086:4692"},
            gpu("card1"; "83"; 1; "pci0000:80/a"),
            gpu("card2"; "43"; 0; "pci0000:40/a/switch/x"),
            gpu("card3"; "1b"; 3; "pci0000:10/a/switch/b/inner/x"),
            gpu("card4"; "13"; 3; "pci0000:10/a/switch/d")
        ]
    }
}
