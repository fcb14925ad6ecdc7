/* ib_write_bw, ib_read_bw and ib_send_bw; of one end, or of both on one terminal. */
#include "import/paste.h"

#include <string.h>

#define LARGEST_MESSAGE_BYTES (INT64_C(1) << 40)
#define MOST_SIZES 64

/* perftest's "MB" is 2^20 bytes; later releases say so. */
static const struct {
    const char *heading;
    double gbs;
} units[] = {
    {"BW average[MB/sec]", 1.048576e-3},
    {"BW average[MiB/sec]", 1.048576e-3},
    {"BW average[Gb/sec]", 0.125},
};

static const struct {
    const char *title;
    const char *program;
    enum nml_rdma_test test;
} tests[] = {
    {"RDMA_Write", "ib_write_bw", NML_RDMA_WRITE},
    {"RDMA_Read", "ib_read_bw", NML_RDMA_READ},
    {"Send", "ib_send_bw", NML_RDMA_SEND},
};

enum end {
    LOCAL,
    REMOTE,
};

struct run {
    enum nml_rdma_test test;
    struct nml_phrase device;
    struct nml_phrase link;
    /* The first address that each end gives: its LID or, on Ethernet, its GID. */
    struct nml_phrase addresses[2];
    enum end last_end;
    bool to_localhost;
    bool bidirectional;
    bool gpu_memory;
    double unit_gbs;
    struct nml_measurement *measurement;
};

static enum nml_rdma_test test_named(const char *line)
{
    for (size_t i = 0; (strstr(line, "BW Test") || strstr(line, "_bw")) && i < NML_COUNT(tests);
         i++) {
        if (strstr(line, tests[i].program) || nml_scan(line, tests[i].title)) {
            return tests[i].test;
        }
    }
    return NML_RDMA_TEST_UNKNOWN;
}

static double unit_named(const char *line)
{
    for (size_t i = 0; nml_scan(line, "#bytes") && i < NML_COUNT(units); i++) {
        if (strstr(line, units[i].heading)) {
            return units[i].gbs;
        }
    }
    return 0;
}

static bool claims(const struct nml_paste *paste)
{
    return test_named(paste->line) || unit_named(paste->line) > 0 ||
           nml_scan(paste->line, "initializing CUDA");
}

static const char *value_after(const char *line, const char *key)
{
    return nml_scan(nml_scan(strstr(line, key), key), " : ");
}

static bool note_address(const char *line, struct run *run)
{
    const char *local = nml_scan(line, "local address:");
    const char *address = local ? local : nml_scan(line, "remote address:");
    struct nml_phrase id;

    if (address) {
        run->last_end = local ? LOCAL : REMOTE;
    }
    if ((nml_scan(address, " LID %w", &id) && id.text[strspn(id.text, "0x")]) ||
        nml_scan(line, "GID: %w", &id)) {
        struct nml_phrase *known = &run->addresses[run->last_end];

        *known = known->text[0] ? *known : id;
        return true;
    }
    return address != NULL;
}

/* Returns whether the line is part of the output; a command is not. */
static bool note_setting(const char *line, struct run *run)
{
    const enum nml_rdma_test test = test_named(line);

    run->test = test ? test : run->test;
    run->gpu_memory |= strstr(line, "allocated GPU buffer") || strstr(line, "initializing CUDA") ||
                       strstr(line, "--use_cuda") || strstr(line, "--use_rocm");
    if (test) {
        run->to_localhost |= strstr(line, "localhost") || strstr(line, " 127.");
        run->bidirectional |= strstr(line, "Bidirectional") != NULL;
        return strstr(line, "BW Test");
    }
    if (unit_named(line) > 0) {
        run->unit_gbs = unit_named(line);
        return true;
    }
    return (nml_scan(line, "Dual-port") &&
            nml_scan(value_after(line, "Device"), "%w", &run->device)) ||
           nml_scan(value_after(line, "Link type"), "%w", &run->link) || note_address(line, run);
}

