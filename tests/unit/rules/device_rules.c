#include "diagnose/tunables.h"
#include "support/check.h"
#include "support/verdict.h"

#define LINK "pcie-link-degraded"
#define IRQS "irqs-far-from-device"
#define RDMA "rdma-below-link-rate"

/* Two sockets of two nodes of two CPUs. */
static struct nml_snapshot *with_device(const char *members, const char *settings)
{
    return snapshot_of_json(
        "'machine': {'packages': [{'id': 0, 'cpus': '0-3'}, {'id': 1, 'cpus': '4-7'}], 'nodes': ["
        "{'id': 0, 'cpus': '0-1'}, {'id': 1, 'cpus': '2-3'}, {'id': 2, 'cpus': '4-5'}, {'id': 3, "
        "'cpus': '6-7'}], 'devices': [{'name': 'd', 'pci': '0000:c1:00.0', %s}]}, 'settings': {%s}",
        members, settings);
}

/* A device that can do 16 GT/s x16. */
static struct nml_snapshot *linked(const char *members, int gts, int width, int slot_gts,
                                   int slot_width)
{
    return with_device(
        nml_phrase_of("%s, 'pcie': {'speed_gts': %d, 'width': %d, 'device_speed_gts': 16, "
                      "'device_width': 16, 'slot_speed_gts': %d, 'slot_width': %d}",
                      members, gts, width, slot_gts, slot_width)
            .text,
        "");
}

TEST(a_link_is_degraded_only_if_something_is_lost)
{
    static const char fast[] = "'kind': 'rdma', 'active': true, 'rate_gbit': 200";
    static const char slow[] = "'kind': 'network', 'active': true, 'rate_gbit': 25";

    assert_says(linked(fast, 16, 8, 16, 16), LINK,
                "126 instead of 252 Gbit/s. The card's ports need 200 Gbit/s");
    assert_says(linked(fast, 8, 16, 8, 16), LINK, "Move the card");
    expect(linked(fast, 16, 16, 32, 16), LINK, "passed");
    expect(linked(slow, 8, 8, 16, 16), LINK, "passed");
    expect(linked("'kind': 'network', 'active': false", 8, 1, 16, 16), LINK, "passed");
    expect(linked("'kind': 'nvme'", 8, 16, 16, 16), LINK, "problem device:d");
    expect(linked("'kind': 'nvme'", 8, 16, 8, 16), LINK, "passed");
    expect(linked("'kind': 'gpu'", 2, 16, 16, 16), LINK, "passed");
    expect(linked("'kind': 'gpu'", 2, 8, 16, 16), LINK, "problem device:d");
    expect(with_device(fast, ""), LINK, "skipped");
}

TEST(a_device_needs_a_node_only_on_real_sockets)
{
    struct nml_snapshot *guest = with_device("'kind': 'nvme', 'nodeless': true", "");

    guest->machine.virtual_machine = NML_YES;
    expect(guest, "device-node-unknown", "passed");
    expect(with_device("'kind': 'nvme', 'nodeless': true", ""), "device-node-unknown",
           "advice machine");
    expect(with_device("'kind': 'nvme'", ""), "device-node-unknown", "skipped");
    expect(with_device("'kind': 'nvme', 'nodes': '0'", ""), "device-node-unknown", "passed");
}

/* A GPU on node 1, and an RDMA adapter. */
static struct nml_snapshot *with_adapter(const char *members)
{
    return with_device(
        nml_phrase_of("'kind': 'gpu', 'nodes': '1'}, {'name': 'a', 'kind': 'rdma', %s", members)
            .text,
        "");
}

TEST(a_gpu_is_far_only_from_adapters_of_other_sockets)
{
    expect(with_adapter("'nodes': '2'"), "gpu-far-from-nic", "advice node:1");
    expect(with_adapter("'nodes': '0'"), "gpu-far-from-nic", "passed");
    expect(with_adapter("'nodes': null"), "gpu-far-from-nic", "skipped");
    expect(with_adapter("'nodes': '2', 'active': false"), "gpu-far-from-nic", "skipped");
}

/* An adapter on node 3, with an interrupt for each digit of cpus. */
static struct nml_snapshot *routed(const char *cpus, const char *settings)
{
    struct nml_snapshot *snapshot = with_device("'kind': 'network', 'nodes': '3'", settings);

