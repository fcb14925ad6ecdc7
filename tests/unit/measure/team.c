#include <time.h>

#include "measure/probes/probes.h"
#include "measure/probes/team.h"
#include "os/binding.h"
#include "support/check.h"

static struct nml_idset own_cpus(void)
{
    struct nml_idset cpus;

    assert_ok(nml_affinity_of(0, &cpus));
    return cpus;
}

static uint64_t note_cpu(void *state, size_t thread, size_t effort)
{
    ((int *)state)[thread] = nml_current_cpu();
    return effort;
}

static uint64_t sleep_briefly(void *state, size_t thread, size_t effort)
{
    (void)state;
    (void)thread;
    nanosleep(&(struct timespec){0, NML_MS}, NULL);
    return effort;
}

static void add_bytes(const void *state, size_t from_byte, size_t to_byte)
{
    **(atomic_size_t *const *)state += to_byte - from_byte;
}

TEST(each_thread_runs_on_its_own_cpu)
{
    static int seen[NML_MAX_CPUS];
    const struct nml_idset cpus = own_cpus();
    const struct nml_workload workload = {.step = note_cpu, .state = seen};
    struct nml_batch batch = {.window_ns = NML_MS, .count = 2};
    struct nml_idset after;
    struct nml_error error;
    size_t thread = 0;

    assert_ok(nml_team_sample(&cpus, &workload, &batch, NULL, &error));
    NML_FOR_EACH_ID (cpu, &cpus) {
        assert_int_equal(seen[thread++], cpu);
    }
    after = own_cpus();
    assert_true(nml_idset_equals(&cpus, &after));
}

TEST(a_sample_whose_thread_lost_its_cpu_is_not_clean)
{
    const struct nml_idset cpus = own_cpus();
    const struct nml_workload workload = {.step = sleep_briefly, .state = NULL};
    struct nml_batch batch = {.window_ns = 2 * NML_MS, .count = 4};
    struct nml_error error;

    assert_ok(nml_team_sample(&cpus, &workload, &batch, NULL, &error));
    for (size_t i = 0; i < batch.count; i++) {
        assert_false(batch.samples[i].clean);
        assert_true(batch.samples[i].rate > 0);
    }
}

TEST(a_job_is_done_once_or_stopped)
{
    const struct nml_idset cpus = own_cpus();
    atomic_size_t done = 0;
    atomic_size_t *const counter = &done;
    atomic_bool stop = false;
    const struct nml_setup_job job = {add_bytes, &counter, 9 * NML_MIB + 5};
    struct nml_limits limits = {&stop, INT64_MAX};
    struct nml_error error;

    assert_ok(nml_team_work(&cpus, &job, &limits, NULL, &error));
    limits.deadline_ns = 0;
    assert_int_equal(nml_team_work(&cpus, &job, &limits, NULL, &error), -ETIME);
    stop = true;
    assert_int_equal(nml_team_work(&cpus, &job, &limits, NULL, &error), -EINTR);
    assert_int_equal(done, job.size_bytes);
}

TEST(a_missing_cpu_gives_an_error_instead_of_a_hang)
{
    static int seen[NML_MAX_CPUS];
    struct nml_idset cpus = own_cpus();
    const struct nml_workload workload = {.step = note_cpu, .state = seen};
    struct nml_batch batch = {.window_ns = NML_MS, .count = 1};
    struct nml_error error;

    nml_idset_add(&cpus, NML_MAX_CPUS - 1);
    assert_int_equal(nml_team_sample(&cpus, &workload, &batch, NULL, &error), -EAGAIN);
    assert_contains(error.message, "CPU 8191");
}

TEST(every_ping_pong_has_a_figure)
{
    const struct nml_idset cpus = own_cpus();
    const int first = nml_idset_first(&cpus);
    double ns[NML_MOST_PING_PONGS] = {0};
    struct nml_timings timings = {.count = NML_COUNT(ns), .ns = ns};
    struct nml_error error;

    if (nml_idset_count(&cpus) < 2) {
        print_message("skipped: ping-pong needs two CPUs\n");
        skip();
    }
    assert_ok(nml_ping_pong(first, nml_idset_next(&cpus, first), &timings, &error));
    for (size_t i = 0; i < NML_COUNT(ns); i++) {
        assert_true(isnormal(ns[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_thread_runs_on_its_own_cpu),
        cmocka_unit_test(a_sample_whose_thread_lost_its_cpu_is_not_clean),
        cmocka_unit_test(a_job_is_done_once_or_stopped),
        cmocka_unit_test(a_missing_cpu_gives_an_error_instead_of_a_hang),
        cmocka_unit_test(every_ping_pong_has_a_figure),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