static int begin_measurement(struct nml_paste *paste, struct run *run)
{
    const struct nml_phrase *addresses = run->addresses;
    struct nml_conditions *conditions;

    run->measurement = nml_paste_add_measurement(paste, NML_RDMA, "perftest");
    if (!run->measurement) {
        return -ENOMEM;
    }
    conditions = &run->measurement->conditions;
    conditions->bidirectional = run->test ? nml_tristate_of(run->bidirectional) : NML_MAYBE;
    conditions->gpu_memory = run->gpu_memory ? NML_YES : NML_MAYBE;
    if (run->to_localhost || (addresses[LOCAL].text[0] && addresses[REMOTE].text[0])) {
        conditions->loopback = nml_tristate_of(
            run->to_localhost || strcmp(addresses[LOCAL].text, addresses[REMOTE].text) == 0);
    }
    if (!run->link.text[0]) {
        return 0;
    }
    return nml_string_set(&conditions->link_layer,
                          strcmp(run->link.text, "IB") == 0 ? "InfiniBand" : run->link.text);
}

static int add_row(struct nml_paste *paste, struct run *run, const struct nml_point *point)
{
    struct nml_measurement *measurement = run->measurement;
    const size_t count = measurement->points.count;
    int rc;

    /* Both ends print the last size, and --run_infinitely prints one again and again. */
    NML_FOR_EACH (known, measurement->points) {
        if (known->message_bytes == point->message_bytes) {
            known->high = point->value > known->value ? point->high : known->high;
            known->value = NML_MAX(known->value, point->value);
            return 0;
        }
    }
    if (count == MOST_SIZES) {
        return nml_paste_refuse(
            paste, "the run has more than %d message sizes, the most that numalens reads",
            MOST_SIZES);
    }
    rc = nml_paste_add_point(paste, measurement, point);
    return rc < 0 || measurement->points.count == count || !run->device.text[0]
               ? rc
               : nml_string_set(&measurement->points.items[count].device, run->device.text);
}

static int read_row(struct nml_paste *paste, struct run *run)
{
    struct nml_point point = nml_point_of(0);
    int64_t iterations;
    double peak;
    double rate;
    const char *rest = nml_scan(paste->line, "%d %d", &point.message_bytes, &iterations);
    int rc = 0;

    /* The message rate proves that the average before it was not cut off. */
    if (!nml_scan(nml_scan_figure(nml_scan_figure(rest, &peak), &point.value), " %f", &rate)) {
        return nml_paste_incomplete(paste, "a figure in this row is missing or cut off");
    }
    if (point.message_bytes > LARGEST_MESSAGE_BYTES) {
        return nml_paste_refuse(paste, "the message size is above 1 TiB, which no real test uses");
    }
    point.test = run->test;
    point.value *= run->unit_gbs;
    /* A run by duration has no peak. */
    if (peak > 0) {
        point.high = peak * run->unit_gbs;
    }
    if (!run->measurement) {
        rc = begin_measurement(paste, run);
    }
    return rc < 0 ? rc : add_row(paste, run, &point);
}

static bool is_row(const struct nml_paste *paste, const struct run *run)
{
    int64_t bytes;
    const char *rest = nml_scan(paste->line, "%d", &bytes);

    /* Only warnings about the clock, and lines of dashes, come between rows. */
    return run->unit_gbs > 0 && paste->idle_lines <= 3 && nml_ends_word(rest) &&
           (nml_scan(rest, " %d", &bytes) || (!*rest && paste->idle_lines == 1));
}

static int read_perftest(struct nml_paste *paste)
{
    struct run run = {0};
    int rc = 0;

    do {
        if (run.measurement &&
            (test_named(paste->line) || strstr(paste->line, "initializing CUDA"))) {
            break;
        }
        if (is_row(paste, &run)) {
            nml_paste_use(paste);
            rc = read_row(paste, &run);
        } else if (note_setting(paste->line, &run) ||
                   (run.unit_gbs > 0 && nml_scan(paste->line, "Conflicting CPU frequency"))) {
            nml_paste_use(paste);
        }
    } while (rc == 0 && nml_paste_next(paste));
    return rc == 0 && paste->first_used > 0 && !run.measurement
               ? nml_paste_note(
                     paste,
                     "no results follow the heading; the test failed, or the output is incomplete")
               : rc;
}

const struct nml_importer nml_perftest_importer = {"perftest", claims, read_perftest};
