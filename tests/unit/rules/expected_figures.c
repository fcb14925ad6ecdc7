/* What the rules on figures must report, and what they must excuse. */
#include "diagnose/diagnose.h"
#include "hardware/expected.h"
#include "support/check.h"
#include "support/server.h"
#include "support/simulator.h"
#include "support/verdict.h"
#include "view/view.h"

#define BANDWIDTH "bandwidth-below-expected"
#define LATENCY "latency-above-expected"
#define UNEVEN "node-latency-uneven"

#define GENOA "AMD EPYC 9654 96-Core Processor"
#define SKYLAKE "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz"
#define READS "Measuring Memory Bandwidths between nodes within system\n"
#define IDLE "Measuring idle latencies for random access (in ns)...\n"
#define TRIAD "Function Best Rate MB/s Avg time Min time Max time\nTriad: "

struct shape {
    const char *model;
    int sockets;
    int nodes;
    /* Totals. */
    int cores;
    int l3_groups;
};

static const struct shape genoa = {GENOA, 2, 2, 192, 24};
static const struct shape skylake = {SKYLAKE, 2, 2, 40, 2};

static struct nml_snapshot *machine(struct shape shape, const char *more)
{
    const int in_node = shape.cores / shape.nodes;
    struct nml_text nodes = {0};
    struct nml_snapshot *snapshot;

    for (int node = 0; node < shape.nodes; node++) {
        nml_text_printf(&nodes, "NUMA node%d CPU(s): %d-%d\n", node, node * in_node,
                        (node + 1) * in_node - 1);
    }
    snapshot = snapshot_of_paste(
        "CPU(s): %d\nModel name: %s\nThread(s) per core: 1\nCore(s) per socket: %d\nSocket(s): %d\n"
        "L3: %d MiB (%d instances)\nNUMA node(s): %d\n%s%s",
        shape.cores, shape.model, shape.cores / shape.sockets, shape.sockets, 32 * shape.l3_groups,
        shape.l3_groups, shape.nodes, nml_text_string(&nodes), more);
    nml_text_release(&nodes);
    return snapshot;
}

/* The cells are in rows. */
static struct nml_phrase two_nodes(const char *title, double a, double b, double c, double d)
{
    return nml_phrase_of("%sNuma node 0 1\n0 %.1f %.1f\n1 %.1f %.1f\n", title, a, b, c, d);
}

static struct nml_snapshot *reading(struct shape shape, double gbs)
{
    return machine(shape, two_nodes(READS, 1e3 * gbs, 500 * gbs, 500 * gbs, 1e3 * gbs).text);
}

static struct nml_snapshot *waiting(struct shape shape, double ns)
{
    return machine(shape, two_nodes(IDLE, ns, 1.8 * ns, 1.8 * ns, ns).text);
}

static struct nml_snapshot *with_dimms(struct nml_snapshot *snapshot, int channels, int mts)
{
    for (int i = 0; i < 2 * channels; i++) {
        struct nml_dimm *dimm = nml_record_add(&nml_dimm_schema, &snapshot->machine.dimms);

        assert_non_null(dimm);
        assert_ok(nml_string_set(&dimm->channel, nml_phrase_of("%c", 'A' + i % channels).text));
        dimm->socket = i / channels;
        dimm->size_bytes = INT64_C(32) << 30;
        dimm->speed_mts = dimm->rated_mts = mts;
    }
    snapshot->machine.dimms_listed = NML_ALL_SLOTS;
    return snapshot;
}

static void assert_shows(struct nml_snapshot *snapshot, const char *part)
{
    struct nml_text page = {0};

    NML_FOR_EACH (run, snapshot->measurements) {
        nml_mark_expected(&snapshot->machine, run);
        nml_view_measurement(&(struct nml_page){&page, {.width = 120}}, &snapshot->machine, run);
    }
    assert_contains(page.data, part);
    nml_text_release(&page);
    nml_snapshot_free(snapshot);
}

