#include "support/check.h"
#include "support/server.h"
#include "support/simulator.h"

static const struct server_shape two_nodes = {2, 2, 2, 16, true};
static const struct server_shape cpus_256 = {2, 8, 16, 128, true};
static const struct server_shape cpus_1024 = {8, 32, 64, 512, true};

static const struct nml_measurement *latency(const struct simulator *simulator)
{
    return simulator_result(simulator, NML_LATENCY_MATRIX);
}

static const struct nml_measurement *bandwidth(const struct simulator *simulator)
{
    return simulator_result(simulator, NML_BANDWIDTH_MATRIX);
}

static const char *only_warning(const struct simulator *simulator)
{
    assert_int_equal(simulator->server->warnings.count, 1);
    return simulator->server->warnings.items[0];
}

TEST(every_cell_has_the_value_of_its_own_nodes)
{
    struct simulator *simulator = simulator_new(server_new(cpus_256));

    server_set_gib(simulator->server, (double[]){0, 64, 0, 64, 0, 64, 0, 64});
    assert_ok(simulator_run(simulator, nml_measure_quick_set));
    for (size_t i = 0; i < 2; i++) {
        const struct nml_measurement *matrix = i == 0 ? latency(simulator) : bandwidth(simulator);

        assert_int_equal(matrix->points.count, 8 * 4);
        assert_int_equal(matrix->conditions.placement_verified, NML_YES);
        NML_FOR_EACH (point, matrix->points) {
            const double ns = simulator_latency_ns(simulator, point->cpu_node, point->memory_node);

            assert_near(point->value, i == 0 ? ns : 16 * 400 / ns, 0.01);
            assert_true(nml_point_is_reliable(point) && point->memory_node % 2 == 1);
            assert_true(point->size_bytes >= 4 * NML_MIB * (i == 0 ? 33 : 80));
        }
    }
    assert_int_equal(simulator->server->warnings.count, 0);
    simulator_free(simulator);
}

TEST(a_big_server_takes_10_seconds_and_one_buffer)
{
    struct simulator *simulator = simulator_new(server_new(cpus_256));

    assert_ok(simulator_run(simulator, nml_measure_quick_set));
    assert_int_equal(bandwidth(simulator)->points.count, 64);
    assert_false(simulator_result(simulator, NML_C2C)->incomplete);
    assert_true(simulator->now_ns <= 10 * NML_SECOND);
    for (size_t i = 0; i < 64; i++) {
        assert_true(latency(simulator)->points.items[i].rounds >= 2);
        assert_true(bandwidth(simulator)->points.items[i].rounds >= 2);
    }
    assert_int_equal(simulator->most_open_buffers, 1);
    simulator_free(simulator);
}

TEST(a_budget_is_kept_even_at_the_cost_of_points)
{
    struct simulator *simulator = simulator_new(server_new(cpus_1024));

    simulator->request.budget_ns = 5 * NML_SECOND;
    assert_ok(simulator_run_one(simulator, NML_LATENCY_MATRIX));
    assert_true(simulator->now_ns <= 5 * NML_SECOND + NML_MS);
    assert_true(latency(simulator)->incomplete);
    assert_contains(only_warning(simulator), " of 1024 points: the --budget ran out; give a longer "
                                             "one, or measure fewer nodes with --nodes");
    simulator->request.budget_ns = NML_MS;
    assert_int_equal(simulator_run_one(simulator, NML_LATENCY_MATRIX), -ETIME);
    simulator_free(simulator);
}

TEST(a_warning_names_the_test_and_gives_only_advice_that_applies)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){1, 1, 1, 2, false}));

    simulator->request.budget_ns = 300 * NML_MS;
    assert_ok(simulator_run_one(simulator, NML_LATENCY_SWEEP));
    assert_string_equal(only_warning(simulator),
                        nml_phrase_of("the latency sweep measured only %zu of 33 points: the "
                                      "--budget ran out; give a longer one",
                                      simulator_result(simulator, NML_LATENCY_SWEEP)->points.count)
                            .text);
    simulator->request.budget_ns = NML_MS;
    assert_int_equal(simulator_run_one(simulator, NML_LATENCY_MATRIX), -ETIME);
    assert_string_equal(simulator->error.message, "the --budget ran out; give a longer one");
    simulator_free(simulator);
}

