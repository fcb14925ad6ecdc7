#include "support/check.h"
#include "support/server.h"
#include "support/simulator.h"

static const struct server_shape one_visible_node = {2, 1, 8, 32, true};

static struct simulator *with_four_latencies(void)
{
    struct simulator *simulator = simulator_new(server_new(one_visible_node));

    memcpy(simulator->mixture_ns, (double[]){113, 165, 227, 277}, 4 * sizeof(double));
    return simulator;
}

static void expect_groups(const struct nml_groups *groups, const double *values, size_t count)
{
    assert_int_equal(groups->count, count);
    for (size_t i = 0; i < count; i++) {
        assert_near(groups->items[i].value, values[i], 0.03 * values[i]);
    }
}

/* Averaged over its chunks, this buffer would read 195 ns from every CPU. */
TEST(a_scattered_buffer_still_shows_the_hidden_nodes)
{
    struct simulator *simulator = with_four_latencies();
    const struct nml_measurement *by_cpu;
    const struct nml_finding *finding;

    simulator->hidden_nodes = 4;
    simulator->disturbed_in_ten = 2;
    assert_ok(simulator_run(simulator, nml_measure_quick_set));
    by_cpu = simulator_result(simulator, NML_LATENCY_BY_CPU);
    assert_int_equal(by_cpu->points.count, 8);
    expect_groups(&by_cpu->classes, simulator->mixture_ns, 4);
    assert_ids(&by_cpu->classes.items[3].cpus, "24,28");
    finding = simulator_finding(simulator, "numa-off");
    REQUIRE(finding);
    assert_contains(finding->cost, "depending on the CPU");
    server_set_command_line(simulator->server, "quiet");
    assert_null(simulator_finding(simulator, "numa-off"));
    assert_non_null(simulator_finding(simulator, "numa-interleaved"));
    simulator_free(simulator);
}

TEST(flat_latency_is_one_class_and_proves_no_cause)
{
    struct simulator *simulator = simulator_new(server_new(one_visible_node));

    simulator->request.cpus = ids("0-2,31");
    assert_ok(simulator_run_one(simulator, NML_LATENCY_BY_CPU));
    assert_ids(&simulator_result(simulator, NML_LATENCY_BY_CPU)->classes.items[0].cpus, "0-2,31");
    assert_null(simulator_finding(simulator, "numa-off"));
    assert_non_null(simulator_finding(simulator, "numa-hidden"));
    simulator_free(simulator);
}

TEST(a_mixture_is_resolved_and_a_single_mode_stays_single)
{
    static const double timer_steps_ns[] = {0.4, 10, 20};

    for (size_t i = 0; i < NML_COUNT(timer_steps_ns); i++) {
        struct simulator *simulator = with_four_latencies();
        const struct nml_groups *modes;

        simulator->timer_step_ns = timer_steps_ns[i];
        assert_ok(simulator_run_one(simulator, NML_LATENCY_DISTRIBUTION));
        modes = &simulator_result(simulator, NML_LATENCY_DISTRIBUTION)->modes;
        expect_groups(modes, simulator->mixture_ns, 4);
        assert_near(modes->items[2].share, 0.25, 0.02);
        simulator->mixture_ns[1] = 0;
        assert_ok(simulator_run_one(simulator, NML_LATENCY_DISTRIBUTION));
        expect_groups(&simulator_result(simulator, NML_LATENCY_DISTRIBUTION)->modes,
                      simulator->mixture_ns, 1);
        /* Neither refreshes nor interrupts reach the slowest lines. */
        assert_true(simulator_result(simulator, NML_LATENCY_DISTRIBUTION)->points.items[98].value <
                    135);
        simulator_free(simulator);
    }
}

TEST(a_coarse_timer_gives_a_warning_or_an_error)
{
    struct simulator *simulator = with_four_latencies();

    simulator->timer_step_ns = 40;
    assert_ok(simulator_run_one(simulator, NML_LATENCY_DISTRIBUTION));
    assert_int_equal(simulator_result(simulator, NML_LATENCY_DISTRIBUTION)->modes.count, 0);
    assert_contains(simulator->server->warnings.items[0], "too coarse");
    simulator->timer_step_ns = 4000;
    assert_int_equal(simulator_run_one(simulator, NML_LATENCY_DISTRIBUTION), -ENOTSUP);
    simulator_free(simulator);
}

