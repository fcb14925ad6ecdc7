#include "support/check.h"
#include "support/verdict.h"

#define FIRST_SOCKET                                                   \
    "Machine (132GB total)\n"                                          \
    "  Package L#0\n"                                                  \
    "    NUMANode L#0 (P#0 62GB)\n"                                    \
    "    NUMANode(HBM) L#1 (P#2 8192MB)\n"                             \
    "    L3 L#0 (16MB) + L2 L#0 (512KB) + L1d L#0 (32KB) + Core L#0\n" \
    "      PU L#0 (P#0)\n"                                             \
    "      PU L#1 (P#2)\n"                                             \
    "    HostBridge\n"                                                 \
    "      PCI 03:00.0 (VGA)\n"                                        \
    "        GPU \"card0\"\n"                                          \
    "      2 x { PCI 04:00.0-1 (Ethernet) }\n"
#define SECOND_SOCKET                                                  \
    "  Package L#1\n"                                                  \
    "    NUMANode L#2 (P#1 62GB)\n"                                    \
    "    L3 L#1 (16MB) + L2 L#1 (512KB) + L1d L#1 (32KB) + Core L#1\n" \
    "      PU L#2 (P#1)\n"
#define REST                       \
    "      PU L#3 (P#3)\n"         \
    "    HostBridge\n"             \
    "      PCI 81:00.0 (NVMExp)\n" \
    "        Block(Disk) \"nvme3n1\"\n"

#define WHOLE "2 2 4 3 2; 0:0,2 1:1,3 2:none; 0000:04:00.0@0 0000:04:00.1@0 nvme3@1"

/* The counts of sockets, cores, CPUs, nodes and L3 groups; the nodes; the devices. */
static struct nml_phrase summary_of(const char *text)
{
    struct nml_snapshot *snapshot = snapshot_of_paste("%s", text);
    const struct nml_counts *counts = &snapshot->machine.counts;
    struct nml_phrase nodes = {{0}};
    struct nml_phrase devices = {{0}};
    struct nml_phrase summary;

    NML_FOR_EACH (node, snapshot->machine.nodes) {
        nml_phrase_append(
            &nodes, " ", nml_phrase_of("%d:%s", node->id, nml_idset_phrase(&node->cpus).text).text);
    }
    NML_FOR_EACH (device, snapshot->machine.devices) {
        nml_phrase_append(
            &devices, " ",
            nml_phrase_of("%s@%s", device->name, nml_idset_phrase(&device->nodes).text).text);
    }
    summary = nml_phrase_of("%d %d %d %d %d; %s; %s", counts->packages, counts->cores, counts->cpus,
                            counts->nodes, counts->l3_groups, nodes.text, devices.text);
    nml_snapshot_free(snapshot);
    return summary;
}

#define assert_reads(paste, summary) assert_string_equal(summary_of(paste).text, (summary))

TEST(hwloc_2_is_read_with_or_without_its_indentation)
{
    static const char text[] = FIRST_SOCKET SECOND_SOCKET REST;
    struct nml_snapshot *snapshot = snapshot_of_paste("%s", text);
    const struct nml_machine *machine = &snapshot->machine;
    char flat[sizeof(text)] = {0};

    assert_int_equal(machine->nodes.items[2].memory_bytes, 8 * NML_GIB);
    assert_string_equal(machine->nodes.items[2].memory_kind, "HBM");
    assert_int_equal(machine->l3_groups.items[1].size_bytes, 16 * NML_MIB);
    assert_int_equal(machine->cores.items[1].l2_bytes, 512 * NML_KIB);
    nml_snapshot_free(snapshot);
    assert_reads(text, WHOLE);
    for (size_t from = 0, to = 0; text[from]; from++) {
        if (text[from] != ' ' || flat[to - 1] != '\n') {
            flat[to++] = text[from];
        }
    }
    assert_reads(flat, WHOLE);
    assert_reads(FIRST_SOCKET SECOND_SOCKET " PU L#3 (P#3)\n    HostBridge\n      Net \"eth0\"\n",
                 "2 2 4 3 2; 0:0,2 1:1,3 2:none; 0000:04:00.0@0 0000:04:00.1@0 eth0@1");
}

