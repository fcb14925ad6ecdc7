#include "load/load.h"
#include "support/check.h"
#include "support/tree.h"

#define CPU "sys/devices/system/cpu/"
#define NODE "sys/devices/system/node/"

static void write_cache(const struct tree *tree, int cpu, int level, const char *size,
                        const char *sharers)
{
    tree_write(tree, nml_phrase_of("%d", level).text, CPU "cpu%d/cache/index%d/level", cpu,
               level - 1);
    tree_write(tree, size, CPU "cpu%d/cache/index%d/size", cpu, level - 1);
    tree_write(tree, sharers, CPU "cpu%d/cache/index%d/shared_cpu_list", cpu, level - 1);
}

static void write_cpu(const struct tree *tree, int cpu, const char *package, const char *siblings,
                      const char *l3)
{
    tree_write(tree, package, CPU "cpu%d/topology/physical_package_id", cpu);
    tree_write(tree, siblings, CPU "cpu%d/topology/thread_siblings_list", cpu);
    if (l3) {
        write_cache(tree, cpu, 1, "32K", siblings);
        write_cache(tree, cpu, 2, "1024K", siblings);
        write_cache(tree, cpu, 3, "32768K", l3);
    }
}

static void write_node(const struct tree *tree, int node, const char *cpus, int kib,
                       const char *distances)
{
    tree_write(tree, cpus, NODE "node%d/cpulist", node);
    tree_write(tree, distances, NODE "node%d/distance", node);
    tree_write(tree, nml_phrase_of("\nNode %d MemTotal:    %d kB", node, kib).text,
               NODE "node%d/meminfo", node);
}

/* Two one-CPU cores on one node. */
static void write_small_machine(const struct tree *tree)
{
    write_cpu(tree, 0, "0", "0", "0-1");
    write_cpu(tree, 1, "0", "1", "0-1");
    write_node(tree, 0, "0-1", 1024, "10");
}

static struct nml_snapshot *discover(const struct tree *tree)
{
    const char *path = tree->path;
    struct nml_snapshot *snapshot;
    struct nml_error error;

    if (nml_load_paths(&path, 1, &(struct nml_load_options){0}, &snapshot, &error) < 0) {
        fail_msg("%s", error.message);
    }
    return snapshot;
}

TEST(odd_nodes_and_offline_cpus_come_out_right)
{
    struct nml_snapshot *snapshot;
    const struct nml_node *nodes;

    tree_write(*state, "0-2", CPU "online");
    tree_write(*state, "0-3", CPU "present");
    write_cpu(*state, 0, "0", "0,2", "0-3");
    write_cpu(*state, 1, "0", "1,3", "0-3");
    write_cpu(*state, 2, "0", "0,2", "0-3");
    write_node(*state, 0, "0,2", 0, "10 12 80");
    write_node(*state, 8, "1,3", 2048, "12 10 81");
    write_node(*state, 255, "", 4096, "80 82 10");
    snapshot = discover(*state);
    nodes = snapshot->machine.nodes.items;
    assert_ids(&snapshot->machine.offline_cpus, "3");
    assert_int_equal(snapshot->machine.counts.cores, 2);
    assert_int_equal(snapshot->machine.counts.l3_groups, 1);
    assert_ids(&snapshot->machine.l3_groups.items[0].cpus, "0-2");
    assert_int_equal(nodes[0].memory_bytes, 0);
    assert_ids(&nodes[1].cpus, "1");
    assert_int_equal(nodes[2].id, 255);
    assert_ids(&nodes[2].cpus, "none");
    assert_int_equal(nodes[2].memory_bytes, 4 * NML_MIB);
    assert_int_equal(nodes[2].distances.items[1].node, 8);
    assert_int_equal(nodes[2].distances.items[1].value, 82);
    assert_int_equal(snapshot->warnings.count, 0);
    nml_snapshot_free(snapshot);
}

TEST(more_than_1024_cpus)
{
    struct nml_snapshot *snapshot;

    for (int cpu = 0; cpu < 1200; cpu++) {
        write_cpu(*state, cpu, cpu % 600 < 300 ? "0" : "1",
                  nml_phrase_of("%d,%d", cpu % 600, cpu % 600 + 600).text, NULL);
    }
    write_node(*state, 0, "0-299,600-899", 1024, "10 21");
    write_node(*state, 1, "300-599,900-1199", 1024, "21 10");
    snapshot = discover(*state);
    assert_int_equal(snapshot->machine.counts.cpus, 1200);
    assert_int_equal(snapshot->machine.counts.cores, 600);
    assert_int_equal(snapshot->machine.counts.l3_groups, NML_UNKNOWN);
    assert_ids(&snapshot->machine.packages.items[1].cpus, "300-599,900-1199");
    nml_snapshot_free(snapshot);
}

TEST(a_warning_has_the_whole_list_of_cpus)
{
    struct nml_snapshot *snapshot;

    for (int cpu = 0; cpu <= 600; cpu += 2) {
        write_cpu(*state, cpu, "0", nml_phrase_of("%d", cpu).text, NULL);
    }
    write_node(*state, 0, "0", 1024, "10");
    snapshot = discover(*state);
    assert_int_equal(snapshot->warnings.count, 1);
    assert_contains(snapshot->warnings.items[0], "affected CPUs: 2,4,");
    assert_contains(snapshot->warnings.items[0], ",598,600");
    nml_snapshot_free(snapshot);
}