static const struct nml_point *knee_of(const struct nml_measurement *curve, enum nml_domain domain)
{
    NML_FOR_EACH (point, curve->points) {
        if (point->knee == NML_YES && point->domain == domain) {
            return point;
        }
    }
    return NULL;
}

TEST(a_loaded_curve_has_a_knee_only_if_it_saturates)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){2, 2, 8, 64, true}));
    const struct nml_measurement *curve;
    const struct nml_point *knee;

    assert_ok(simulator_run_one(simulator, NML_LOADED_LATENCY));
    assert_null(knee_of(simulator_result(simulator, NML_LOADED_LATENCY), NML_DOMAIN_UNKNOWN));
    simulator->node_gbs = 100;
    assert_ok(simulator_run_one(simulator, NML_LOADED_LATENCY));
    curve = simulator_result(simulator, NML_LOADED_LATENCY);
    assert_near(curve->points.items[0].value, 100, 1);
    assert_near(curve->points.items[curve->points.count - 1].bandwidth_gbs, 200, 1);
    knee = knee_of(curve, NML_DOMAIN_UNKNOWN);
    REQUIRE(knee);
    assert_near(knee->bandwidth_gbs, 150, 30);
    simulator_free(simulator);
}

TEST(scaling_finds_how_many_threads_saturate_a_group_and_a_node)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){2, 2, 8, 64, true}));
    const struct nml_point *knees[2];

    simulator->group_gbs = 12;
    simulator->node_gbs = 40;
    assert_ok(simulator_run_one(simulator, NML_BANDWIDTH_SCALING));
    knees[0] = knee_of(simulator_result(simulator, NML_BANDWIDTH_SCALING), NML_DOMAIN_L3_GROUP);
    knees[1] = knee_of(simulator_result(simulator, NML_BANDWIDTH_SCALING), NML_DOMAIN_NODE);
    REQUIRE(knees[0] && knees[1]);
    assert_int_equal(knees[0]->threads, 3);
    assert_int_equal(knees[1]->threads, 10);
    simulator_free(simulator);
}

TEST(a_mix_uses_every_core_and_a_buffer_on_each_node_with_memory)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){2, 4, 4, 32, true}));
    const struct nml_measurement *mix;

    server_set_gib(simulator->server, (double[]){0, 64, 64, 64});
    assert_ok(simulator_run_one(simulator, NML_BANDWIDTH_MIX));
    mix = simulator_result(simulator, NML_BANDWIDTH_MIX);
    assert_int_equal(mix->points.count, 6);
    assert_string_equal(mix->points.items[5].cpus, "0-31");
    assert_int_equal(simulator->most_open_buffers, 3);
    simulator_free(simulator);
}

TEST(a_point_lists_all_of_1024_scattered_cpus)
{
    struct simulator *simulator =
        simulator_new(server_new((struct server_shape){1, 1, 1, 2048, false}));
    struct nml_idset saved;

    simulator->request.cpus = (struct nml_idset){0};
    for (int cpu = 0; cpu < 2048; cpu += 2) {
        nml_idset_add(&simulator->request.cpus, cpu);
    }
    assert_ok(simulator_run_one(simulator, NML_BANDWIDTH_MATRIX));
    assert_ok(nml_idset_parse_list(
        simulator_result(simulator, NML_BANDWIDTH_MATRIX)->points.items[0].cpus, &saved));
    assert_true(nml_idset_equals(&saved, &simulator->request.cpus));
    simulator_free(simulator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scattered_buffer_still_shows_the_hidden_nodes),
        cmocka_unit_test(flat_latency_is_one_class_and_proves_no_cause),
        cmocka_unit_test(a_mixture_is_resolved_and_a_single_mode_stays_single),
        cmocka_unit_test(a_coarse_timer_gives_a_warning_or_an_error),
        cmocka_unit_test(a_loaded_curve_has_a_knee_only_if_it_saturates),
        cmocka_unit_test(scaling_finds_how_many_threads_saturate_a_group_and_a_node),
        cmocka_unit_test(a_mix_uses_every_core_and_a_buffer_on_each_node_with_memory),
        cmocka_unit_test(a_point_lists_all_of_1024_scattered_cpus),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