TEST(every_set_keeps_its_budget_on_1024_cpus)
{
    nml_experiment *const sets[] = {nml_measure_quick_set, nml_measure_full_set, nml_measure_one};

    for (size_t i = 0; i < NML_COUNT(sets); i++) {
        struct simulator *simulator = simulator_new(server_new(cpus_1024));

        simulator->request.budget_ns = 10 * NML_SECOND;
        simulator->request.kind = NML_C2C;
        simulator->request.all_pairs = sets[i] == nml_measure_one;
        assert_ok(simulator_run(simulator, sets[i]));
        assert_true(simulator->now_ns <= 10 * NML_SECOND + 50 * NML_MS);
        /* None may starve the others. */
        assert_true(simulator->server->measurements.count >= ((size_t[]){3, 8, 1})[i]);
        simulator_free(simulator);
    }
}

TEST(ctrl_c_keeps_what_is_finished)
{
    struct simulator *simulator = simulator_new(server_new(cpus_256));

    simulator->interrupt_ns = 500 * NML_MS;
    assert_int_equal(simulator_run(simulator, nml_measure_quick_set), -EINTR);
    assert_true(simulator->now_ns < 600 * NML_MS);
    assert_int_equal(simulator->server->measurements.count, 1);
    assert_in_range(latency(simulator)->points.count, 1, 63);
    assert_true(latency(simulator)->incomplete);
    simulator_free(simulator);
}

TEST(samples_that_lost_their_cpu_are_dropped_or_flagged)
{
    struct simulator *simulator = simulator_new(server_new(two_nodes));
    const struct nml_point *point;

    simulator->disturbed_in_ten = 8;
    assert_ok(simulator_run_one(simulator, NML_LATENCY_MATRIX));
    point = latency(simulator)->points.items;
    assert_near(point->value, 100, 0.01);
    assert_true(!point->disturbed && point->dropped_samples > point->samples);
    simulator->disturbed_in_ten = 10;
    assert_ok(simulator_run_one(simulator, NML_LATENCY_MATRIX));
    point = latency(simulator)->points.items;
    assert_true(point->disturbed && point->value > 0);
    simulator_free(simulator);
}

TEST(a_busy_host_is_saturated_only_by_force)
{
    struct simulator *simulator = simulator_new(server_new(two_nodes));

    simulator->busy_cpus = 1;
    assert_int_equal(simulator_run_one(simulator, NML_BANDWIDTH_MATRIX), -EBUSY);
    assert_ok(simulator_run(simulator, nml_measure_quick_set));
    assert_int_equal(simulator->server->measurements.count, 2);
    assert_int_equal(simulator->most_threads, 1);
    assert_contains(only_warning(simulator), "the bandwidth matrix was skipped: the host is busy");
    assert_contains(only_warning(simulator), "--force");
    simulator->request.force = true;
    assert_ok(simulator_run_one(simulator, NML_BANDWIDTH_MATRIX));
    assert_int_equal(bandwidth(simulator)->conditions.host_busy, NML_YES);
    simulator_free(simulator);
}

TEST(short_memory_gives_a_flagged_point_or_an_error)
{
    struct simulator *simulator = simulator_new(server_new(two_nodes));

    simulator->room_bytes[1] = 100 * NML_MIB;
    assert_ok(simulator_run_one(simulator, NML_LATENCY_MATRIX));
    NML_FOR_EACH (point, latency(simulator)->points) {
        assert_int_equal(point->undersized, point->memory_node == 1);
    }
    assert_contains(only_warning(simulator), "the simulated limit");
    simulator->request.size_bytes = 1024 * NML_GIB;
    assert_int_equal(simulator_run_one(simulator, NML_LATENCY_MATRIX), -ENOSPC);
    assert_contains(simulator->error.message, "smaller --size");
    simulator_free(simulator);
}