TEST(a_device_of_the_whole_machine_has_no_node)
{
    assert_reads(FIRST_SOCKET SECOND_SOCKET REST "  HostBridge\n    PCI c1:00.0 (3D)\n",
                 WHOLE " 0000:c1:00.0@unknown");
}

TEST(hwloc_1_has_the_cpus_inside_the_nodes)
{
    assert_reads("Machine (32GB total)\n"
                 "  NUMANode L#0 (P#0 16GB) + Socket L#0 + Core L#0 + PU L#0 (P#0)\n"
                 "  NUMANode L#1 (P#1 16GB)\n"
                 "    Socket L#1 + Core L#1 + PU L#1 (P#1)\n"
                 "    HostBridge L#0\n"
                 "      PCI 15b3:1003\n"
                 "        OpenFabrics L#0 \"mlx4_0\"\n",
                 "2 2 2 2 -1; 0:0 1:1; mlx4_0@1");
    assert_reads("Machine (16GB) + Socket L#0\n  Core L#0 + PU L#0 (P#0)\n", "1 1 1 1 -1; 0:0; ");
}

TEST(physical_and_verbose_forms_are_read)
{
    assert_reads("Machine (16GB total) + Package P#0\n  NUMANode P#4 (16GB)\n"
                 "  L3 (8192KB) + Core P#0\n    PU P#0\n    PU P#1\n",
                 "1 1 2 1 1; 4:0-1; ");
    assert_reads("Machine (P#0 total=1024KB)\n  Package L#0 (P#0 CPUModel=\"A (R) + B\")\n"
                 "    NUMANode L#0 (P#0 local=1024KB total=1024KB)\n"
                 "    L3Cache L#0 (size=64KB ways=8)\n      PU L#0 (P#0)\n"
                 "    PCI L#0 (busid=0000:03:00.0 id=10de:20b0 class=0302(3D))\n",
                 "1 -1 1 1 1; 0:0; 0000:03:00.0@0");
}

TEST(a_fragment_gives_no_counts_and_no_cpus)
{
    assert_reads(FIRST_SOCKET,
                 "-1 -1 -1 -1 -1; 0:unknown 2:unknown; 0000:04:00.0@0 0000:04:00.1@0");
    assert_reads(FIRST_SOCKET SECOND_SOCKET,
                 "-1 -1 -1 -1 -1; 0:unknown 1:unknown 2:unknown; 0000:04:00.0@0 0000:04:00.1@0");
    assert_reads("Machine + Package L#0\n  Core L#0 + PU L#0 (P#0)\n  ...\n", "-1 -1 -1 -1 -1; ; ");
    assert_reads("NUMANode L#0 (P#0 62GB)\nNUMANode L#1 (P#1 62GB)\n",
                 "-1 -1 -1 -1 -1; 0:unknown 1:unknown; ");
}

TEST(cpus_without_a_node_leave_the_number_of_nodes_open)
{
    static const char text[] = "Machine (8192MB total) + Package L#0\n"
                               "  Group0 L#0\n    NUMANode L#0 (P#0 8192MB)\n    PU L#0 (P#0)\n"
                               "  Group0 L#1\n    PU L#1 (P#1)\n";
    struct nml_snapshot *snapshot = snapshot_of_paste("%s", text);

    assert_reads(text, "1 -1 2 -1 -1; 0:0; ");
    REQUIRE(snapshot->warnings.count == 1 ? snapshot->warnings.items : NULL);
    assert_contains(snapshot->warnings.items[0], "affected CPUs: 1");
    nml_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hwloc_2_is_read_with_or_without_its_indentation),
        cmocka_unit_test(a_device_of_the_whole_machine_has_no_node),
        cmocka_unit_test(hwloc_1_has_the_cpus_inside_the_nodes),
        cmocka_unit_test(physical_and_verbose_forms_are_read),
        cmocka_unit_test(a_fragment_gives_no_counts_and_no_cpus),
        cmocka_unit_test(cpus_without_a_node_leave_the_number_of_nodes_open),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
