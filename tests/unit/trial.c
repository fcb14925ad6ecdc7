#include "analyze/ranking.h"
#include "base/hash.h"
#include "base/stats.h"
#include "plan/candidates.h"
#include "support/check.h"
#include "support/server.h"
#include "workload/metric.h"

#define TRIALS 1000
#define MOST_CANDIDATES 12

enum noise {
    NORMAL,
    SKEWED,
    OUTLIERS,
    WHOLE_NUMBERS,
    DRIFT,
    NOISE_COUNT,
};

static double uniform(uint64_t *seed)
{
    return ((double)(nml_hash((*seed)++) >> 11) + 0.5) / 9007199254740992.0;
}

static double draw(enum noise noise, size_t round, uint64_t *seed)
{
    const double radius = sqrt(-2 * log(uniform(seed)));
    const double normal = radius * cos(2 * M_PI * uniform(seed));
    const double figures[] = {
        [NORMAL] = 100 + 3 * normal,
        [SKEWED] = 100 + 3 * exp(normal),
        [OUTLIERS] = 100 + 2 * normal + (uniform(seed) < 0.05 ? 100 : 0),
        [WHOLE_NUMBERS] = floor(10 + normal),
        [DRIFT] = 100 + 10 * (double)round + 3 * normal,
    };

    return figures[noise];
}

/* In how many trials any candidate is called worse; the last one is slower by a factor. */
static int count_verdicts(enum noise noise, size_t candidates, size_t count, double factor)
{
    static struct nml_rounds rounds[MOST_CANDIDATES];
    uint64_t seed = 1;
    int verdicts = 0;

    for (int i = 0; i < TRIALS; i++) {
        struct nml_point points[MOST_CANDIDATES] = {0};
        struct nml_measurement trial = {.points = {points, candidates, false}};
        bool worse = false;

        for (size_t at = 0; at < candidates * count; at++) {
            rounds[at / count].figures[at % count] =
                draw(noise, at % count, &seed) * (at / count + 1 == candidates ? factor : 1);
        }
        nml_judge_trial(&trial, rounds, count);
        NML_FOR_EACH (point, trial.points) {
            worse |= point->standing == NML_WORSE;
        }
        verdicts += worse;
    }
    return verdicts;
}

TEST(identical_candidates_tie_and_different_ones_do_not)
{
    static const size_t shapes[][2] = {{2, 5}, {2, 10}, {2, 50}, {5, 10}, {12, 10}};

    for (enum noise noise = 0; noise < NOISE_COUNT; noise++) {
        for (size_t i = 0; i < NML_COUNT(shapes); i++) {
            assert_in_range(count_verdicts(noise, shapes[i][0], shapes[i][1], 1), 0, TRIALS / 40);
        }
        assert_in_range(count_verdicts(noise, 5, 10, 2), TRIALS * 9 / 10, TRIALS);
    }
    assert_in_range(count_verdicts(NORMAL, 2, 50, 1.05), TRIALS * 9 / 10, TRIALS);
}

TEST(the_statistics_agree_with_printed_tables)
{
    double values[] = {1000, 2, 3, 4, 5, 6, 7, 8, 9, 1};
    const struct nml_estimate estimate = nml_trimmed_mean(values, NML_COUNT(values));

    assert_near(nml_critical_t(0.05, 1), 12.706, 0.001);
    assert_near(nml_critical_t(0.05, 2), 4.303, 0.001);
    assert_near(nml_critical_t(0.01, 5), 4.032, 0.001);
    assert_near(nml_critical_t(0.001, 30), 3.646, 0.001);
    assert_near(estimate.mean, 5.5, 1e-9);
    assert_near(estimate.standard_error, sqrt(42.5 / 30), 1e-9);
    assert_int_equal(estimate.degrees_of_freedom, 5);
}

