#include "model/host/topology.h"
#include "model/merge_devices.h"
#include "plan/target.h"
#include "support/check.h"
#include "support/verdict.h"

#define LINK "pcie-link-degraded"
#define FAR "gpu-far-from-nic"

#define NIC "17:00.0 Ethernet controller [0200]: Mellanox Technologies MT2892 [15b3:101d]\n"
#define GPU "17:00.0 VGA compatible controller: NVIDIA Corporation AD102GL\n"
#define CAP "LnkCap: Port #0, Speed 16GT/s, Width x16, ASPM not supported\n"
#define FULL "LnkSta: Speed 16GT/s, Width x16\n"
#define NARROW "LnkSta: Speed 16GT/s, Width x4, TrErr- Train-\n"
#define IDLE "LnkSta: Speed 2.5GT/s (downgraded), Width x16 (ok)\n"
#define SLOT(width)                                       \
    "16:02.0 PCI bridge: Intel Corporation Device 347a\n" \
    "Bus: primary=16, secondary=17, subordinate=17\n"     \
    "LnkCap: Port #1, Speed 16GT/s, Width " width ", ASPM\n" NARROW

#define TWO_NODES "NUMA node(s): 2\nNUMA node0 CPU(s): 0-3,8-11\nNUMA node1 CPU(s): 4-7,12-15\n"
#define NEW_HEADING "GPU0 GPU1 NIC0 CPU Affinity NUMA Affinity GPU NUMA ID\n"
#define OLD_TABLE                                                                  \
    "GPU0 GPU1 mlx4_0 CPU Affinity\nGPU0 X SOC SOC 0-3,8-11\nGPU1 SOC X PHB 4-7\n" \
    "mlx4_0 SOC PHB X\n"

/* "name@nodes ...", and frees the snapshot. */
static struct nml_phrase take_devices(struct nml_snapshot *snapshot)
{
    struct nml_phrase list = {{0}};

    NML_FOR_EACH (device, snapshot->machine.devices) {
        nml_phrase_append(
            &list, " ",
            nml_phrase_of("%s@%s", device->name, nml_idset_phrase(&device->nodes).text).text);
    }
    nml_snapshot_free(snapshot);
    return list;
}

#define assert_devices(paste, list) \
    assert_string_equal(take_devices(snapshot_of_paste(paste)).text, (list))

TEST(lspci_lists_cards_but_not_bridges_consoles_or_virtual_functions)
{
    assert_devices(SLOT("x16") NIC "Flags: bus master, fast devsel, IRQ 18, NUMA node 1\n"
                                   "17:00.2 Ethernet controller: Mellanox Virtual Function\n"
                                   "03:00.0 VGA compatible controller: ASPEED Technology\n"
                                   "00:1f.0 ISA bridge: Intel Corporation C620\n"
                                   "10000:01:00.0 Non-Volatile memory controller: Samsung\n",
                   "0000:17:00.0@1 10000:01:00.0@unknown");
    assert_devices("$ lspci -vvs 17:00 | grep -E 'NUMA|Lnk'\nNUMA node: 3\n" CAP FULL
                   "NUMA node: 3\n" CAP FULL,
                   "0000:17:00.0@3");
}

TEST(a_link_is_judged_by_its_slot_if_that_is_shown)
{
    assert_says(snapshot_of_paste(SLOT("x16") NIC CAP NARROW), LINK, "slot supports 16 GT/s x16");
    expect(snapshot_of_paste(SLOT("x4") NIC CAP NARROW), LINK, "passed");
    expect(snapshot_of_paste(NIC CAP NARROW SLOT("x4")), LINK, "passed");
    assert_says(snapshot_of_paste(NIC CAP NARROW), LINK, "63 instead of 252 Gbit/s");
    expect(snapshot_of_paste(NIC CAP FULL), LINK, "passed");
    expect(snapshot_of_paste(NIC CAP IDLE), LINK, "problem device:0000:17:00.0");
    expect(snapshot_of_paste(GPU CAP IDLE), LINK, "passed");
    expect(snapshot_of_paste(GPU CAP NARROW), LINK, "problem device:0000:17:00.0");
}

TEST(grepped_links_say_only_what_they_show)
{
    expect(snapshot_of_paste("# lspci -s 17:00.0 -vv | grep Lnk\n" CAP NARROW), LINK,
           "problem device:0000:17:00.0");
    expect(snapshot_of_paste(CAP NARROW), LINK, "problem device:device-on-line-2");
    assert_says(snapshot_of_paste(NIC "LnkSta: Speed 8GT/s (ok), Width x4 (downgraded)\n"), LINK,
                "marks as downgraded");
    expect(snapshot_of_paste(NIC NARROW), LINK, "skipped");
    expect(snapshot_of_paste(NIC CAP "LnkSta: Speed 16GT/s, Width x1"), LINK, "skipped");
    /* It may be an idle GPU; and any of these may be a bridge. */
    expect(snapshot_of_paste(CAP IDLE), LINK, "skipped");
    expect(snapshot_of_paste("# lspci -vv | grep Lnk\n" CAP NARROW CAP NARROW), LINK, "skipped");
}