TEST(an_inconsistent_topology_is_shown_with_warnings)
{
    struct nml_snapshot *snapshot;

    write_small_machine(*state);
    write_cpu(*state, 2, "-1", "2", "1-2");
    tree_write(*state, "10 20", NODE "node0/distance");
    snapshot = discover(*state);
    assert_int_equal(snapshot->machine.counts.packages, NML_UNKNOWN);
    assert_int_equal(snapshot->machine.counts.l3_groups, 2);
    assert_true(snapshot->machine.nodes.items[0].distances.unknown);
    assert_int_equal(snapshot->warnings.count, 3);
    assert_contains(snapshot->warnings.items[0], "distances of node 0");
    assert_contains(snapshot->warnings.items[1], "some CPUs belong to no NUMA node");
    assert_contains(snapshot->warnings.items[2], "several L3 groups; affected CPUs: 1");
    nml_snapshot_free(snapshot);
}

static enum nml_core_kind kind_of_second_core(const struct tree *tree)
{
    struct nml_snapshot *snapshot = discover(tree);
    const enum nml_core_kind kind = snapshot->machine.cores.items[1].kind;

    nml_snapshot_free(snapshot);
    return kind;
}

TEST(a_lower_clock_alone_does_not_make_an_efficiency_core)
{
    write_small_machine(*state);
    tree_write(*state, "5000000", CPU "cpu0/cpufreq/cpuinfo_max_freq");
    tree_write(*state, "3500000", CPU "cpu1/cpufreq/cpuinfo_max_freq");
    assert_int_equal(kind_of_second_core(*state), NML_CORE_STANDARD);
    write_cache(*state, 1, 2, "2048K", "1");
    assert_int_equal(kind_of_second_core(*state), NML_CORE_EFFICIENCY);
    tree_write(*state, "0", "sys/devices/cpu_atom/cpus");
    assert_int_equal(kind_of_second_core(*state), NML_CORE_PERFORMANCE);
}

static void write_function(const struct tree *tree, const char *address, const char *class_code,
                           const char *vendor, const char *node)
{
    tree_write(tree, class_code, "sys/devices/pci0/%s/class", address);
    tree_write(tree, vendor, "sys/devices/pci0/%s/vendor", address);
    tree_write(tree, node, "sys/devices/pci0/%s/numa_node", address);
    tree_link(tree, nml_phrase_of("../../../devices/pci0/%s", address).text,
              nml_phrase_of("sys/bus/pci/devices/%s", address).text);
}

TEST(devices_are_traced_to_their_pci_functions)
{
    static const char *const expected[] = {"eth0 0000:01:00.0 3", "rxe0 0000:01:00.0 3",
                                           "nvme0 10000:02:00.0 unknown",
                                           "0000:04:00.0 0000:04:00.0 1"};
    struct nml_snapshot *snapshot;

    write_small_machine(*state);
    write_function(*state, "0000:01:00.0", "0x020000", "0x1af4", "3");
    write_function(*state, "10000:02:00.0", "0x010802", "0x8086", "-1");
    write_function(*state, "0000:03:00.0", "0x030000", "0x1a03", "0");
    write_function(*state, "0000:04:00.0", "0x030200", "0x10de", "1");
    tree_link(*state, "../../devices/pci0/0000:01:00.0/virtio1/net/eth0", "sys/class/net/eth0");
    tree_link(*state, "../../devices/virtual/net/lo", "sys/class/net/lo");
    tree_link(*state, "../../devices/pci0/10000:02:00.0/nvme/nvme0", "sys/class/nvme/nvme0");
    tree_link(*state, "../../devices/virtual/infiniband/rxe0", "sys/class/infiniband/rxe0");
    tree_write(*state, "eth0", "sys/devices/virtual/infiniband/rxe0/parent");
    snapshot = discover(*state);
    assert_int_equal(snapshot->machine.devices.count, NML_COUNT(expected));
    for (size_t i = 0; i < NML_COUNT(expected); i++) {
        const struct nml_device *device = &snapshot->machine.devices.items[i];

        assert_string_equal(nml_phrase_of("%s %s %s", device->name, device->pci,
                                          nml_idset_phrase(&device->nodes).text)
                                .text,
                            expected[i]);
    }
    nml_snapshot_free(snapshot);
}

TEST(processor_and_limits_come_from_proc)
{
    struct nml_snapshot *snapshot;

    write_small_machine(*state);
    tree_write(*state,
               "processor\t: 0\nvendor_id\t: HygonGenuine\ncpu family\t: 24\n"
               "model name\t: Hygon   C86 7260 \nmodel\t\t: 1\nflags\t\t: fpu hypervisor",
               "proc/cpuinfo");
    tree_write(*state, "Cpus_allowed_list:\t1-255\nMems_allowed_list:\t0", "proc/self/status");
    snapshot = discover(*state);
    assert_string_equal(snapshot->machine.model, "Hygon C86 7260");
    assert_int_equal(snapshot->machine.cpu_family, 24);
    assert_int_equal(snapshot->machine.cpu_model, 1);
    assert_int_equal(snapshot->machine.virtual_machine, NML_YES);
    assert_ids(&snapshot->machine.allowed.cpus, "1");
    assert_null(snapshot->host.name);
    assert_int_equal(snapshot->settings.srat.present, NML_MAYBE);
    nml_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(odd_nodes_and_offline_cpus_come_out_right),
        tree_test(more_than_1024_cpus),
        tree_test(a_warning_has_the_whole_list_of_cpus),
        tree_test(an_inconsistent_topology_is_shown_with_warnings),
        tree_test(a_lower_clock_alone_does_not_make_an_efficiency_core),
        tree_test(devices_are_traced_to_their_pci_functions),
        tree_test(processor_and_limits_come_from_proc),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