TEST(a_metric_is_the_number_in_its_match)
{
    static const struct {
        const char *pattern;
        const char *line;
        double figure;
    } cases[] = {
        {"([0-9.]+) requests", "GET 2: 81300.81 requests per second", 81300.81},
        {"tps = .*", "tps = 1,234,567.5 (without 3 connections)", 1234567.5},
        {"took.*", "took....12 ms", 12},
        {"took (.*)", "took 0,125 s", 0.125},
        {"took (.*)", "took 3,14 s", 3.14},
        {"took (.*)", "took .5e3 events", 500},
        {"p99=(.*)", "p99=-4", -4},
        {"p99:([0-9]+)", "p99:12", 12},
        {"tps: ([0-9.]+)$", "\033[1;32mtps:\033(B\033[m \033[38;5;208m42.5\033[0m", 42.5},
        {"tps(.*)", "tps \033[32m7\033[0m", 7},
        {"tps = ([0-9]+)", "tps = 0.95", 0.95},
        {"ops (.*)", "ops 1,234,567", 1234567},
        {"ops (.*)", "ops 1234,567", 1234.567},
        {"ops (.*)", "ops 1234 567", 1234},
        {"ops (.*)", "ops 12.", 12},
        {"took (.*)", "took 12 ms 34 calls", 12},
        {"total time: *(.*)", "    total time:                          10.0004s", 10.0004},
        {"transactions:.*", "    transactions:   5312  (531.02 per sec.)", 5312},
        {"\\(([0-9.]+) MiB/sec", "1024.00 MiB transferred (5210.33 MiB/sec)", 5210.33},
        {"95th percentile:(.*)", "         95th percentile:       0.37", 0.37},
        {"\"GET\",\"([0-9.]+)", "\"GET\",\"81300.81\",\"0.312\"", 81300.81},
        {"GET,([0-9]+),", "GET,123,456", 123},
        {"GET,[0-9]+,([0-9]+)", "GET,123,456", 456},
        {"real.0m([0-9.]+)s", "real\t0m1.234s", 1.234},
        {"IOPS=([0-9.]+)k", "read: IOPS=12.3k, BW=48MiB/s", 12.3},
        {"^[0-9]+ ([0-9]+)", "16 345", 345},
    };
    struct nml_metric metric;
    struct nml_error error;
    double figure;

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        assert_ok(nml_metric_open(&metric, cases[i].pattern, &error));
        nml_metric_read_line(&metric, cases[i].line);
        nml_metric_read_line(&metric, "nothing here, 7");
        if (nml_metric_take(&metric, &figure, &error) < 0) {
            fail_msg("%s", error.message);
        }
        assert_near(figure, cases[i].figure, 1e-9);
        nml_metric_close(&metric);
    }
    assert_int_equal(nml_metric_open(&metric, "(", &error), -EINVAL);
    assert_int_equal(nml_metric_open(&metric, "(\\d+)", &error), -EINVAL);
}

TEST(a_metric_refuses_what_it_would_misread)
{
    static const char *const cases[][2] = {
        {"real(.*)", "real\t0m1.234s"},
        {"real.([0-9.]+)", "real\t0m1.234s"},
        {"([0-9.]+)s$", "real\t1m1.234s"},
        {"took (.*)", "took 1 min 30 s"},
        {"([0-9]+) s", "took 1 min 30 s"},
        {"took (.*)", "took 1h 5m"},
        {"([0-9.]+)elapsed", "0.00user 0.00system 1:01.50elapsed"},
        {"took (.*)", "took 1:01.50"},
        {"ops (.*)", "ops 1 234 567"},
        {"ops ([0-9]+)", "ops 1 234 567"},
        {"([0-9]+) ops", "1 234 567 ops"},
        {" ([0-9.]+) ops", "total 12 345.6 ops"},
        {"ops (.*)", "ops 1\u202f234"},
        {"ops (.*)", "ops 1'234'567"},
        {"ops (.*)", "ops 1_234"},
        {"ops (.*)", "ops 1,234"},
        {"ops ([0-9.]+)", "ops 1,234"},
        {"([0-9.]+) ops", "1,234.5 ops"},
        {"([0-9]+) ms", "12.5 ms"},
        {"([0-9.]+) ms", "1.5e-3 ms"},
        {"ops (.*)", "ops 1.234.567"},
        {"ops (.*)", "ops 1.234,5"},
        {"ops (.*)", "ops 12,34,567"},
        {"ops (.*)", "ops 0x1F"},
        {"IOPS=([0-9.]+)", "read: IOPS=1.2k, BW=48MiB/s"},
        {"ops (.*)", "ops 1.2 M"},
        {"p99.*", "p99 12"},
        {"95th.*", "95th percentile: 0.37"},
    };
    struct nml_metric metric;
    struct nml_error error;
    double figure;

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        assert_ok(nml_metric_open(&metric, cases[i][0], &error));
        nml_metric_read_line(&metric, cases[i][1]);
        if (nml_metric_take(&metric, &figure, &error) != -EDOM) {
            fail_msg("%s read %s as %g", cases[i][0], cases[i][1], figure);
        }
        nml_metric_close(&metric);
    }
}

