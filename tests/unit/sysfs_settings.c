/* The settings, links and DIMMs that come from sys/, proc/ and run/. */
#include "discover/sysfs/smbios.h"
#include "discover/sysfs/srat.h"
#include "discover/sysfs/sysfs.h"
#include "model/json/snapshot_json.h"
#include "support/check.h"
#include "support/tree.h"
#include "support/verdict.h"

#define CPU NML_CPU_DIRECTORY
#define BRIDGE "sys/devices/pci0000:c0/0000:c0:01.1"
#define ADAPTER BRIDGE "/0000:c1:00.0"
#define EDAC "sys/devices/system/edac/mc"

static struct nml_snapshot *discover(const struct tree *tree)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_error error;

    tree_write(tree, "0-2", CPU "/online");
    assert_ok(nml_sysfs_discover(&tree->root, NML_DEPTH_ALL, snapshot, &error));
    return snapshot;
}

static void settings_are_read(void **state)
{
    const struct tree *tree = *state;
    struct nml_snapshot *snapshot;
    const struct nml_settings *settings;

    for (int cpu = 0; cpu < 3; cpu++) {
        tree_write(tree, cpu == 1 ? "performance" : "powersave",
                   CPU "/cpu%d/cpufreq/scaling_governor", cpu);
        tree_write(tree, "intel_pstate", CPU "/cpu%d/cpufreq/scaling_driver", cpu);
    }
    tree_write(tree, "1", CPU "/intel_pstate/no_turbo");
    tree_write(tree, "Vulnerable", CPU "/vulnerabilities/meltdown");
    tree_write(tree, "always [madvise] never", "sys/kernel/mm/transparent_hugepage/enabled");
    tree_write(tree, "0", "proc/sys/kernel/numa_balancing");
    tree_write(tree, "processor : 0\nflags\t\t: fpu aes ida\nbugs : none", "proc/cpuinfo");
    tree_write(tree,
               "proc /proc proc rw 0 0\n/dev/a / xfs rw 0 0\n/dev/a /bound xfs rw 0 0\n"
               "//host/share /s cifs rw,password=secret 0 0",
               "proc/mounts");
    snapshot = discover(tree);
    settings = &snapshot->settings;
    assert_int_equal(settings->frequency_policies.count, 2);
    assert_ids(&settings->frequency_policies.items->cpus, "0,2");
    assert_true(settings->boost == NML_NO && settings->boost_switch == NML_BOOST_BY_INTEL_PSTATE);
    assert_string_equal(settings->vulnerabilities.items->name, "meltdown");
    assert_string_equal(settings->transparent_huge_pages, "madvise");
    assert_int_equal(settings->numa_balancing, NML_NO);
    assert_string_equal(snapshot->machine.cpu_flags, "fpu aes ida");
    assert_int_equal(settings->mounts.count, 1);
    nml_snapshot_free(snapshot);
}

static void an_adapters_link_port_and_interrupts_are_read(void **state)
{
    static const char *const files[][2] = {
        {BRIDGE "/max_link_speed", "16.0 GT/s PCIe"},
        {BRIDGE "/max_link_width", "16"},
        {ADAPTER "/max_link_speed", "32.0 GT/s PCIe"},
        {ADAPTER "/max_link_width", "16"},
        {ADAPTER "/current_link_speed", "8 GT/s"},
        {ADAPTER "/current_link_width", "8"},
        {ADAPTER "/iommu_group/type", "DMA-FQ"},
        {ADAPTER "/msi_irqs/70", "msix"},
        {ADAPTER "/msi_irqs/71", "msix"},
        {ADAPTER "/infiniband/mlx5_0/ports/1/state", "4: ACTIVE"},
        {ADAPTER "/infiniband/mlx5_0/ports/1/rate", "200 Gb/sec (4X HDR)"},
        {"proc/irq/70/smp_affinity", "7"},
        {"proc/irq/70/effective_affinity_list", "2"},
    };
    const struct tree *tree = *state;
    struct nml_snapshot *snapshot;
    const struct nml_device *device;

    for (size_t i = 0; i < NML_COUNT(files); i++) {
        tree_write(tree, files[i][1], "%s", files[i][0]);
    }
    tree_link(tree, "../../../devices/pci0000:c0/0000:c0:01.1/0000:c1:00.0",
              NML_PCI_DIRECTORY "/0000:c1:00.0");
    tree_link(tree, "../../devices/pci0000:c0/0000:c0:01.1/0000:c1:00.0/infiniband/mlx5_0",
              "sys/class/infiniband/mlx5_0");
    snapshot = discover(tree);
    device = snapshot->machine.devices.items;
    assert_int_equal(snapshot->settings.iommu, NML_IOMMU_TRANSLATING);
    assert_int_equal(device->irqs.count, 1);
    assert_ids(&device->irqs.items->allowed_cpus, "0-2");
    assert_ids(&device->irqs.items->effective_cpus, "2");
    assert_says(snapshot, "pcie-link-degraded",
                "63 instead of 252 Gbit/s. The card's ports need 200 Gbit/s");
}

