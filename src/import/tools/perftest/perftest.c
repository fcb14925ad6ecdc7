/* ib_write_bw, ib_read_bw and ib_send_bw; of one end, or of both on one terminal. */
#include <string.h>

#include "import/tools/perftest/perftest_run.h"

#define LARGEST_MESSAGE_BYTES (INT64_C(1) << 40)
#define MOST_SIZES 64
/* From an end's command to its address, with CUDA's messages between them. */
#define MOST_LINES_TO_ADDRESS 60

/* perftest's "MB" is 2^20 bytes; later releases say so. */
static const struct {
    const char *heading;
    double gbs;
} units[] = {
    {"BW average[MB/sec]", 1.048576e-3},
    {"BW average[MiB/sec]", 1.048576e-3},
    {"BW average[Gb/sec]", 0.125},
};

struct reading {
    struct nml_perftest_run run;
    double unit_gbs;
    struct nml_measurement *measurement;
    bool has_both_ends;
    /* The other end's figures are still to come, below its own heading. */
    bool awaits_heading;
};

static double unit_named(const char *line)
{
    for (size_t i = 0; nml_scan(line, "#bytes") && i < NML_COUNT(units); i++) {
        if (strstr(line, units[i].heading)) {
            return units[i].gbs;
        }
    }
    return 0;
}

static bool begins_listing(const char *line)
{
    return nml_perftest_test_named(line) || nml_scan(line, "initializing CUDA");
}

static bool claims(const struct nml_paste *paste)
{
    return begins_listing(paste->line) || unit_named(paste->line) > 0;
}

static int add_row(struct nml_paste *paste, struct nml_measurement *measurement,
                   const struct nml_point *point)
{
    /* Both ends print the last size, and --run_infinitely prints one again and again. */
    NML_FOR_EACH (known, measurement->points) {
        if (known->message_bytes == point->message_bytes) {
            known->high = point->value > known->value ? point->high : known->high;
            known->value = NML_MAX(known->value, point->value);
            return 0;
        }
    }
    if (measurement->points.count == MOST_SIZES) {
        return nml_paste_refuse(
            paste, "the run has more than %d message sizes, the most that numalens reads",
            MOST_SIZES);
    }
    return nml_paste_add_point(paste, measurement, point);
}

static int read_row(struct nml_paste *paste, struct reading *reading)
{
    struct nml_point point = nml_point_of(0);
    int64_t iterations;
    double peak;
    double rate;
    const char *rest = nml_scan(paste->line, "%d %d", &point.message_bytes, &iterations);

    /* The message rate proves that the average before it was not cut off. */
    if (!nml_scan(nml_scan_figure(nml_scan_figure(rest, &peak), &point.value), " %f", &rate)) {
        return nml_paste_incomplete(paste, "a figure in this row is missing or cut off");
    }
    if (point.message_bytes > LARGEST_MESSAGE_BYTES) {
        return nml_paste_refuse(paste, "the message size is above 1 TiB, which no real test uses");
    }
    point.value *= reading->unit_gbs;
    /* A run by duration has no peak. */
    if (peak > 0) {
        point.high = peak * reading->unit_gbs;
    }
    if (!reading->measurement) {
        reading->measurement = nml_paste_add_measurement(paste, NML_RDMA, "perftest");
    }
    return reading->measurement ? add_row(paste, reading->measurement, &point) : -ENOMEM;
}

static bool is_row(const struct nml_paste *paste, const struct reading *reading)
{
    int64_t bytes;
    const char *rest = nml_scan(paste->line, "%d", &bytes);

    /* Only warnings about the clock, and lines of dashes, come between rows. */
    return reading->unit_gbs > 0 && paste->idle_lines <= 3 && nml_ends_word(rest) &&
           (nml_scan(rest, " %d", &bytes) || (!*rest && paste->idle_lines == 1));
}

/* Whether the next listing is the same run, as the other end printed it for the same adapter. */
static bool other_end_follows(const struct nml_paste *paste, const struct nml_perftest_run *run)
{
    bool same_device = false;

    for (int offset = 0; run->remote_queue && offset < MOST_LINES_TO_ADDRESS; offset++) {
        const char *line = nml_paste_peek(paste, offset);
        const char *queue = nml_scan(line, "local address: ");

        if (queue || unit_named(line) > 0) {
            return same_device && queue && strcmp(queue, run->remote_queue) == 0;
        }
        same_device |=
            nml_word_is(nml_perftest_device_named(line), nml_word_phrase(run->device).text);
    }
    return false;
}

/* After a run's rows, a command, a title or a heading begins another, unless the other end does. */
static bool ends_run(const struct nml_paste *paste, struct reading *reading)
{
    if (!reading->measurement || !claims(paste)) {
        return false;
    }
    if (reading->awaits_heading) {
        reading->awaits_heading = unit_named(paste->line) == 0;
        return false;
    }
    reading->awaits_heading = !reading->has_both_ends && other_end_follows(paste, &reading->run);
    reading->has_both_ends = true;
    return !reading->awaits_heading;
}

static int read_perftest(struct nml_paste *paste)
{
    struct reading reading = {.run = nml_perftest_run_begin()};
    int rc = 0;

    do {
        if (ends_run(paste, &reading)) {
            break;
        }
        if (is_row(paste, &reading)) {
            nml_paste_use(paste);
            rc = read_row(paste, &reading);
        } else if (unit_named(paste->line) > 0) {
            reading.unit_gbs = unit_named(paste->line);
            nml_paste_use(paste);
        } else if ((!reading.measurement || reading.awaits_heading) &&
                   nml_perftest_note(paste, &reading.run)) {
            nml_paste_use(paste);
        } else if (reading.unit_gbs > 0 && nml_scan(paste->line, "Conflicting CPU frequency")) {
            reading.run.frequency_warnings = true;
            nml_paste_use(paste);
        }
    } while (rc == 0 && nml_paste_next(paste));
    if (rc == 0 && reading.measurement) {
        return nml_perftest_describe(&reading.run, reading.measurement);
    }
    return rc == 0 && paste->first_used > 0
               ? nml_paste_note(
                     paste,
                     "no results follow the heading; the test failed, or the output is incomplete")
               : rc;
}

const struct nml_importer nml_perftest_importer = {"perftest", claims, read_perftest};
