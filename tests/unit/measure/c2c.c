#include <stdio.h>

#include "support/check.h"
#include "support/server.h"
#include "support/simulator.h"

#define CONTRADICTED "topology-contradicted"

static const struct server_shape cpus_256 = {2, 8, 16, 128, true};

static const struct nml_groups *measure(struct simulator *simulator, bool all_pairs)
{
    simulator->request.all_pairs = all_pairs;
    assert_ok(simulator_run_one(simulator, NML_C2C));
    return &simulator_result(simulator, NML_C2C)->clusters;
}

/* 25 ns within each block of `run` CPUs, and 110 ns otherwise. */
static double *blocks(size_t cpus, size_t run)
{
    double *ns = calloc(cpus * cpus, sizeof(*ns));

    REQUIRE(ns);
    for (size_t i = 0; i < cpus * cpus; i++) {
        ns[i] = (i / cpus / run == i % cpus / run ? 25 : 110) + (double)(i % 3);
    }
    return ns;
}

TEST(a_sample_has_every_class_and_every_l3_group)
{
    struct simulator *simulator = simulator_new(server_new(cpus_256));
    const struct nml_groups *clusters = measure(simulator, false);
    unsigned classes = 0;

    NML_FOR_EACH (point, simulator_result(simulator, NML_C2C)->points) {
        classes |= 1U << nml_relation_of(&simulator->places[point->cpu_a],
                                         &simulator->places[point->cpu_b]);
    }
    assert_int_equal(classes, (1U << NML_UNRELATED) - 1);
    assert_int_equal(clusters->count, 16);
    assert_ids(&clusters->items[15].cpus, "120,127");
    assert_null(simulator_finding(simulator, CONTRADICTED));
    assert_true(nml_strings_contain(&simulator->server->passed_checks, CONTRADICTED));
    simulator_free(simulator);
}

TEST(all_pairs_of_256_cpus_take_a_minute)
{
    struct simulator *simulator = simulator_new(server_new(cpus_256));

    assert_int_equal(measure(simulator, true)->count, 16);
    assert_int_equal(simulator_result(simulator, NML_C2C)->points.count, 256 * 255 / 2);
    assert_true(simulator->now_ns <= 60 * NML_SECOND);
    simulator_free(simulator);
}

TEST(outliers_neither_join_nor_invent_clusters)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){1, 1, 4, 32, false}));
    double *ns = blocks(32, 8);

    ns[31 * 32 + 1] = 26;
    ns[3 * 32 + 2] = 400;
    simulator->pair_ns = ns;
    assert_int_equal(measure(simulator, true)->count, 4);
    free(ns);
    simulator->pair_ns = ns = blocks(32, 32);
    for (size_t cpu = 0; cpu < 31; cpu++) {
        ns[(size_t)31 * 32 + cpu] = 60;
    }
    assert_int_equal(measure(simulator, true)->count, 0);
    simulator_free(simulator);
    free(ns);
}

static void expect_verdict(int claimed_groups, size_t real_run, const char *evidence)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){1, 1, claimed_groups, 32, false}));
    double *ns = blocks(32, real_run);
    const struct nml_finding *finding;

    simulator->pair_ns = ns;
    measure(simulator, false);
    finding = simulator_finding(simulator, CONTRADICTED);
    if (evidence) {
        REQUIRE(finding);
        assert_contains(finding->evidence.items[0], evidence);
    } else {
        assert_null(finding);
    }
    simulator_free(simulator);
    free(ns);
}

TEST(reported_l3_groups_are_compared_with_the_clusters)
{
    expect_verdict(4, 8, NULL);
    expect_verdict(1, 32, NULL);
    expect_verdict(1, 8, "in one L3 group were measured in different clusters");
    expect_verdict(8, 8, "in different L3 groups were measured in one cluster");
}