TEST(a_figure_is_shown_with_its_share_and_the_healthy_range)
{
    assert_shows(reading(genoa, 31), "31.0 GB/s, 7 % of 461; healthy: 77 to 80 %");
    assert_shows(waiting(genoa, 110), "110 ns; healthy: 106 to 113 ns");
    assert_shows(waiting(genoa, 110), "Other socket: 198 ns; healthy: 201 to 215 ns");
    assert_shows(waiting(skylake, 90), "healthy: 71 to 81 ns; abnormal above 120 ns");
    assert_shows(reading(genoa, 270), "healthy: 77 to 80 %; abnormal below 45 %");
    assert_shows(reading((struct shape){GENOA, 1, 2, 96, 12}, 180), "78 % of 230");
    /* The third node is CXL. */
    assert_shows(snapshot_of_paste("Model name: " GENOA "\nSocket(s): 2\n" READS "Numa node 0 1 2\n"
                                   "0 360000.0 90000.0 17000.0\n1 90000.0 360000.0 17000.0\n"),
                 "78 % of 461");
    assert_shows(with_dimms(reading(genoa, 180), 6, 4800), "78 % of 230");
    assert_shows(reading((struct shape){SKYLAKE, 2, 2, 8, 2}, 45), "estimated for 4 cores");
    assert_shows(reading((struct shape){"Hygon C86 7380", 2, 2, 64, 16}, 120), "59 % of 205\n");
    assert_shows(waiting((struct shape){"Itanium", 2, 2, 8, 2}, 90), "No figures of healthy");
    assert_shows(snapshot_of_paste("%s", two_nodes(IDLE, 90, 140, 140, 90).text), "add lscpu");
}

TEST(low_bandwidth_names_the_cause_that_is_left)
{
    expect(reading(genoa, 355), BANDWIDTH, "passed");
    expect(reading(genoa, 180), BANDWIDTH, "problem machine");
    expect(machine(genoa, two_nodes(READS, 355e3, 1e5, 1e5, 9e4).text), BANDWIDTH,
           "problem node:1");
    assert_says(reading(genoa, 180), BANDWIDTH, "about 6 of a socket's 12 channels");
    assert_says(reading(genoa, 180), BANDWIDTH, "dmidecode");
    assert_says(with_dimms(reading(genoa, 180), 12, 4800), BANDWIDTH, "mirroring");
    assert_says(machine(skylake, two_nodes(READS, 11e4, 9e3, 9e3, 11e4).text), BANDWIDTH, "UPI");
}

TEST(memory_that_is_slower_by_design_is_excused)
{
    /* Two DIMMs in each channel; few channels; few CCDs; few cores; NPS2. */
    expect(with_dimms(reading(genoa, 0.77 * 346), 12, 3600), BANDWIDTH, "passed");
    expect(with_dimms(reading(genoa, 180), 6, 4800), BANDWIDTH, "passed");
    expect(reading((struct shape){"AMD EPYC 9115 16-Core", 2, 2, 32, 4}, 120), BANDWIDTH, "passed");
    expect(reading((struct shape){SKYLAKE, 2, 2, 8, 2}, 45), BANDWIDTH, "passed");
    expect(reading((struct shape){GENOA, 1, 2, 96, 12}, 180), BANDWIDTH, "passed");
}

TEST(a_link_between_epycs_is_judged_only_when_it_is_crippled)
{
    assert_says(machine(genoa, two_nodes(READS, 360e3, 9e3, 9e3, 360e3).text), BANDWIDTH, "xGMI");
    expect(machine(genoa, two_nodes(READS, 360e3, 60e3, 60e3, 360e3).text), BANDWIDTH, "passed");
}

TEST(what_cannot_be_judged_is_skipped)
{
    struct nml_snapshot *busy = reading(genoa, 31);
    struct nml_snapshot *guest = reading(genoa, 31);
    struct nml_snapshot *optane = with_dimms(reading(skylake, 20), 6, 2666);

    busy->measurements.items->conditions.host_busy = NML_YES;
    guest->machine.virtual_machine = NML_YES;
    optane->machine.dimms.items->persistent = true;
    expect(busy, BANDWIDTH, "skipped");
    expect(guest, BANDWIDTH, "skipped");
    expect(optane, BANDWIDTH, "skipped");
    expect(reading((struct shape){"Itanium", 2, 2, 8, 2}, 1), BANDWIDTH, "skipped");
    expect(waiting((struct shape){"Itanium", 2, 2, 8, 2}, 900), LATENCY, "skipped");
    /* Slow DIMMs, or a third of the channels empty. */
    expect(reading(genoa, 0.77 * 346), BANDWIDTH, "skipped");
    /* A cache's figure; one node of two; hidden sockets. */
    expect(reading(skylake, 400), BANDWIDTH, "skipped");
    expect(machine(genoa, READS "Numa node 0 1\n0 355000.0 100000.0\n"), BANDWIDTH, "skipped");
    expect(machine((struct shape){GENOA, 2, 1, 192, 24}, IDLE "Numa node 0\n0 220.0\n"), LATENCY,
           "skipped");
}