static struct nml_snapshot *logged(const char *driver, const char *link)
{
    return snapshot_of_paste("[ 3.5] %s 0000:17:00.0: 1.000 Gb/s available PCIe bandwidth, limited "
                             "by %s link at 0000:16:02.0 (capable of 252.048 Gb/s with 16 GT/s x16 "
                             "link)\n",
                             driver, link);
}

TEST(the_kernels_lines_give_the_link_but_not_the_slot)
{
    assert_says(logged("mlx5_core", "16 GT/s x8"), LINK, "126 instead of 252");
    expect(logged("ice", "2.5 GT/s PCIe x16"), LINK, "problem device:0000:17:00.0");
    expect(logged("pci", "16.0 GT/s PCIe x8"), LINK, "problem device:0000:17:00.0");
    expect(logged("pci", "8.0 GT/s PCIe x16"), LINK, "advice device:0000:17:00.0");
    expect(logged("pci", "2.5 GT/s PCIe x16"), LINK, "skipped");
    expect(logged("mlx5_core", "Unknown speed x255"), LINK, "skipped");
    expect(snapshot_of_paste("i40e 0000:17:00.0: 63.008 Gb/s available PCIe bandwidth (8 GT/s x8 "
                             "link)\n"),
           LINK, "passed");
}

TEST(nvidia_smi_places_adapters_through_the_gpus)
{
    assert_devices("[4m" NEW_HEADING "GPU0 X NV4 SYS 0-3 0 N/A\nGPU1 NV4 X PIX 1 N/A\n"
                   "NIC0 SYS PIX X\nLegend:\nX = Self\nNIC Legend:\nNIC0: mlx5_3\n",
                   "mlx5_3@1 GPU0@0 GPU1@1");
    assert_devices(NEW_HEADING "GPU0 X PHB PHB 0-3 0 N/A\nGPU1 PHB X PHB 4-7 1 N/A\n",
                   "NIC0@unknown GPU0@0 GPU1@1");
    assert_devices(OLD_TABLE, "mlx4_0@unknown GPU0@unknown GPU1@unknown");
    assert_devices(OLD_TABLE TWO_NODES, "mlx4_0@1 GPU0@0 GPU1@1");
}

TEST(a_table_that_lacks_rows_says_so)
{
    struct nml_snapshot *snapshot = snapshot_of_paste(NEW_HEADING "GPU0 X SYS PIX 0-3 0 N/A\n");

    REQUIRE(snapshot->warnings.items);
    assert_contains(snapshot->warnings.items[0], "paste the whole table");
    nml_snapshot_free(snapshot);
}

static struct nml_snapshot *near_cpus(const char *first, const char *second, const char *rest)
{
    struct nml_snapshot *snapshot = snapshot_of_paste(
        NEW_HEADING "GPU0 X SYS PIX %s 0 N/A\nGPU1 SYS X SYS %s 1 N/A\n%s", first, second, rest);

    nml_take_node_cpus_from_devices(&snapshot->machine);
    return snapshot;
}

TEST(nvidia_smis_cpus_are_a_nodes_only_if_they_look_whole)
{
    struct nml_snapshot *snapshots[] = {
        near_cpus("0-3,8-11", "4-7,12-15", ""),
        near_cpus("0-3", "4-7", TWO_NODES),
        near_cpus("0-3", "4-5", ""),
        near_cpus("0,2,4,6,8,10", "1,3,5,7,9,11", ""),
    };

    assert_int_equal(snapshots[0]->machine.counts.nodes, NML_UNKNOWN);
    for (size_t i = 0; i < NML_COUNT(snapshots); i++) {
        assert_ids(&snapshots[i]->machine.nodes.items[1].cpus, i < 2 ? "4-7,12-15" : "unknown");
        nml_snapshot_free(snapshots[i]);
    }
}

TEST(another_node_is_another_socket_only_if_the_input_says_so)
{
    assert_says(near_cpus("0-3", "4-7", ""), FAR, "1 GPU has no RDMA adapter on its node");
    assert_says(near_cpus("0-3", "4-7", "Socket(s): 2\n" TWO_NODES), FAR, "on its socket");
    expect(near_cpus("0-3", "4-7", "Socket(s): 1\n" TWO_NODES), FAR, "passed");
    expect(snapshot_of_paste(OLD_TABLE), FAR, "advice machine");
    expect(
        snapshot_of_paste(NEW_HEADING "GPU0 X SYS PIX 48-63 3 N/A\nGPU1 SYS X SYS 32-47 2 N/A\n"),
        FAR, "note node:2");
    expect(
        snapshot_of_paste(NEW_HEADING "GPU0 X SYS SYS 0-95 0-1 N/A\nGPU1 SYS X SYS 0-95 0-1 N/A\n"),
        FAR, "skipped");
}

