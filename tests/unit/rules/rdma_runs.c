#include "support/check.h"
#include "support/verdict.h"

#define UNEVEN "rdma-uneven"
#define BELOW "rdma-below-link-rate"
#define PORT "CA 'mlx5_1'\nPort 1:\nState: Active\nRate: 100\nLink layer: InfiniBand\n"
#define HEADING "#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n"

/* What is left out is that of a usual run. */
struct run {
    const char *before;
    const char *title;
    const char *device;
    const char *setting;
    const char *addresses;
    int bytes;
    int gbit;
    int peak_gbit;
};

static struct nml_phrase output(struct run run)
{
    return nml_phrase_of(
        "%s\n%s BW Test\nDual-port : OFF Device : %s\nNumber of qps : 1\nMtu : "
        "4096[B]\n%s\n%s\n" HEADING "%d 1000 %d.00 %d.00 0.01\n",
        run.before ? run.before : "", run.title ? run.title : "RDMA_Write",
        run.device ? run.device : "mlx5_1", run.setting ? run.setting : "",
        run.addresses ? run.addresses
                      : "local address: LID 0x1 QPN 1\nremote address: LID 0x2 QPN 2",
        run.bytes ? run.bytes : 1048576, NML_MAX(run.gbit, run.peak_gbit), run.gbit);
}

static struct nml_snapshot *runs(struct run first, struct run second)
{
    return snapshot_of_paste(PORT "%s%s", output(first).text, output(second).text);
}

static void expect_in_any_order(struct run a, struct run b, const char *id, const char *verdict)
{
    expect(runs(a, b), id, verdict);
    expect(runs(b, a), id, verdict);
}

static const struct run slow = {.gbit = 45};

TEST(runs_are_uneven_only_if_they_differ_widely)
{
    expect_in_any_order(slow, (struct run){.gbit = 90}, UNEVEN, "problem device:mlx5_1");
    expect_in_any_order(slow, (struct run){.gbit = 59}, UNEVEN, "problem device:mlx5_1");
    expect_in_any_order(slow, (struct run){.gbit = 58}, UNEVEN, "passed");
    expect_in_any_order((struct run){.gbit = 45, .peak_gbit = 88}, (struct run){.gbit = 90}, UNEVEN,
                        "passed");
    expect_in_any_order((struct run){.bytes = 64, .gbit = 1}, (struct run){.bytes = 64, .gbit = 3},
                        UNEVEN, "skipped");
}

TEST(runs_with_other_settings_are_not_compared)
{
    static const struct run others[] = {
        {.title = "RDMA_Read"},
        {.title = "RDMA_Write Bidirectional"},
        {.device = "mlx5_2"},
        {.bytes = 65536},
        {.setting = "Number of qps : 4"},
        {.setting = "Mtu : 1024[B]"},
        {.setting = "Post List : 16"},
        {.setting = "Connection type : UC"},
        {.setting = "PCIe relax order: ON"},
        {.before = "initializing CUDA"},
        {.before = "$ ib_write_bw --rate_limit=90 peer"},
        {.addresses = "local address: LID 0x1 QPN 1\nremote address: LID 0x3 QPN 2"},
        {.addresses = "local address: LID 0x1 QPN 1\nremote address: LID 0x1 QPN 2"},
    };

    for (size_t i = 0; i < NML_COUNT(others); i++) {
        struct run fast = others[i];

        fast.gbit = 90;
        expect_in_any_order(slow, fast, UNEVEN, "skipped");
    }
}

static void expect_place(const char *commands, const char *place)
{
    assert_says(runs(slow, (struct run){.before = commands, .gbit = 90}), UNEVEN,
                nml_phrase_of("The faster run reached 90.0 Gbit/s (%s).", place).text);
}

TEST(the_commands_say_where_each_end_ran)
{
    expect_place("a$ numactl -N 6 ib_write_bw -d mlx5_1 -x 3\nb$ ib_write_bw -F -s 1048576 a",
                 "server: bound to node 6; client: not bound to a node");
    expect_place(
        "taskset -c 8 ib_write_bw --size 1048576 >log 2>&1 & numactl -N1 ib_write_bw $PEER",
        "server: bound to CPU 8; client: bound to node 1");
    expect_place("$ numalens run --near mlx5_1 -- ib_write_bw --report_gbits 192.0.2.1",
                 "client: bound to the node of mlx5_1");
    expect_place("$ ib_write_bw --numa_node=2 -D 10 # the server", "server: bound to node 2");
    expect_place("ib_write_bw is faster this time", "its command is unknown");
    expect_place("numactl -N 0 ib_write_bw\nnumactl -N 1 ib_write_bw", "its command is unknown");
    assert_says(runs(slow, (struct run){.setting = "TX depth : 128\nNUMA node : 3", .gbit = 90}),
                UNEVEN, "(client: bound to node 3)");
}

