/* When a gain counts as proven, and when a watch acts. */
#include "workload/optimize/decisions.h"
#include "analyze/gain.h"
#include "base/hash.h"
#include "support/check.h"

#define ROUNDS 25
#define TRIALS 2000

/* About 1, with a spread of 10 %; one window in ten is disturbed, and gets half as far. */
static double noise(uint64_t *seed)
{
    double sum = 0;

    for (int i = 0; i < 12; i++) {
        sum += (double)(nml_hash(++*seed) % 1000) / 999;
    }
    return (1 + 0.1 * (sum - 6)) * (nml_hash(++*seed) % 10 ? 1 : 0.5);
}

static int count_verdicts(double gain, enum nml_effect verdict)
{
    uint64_t seed = 0;
    int count = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        struct nml_gains gains = {0};
        struct nml_proposal result = {0};

        for (int round = 0; round < ROUNDS; round++) {
            const double drift = 1 + round % 7;
            const double old = drift * noise(&seed);

            nml_gains_add(&gains, old, drift * gain * noise(&seed));
        }
        nml_judge_gains(&gains, 1, &result);
        count += result.verdict == verdict;
    }
    return count;
}

TEST(chance_is_rarely_called_a_gain_and_a_real_one_is_found)
{
    assert_in_range(count_verdicts(1, NML_FASTER), 0, TRIALS / 30);
    assert_in_range(count_verdicts(1, NML_NO_DIFFERENT), TRIALS * 85 / 100, TRIALS);
    assert_in_range(count_verdicts(1.4, NML_FASTER), TRIALS * 95 / 100, TRIALS);
    assert_in_range(count_verdicts(0.7, NML_SLOWER), TRIALS * 95 / 100, TRIALS);
}

static struct nml_proposal judge(double old, double even, double odd)
{
    struct nml_gains gains = {0};
    struct nml_proposal result = {0};

    for (int round = 0; round < ROUNDS; round++) {
        nml_gains_add(&gains, old, round % 2 ? odd : even);
    }
    nml_judge_gains(&gains, 1, &result);
    return result;
}

TEST(tiny_wild_and_missing_figures_prove_nothing)
{
    assert_int_equal(judge(100, 104, 104).verdict, NML_NO_DIFFERENT);
    assert_int_equal(judge(100, 20, 500).doubt, NML_DOUBT_NOISY);
    assert_int_equal(judge(0, 0, 0).doubt, NML_DOUBT_CUT_SHORT);
    assert_int_equal(judge(NAN, 5, 5).verdict, NML_EFFECT_UNKNOWN);
    assert_int_equal(judge(100, 0, 0).verdict, NML_SLOWER);
    assert_near(judge(100, 160, 160).gain, 1.6, 0.001);
}

/* A look that found one group: so many threads from `first` on. */
static struct nml_sharing look(int first, int count)
{
    struct nml_sharing sharing;
    struct nml_thread_group *group;

    nml_record_init(&nml_sharing_schema, &sharing);
    group = nml_record_add(&nml_thread_group_schema, &sharing.groups);
    REQUIRE(group);
    for (int i = 0; i < count; i++) {
        assert_ok(nml_ids_add(&group->threads, first + i));
    }
    return sharing;
}

static void release(struct nml_decisions *decisions, struct nml_sharing *looks, size_t count)
{
    while (decisions->list.count > 0) {
        nml_drop_decision(decisions, 0);
    }
    free(decisions->list.items);
    nml_release_groups(&decisions->seen);
    for (size_t i = 0; i < count; i++) {
        nml_record_release(&nml_sharing_schema, &looks[i]);
    }
}

TEST(two_looks_must_agree)
{
    struct nml_sharing looks[] = {look(1, 4), look(1, 5), look(3, 4)};
    struct nml_decisions decisions = {0};

    assert_false(nml_is_agreed(&decisions, &looks[0].groups.items->threads));
    assert_ok(nml_copy_groups(&looks[0], NULL, &decisions.seen));
    assert_true(nml_is_agreed(&decisions, &looks[1].groups.items->threads));
    assert_false(nml_is_agreed(&decisions, &looks[2].groups.items->threads));
    release(&decisions, looks, NML_COUNT(looks));
}

TEST(each_rollback_doubles_the_wait)
{
    struct nml_sharing same = look(1, 3);
    struct nml_decisions decisions = {0};
    struct nml_phrase tries = {{0}};

    for (int i = 0; i < 200; i++) {
        NML_FOR_EACH (decision, decisions.list) {
            assert_false(nml_is_outdated(decision, &same));
        }
        if (nml_is_undecided(&decisions, &same.groups.items->threads)) {
            assert_non_null(nml_add_decision(&decisions, &same, NULL, &(struct nml_moves){0}));
            nml_phrase_append(&tries, " ", nml_phrase_of("%d", i).text);
        }
    }
    assert_string_equal(tries.text, "0 2 6 14 30 62 126 190");
    assert_int_equal(decisions.list.count, 1);
    release(&decisions, &same, 1);
}

TEST(a_kept_placement_outlasts_one_look_that_differs_but_not_two)
{
    struct nml_sharing looks[] = {look(1, 3), look(7, 3)};
    struct nml_decisions decisions = {0};
    struct nml_decision *kept =
        nml_add_decision(&decisions, &looks[0], NULL, &(struct nml_moves){.path = strdup("saved")});

    REQUIRE(kept);
    assert_false(nml_is_outdated(kept, &looks[1]));
    assert_false(nml_is_outdated(kept, &looks[0]));
    assert_false(nml_is_outdated(kept, &looks[1]));
    assert_true(nml_is_outdated(kept, &looks[1]));
    assert_true(nml_is_undecided(&decisions, &looks[1].groups.items->threads));
    release(&decisions, looks, NML_COUNT(looks));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chance_is_rarely_called_a_gain_and_a_real_one_is_found),
        cmocka_unit_test(tiny_wild_and_missing_figures_prove_nothing),
        cmocka_unit_test(two_looks_must_agree),
        cmocka_unit_test(each_rollback_doubles_the_wait),
        cmocka_unit_test(a_kept_placement_outlasts_one_look_that_differs_but_not_two),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