TEST(one_device_in_several_tools_is_listed_once)
{
    static const char both[] = "Machine\n Package L#0\n  HostBridge\n   PCI 17:00.0 (Ethernet)\n"
                               "    Net \"eth0\"\n    OpenFabrics \"mlx5_0\"\n";
    static const char port[] = "CA 'mlx5_0'\nState: Active\nRate: 200\n";

    assert_string_equal(
        take_devices(snapshot_of_paste("%s" NIC "NUMA node: 1\n%s", port, both)).text,
        "eth0@1 mlx5_0@1");
    assert_says(snapshot_of_paste("%s" NIC CAP NARROW "%s", both, port), LINK, "need 200 Gbit/s");
    assert_devices(GPU "NUMA node: 0\nca:00.0 3D controller: NVIDIA\nNUMA node: 1\n" OLD_TABLE,
                   "mlx4_0@unknown GPU0@0 GPU1@1");
    assert_devices(GPU OLD_TABLE, "mlx4_0@unknown 0000:17:00.0@unknown GPU0@unknown GPU1@unknown");
    assert_devices("Infiniband device 'mlx4_0' port 1 status:\nrate: 56 Gb/sec\n"
                   "Infiniband device 'mlx4_0' port 2 status:\nrate: 40 Gb/sec\n",
                   "mlx4_0@unknown");
}

static struct nml_phrase difference(const char *first, const char *second)
{
    struct nml_snapshot *ours = snapshot_of_paste("%s", first);
    struct nml_snapshot *theirs = snapshot_of_paste("%s", second);
    struct nml_error error;
    const int rc = nml_compare_devices(&ours->machine, &theirs->machine, &error);

    nml_snapshot_free(ours);
    nml_snapshot_free(theirs);
    return nml_phrase_of("%s", rc < 0 ? error.message : "");
}

TEST(a_device_that_differs_means_another_machine_or_state)
{
    assert_contains(difference(NIC CAP NARROW, NIC CAP FULL).text, "is x16, not x4");
    assert_contains(difference(NIC CAP IDLE, NIC CAP FULL).text, "16 GT/s, not 2.5");
    assert_string_equal(difference(GPU CAP IDLE, GPU CAP FULL).text, "");
    assert_contains(difference(NIC "NUMA node: 0\n", NIC "NUMA node: 1\n").text,
                    "on node 1, not node 0");
    assert_contains(difference("CA 'a'\nRate: 100\n", "CA 'a'\nRate: 56\n").text,
                    "56 Gbit/s, not 100");
    assert_contains(difference(TWO_NODES, NIC "NUMA node: 2\n").text, "only nodes 0 and 1");
    assert_contains(difference(TWO_NODES, NEW_HEADING "GPU0 X SYS PIX 0-7 0 N/A\n").text,
                    "near CPUs 0-7");
}

TEST(a_target_is_found_or_the_error_says_what_is_missing)
{
    struct nml_snapshot *placed = near_cpus("0-3", "4-7", GPU);
    struct nml_snapshot *old = snapshot_of_paste(OLD_TABLE NIC);
    struct nml_target target;
    struct nml_error error;

    assert_ok(nml_find_target(&placed->machine, "gpu1", &target, &error));
    assert_ids(&target.nodes, "1");
    assert_int_equal(nml_find_target(&old->machine, "gpu1", &target, &error), -ENOSPC);
    assert_contains(error.message, "add the output of lscpu");
    assert_int_equal(nml_find_target(&old->machine, "17:00.0", &target, &error), -ENOSPC);
    assert_contains(error.message, "the input does not give it");
    nml_snapshot_free(placed);
    nml_snapshot_free(old);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lspci_lists_cards_but_not_bridges_consoles_or_virtual_functions),
        cmocka_unit_test(a_link_is_judged_by_its_slot_if_that_is_shown),
        cmocka_unit_test(grepped_links_say_only_what_they_show),
        cmocka_unit_test(the_kernels_lines_give_the_link_but_not_the_slot),
        cmocka_unit_test(nvidia_smi_places_adapters_through_the_gpus),
        cmocka_unit_test(a_table_that_lacks_rows_says_so),
        cmocka_unit_test(nvidia_smis_cpus_are_a_nodes_only_if_they_look_whole),
        cmocka_unit_test(another_node_is_another_socket_only_if_the_input_says_so),
        cmocka_unit_test(one_device_in_several_tools_is_listed_once),
        cmocka_unit_test(a_device_that_differs_means_another_machine_or_state),
        cmocka_unit_test(a_target_is_found_or_the_error_says_what_is_missing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
