#include "diagnose/diagnose.h"
#include "support/check.h"
#include "support/server.h"
#include "support/verdict.h"

#define WITHOUT "node-without-memory"
#define UNEVEN "node-memory-uneven"
#define SLOW "node-bandwidth-uneven"

static struct nml_snapshot *four_nodes(double a, double b, double c, double d)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 4, 4, 16, true});

    server_set_gib(server, (double[]){a, b, c, d});
    return server;
}

static struct nml_measurement *add_local(struct nml_snapshot *server, double first, double rest)
{
    struct nml_measurement *matrix = server_add_measurement(server, NML_BANDWIDTH_MATRIX);

    for (int node = 0; node < 4; node++) {
        server_add_cell(matrix, node, node, node == 0 ? first : rest)->threads = 4;
    }
    return matrix;
}

/* Node 0 is a third slower, and a rerun of each figure may be off by margin. */
static struct nml_snapshot *in_rounds(enum nml_measurement_kind kind, double margin)
{
    struct nml_snapshot *server = four_nodes(64, 64, 64, 64);
    struct nml_measurement *matrix = add_local(server, kind == NML_LATENCY_MATRIX ? 133 : 75, 100);

    matrix->kind = kind;
    NML_FOR_EACH (point, matrix->points) {
        point->rounds = 3;
        point->low = point->value * exp(-margin);
        point->high = point->value * exp(margin);
    }
    return server;
}

TEST(a_gap_that_noise_could_explain_is_neither_a_finding_nor_a_pass)
{
    expect(in_rounds(NML_BANDWIDTH_MATRIX, 0.2), SLOW, "advice node:0");
    expect(in_rounds(NML_BANDWIDTH_MATRIX, 0.3), SLOW, "skipped");
    expect(in_rounds(NML_LATENCY_MATRIX, 0.2), "node-latency-uneven", "advice node:0");
    expect(in_rounds(NML_LATENCY_MATRIX, 0.3), "node-latency-uneven", "skipped");
}

TEST(only_a_node_with_cpus_must_have_memory)
{
    struct nml_snapshot *empty_slot = four_nodes(64, 64, 64, 0);
    struct nml_snapshot *threadripper = four_nodes(64, 0, 64, 0);

    empty_slot->machine.cpus =
        nml_idset_minus(&empty_slot->machine.cpus, &empty_slot->machine.nodes.items[3].cpus);
    empty_slot->machine.nodes.items[3].cpus = ids("");
    expect(empty_slot, WITHOUT, "passed");
    expect(four_nodes(0, 64, 0, 64), WITHOUT, "problem node:0,2");
    expect(four_nodes(-1, -1, -1, -1), WITHOUT, "skipped");
    assert_ok(nml_string_set(&threadripper->machine.model, "Threadripper 2990WX"));
    expect(threadripper, WITHOUT, "note node:1,3");
}

TEST(the_cost_of_no_memory_uses_reliable_points)
{
    struct nml_snapshot *server = four_nodes(0, 64, 64, 128);
    struct nml_measurement *latency = server_add_measurement(server, NML_LATENCY_MATRIX);
    const struct nml_finding *finding;

    server_add_cell(latency, 0, 1, 192);
    server_add_cell(latency, 0, 2, 300);
    server_add_cell(latency, 1, 1, 143);
    server_add_cell(latency, 2, 2, 159);
    server_add_cell(latency, 3, 3, 900)->disturbed = true;
    finding = find_finding(server, WITHOUT);
    REQUIRE(finding);
    assert_contains(finding->cost,
                    "192 ns for their nearest memory; CPUs with local memory wait 143-159 ns");
    assert_contains(finding->remedy, "--nodes 3 ");
    latency->conditions.pattern = NML_PATTERN_SEQUENTIAL;
    finding = find_finding(server, WITHOUT);
    REQUIRE(finding);
    assert_contains(finding->cost, "Calculated: 8 of the 32 CPUs");
    nml_snapshot_free(server);
}