TEST(tables_alone_are_compared_by_their_commands)
{
    static const char format[] =
        "$ numactl -N 0 ib_send_bw -d ib0 peer\n" HEADING "65536 1000 40.00 40.00 0.07\n"
        "$ numactl -N 1 ib_send_bw -d ib0 %s peer\n" HEADING "65536 1000 90.00 90.00 0.17\n";

    expect(snapshot_of_paste(format, ""), UNEVEN, "problem device:ib0");
    expect(snapshot_of_paste(format, "-q 4"), UNEVEN, "skipped");
    expect(snapshot_of_paste(format, "--mtu=1024"), UNEVEN, "skipped");
    expect(snapshot_of_paste(format, "-b"), UNEVEN, "skipped");
}

static struct nml_snapshot *both_ends(const char *client_device)
{
    static const char reversed[] = "local address: LID 0x2 QPN 2\nremote address: LID 0x1 QPN 1";
    struct run client = {"b$ ib_write_bw a", .device = client_device, .addresses = reversed};
    struct nml_phrase outputs[2][2];

    for (int node = 0; node < 2; node++) {
        const struct nml_phrase command = nml_phrase_of("a$ numactl -N %d ib_write_bw", node);

        client.gbit = 45 + 45 * node;
        outputs[node][0] = output((struct run){command.text, .gbit = client.gbit});
        outputs[node][1] = output(client);
    }
    return snapshot_of_paste("%s%s%s%s", outputs[0][0].text, outputs[0][1].text, outputs[1][0].text,
                             outputs[1][1].text);
}

TEST(the_outputs_of_both_ends_are_one_run)
{
    struct nml_snapshot *alike = both_ends("mlx5_1");
    struct nml_snapshot *named_apart = both_ends("mlx5_3");

    assert_int_equal(alike->measurements.count, 2);
    assert_says(alike, UNEVEN,
                "90.0 Gbit/s (server: bound to node 1; client: not bound to a node)");
    assert_non_null(find_finding(named_apart, UNEVEN));
    assert_int_equal(named_apart->findings.count, 1);
    nml_snapshot_free(named_apart);
}

TEST(the_nodes_of_numalens_rdma_are_runs)
{
    static const char format[] =
        "'measurements': [{'kind': 'rdma', 'unit': 'GB/s', 'points': ["
        "{'device': 'd', 'test': 'write', 'message_bytes': 65536, 'cpu_node': 0, 'value': %d},"
        "{'device': 'd', 'test': 'write', 'message_bytes': 65536, 'cpu_node': 1, 'value': 12}]}]";

    assert_says(snapshot_of_json(format, 6), UNEVEN, "96.0 Gbit/s (bound to node 1)");
    expect(snapshot_of_json(format, 11), UNEVEN, "passed");
}

TEST(a_fast_run_clears_only_its_own_test)
{
    const struct run on_gpu = {"initializing CUDA", .gbit = 45};

    expect_in_any_order(slow, (struct run){.gbit = 90}, BELOW, "passed");
    expect_in_any_order(slow, (struct run){.title = "Send", .gbit = 90}, BELOW,
                        "problem device:mlx5_1");
    expect_in_any_order(slow, (struct run){.bytes = 64, .gbit = 1}, BELOW, "problem device:mlx5_1");
    assert_says(runs(on_gpu, (struct run){.gbit = 90}), BELOW,
                "the write test on GPU memory; another test reached 90.0 Gbit/s");
}

TEST(only_the_peer_of_a_command_makes_it_loopback)
{
    const struct run prompted = {"[root@localhost ~]# ib_write_bw peer", .gbit = 45};
    const struct run to_itself = {"$ ib_write_bw -d mlx5_1 \\\n127.0.0.1", .gbit = 45};

    expect(runs(prompted, prompted), BELOW, "problem device:mlx5_1");
    expect(runs(to_itself, to_itself), BELOW, "skipped");
}

TEST(warnings_about_the_clock_are_mentioned_only_if_the_run_printed_them)
{
    static const char *const lines[] = {"",
                                        "Conflicting CPU frequency values detected: 1200.000000 != "
                                        "2900.000000. CPU Frequency is not max.\n"};

    for (size_t warned = 0; warned < NML_COUNT(lines); warned++) {
        struct nml_snapshot *snapshot = snapshot_of_paste(
            PORT "RDMA_Write BW Test\nDual-port : OFF Device : mlx5_1\nlocal address: LID 0x1 QPN "
                 "1\nremote address: LID 0x2 QPN 2\n" HEADING "%s65536 1000 45.00 45.00 0.01\n",
            lines[warned]);
        const struct nml_finding *finding = find_finding(snapshot, BELOW);

        assert_non_null(finding);
        assert_int_equal(strstr(finding->remedy, "CPU frequency") != NULL, warned);
        nml_snapshot_free(snapshot);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_are_uneven_only_if_they_differ_widely),
        cmocka_unit_test(runs_with_other_settings_are_not_compared),
        cmocka_unit_test(the_commands_say_where_each_end_ran),
        cmocka_unit_test(tables_alone_are_compared_by_their_commands),
        cmocka_unit_test(the_outputs_of_both_ends_are_one_run),
        cmocka_unit_test(the_nodes_of_numalens_rdma_are_runs),
        cmocka_unit_test(a_fast_run_clears_only_its_own_test),
        cmocka_unit_test(only_the_peer_of_a_command_makes_it_loopback),
        cmocka_unit_test(warnings_about_the_clock_are_mentioned_only_if_the_run_printed_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
