/* An RDMA test that stays well below the port's rate, as when it runs on the far socket. */
#include "diagnose/rules.h"

#include <math.h>
#include <string.h>

#include "base/units.h"

/* A healthy link reaches 90 % and more. Smaller messages are limited by their number instead. */
#define HEALTHY_SHARE 0.8
#define LARGE_MESSAGE_BYTES (64 * NML_KIB)
#define BITS_PER_BYTE 8

struct best_run {
    const struct nml_measurement *measurement;
    const struct nml_point *point;
    /* A short run's average includes its slow start, so its peak speaks for it too. */
    double peak_gbs;
};

static const char *objection_to(const struct nml_measurement *run, const struct nml_point *point)
{
    if (run->conditions.loopback != NML_NO) {
        return run->conditions.loopback == NML_YES
                   ? TR("both ends of the test were on one host")
                   : TR("the test's addresses are missing, so both ends may have been on one host");
    }
    if (run->conditions.bidirectional == NML_YES) {
        return TR("the test ran in both directions at once");
    }
    return point->message_bytes < LARGE_MESSAGE_BYTES || !nml_point_is_reliable(point)
               ? TR("the test has no messages of 64 KiB or more")
               : NULL;
}

static struct best_run find_best_run(const struct nml_snapshot *snapshot,
                                     const struct nml_device *device, const char **objection)
{
    struct best_run best = {0};

    NML_FOR_EACH (run, snapshot->measurements) {
        for (size_t i = 0; run->kind == NML_RDMA && i < run->points.count; i++) {
            const struct nml_point *point = &run->points.items[i];

            if (!point->device || strcmp(point->device, device->name) != 0) {
                continue;
            }
            if (objection_to(run, point)) {
                *objection = objection_to(run, point);
                continue;
            }
            best.peak_gbs = fmax(best.peak_gbs, fmax(point->value, point->high));
            if (!best.point || point->value > best.point->value) {
                best.measurement = run;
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
    nml_check_say(check, NML_EVIDENCE,
                  TR("At best %s Gbit/s, with messages of %s; the port carries %g."),
                  nml_figure_phrase(got_gbit).text,
                  nml_size_phrase(best->point->message_bytes).text, port_gbit);
    nml_check_say(check, NML_COST, TR("Measured: %s Gbit/s of the link go unused."),
                  nml_figure_phrase(port_gbit - got_gbit).text);
    nml_check_say(
        check, NML_REMEDY,
        TR("If it stays so when both ends run next to their adapters, check the PCIe links, "
           "the other host's port and the switches.%s Warnings about the CPU frequency are not "
           "the cause."),
        best->measurement->conditions.gpu_memory == NML_YES
            ? TR(" A GPU's memory needs the adapter on the same PCIe switch.")
            : "");
    nml_check_say(check, NML_REMEDY,
                  TR("To run next to the adapter, with numactl -N and its node, or: numalens run "
                     "--near %s -- CMD"),
                  nml_string_shell_word(device->name).text);
}

void nml_rule_rdma_below_link_rate(struct nml_check *check)
{
    const char *objection = TR("there is no RDMA test, such as ib_write_bw's");
    bool judged = false;

    NML_FOR_EACH (measurement, check->snapshot->measurements) {
        if (measurement->kind == NML_RDMA) {
            objection = TR("the rate of the tested port is unknown; ibstat shows it");
        }
    }
    NML_FOR_EACH (device, check->machine->devices) {
        const struct best_run best = device->kind == NML_DEVICE_RDMA && device->rate_gbit > 0
                                         ? find_best_run(check->snapshot, device, &objection)
                                         : (struct best_run){0};

        judged |= best.point != NULL;
        if (best.point &&
            BITS_PER_BYTE * best.peak_gbs < HEALTHY_SHARE * nml_port_data_gbit(device)) {
            report(check, device, &best);
        }
    }
    if (!judged) {
        nml_check_skip(check, objection);
    }
}
