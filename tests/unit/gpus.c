/* Which GPUs a process can open, and which adapters are busy, from made-up sys/, proc/ and dev/. */
#include "discover/sysfs/interrupts.h"
#include "place/ranks/visible.h"
#include "support/check.h"
#include "support/server.h"
#include "support/tree.h"

static struct nml_snapshot *server_with_gpus(const char *pci_id)
{
    struct nml_snapshot *server = server_new((struct server_shape){1, 1, 1, 4, false});
    const struct nml_idset node = ids("0");

    for (int bus = 0x0a; bus <= 0x3a; bus += 0x10) {
        const struct nml_phrase pci = nml_phrase_of("0000:%02x:00.0", bus);

        assert_ok(
            nml_machine_add_device(&server->machine, NML_DEVICE_GPU, pci.text, pci.text, &node));
        assert_ok(nml_string_set(&server->machine.devices.items[bus / 0x10].pci_id, pci_id));
    }
    return server;
}

/* value may be NULL. */
static void expect_visible(const struct tree *tree, const struct nml_snapshot *server,
                           const char *variable, const char *value, const char *numbers)
{
    const struct nml_gpus gpus = nml_list_gpus(&server->machine);
    struct nml_visible_gpus visible;
    struct nml_phrase found = {{0}};
    struct nml_error error;

    assert_ok(clearenv());
    assert_ok(value ? setenv(variable, value, 1) : 0);
    assert_ok(nml_find_visible_gpus(&tree->root, &gpus, &visible, &error));
    NML_FOR_EACH (number, visible.numbers) {
        nml_phrase_append(&found, " ", nml_phrase_of("%d", *number).text);
    }
    assert_string_equal(found.text, numbers);
    free(visible.numbers.items);
}

static void cuda_counts_only_the_gpus_whose_files_open(void **state)
{
    const struct tree *tree = *state;
    struct nml_snapshot *server = server_with_gpus("10de:2330");

    for (int i = 0; i < 4; i++) {
        tree_write(tree,
                   nml_phrase_of("Model: \t\t X\nGPU UUID: \t GPU-%dabc-def\nDevice Minor: \t %d",
                                 i, 3 - i)
                       .text,
                   "proc/driver/nvidia/gpus/0000:%da:00.0/information", i);
    }
    expect_visible(tree, server, "CUDA_VISIBLE_DEVICES", "GPU-3a,GPU-0abc-def", "3 0");
    tree_write(tree, "", "dev/nvidiactl");
    tree_write(tree, "", "dev/nvidia0");
    tree_write(tree, "", "dev/nvidia2");
    expect_visible(tree, server, NULL, NULL, "1 3");
    expect_visible(tree, server, "CUDA_VISIBLE_DEVICES", "1", "3");
    expect_visible(tree, server, "NVIDIA_VISIBLE_DEVICES", "1,3", "1 3");
    nml_snapshot_free(server);
}

static void rocm_has_its_own_order_and_partitions(void **state)
{
    static const int locations[] = {0, 0x2a00, 0x2a01, 0x0a00, 0x1a00};
    const struct tree *tree = *state;
    struct nml_snapshot *server = server_with_gpus("1002:74a1");

    for (size_t i = 0; i < NML_COUNT(locations); i++) {
        tree_write(tree,
                   nml_phrase_of("location_id %d\ndomain 0\ndrm_render_minor %zu\nunique_id %zu",
                                 locations[i], i ? 127 + i : 0, SIZE_MAX - i)
                       .text,
                   "sys/class/kfd/kfd/topology/nodes/%zu/properties", i);
    }
    for (int minor = 128; minor <= 130; minor++) {
        tree_write(tree, "", "dev/dri/renderD%d", minor);
    }
    expect_visible(tree, server, NULL, NULL, "2 2 0");
    expect_visible(tree, server, "ROCR_VISIBLE_DEVICES", "GPU-FFFFFFFFFFFFFFFC,0", "0 2");
    nml_snapshot_free(server);
}

static void only_an_adapters_frequent_interrupts_count(void **state)
{
    const struct tree *tree = *state;
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_irq_counts then;

    tree_link(tree, "../../devices/pci0000:00/0000:00:03.0/net/eth0", "sys/class/net/eth0");
    for (int irq = 1; irq <= 4; irq++) {
        tree_write(tree, "msix", "sys/bus/pci/devices/0000:00:0%d.0/msi_irqs/%d", 3 + irq / 4, irq);
        tree_write(tree, irq == 3 ? "0-7" : nml_phrase_of("%d", irq).text,
                   "proc/irq/%d/effective_affinity_list", irq);
    }
    tree_write(tree, "100.00 1.00", "proc/uptime");
    tree_write(tree, "cpu 1\nintr 9 0 90000 900 90000 90000\nctxt 5", "proc/stat");
    assert_ok(nml_read_busy_adapters(&tree->root, &(struct nml_irq_counts){0}, &snapshot->load));
    assert_int_equal(snapshot->load.busy_adapters.count, 1);
    assert_string_equal(snapshot->load.busy_adapters.items->name, "eth0");
    assert_ids(&snapshot->load.busy_adapters.items->cpus, "1");

    assert_ok(nml_read_irq_counts(&tree->root, &then));
    tree_write(tree, "100.20 1.00", "proc/uptime");
    tree_write(tree, "intr 9 0 90001 1000 90000 90000", "proc/stat");
    assert_ok(nml_read_busy_adapters(&tree->root, &then, &snapshot->load));
    assert_ids(&snapshot->load.busy_adapters.items->cpus, "2");
    free(then.counts.items);
    nml_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(cuda_counts_only_the_gpus_whose_files_open),
        tree_test(rocm_has_its_own_order_and_partitions),
        tree_test(only_an_adapters_frequent_interrupts_count),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