    for (int i = 0; cpus[i]; i++) {
        struct nml_irq *irq =
            nml_record_add(&nml_irq_schema, &snapshot->machine.devices.items->irqs);

        irq->id = 40 + i;
        irq->allowed_cpus = ids("0-7");
        irq->effective_cpus = nml_idset_of(cpus[i] - '0');
    }
    return snapshot;
}

TEST(interrupts_are_far_on_another_socket_unless_by_design)
{
    struct nml_snapshot *pending = routed("0", "");
    struct nml_snapshot *managed = routed("0", "");
    struct nml_snapshot *disk = routed("0", "");

    expect(routed("012", ""), IRQS, "advice device:d");
    expect(routed("445", ""), IRQS, "passed");
    expect(routed("01234567", ""), IRQS, "passed");
    expect(routed("012", "'isolated_cpus': '4-7'"), IRQS, "passed");
    expect(routed("012", "'kernel_command_line': 'irqaffinity=0-2'"), IRQS, "skipped");
    pending->machine.devices.items->irqs.items->allowed_cpus = ids("6");
    expect(pending, IRQS, "passed");
    managed->machine.devices.items->irqs.items->managed = true;
    expect(managed, IRQS, "passed");
    disk->machine.devices.items->kind = NML_DEVICE_NVME;
    expect(disk, IRQS, "skipped");
}

TEST(tune_spreads_interrupts_over_the_sockets_free_cpus)
{
    struct nml_snapshot *snapshot = routed("060", "'isolated_cpus': '4'");
    struct nml_tunables tunables = {0};

    assert_non_null(find_finding(snapshot, IRQS));
    assert_ok(nml_find_tunables(snapshot, &tunables));
    assert_int_equal(tunables.count, 2);
    assert_true(tunables.items[0].id == 40 && tunables.items[0].cpu == 7);
    assert_true(tunables.items[1].id == 42 && tunables.items[1].cpu == 5);
    free(tunables.items);
    nml_snapshot_free(snapshot);
}

static struct nml_snapshot *tested(int rate, const char *title, const char *addresses,
                                   const char *row)
{
    return snapshot_of_paste(
        "CA 'mlx5_1'\nPort 1:\nState: Active\nRate: %d\nLink layer: InfiniBand\n"
        "%s BW Test\nDual-port : OFF Device : mlx5_1\n%s\n"
        "#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n%s 0.1\n",
        rate, title, addresses, row);
}

TEST(rdma_is_judged_by_large_messages_between_two_hosts)
{
    static const char two[] = "local address: LID 0x11 QPN 1\nremote address: LID 0x12 QPN 2";
    static const char one[] = "local address: LID 0x11 QPN 1\nremote address: LID 0x11 QPN 2";
    static const char roce[] = "local address: LID 0000 QPN 1\nGID: 00:255:10:01\n"
                               "remote address: LID 0000 QPN 2\nGID: 00:255:10:02";
    static const char half[] = "1048576 1000 50.00 49.00";

    assert_says(tested(100, "RDMA_Write", two, half), RDMA, "only 49 % of");
    expect(tested(100, "Send", roce, half), RDMA, "problem device:mlx5_1");
    expect(tested(100, "RDMA_Write", two, "1048576 1000 90.00 89.00"), RDMA, "passed");
    expect(tested(100, "RDMA_Write", two, "65536 1000 95.00 65.00"), RDMA, "passed");
    expect(tested(40, "RDMA_Write", two, "1048576 1000 27.00 26.00"), RDMA, "passed");
    expect(tested(100, "RDMA_Write", two, "4096 1000 20.00 19.00"), RDMA, "skipped");
    expect(tested(100, "RDMA_Write", one, half), RDMA, "skipped");
    expect(tested(100, "RDMA_Write", "", half), RDMA, "skipped");
    expect(tested(100, "RDMA_Read Bidirectional", two, half), RDMA, "skipped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_is_degraded_only_if_something_is_lost),
        cmocka_unit_test(a_device_needs_a_node_only_on_real_sockets),
        cmocka_unit_test(a_gpu_is_far_only_from_adapters_of_other_sockets),
        cmocka_unit_test(interrupts_are_far_on_another_socket_unless_by_design),
        cmocka_unit_test(tune_spreads_interrupts_over_the_sockets_free_cpus),
        cmocka_unit_test(rdma_is_judged_by_large_messages_between_two_hosts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
