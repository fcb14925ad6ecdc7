#include "analyze/plateaus.h"
#include "support/check.h"
#include "support/server.h"

#define MOST_POINTS 18

static const struct nml_cache_sizes claimed = {{32 * NML_KIB, NML_MIB, 32 * NML_MIB}};

/* Latencies at 4 KiB, 8 KiB and so on, ending in 0; a negative one is disturbed. */
static void expect(const double ns[MOST_POINTS], const struct nml_cache_sizes *caches,
                   const char *expected)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_measurement *sweep = server_add_measurement(snapshot, NML_LATENCY_SWEEP);
    struct nml_phrase found = {{0}};

    sweep->conditions.clock_ghz = 3;
    for (int i = 0; i < MOST_POINTS && ns[i] != 0; i++) {
        struct nml_point *point = server_add_cell(sweep, 0, 0, fabs(ns[i]));

        point->size_bytes = 4 * NML_KIB << i;
        point->disturbed = ns[i] < 0;
    }
    assert_ok(nml_find_plateaus(sweep, caches));
    NML_FOR_EACH (plateau, sweep->plateaus) {
        assert_near(plateau->cycles, 3 * plateau->value, 0.01);
        found = nml_phrase_of("%s%s=%g ", found.text,
                              nml_names_get(&nml_level_names, plateau->level), plateau->value);
    }
    assert_string_equal(found.text, expected);
    nml_snapshot_free(snapshot);
}

static const double plain[MOST_POINTS] = {1,  1,  1,  1,  4,  4,  4,   4,   7,
                                          14, 14, 15, 15, 40, 90, 110, 110, 0};

TEST(each_level_gets_its_name)
{
    expect(plain, &claimed, "L1=1 L2=4 L3=14.5 memory=110 ");
}

TEST(without_cache_sizes_levels_are_named_in_order)
{
    expect(plain, &(struct nml_cache_sizes){{0}}, "L1=1 L2=4 L3=14.5 memory=110 ");
}

TEST(outliers_and_tlb_steps_make_no_level)
{
    expect((double[MOST_POINTS]){1, 2, 1, 1, 4, 4, 5.5, 5.5, 5.5, 14, -60, 14, 14, 40, 90, 110, 110,
                                 0},
           &claimed, "L1=1 L2=4 L3=14 memory=110 ");
}

TEST(a_cache_that_is_only_claimed_gets_no_plateau)
{
    expect(
        (double[MOST_POINTS]){1, 1, 1, 1, 4, 4, 4, 4, 7, 80, 82, 105, 110, 110, 110, 110, 110, 0},
        &claimed, "L1=1 L2=4 memory=110 ");
}

TEST(page_walks_do_not_turn_memory_into_a_cache)
{
    expect((double[MOST_POINTS]){1, 1, 1, 1, 4, 4, 4, 4, 7, 200, 205, 210, 260, 300, 330, 400, 410},
           &claimed, "L1=1 L2=4 memory=410 ");
}

TEST(a_short_sweep_does_not_call_a_cache_memory)
{
    expect((double[MOST_POINTS]){1, 1, 1, 1, 4, 4, 4, 4, 7, 14, 14, 14, 0}, &claimed,
           "L1=1 L2=4 L3=14 ");
    expect((double[MOST_POINTS]){-1, 0}, &claimed, "");
}

TEST(bandwidth_levels_leave_out_the_slopes)
{
    static const double gbs[] = {200, 210, 150, 100, 100, 98, 96, 85,
                                 70,  70,  40,  30,  26,  25, 24, 24};
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_measurement *sweep = server_add_measurement(snapshot, NML_BANDWIDTH_SWEEP);

    for (size_t i = 0; i < NML_COUNT(gbs); i++) {
        server_add_cell(sweep, 0, 0, gbs[i])->size_bytes = 8 * NML_KIB << i;
    }
    assert_ok(nml_find_plateaus(sweep, &claimed));
    assert_int_equal(sweep->plateaus.count, 4);
    for (size_t i = 0; i < 4; i++) {
        assert_near(sweep->plateaus.items[i].value, ((double[]){205, 99, 70, 24})[i], 0);
    }
    nml_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_level_gets_its_name),
        cmocka_unit_test(without_cache_sizes_levels_are_named_in_order),
        cmocka_unit_test(outliers_and_tlb_steps_make_no_level),
        cmocka_unit_test(a_cache_that_is_only_claimed_gets_no_plateau),
        cmocka_unit_test(page_walks_do_not_turn_memory_into_a_cache),
        cmocka_unit_test(a_short_sweep_does_not_call_a_cache_memory),
        cmocka_unit_test(bandwidth_levels_leave_out_the_slopes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