TEST(advice_on_the_size_names_the_callers_option)
{
    struct simulator *simulator = simulator_new(server_new(two_nodes));

    simulator->request.size_option = "-b";
    simulator->request.size_bytes = 1024 * NML_GIB;
    assert_int_equal(simulator_run_one(simulator, NML_LATENCY_MATRIX), -ENOSPC);
    assert_contains(simulator->error.message, "give a smaller -b");
    simulator->request.size_bytes = 4 * NML_KIB;
    assert_int_equal(simulator_run_one(simulator, NML_BANDWIDTH_MATRIX), -EINVAL);
    assert_contains(simulator->error.message, "for 8 threads; raise -b to 32K or more");
    simulator_free(simulator);
}

TEST(pages_on_the_wrong_node_make_no_point)
{
    struct simulator *simulator = simulator_new(server_new(two_nodes));

    simulator->spilling_node = 0;
    assert_ok(simulator_run_one(simulator, NML_LATENCY_MATRIX));
    assert_int_equal(latency(simulator)->points.count, 2);
    assert_null(nml_measurement_cell(latency(simulator), 0, 0));
    assert_contains(only_warning(simulator), "50 % of the pages meant for node 0");
    simulator_free(simulator);
}

TEST(a_container_falls_back_to_first_touch_and_says_so_once)
{
    struct simulator *simulator = simulator_new(server_new(two_nodes));

    simulator->refuses_mbind = true;
    simulator->hides_pages = true;
    assert_ok(simulator_run(simulator, nml_measure_quick_set));
    assert_contains(only_warning(simulator),
                    "first touch, and their placement could not be verified");
    assert_int_equal(bandwidth(simulator)->conditions.placement_verified, NML_NO);
    simulator_free(simulator);
}

TEST(pages_that_migrate_disturb_their_point)
{
    struct simulator *simulator = simulator_new(server_new(two_nodes));

    simulator->refuses_mbind = true;
    simulator->balancing = true;
    assert_ok(simulator_run_one(simulator, NML_LATENCY_MATRIX));
    assert_int_equal(latency(simulator)->points.count, 4);
    NML_FOR_EACH (point, latency(simulator)->points) {
        assert_int_equal(point->disturbed, point->cpu_node != point->memory_node);
    }
    simulator_free(simulator);
}

TEST(a_sweep_runs_from_4_kib_to_beyond_the_caches_on_local_memory)
{
    struct simulator *simulator = simulator_new(server_new(two_nodes));
    const struct nml_measurement *sweep;

    server_set_gib(simulator->server, (double[]){0, 64});
    assert_ok(simulator_run_one(simulator, NML_LATENCY_SWEEP));
    sweep = simulator_result(simulator, NML_LATENCY_SWEEP);
    assert_int_equal(sweep->points.items[0].size_bytes, 4 * NML_KIB);
    assert_int_equal(sweep->points.items[sweep->points.count - 1].size_bytes, 256 * NML_MIB);
    assert_true(sweep->points.items[0].cpu_node == 1 && sweep->points.items[0].memory_node == 1);
    assert_near(sweep->conditions.clock_ghz, 3, 0);
    simulator_free(simulator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cell_has_the_value_of_its_own_nodes),
        cmocka_unit_test(a_big_server_takes_10_seconds_and_one_buffer),
        cmocka_unit_test(a_budget_is_kept_even_at_the_cost_of_points),
        cmocka_unit_test(a_warning_names_the_test_and_gives_only_advice_that_applies),
        cmocka_unit_test(every_set_keeps_its_budget_on_1024_cpus),
        cmocka_unit_test(ctrl_c_keeps_what_is_finished),
        cmocka_unit_test(samples_that_lost_their_cpu_are_dropped_or_flagged),
        cmocka_unit_test(a_busy_host_is_saturated_only_by_force),
        cmocka_unit_test(short_memory_gives_a_flagged_point_or_an_error),
        cmocka_unit_test(advice_on_the_size_names_the_callers_option),
        cmocka_unit_test(pages_on_the_wrong_node_make_no_point),
        cmocka_unit_test(a_container_falls_back_to_first_touch_and_says_so_once),
        cmocka_unit_test(pages_that_migrate_disturb_their_point),
        cmocka_unit_test(a_sweep_runs_from_4_kib_to_beyond_the_caches_on_local_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