TEST(without_the_sockets_only_a_figure_that_is_certain_counts)
{

    expect(
        snapshot_of_paste("Model name: " GENOA "\n%s", two_nodes(READS, 31e3, 2e4, 2e4, 31e3).text),
        BANDWIDTH, "problem machine");
    expect(
        snapshot_of_paste("Model name: " GENOA "\n%s", two_nodes(READS, 18e4, 9e4, 9e4, 18e4).text),
        BANDWIDTH, "skipped");
    expect(
        snapshot_of_paste("Model name: " GENOA "\n%s", two_nodes(READS, 36e4, 9e4, 9e4, 36e4).text),
        BANDWIDTH, "passed");
}

TEST(the_method_of_a_bandwidth_test_is_allowed_for)
{
    static const struct {
        const char *paste;
        const char *verdict;
    } runs[] = {
        {"$ ./stream\nNumber of Threads counted = 40\n" TRIAD "150000.0 1 1 1\n", "passed"},
        {"$ ./stream\nNumber of Threads counted = 40\n" TRIAD "60000.0 1 1 1\n", "problem machine"},
        {"$ ./stream\nNumber of Threads counted = 2\n" TRIAD "22000.0 1 1 1\n", "skipped"},
        /* The threads may all be on one socket. */
        {"$ ./stream\nNumber of Threads counted = 20\n" TRIAD "75000.0 1 1 1\n", "skipped"},
        {TRIAD "11000.0 1 1 1\n", "skipped"},
        {"$ numactl -N 0 -m 1 ./stream\nNumber of Threads counted = 20\n" TRIAD "20000.0 1 1 1\n",
         "skipped"},
        {"$ numactl -i all ./stream\nNumber of Threads counted = 40\n" TRIAD "60000.0 1 1 1\n",
         "skipped"},
        {"$ numactl -N 1 ./stream\nNumber of Threads counted = 20\n" TRIAD "20000.0 1 1 1\n",
         "problem node:1"},
        {"Measuring Peak Injection Memory Bandwidths\nALL Reads : 40000.0\n", "problem machine"},
        {"Command line parameters: --peak_injection_bandwidth -k1-3\nALL Reads : 40000.0\n",
         "skipped"},
    };

    for (size_t i = 0; i < NML_COUNT(runs); i++) {
        expect(machine(skylake, runs[i].paste), BANDWIDTH, runs[i].verdict);
    }
}

TEST(latency_is_held_against_its_line)
{
    expect(waiting(skylake, 110), LATENCY, "passed");
    expect(waiting(skylake, 125), LATENCY, "problem machine");
    expect(waiting(genoa, 150), LATENCY, "passed");
    /* With one node a socket, its dies are interleaved. */
    expect(waiting((struct shape){"Hygon C86 7280", 2, 2, 64, 16}, 184), LATENCY, "passed");
    expect(waiting((struct shape){"Hygon C86 5280", 1, 2, 16, 4}, 184), LATENCY, "problem machine");
    expect(waiting(genoa, 173), LATENCY, "problem machine");
    assert_says(machine(skylake, two_nodes(IDLE, 107, 107, 107, 107).text), LATENCY, "interleaved");
    assert_says(machine(skylake, two_nodes(IDLE, 80, 330, 330, 80).text), LATENCY, "slow link");
    /* A node without CPUs is CXL or HBM. */
    expect(snapshot_of_paste("Model name: " GENOA "\n" IDLE "Numa node 0 1\n0 110.0 479.0\n"),
           LATENCY, "passed");
}

