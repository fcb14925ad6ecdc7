/* Rounds on a simulated host whose buffers differ by chance, and what diff makes of two runs. */
#include "fleet/diff.h"
#include "support/check.h"
#include "support/server.h"
#include "support/simulator.h"

#define PAIRS 200

static const struct server_shape two_cpus = {1, 1, 1, 2, false};
static const struct server_shape two_nodes = {2, 2, 2, 16, true};

static struct simulator *run_noisy(struct server_shape shape, double noise, double speed)
{
    static uint64_t runs;
    struct simulator *simulator = simulator_new(server_new(shape));

    simulator->draws = ++runs << 32;
    /* qemu-user never frees its records of mapped pages, and there are thousands of buffers. */
    simulator->request.size_bytes = NML_MIB;
    simulator->buffer_noise = noise;
    simulator->speed = speed;
    assert_ok(simulator_run(simulator, nml_measure_quick_set));
    return simulator;
}

static const struct nml_point *first_cell(const struct simulator *simulator)
{
    return simulator_result(simulator, NML_BANDWIDTH_MATRIX)->points.items;
}

/* Of the points of both matrices. Frees the runs. */
static int count_verdicts(struct simulator *before, struct simulator *after,
                          enum nml_diff_verdict verdict)
{
    int count = 0;

    assert_ok(nml_diff_snapshots(before->server, after->server, &after->server->diff));
    NML_FOR_EACH (pairing, after->server->diff.measurements) {
        NML_FOR_EACH (ratio, pairing->points) {
            count += pairing->kind != NML_C2C && ratio->verdict == verdict;
        }
    }
    simulator_free(before);
    simulator_free(after);
    return count;
}

TEST(the_interval_holds_a_rerun_and_is_not_much_wider_than_it_must_be)
{
    int held = 0;
    double margin = 0;

    for (int i = 0; i < PAIRS; i++) {
        struct simulator *run = run_noisy(two_cpus, 0.02, 1);
        struct simulator *rerun = run_noisy(two_cpus, 0.02, 1);
        const struct nml_point *point = first_cell(run);

        held += point->low <= first_cell(rerun)->value && first_cell(rerun)->value <= point->high;
        margin += (point->high / point->value - 1) / PAIRS;
        simulator_free(run);
        simulator_free(rerun);
    }
    assert_true(held >= PAIRS * 95 / 100);
    assert_true(margin < 0.07);
}

TEST(diff_seldom_finds_a_change_in_a_rerun_and_nearly_always_a_loss_of_a_quarter)
{
    int false_changes = 0;
    int found = 0;

    for (int i = 0; i < PAIRS; i++) {
        false_changes += count_verdicts(run_noisy(two_nodes, 0.06, 1),
                                        run_noisy(two_nodes, 0.06, 1), NML_WITHIN_NOISE) < 8;
        found += count_verdicts(run_noisy(two_nodes, 0.02, 1), run_noisy(two_nodes, 0.02, 0.75),
                                NML_GOT_WORSE) == 8;
    }
    assert_in_range(false_changes, 0, PAIRS / 20);
    assert_in_range(found, PAIRS * 19 / 20, PAIRS);
}

TEST(a_wide_point_is_retaken_and_then_flagged)
{
    struct simulator *calm = run_noisy(two_cpus, 0, 1);
    struct simulator *noisy = run_noisy(two_cpus, 0.3, 1);

    assert_int_equal(first_cell(calm)->rounds, 5);
    assert_int_not_equal(first_cell(calm)->wide, NML_YES);
    assert_int_equal(first_cell(noisy)->rounds, 7);
    assert_int_equal(first_cell(noisy)->wide, NML_YES);
    simulator_free(calm);
    simulator_free(noisy);
}

/* The hypervisor moves a vCPU when that share of the run is over. */
static struct simulator *run_guest(double share)
{
    struct simulator *simulator = simulator_new(server_new(two_cpus));

    simulator->server->machine.virtual_machine = NML_YES;
    assert_ok(simulator_run_one(simulator, NML_BANDWIDTH_MATRIX));
    simulator->move_ns = (int64_t)((1 + share) * (double)simulator->now_ns);
    assert_ok(simulator_run_one(simulator, NML_BANDWIDTH_MATRIX));
    return simulator;
}

TEST(rounds_after_a_vcpu_moved_are_outvoted_or_mark_the_point)
{
    int marked = 0;

    for (int percent = 35; percent < 95; percent += 2) {
        struct simulator *simulator = run_guest(percent / 100.0);
        const struct nml_point *point = first_cell(simulator);

        marked += point->unsteady == NML_YES;
        assert_true(point->unsteady == NML_YES || point->rounds == 3 || point->rounds == 4);
        simulator_free(simulator);
    }
    /* Only a move in the middle of the third round leaves no majority. */
    assert_in_range(marked, 1, 10);
}

TEST(diff_names_a_move_between_two_runs_and_gives_no_verdict)
{
    struct simulator *near = run_guest(2);
    struct simulator *far = run_guest(0);
    const struct nml_pairing *pairing;

    assert_ok(nml_diff_snapshots(near->server, far->server, &far->server->diff));
    pairing = &far->server->diff.measurements.items[1];
    assert_int_equal(pairing->points.items[0].verdict, NML_DOUBTFUL);
    assert_contains(pairing->caveats.items[0], "The hypervisor had the vCPUs at other distances");
    simulator_free(near);
    simulator_free(far);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_holds_a_rerun_and_is_not_much_wider_than_it_must_be),
        cmocka_unit_test(
            diff_seldom_finds_a_change_in_a_rerun_and_nearly_always_a_loss_of_a_quarter),
        cmocka_unit_test(a_wide_point_is_retaken_and_then_flagged),
        cmocka_unit_test(rounds_after_a_vcpu_moved_are_outvoted_or_mark_the_point),
        cmocka_unit_test(diff_names_a_move_between_two_runs_and_gives_no_verdict),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