TEST(two_vcpus_that_move_or_are_too_far_apart_contradict_the_topology)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){1, 1, 1, 2, false}));
    const struct nml_finding *finding;

    simulator->server->machine.virtual_machine = NML_YES;
    simulator->move_ns = 130 * NML_MS;
    measure(simulator, false);
    finding = simulator_finding(simulator, CONTRADICTED);
    REQUIRE(finding);
    assert_contains(finding->evidence.items[0], "24.0-96.0 ns");
    nml_records_clear(&nml_measurement_schema, &simulator->server->measurements);
    measure(simulator, false);
    assert_null(simulator_finding(simulator, CONTRADICTED));
    server_set_processor(simulator->server, "AuthenticAMD", 0x19, 1);
    assert_non_null(simulator_finding(simulator, CONTRADICTED));
    nml_records_clear(&nml_measurement_schema, &simulator->server->measurements);
    simulator->disturbed_in_ten = 10;
    measure(simulator, false);
    assert_null(simulator_finding(simulator, CONTRADICTED));
    simulator_free(simulator);
}

/* core-to-core-latency's CSV: a row for each CPU, of which only the lower triangle is filled. */
static double *read_matrix(const char *name, size_t cpus)
{
    const char *corpus = getenv("NUMALENS_CORPUS");
    FILE *file =
        fopen(nml_phrase_of("%s/c2c/%s.csv", corpus ? corpus : DEFAULT_CORPUS, name).text, "r");
    double *ns = file ? calloc(cpus * cpus, sizeof(*ns)) : NULL;
    char *line = NULL;
    size_t capacity = 0;

    for (size_t row = 0; ns && row < cpus && getline(&line, &capacity, file) > 0; row++) {
        char *cursor = line;

        for (size_t column = 0; column < row; column++, cursor++) {
            ns[row * cpus + column] = strtod(cursor, &cursor);
        }
    }
    free(line);
    if (file) {
        fclose(file);
    }
    return ns;
}

TEST(real_machines_show_their_l3_groups_and_no_others)
{
    static const struct {
        const char *name;
        const char *vendor;
        struct server_shape shape;
    } machines[] = {
        {"epyc7742-2s-rome", "AuthenticAMD", {2, 2, 32, 128, true}},
        {"epyc7r13-milan", "AuthenticAMD", {2, 2, 12, 96, true}},
        {"ryzen5950x", "AuthenticAMD", {1, 1, 2, 16, true}},
        {"threadripper1950x", "AuthenticAMD", {1, 1, 4, 16, true}},
        {"xeon6242-2s", "GenuineIntel", {2, 2, 2, 32, true}},
        {"kunpeng920", NULL, {1, 2, 2, 64, false}},
        {"graviton3", NULL, {1, 1, 1, 64, false}},
        {"core-i9-12900k-hybrid", "GenuineIntel", {1, 1, 1, 24, false}},
    };

    for (size_t i = 0; i < 2 * NML_COUNT(machines); i++) {
        const struct server_shape shape = machines[i / 2].shape;
        double *ns = read_matrix(machines[i / 2].name, (size_t)shape.cores << shape.smt);
        struct simulator *simulator;
        const struct nml_groups *clusters;

        if (!ns) {
            print_message("skipped: no c2c matrices; NUMALENS_CORPUS names their place\n");
            skip();
        }
        print_message("%s, %s\n", machines[i / 2].name, i % 2 ? "all pairs" : "a sample");
        simulator = simulator_new(server_new(shape));
        simulator->pair_ns = ns;
        server_set_processor(simulator->server, machines[i / 2].vendor, 0x19, 1);
        clusters = measure(simulator, i % 2);
        assert_int_equal(clusters->count, shape.l3_groups > 1 ? shape.l3_groups : 0);
        for (size_t j = 0; j < clusters->count; j++) {
            assert_true(nml_idset_includes(&simulator->server->machine.l3_groups.items[j].cpus,
                                           &clusters->items[j].cpus));
        }
        assert_null(simulator_finding(simulator, CONTRADICTED));
        simulator_free(simulator);
        free(ns);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_has_every_class_and_every_l3_group),
        cmocka_unit_test(all_pairs_of_256_cpus_take_a_minute),
        cmocka_unit_test(outliers_neither_join_nor_invent_clusters),
        cmocka_unit_test(reported_l3_groups_are_compared_with_the_clusters),
        cmocka_unit_test(two_vcpus_that_move_or_are_too_far_apart_contradict_the_topology),
        cmocka_unit_test(real_machines_show_their_l3_groups_and_no_others),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