TEST(a_metric_keeps_to_one_unit)
{
    static const struct {
        const char *lines[2];
        int rc;
    } cases[] = {
        {{"is 980 MB/s", "is 1.1 GB/s"}, -EDOM},
        {{"is 900.00us", "is 1.20ms"}, -EDOM},
        {{"is 9.4 Gbits/sec", "is 941 Mbits/sec"}, -EDOM},
        {{"is 59s", "is 1m"}, -EDOM},
        {{"is 1 second", "is 2 seconds"}, 0},
        {{"is 4 slow", "is 9 fast"}, 0},
    };
    struct nml_metric metric;
    struct nml_error error;
    double figure;

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        assert_ok(nml_metric_open(&metric, "is ([0-9.]+)", &error));
        nml_metric_read_line(&metric, cases[i].lines[0]);
        assert_ok(nml_metric_take(&metric, &figure, &error));
        nml_metric_read_line(&metric, cases[i].lines[1]);
        assert_int_equal(nml_metric_take(&metric, &figure, &error), cases[i].rc);
        nml_metric_close(&metric);
    }
}

TEST(a_metric_is_found_at_the_end_of_a_long_match)
{
    struct nml_metric metric;
    struct nml_error error;

    assert_ok(nml_metric_open(&metric, "tps:(.*)", &error));
    /* The second number lies across the end of what a phrase can hold. */
    for (size_t i = 0; i < 2; i++) {
        struct nml_text line = {0};

        nml_text_puts(&line, "tps:");
        nml_text_repeat(&line, " ", i == 0 ? 4000 : 505);
        nml_text_printf(&line, "%zu", 12345678 + i);
        nml_metric_read_line(&metric, nml_text_string(&line));
        assert_near(metric.figure, 12345678 + (double)i, 0);
        nml_text_release(&line);
    }
    nml_metric_close(&metric);
}

static struct nml_phrase candidates_of(struct server_shape shape, int threads, int device_node)
{
    struct nml_snapshot *server = server_new(shape);
    struct nml_device *device = nml_record_add(&nml_device_schema, &server->machine.devices);
    struct nml_plan_request request = nml_plan_request_default();
    struct nml_candidates candidates = {0};
    struct nml_phrase all = {{0}};
    struct nml_error error;

    REQUIRE(device);
    assert_ok(nml_string_set(&device->name, "ib0"));
    device->nodes = nml_idset_of(device_node);
    request.threads = threads;
    request.near = nml_near_one(device_node >= 0 ? "ib0" : NULL);
    assert_ok(nml_list_candidates(server, &request, &candidates, &error));
    NML_FOR_EACH (candidate, candidates) {
        nml_phrase_append(&all, "; ",
                          nml_arrangement_phrase(candidate->arrangement, candidate->node).text);
        if (candidate->arrangement != NML_UNPINNED) {
            nml_phrase_append(&all, " @", nml_idset_phrase(&candidate->place.cpus).text);
        }
    }
    free(candidates.items);
    nml_snapshot_free(server);
    return all;
}

TEST(candidates_are_distinct_and_fit_the_request)
{
    const struct server_shape epyc = {2, 2, 4, 16, false};

    assert_string_equal(
        candidates_of(epyc, NML_UNKNOWN, 1).text,
        "unpinned; near @8-15; far @0-7; one-l3 @4-7; interleaved @0-15; spread @1,4,8,12");
    assert_string_equal(candidates_of(epyc, 2, NML_UNKNOWN).text,
                        "unpinned; one-l3 @4-5; interleaved @1,8; spread @1,8; node 1 @8-9");
    assert_string_equal(
        candidates_of(epyc, 12, NML_UNKNOWN).text,
        "unpinned; fewest-l3 @4-15; interleaved @1-6,8-10,12-14; spread @1-6,8-10,12-14");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identical_candidates_tie_and_different_ones_do_not),
        cmocka_unit_test(the_statistics_agree_with_printed_tables),
        cmocka_unit_test(a_metric_is_the_number_in_its_match),
        cmocka_unit_test(a_metric_refuses_what_it_would_misread),
        cmocka_unit_test(a_metric_keeps_to_one_unit),
        cmocka_unit_test(a_metric_is_found_at_the_end_of_a_long_match),
        cmocka_unit_test(candidates_are_distinct_and_fit_the_request),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