TEST(a_missing_dimm_is_more_than_the_kernel_reserves)
{
    expect(four_nodes(62.3, 126, 126, 63), UNEVEN, "problem node:0,3");
    assert_says(four_nodes(63, 126, 126, 63), UNEVEN,
                "Nodes 0 and 3 have 63.0 GiB of memory each; nodes 1 and 2 have 126 GiB each\n");
    assert_says(four_nodes(0, 0, 126, 63), UNEVEN,
                "Node 3 has 63.0 GiB of memory; node 2 has 126 GiB\n");
    expect(four_nodes(252, 236.3, 252, 252), UNEVEN, "problem node:1");
    expect(four_nodes(0.45, 0.98, 0.92, 0.49), UNEVEN, "problem node:0,3");
    expect(four_nodes(122, 126, 126, 125), UNEVEN, "passed");
    expect(four_nodes(13.2, 15.7, 15.7, 15.7), UNEVEN, "passed");
    expect(four_nodes(0.43, 0.49, 0.49, 0.45), UNEVEN, "passed");
    expect(four_nodes(0, 64, 0, 64), UNEVEN, "passed");
}

TEST(only_comparable_nodes_are_compared)
{
    struct nml_snapshot *cxl = four_nodes(64, 64, 64, 512);
    struct nml_snapshot *hbm = four_nodes(64, 64, 64, 16);
    struct nml_snapshot *limited = four_nodes(64, 64, 64, 16);

    cxl->machine.nodes.items[3].cpus = ids("");
    expect(cxl, UNEVEN, "passed");
    assert_ok(nml_string_set(&hbm->machine.nodes.items[3].memory_kind, "HBM"));
    expect(hbm, UNEVEN, "passed");
    server_set_command_line(limited, "mem=208G");
    expect(limited, UNEVEN, "skipped");
}

TEST(a_slow_node_is_a_problem_if_it_is_also_smaller)
{
    static const struct {
        double gib;
        double gbs;
        const char *verdict;
    } cases[] = {{64, 84, "advice node:0"}, {32, 84, "problem node:0"}, {32, 86, "passed"}};

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        struct nml_snapshot *server = four_nodes(cases[i].gib, 64, 64, 64);

        add_local(server, cases[i].gbs, 100);
        expect(server, SLOW, cases[i].verdict);
    }
    expect(four_nodes(64, 64, 64, 64), SLOW, "skipped");
}

TEST(doubtful_figures_support_no_finding)
{
    for (int doubt = 0; doubt < 6; doubt++) {
        struct nml_snapshot *server = four_nodes(64, 64, 64, 64);
        struct nml_measurement *matrix = add_local(server, 50, 100);
        struct nml_point *slow = matrix->points.items;

        slow->disturbed = doubt == 0;
        slow->undersized = doubt == 1;
        slow->threads = doubt == 2 ? 2 : 4;
        slow->high = doubt == 3 ? 100 : 51;
        matrix->conditions.host_busy = nml_tristate_of(doubt == 4);
        matrix->conditions.placement_verified = nml_tristate_of(doubt != 5);
        expect(server, SLOW, doubt < 3 ? "passed" : "skipped");
    }
}

struct run {
    double first_gbs;
    double rest_gbs;
    enum nml_traffic traffic;
    int64_t size_bytes;
    bool disturbed;
};

