/* An RDMA test that stays well below the port's rate, usually because it ran on the far socket. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "diagnose/check.h"

/* A healthy link reaches 90 % and more. With small messages, the message rate is the limit. */
#define HEALTHY_SHARE 0.8
#define LARGE_MESSAGE_BYTES (64 * NML_KIB)
#define BITS_PER_BYTE 8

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
    return point->message_bytes < LARGE_MESSAGE_BYTES || !nml_point_is_reliable(point)
               ? TR("the test has no messages of 64 KiB or more")
               : NULL;
}

static struct best_run find_best_run(const struct nml_snapshot *snapshot,
                                     const struct nml_device *device, const char **skip_reason)
{
    struct best_run best = {0};

    NML_FOR_EACH (test, snapshot->measurements) {
        for (size_t i = 0; test->kind == NML_RDMA && i < test->points.count; i++) {
            const struct nml_point *point = &test->points.items[i];

            if (!point->device || strcmp(point->device, device->name) != 0) {
                continue;
            }
            if (why_unusable(test, point)) {
                *skip_reason = why_unusable(test, point);
                continue;
            }
            best.peak_gbs = fmax(best.peak_gbs, fmax(point->value, point->high));
            if (!best.point || point->value > best.point->value) {
                best.measurement = test;
                best.point = point;
            }
        }
    }
    return best;
}

static void report(struct nml_check *check, const struct nml_device *device,
                   const struct best_run *best)
{
    const double port_gbit = nml_port_data_gbit(device);
    const double got_gbit = BITS_PER_BYTE * best->point->value;

    nml_check_report_on(check, NML_PROBLEM, NML_LIKELY, "device", device->name);
    nml_check_say(check, NML_SUMMARY, TR("RDMA over %s reaches only %.0f %% of its port's rate"),
                  device->name, 100 * got_gbit / port_gbit);
    nml_check_say(
        check, NML_EVIDENCE,
        TR("The best run reached %s Gbit/s, with messages of %s. The port can carry %g Gbit/s."),
        nml_figure_phrase(got_gbit).text, nml_size_phrase(best->point->message_bytes).text,
        port_gbit);
    nml_check_say(check, NML_COST, TR("Measured: %s Gbit/s of the link's capacity is unused."),
                  nml_figure_phrase(port_gbit - got_gbit).text);
    nml_check_say(check, NML_REMEDY,
                  TR("On both hosts, run the test on the adapter's node. Use numactl -N, or run:"));
    nml_check_add_command(check, "numalens run --near %s -- CMD",
                          nml_check_shell_word(check, device->name));
    nml_check_say(
        check, NML_REMEDY,
        TR("If it is still slow, check the PCIe links, the other host's port and the switches."));
    if (best->measurement->conditions.gpu_memory == NML_YES) {
        nml_check_say(
            check, NML_REMEDY,
            TR("For GPU memory, the adapter must be on the same PCIe switch as the GPU."));
    }
    nml_check_say(check, NML_REMEDY,
                  TR("The test's warnings about CPU frequency are not the cause."));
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
        const struct best_run best = device->kind == NML_DEVICE_RDMA && device->rate_gbit > 0
                                         ? find_best_run(check->snapshot, device, &skip_reason)
                                         : (struct best_run){0};

        judged |= best.point != NULL;
        if (best.point &&
            BITS_PER_BYTE * best.peak_gbs < HEALTHY_SHARE * nml_port_data_gbit(device)) {
            report(check, device, &best);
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