TEST(the_method_of_a_latency_test_is_allowed_for)
{
    static const struct {
        const char *paste;
        const char *verdict;
    } runs[] = {
        {"$ ./lat_mem_rd -t 128M\n64.00000 70.000\n128.00000 135.000\n", "problem machine"},
        {"$ numactl -C 0 -m 1 ./lat_mem_rd -t 128M\n64.00000 70.000\n128.00000 135.000\n",
         "skipped"},
        /* Without the command, the memory may be the other socket's. */
        {"Random load latency\n64.00000 70.000\n128.00000 135.000\n", "skipped"},
        {"$ ./lat_mem_rd -t 512M\n256.00000 120.000\n512.00000 128.000\n", "passed"},
        {"$ ./lat_mem_rd -t 4096M\n512.00000 90.000\n4096.00000 170.000\n", "passed"},
        {"$ ./lat_mem_rd -t 16M\n8.00000 20.000\n16.00000 22.000\n", "skipped"},
        {"$ ./lat_mem_rd 512M\n256.00000 9.000\n512.00000 9.000\n", "skipped"},
        {"Command line parameters: --idle_latency -c0 -j1\n"
         "Each iteration took 330.0 core clocks ( 138.0 ns)\n",
         "skipped"},
        {"Measuring Loaded Latencies\n00000 250.00 220000.0\n20000 140.00 1500.0\n",
         "problem machine"},
        {"Measuring Loaded Latencies\n00000 250.00 220000.0\n", "skipped"},
    };

    for (size_t i = 0; i < NML_COUNT(runs); i++) {
        expect(machine(skylake, runs[i].paste), LATENCY, runs[i].verdict);
    }
}

TEST(an_uneven_latency_is_traced_to_the_cores_or_the_memory)
{
    const struct nml_phrase cores = two_nodes(IDLE, 150, 250, 205, 104);

    expect(machine(genoa, cores.text), UNEVEN, "advice node:0");
    expect(snapshot_of_paste("%s", cores.text), UNEVEN, "advice node:0");
    assert_says(machine(genoa, cores.text), UNEVEN, "the DIMMs are not the cause");
    assert_says(machine(genoa, two_nodes(IDLE, 150, 205, 250, 104).text), UNEVEN, "slower DIMMs");
    expect(machine(genoa, two_nodes(IDLE, 143, 250, 250, 159).text), UNEVEN, "passed");
    expect(machine(genoa, ""), UNEVEN, "skipped");
}

/* A simulated core reads 4 GB/s, which is too little for a Xeon. */
TEST(our_own_measurements_are_marked_and_judged)
{
    static const struct {
        double node_gbs;
        const char *cpus;
        double healthy_gbs;
        bool abnormal;
    } runs[] = {
        {110, "0-111", 102.4, false}, {40, "0-111", 102.4, true}, {110, "0-1,28-29", 22, true}};

    for (size_t i = 0; i < NML_COUNT(runs); i++) {
        struct simulator *simulator =
            simulator_new(server_new((struct server_shape){2, 2, 2, 56, true}));
        const struct nml_point *local;

        assert_ok(nml_string_set(&simulator->server->machine.model, SKYLAKE));
        simulator->group_gbs = simulator->node_gbs = runs[i].node_gbs;
        simulator->request.cpus = ids(runs[i].cpus);
        assert_ok(simulator_run_one(simulator, NML_BANDWIDTH_MATRIX));
        local = simulator_result(simulator, NML_BANDWIDTH_MATRIX)->points.items;
        assert_near(local->peak_gbs, 128, 0.1);
        assert_near(local->healthy_low, runs[i].healthy_gbs, 0.1);
        assert_int_equal(simulator_finding(simulator, BANDWIDTH) != NULL, runs[i].abnormal);
        simulator_free(simulator);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_figure_is_shown_with_its_share_and_the_healthy_range),
        cmocka_unit_test(low_bandwidth_names_the_cause_that_is_left),
        cmocka_unit_test(memory_that_is_slower_by_design_is_excused),
        cmocka_unit_test(a_link_between_epycs_is_judged_only_when_it_is_crippled),
        cmocka_unit_test(what_cannot_be_judged_is_skipped),
        cmocka_unit_test(without_the_sockets_only_a_figure_that_is_certain_counts),
        cmocka_unit_test(the_method_of_a_bandwidth_test_is_allowed_for),
        cmocka_unit_test(latency_is_held_against_its_line),
        cmocka_unit_test(the_method_of_a_latency_test_is_allowed_for),
        cmocka_unit_test(our_own_measurements_are_marked_and_judged),
        cmocka_unit_test(an_uneven_latency_is_traced_to_the_cores_or_the_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