static void expect_in_every_order(const struct run runs[3], const char *verdict)
{
    static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                    {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

    for (size_t order = 0; order < NML_COUNT(orders); order++) {
        struct nml_snapshot *server = four_nodes(64, 64, 64, 64);

        for (int i = 0; i < 3; i++) {
            const struct run *run = &runs[orders[order][i]];
            struct nml_measurement *matrix = add_local(server, run->first_gbs, run->rest_gbs);

            matrix->conditions.traffic = run->traffic;
            NML_FOR_EACH (point, matrix->points) {
                point->size_bytes = run->size_bytes;
                point->disturbed = run->disturbed;
            }
        }
        expect(server, SLOW, verdict);
    }
}

TEST(every_run_is_weighed)
{
    const struct run even = {100, 100, NML_TRAFFIC_READ, NML_GIB, false};
    const struct run uneven = {50, 100, NML_TRAFFIC_READ, NML_GIB, false};
    const struct run all_slowed = {40, 40, NML_TRAFFIC_READ, NML_GIB, false};
    const struct run disturbed = {100, 100, NML_TRAFFIC_READ, NML_GIB, true};
    const struct run writing = {90, 90, NML_TRAFFIC_WRITE, NML_GIB, false};
    const struct run cached = {400, 400, NML_TRAFFIC_READ, NML_MIB, false};

    expect_in_every_order((struct run[]){uneven, even, writing}, "note node:0");
    expect_in_every_order((struct run[]){all_slowed, even, writing}, "passed");
    expect_in_every_order((struct run[]){uneven, writing, cached}, "advice node:0");
    expect_in_every_order((struct run[]){uneven, disturbed, all_slowed}, "advice node:0");
}

TEST(a_cost_comes_from_the_best_run)
{
    for (int best = 0; best < 2; best++) {
        struct nml_snapshot *server = four_nodes(32, 64, 64, 64);

        for (int run = 0; run < 2; run++) {
            add_local(server, run == best ? 50 : 20, 100);
        }
        assert_says(server, UNEVEN, "50.0 GB/s on a smaller node");
    }
}

TEST(stream_runs_on_single_nodes_are_compared)
{
    static const char format[] =
        "available: 2 nodes (0-1)\nnode 0 cpus: 0 1\nnode 0 size: 8000 MB\n"
        "node 1 cpus: 2 3\nnode 1 size: 8000 MB\n"
        "$ numactl -N 0 -m 0 ./stream\nTriad: 90000.0 0.1 0.1 0.1\n"
        "$ %s ./stream\nTriad: 45000.0 0.2 0.2 0.2\n%s";

    expect(snapshot_of_paste(format, "numactl -N 1", ""), SLOW, "advice node:1");
    expect(snapshot_of_paste(format, "numactl -N 1 -m 0", ""), SLOW, "skipped");
    expect(snapshot_of_paste(format, "numactl -N 1 -i all", ""), SLOW, "skipped");
    expect(snapshot_of_paste(format, "OMP_NUM_THREADS=1 numactl -N 1", ""), SLOW, "skipped");
    expect(snapshot_of_paste(format, "numactl -N 1", "Failed Validation\n"), SLOW, "skipped");
}

TEST(an_l3_is_split_only_if_a_node_has_several)
{
    expect(server_new((struct server_shape){2, 2, 16, 48, true}), "split-l3", "note node:0-1");
    expect(server_new((struct server_shape){2, 2, 2, 48, true}), "split-l3", "passed");
    expect(server_new((struct server_shape){2, 8, 2, 48, true}), "split-l3", "passed");
}

TEST(the_worst_comes_first_and_can_be_ignored)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 2, 16, 48, true});

    server_set_processor(server, "HygonGenuine", 0x18, 1);
    server_set_gib(server, (double[]){64, 0});
    assert_ok(nml_diagnose(server));
    assert_int_equal(server->findings.count, 3);
    assert_string_equal(server->findings.items[0].id, WITHOUT);
    nml_ignore_findings(server, WITHOUT ":node:0");
    assert_int_equal(server->findings.count, 3);
    nml_ignore_findings(server, WITHOUT ":node:1");
    nml_ignore_findings(server, "split-l3");
    assert_int_equal(server->findings.count, 1);
    assert_string_equal(server->findings.items[0].id, "numa-interleaved");
    nml_snapshot_free(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gap_that_noise_could_explain_is_neither_a_finding_nor_a_pass),
        cmocka_unit_test(only_a_node_with_cpus_must_have_memory),
        cmocka_unit_test(the_cost_of_no_memory_uses_reliable_points),
        cmocka_unit_test(a_missing_dimm_is_more_than_the_kernel_reserves),
        cmocka_unit_test(only_comparable_nodes_are_compared),
        cmocka_unit_test(a_slow_node_is_a_problem_if_it_is_also_smaller),
        cmocka_unit_test(doubtful_figures_support_no_finding),
        cmocka_unit_test(every_run_is_weighed),
        cmocka_unit_test(a_cost_comes_from_the_best_run),
        cmocka_unit_test(stream_runs_on_single_nodes_are_compared),
        cmocka_unit_test(an_l3_is_split_only_if_a_node_has_several),
        cmocka_unit_test(the_worst_comes_first_and_can_be_ignored),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
