/* An RDMA test that stays well below the port's rate, usually because it ran on the far socket. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "diagnose/check.h"
#include "diagnose/facts.h"

/* A healthy link reaches 90 % and more. */
#define HEALTHY_SHARE 0.8

struct best_run {
    const struct nml_measurement *measurement;
    const struct nml_point *point;
    /* A short run's average includes its slow start, so its peak counts too. */
    double peak_gbs;
};

static const char *why_unusable(const struct nml_measurement *test, const struct nml_point *point)
{
    if (test->conditions.loopback != NML_NO) {
        return test->conditions.loopback == NML_YES ? TR("both ends of the test were on one host")
                                                    : TR("the test's output has no addresses, so "
                                                         "both ends may have been on one host");
    }
    if (test->conditions.bidirectional == NML_YES) {
        return TR("the test ran in both directions at once");
    }
    if (test->conditions.rdma.rate_limited == NML_YES) {
        return TR("the test ran with a rate limit");
    }
    return point->message_bytes < NML_LARGE_MESSAGE_BYTES || !nml_point_is_reliable(point)
               ? TR("the test has no messages of 64 KiB or more")
               : NULL;
}

/* One run at the port's rate clears its own test, but not another, nor one on other memory. */
struct best_runs {
    struct best_run of[NML_RDMA_SEND + 1][2];
};

static struct best_runs find_best_runs(const struct nml_snapshot *snapshot,
                                       const struct nml_device *device, const char **skip_reason)
{
    struct best_runs runs = {0};

    NML_FOR_EACH (test, snapshot->measurements) {
        for (size_t i = 0; test->kind == NML_RDMA && i < test->points.count; i++) {
            const struct nml_point *point = &test->points.items[i];
            struct best_run *best = &runs.of[point->test][test->conditions.gpu_memory == NML_YES];

            if (!point->device || strcmp(point->device, device->name) != 0) {
                continue;
            }
            if (why_unusable(test, point)) {
                *skip_reason = why_unusable(test, point);
                continue;
            }
            best->peak_gbs = fmax(best->peak_gbs, fmax(point->value, point->high));
            if (!best->point || point->value > best->point->value) {
                best->measurement = test;
                best->point = point;
            }
        }
    }
    return runs;
}

/* The best run of the slowest test. fastest_gbs gets the highest average of any test. */
static struct best_run slowest_test(const struct best_runs *runs, double *fastest_gbs)
{
    struct best_run slowest = {0};

    for (size_t test = 0; test < NML_COUNT(runs->of); test++) {
        for (size_t memory = 0; memory < NML_COUNT(runs->of[test]); memory++) {
            const struct best_run *best = &runs->of[test][memory];

            if (best->point) {
                *fastest_gbs = fmax(*fastest_gbs, best->point->value);
                slowest = !slowest.point || best->peak_gbs < slowest.peak_gbs ? *best : slowest;
            }
        }
    }
    return slowest;
}

static bool is_healthy(const struct nml_device *device, double gbs)
{
    return NML_BITS_PER_BYTE * gbs >= HEALTHY_SHARE * nml_port_data_gbit(device);
}

static void report(struct nml_check *check, const struct nml_device *device,
                   const struct best_run *best, double fastest_gbs)
{
    const double port_gbit = nml_port_data_gbit(device);
    const double got_gbit = NML_BITS_PER_BYTE * best->point->value;

    nml_check_report_on(check, NML_PROBLEM, NML_LIKELY, "device", device->name);
    nml_check_say(check, NML_SUMMARY, TR("RDMA over %s reaches only %.0f %% of its port's rate"),
                  device->name, 100 * got_gbit / port_gbit);
    nml_check_say(
        check, NML_EVIDENCE,
        TR("The best run reached %s Gbit/s, with messages of %s. The port can carry %g Gbit/s."),
        nml_figure_phrase(got_gbit).text, nml_size_phrase(best->point->message_bytes).text,
        port_gbit);
    if (fastest_gbs > best->point->value) {
        const char *test = nml_names_get(&nml_rdma_test_names, best->point->test);

        nml_check_say(
            check, NML_EVIDENCE,
            best->measurement->conditions.gpu_memory == NML_YES
                ? TR("That was the %s test on GPU memory; another test reached %s Gbit/s.")
                : TR("That was the %s test; another test reached %s Gbit/s."),
            test ? test : "RDMA", nml_figure_phrase(NML_BITS_PER_BYTE * fastest_gbs).text);
    }
    nml_check_say(check, NML_COST, TR("Measured: %s Gbit/s of the link's capacity is unused."),
                  nml_figure_phrase(port_gbit - got_gbit).text);
    nml_check_say(check, NML_REMEDY,
                  TR("On both hosts, run the test on the adapter's node. Use numactl -N, or run:"));
    nml_check_add_command(check, "numalens run --near %s -- CMD",
                          nml_check_shell_word(check, device->name));
    if (!is_healthy(device, fastest_gbs)) {
        nml_check_say(check, NML_REMEDY,
                      TR("If it is still slow, check the PCIe links, the other host's port and the "
                         "switches."));
    }
    if (best->measurement->conditions.gpu_memory == NML_YES) {
        nml_check_say(
            check, NML_REMEDY,
            TR("For GPU memory, the adapter must be on the same PCIe switch as the GPU."));
    }
    if (best->measurement->conditions.frequency_warnings == NML_YES) {
        nml_check_say(check, NML_REMEDY,
                      TR("The test's warnings about CPU frequency are not the cause."));
    }
}

static void run(struct nml_check *check)
{
    const char *skip_reason = NULL;
    bool tested = false;
    bool judged = false;

    NML_FOR_EACH (measurement, check->snapshot->measurements) {
        tested |= measurement->kind == NML_RDMA;
    }
    NML_FOR_EACH (device, check->machine->devices) {
        const struct best_runs runs = device->kind == NML_DEVICE_RDMA && device->rate_gbit > 0
                                          ? find_best_runs(check->snapshot, device, &skip_reason)
                                          : (struct best_runs){0};
        double fastest_gbs = 0;
        const struct best_run best = slowest_test(&runs, &fastest_gbs);

        judged |= best.point != NULL;
        if (best.point && !is_healthy(device, best.peak_gbs)) {
            report(check, device, &best, fastest_gbs);
        }
    }
    if (judged) {
        return;
    }
    if (skip_reason) {
        nml_check_skip(check, skip_reason);
    } else if (tested) {
        nml_check_skip(check, TR("the rate of the tested port is unknown; to show it, run:"));
        nml_check_add_command(check, "ibstat");
    } else {
        nml_check_skip(check, TR("there are no results of an RDMA test, such as ib_write_bw"));
    }
}

const struct nml_rule nml_rdma_below_link_rate_rule = {
    .id = "rdma-below-link-rate",
    .category = NML_CATEGORY_DEVICES,
    .run = run,
};