static void udev_gives_the_dimms_but_not_their_serial_numbers(void **state)
{
    struct nml_snapshot *snapshot;
    struct nml_text json = {0};

    tree_write(*state,
               "E:MEMORY_DEVICE_1_PRESENT=0\nE:MEMORY_DEVICE_1_LOCATOR=P1-DIMMB1\n"
               "E:MEMORY_DEVICE_0_SIZE=34359738368\nE:MEMORY_DEVICE_0_VOLATILE_SIZE=1\n"
               "E:MEMORY_DEVICE_0_LOCATOR=P1-DIMMA1\nE:MEMORY_DEVICE_0_SERIAL_NUMBER=C0FFEE\n"
               "E:MEMORY_DEVICE_0_SPEED_MTS=3200\nE:MEMORY_DEVICE_0_CONFIGURED_SPEED_MTS=2933\n"
               "E:MEMORY_ARRAY_NUM_DEVICES=2",
               "run/udev/data/+dmi:id");
    tree_write(*state, "1024", EDAC "/mc0/dimm0/size");
    snapshot = discover(*state);
    assert_int_equal(snapshot->machine.dimms.items->size_bytes, 32 * NML_GIB);
    assert_int_equal(snapshot->machine.dimms.items->speed_mts, 2933);
    assert_ok(nml_snapshot_write_json(snapshot, &json));
    assert_null(strstr(nml_text_string(&json), "C0FFEE"));
    nml_text_release(&json);
    assert_says(snapshot, "channels-unpopulated", "Empty channels: B.");
}

static void edacs_ranks_are_counted_by_channel(void **state)
{
    struct nml_snapshot *snapshot;

    for (int rank = 0; rank < 8; rank++) {
        tree_write(*state, "16384", EDAC "/mc0/rank%d/size", rank);
        tree_write(*state, nml_phrase_of("csrow %d channel %d ", rank / 4, rank % 4).text,
                   EDAC "/mc0/rank%d/dimm_location", rank);
    }
    snapshot = discover(*state);
    assert_int_equal(snapshot->machine.dimms.count, 4);
    assert_int_equal(snapshot->machine.dimms.items[3].size_bytes, 32 * NML_GIB);
    snapshot->machine.counts.packages = 1;
    assert_ok(nml_string_set(&snapshot->machine.model, "AMD EPYC 7543"));
    assert_says(snapshot, "channels-unpopulated", "4 of 8 memory channels");
}

TEST(a_truncated_smbios_entry_is_ignored)
{
    /* A flash array and its chip; then 64 GiB of DDR5, with the size in the extended field. */
    static const unsigned char table[] =
        "\x10\x06\x01\x00\x03\x05\0\0"
        "\x11\x15\x02\x00\x01\x00\0\0\0\0\0\0\x00\x04\0\0\0\0\x01\0\0\0\0"
        "\x11\x22\x03\x00\x09\x00\0\0\0\0\0\0\xff\x7f\x09\0\x01\x03\x22\0\0\xe0\x15\0\x02\0\0\x02"
        "\x00\x00\x01\x00\xc0\x12"
        "DIMM 0\0SERIAL\0P1 CHANNEL C \0";

    for (size_t length = 0; length <= sizeof(table); length++) {
        struct nml_snapshot *snapshot = nml_snapshot_new();
        unsigned char *copy = malloc(length + !length);

        REQUIRE(copy);
        assert_ok(nml_smbios_read_slots(memcpy(copy, table, length), length, &snapshot->machine));
        assert_int_equal(snapshot->machine.dimms.count, length == sizeof(table));
        NML_FOR_EACH (dimm, snapshot->machine.dimms) {
            assert_true(dimm->size_bytes == 64 * NML_GIB && dimm->ranks == 2);
            assert_true(dimm->rated_mts == 5600 && dimm->speed_mts == 4800);
            assert_string_equal(dimm->bank, "P1 CHANNEL C");
            assert_string_equal(dimm->type, "DDR5");
        }
        free(copy);
        nml_snapshot_free(snapshot);
    }
}

TEST(the_slit_gives_the_range_of_distances)
{
    const unsigned char table[53] = {'S', 'L', 'I', 'T', [36] = 3, [44] = 10, 16,
                                     28,  16,  10,  22,  28,       22,        10};
    struct nml_slit slit = {NML_UNKNOWN, NML_UNKNOWN, NML_UNKNOWN, NULL};

    nml_slit_summarize(table, sizeof(table) - 1, &slit);
    assert_int_equal(slit.domains, NML_UNKNOWN);
    nml_slit_summarize(table, sizeof(table), &slit);
    assert_true(slit.domains == 3 && slit.nearest == 16 && slit.farthest == 28);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(settings_are_read),
        tree_test(an_adapters_link_port_and_interrupts_are_read),
        tree_test(udev_gives_the_dimms_but_not_their_serial_numbers),
        tree_test(edacs_ranks_are_counted_by_channel),
        cmocka_unit_test(a_truncated_smbios_entry_is_ignored),
        cmocka_unit_test(the_slit_gives_the_range_of_distances),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
