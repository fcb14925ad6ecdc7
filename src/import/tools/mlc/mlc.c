/* Intel's Memory Latency Checker: its titles, and the tables that are not matrices. */
#include "import/tools/mlc/mlc.h"

#include <string.h>

#include "base/units.h"
#include "import/split/heading.h"

#define MIX_ROWS 5

static const char banner[] = "Intel(R) Memory Latency Checker - %w";
static const char own_banner[] = "numalens memory latency stand-in - %w";
static const char command_line[] = "Command line parameters:";
static const char buffer[] = "Using buffer size of %f M";
static const char idle_result[] = "Each iteration took";

/* The first match counts. A later title replaces an earlier one, unless the later one is weak. */
static const struct title {
    const char *start;
    enum nml_measurement_kind kind;
    bool weak;
} titles[] = {
    {"Measuring idle latencies", NML_LATENCY_MATRIX, false},
    {"Measuring Memory Bandwidths between", NML_BANDWIDTH_MATRIX, false},
    {"Measuring Peak", NML_BANDWIDTH_MIX, false},
    {"Measuring Maximum Memory", NML_BANDWIDTH_MIX, false},
    {"Measuring Loaded Latencies", NML_LOADED_LATENCY, false},
    {"Inject Latency Bandwidth", NML_LOADED_LATENCY, false},
    {"Delay (ns) MB/sec", NML_LOADED_LATENCY, false},
    {"Measuring cache-to-cache", NML_CACHE_TRANSFER, false},
    {"Remote Socket L", NML_CACHE_TRANSFER, false},
    {"Bandwidths are in MB/sec", NML_BANDWIDTH_MATRIX, true},
    {"Using Read-only traffic", NML_BANDWIDTH_MATRIX, true},
};

/* MLC counts at the memory controller, as our mixes do. */
static const struct {
    const char *label;
    const char *flag;
    enum nml_traffic traffic;
} traffics[] = {
    {"ALL Reads :", "-R", NML_TRAFFIC_READ},
    {"3:1 Reads-Writes :", "-W3", NML_TRAFFIC_3_1},
    {"2:1 Reads-Writes :", "-W2", NML_TRAFFIC_2_1},
    {"1:1 Reads-Writes :", "-W5", NML_TRAFFIC_1_1},
    {"Stream-triad like :", "-W10", NML_TRAFFIC_TRIAD},
    {"All NT writes :", "-W6", NML_TRAFFIC_WRITE},
    {NULL, "-W7", NML_TRAFFIC_TRIAD},
    {NULL, "-W8", NML_TRAFFIC_COPY},
    {NULL, "-W11", NML_TRAFFIC_3_1},
};

static const struct title *find_title(const char *line)
{
    for (size_t i = 0; i < NML_COUNT(titles); i++) {
        if (nml_scan(line, titles[i].start)) {
            return &titles[i];
        }
    }
    return NULL;
}

static const char *find_mix_row(const char *line, enum nml_traffic *traffic)
{
    for (size_t i = 0; i < NML_COUNT(traffics); i++) {
        if (traffics[i].label && nml_scan(line, traffics[i].label)) {
            *traffic = traffics[i].traffic;
            return nml_scan(line, traffics[i].label);
        }
    }
    return NULL;
}

static bool claims(const struct nml_paste *paste)
{
    enum nml_traffic traffic;
    struct nml_phrase version;

    return nml_scan(paste->line, banner, &version) || nml_scan(paste->line, own_banner, &version) ||
           nml_scan(paste->line, "Command line parameters: -") || find_title(paste->line) ||
           nml_mlc_matrix_header(paste) || find_mix_row(paste->line, &traffic) ||
           nml_scan(paste->line, idle_result) || nml_scan(paste->line, "Local Socket L2");
}

static bool was_given(const struct nml_mlc_context *context, const char *flag)
{
    return context->arguments && nml_string_has_word(context->arguments, " ", flag);
}

/* Whether options chose the CPUs or the memory, as in -k2-5, -mff, -j1, -i8 and -oFILE. */
static bool was_placed(const struct nml_mlc_context *context)
{
    for (const char *at = context->arguments; at && (at = strchr(at, '-')); at++) {
        if ((at == context->arguments || at[-1] == ' ') && at[1] && strchr("kmjio", at[1])) {
            return true;
        }
    }
    return false;
}

static struct nml_measurement *last_of_kind(struct nml_paste *paste, enum nml_measurement_kind kind)
{
    const size_t count = paste->part->measurements.count;

    return count > 0 && paste->part->measurements.items[count - 1].kind == kind
               ? &paste->part->measurements.items[count - 1]
               : NULL;
}

struct nml_measurement *nml_mlc_measurement(struct nml_paste *paste,
                                            const struct nml_mlc_context *context,
                                            enum nml_measurement_kind kind, bool more)
{
    struct nml_measurement *measurement = more ? last_of_kind(paste, kind) : NULL;

    if (measurement) {
        return measurement;
    }
    measurement = nml_paste_add_measurement(paste, kind, "mlc");
    if (!measurement ||
        nml_string_set(&measurement->source_version,
                       context->version.text[0] ? context->version.text : NULL) < 0) {
        return NULL;
    }
    if (kind == NML_BANDWIDTH_MATRIX || kind == NML_LOADED_LATENCY) {
        measurement->conditions.traffic = context->traffic;
    }
    if (kind == NML_LATENCY_MATRIX || kind == NML_LATENCY_BY_CPU || kind == NML_LOADED_LATENCY) {
        measurement->conditions.pattern = context->pattern;
    }
    if (kind != NML_CACHE_TRANSFER && was_placed(context)) {
        measurement->conditions.binding.bound = NML_YES;
    }
    /* For sequential access MLC turns the prefetchers off, unless -e was given. */
    if (measurement->conditions.pattern == NML_PATTERN_SEQUENTIAL) {
        measurement->conditions.prefetchers_off = nml_tristate_of(!was_given(context, "-e"));
    }
    return measurement;
}

static void note_arguments(const char *arguments, struct nml_mlc_context *context)
{
    context->arguments = arguments;
    context->pattern =
        was_given(context, "-r") || nml_string_starts_with(context->version.text, "stand-in")
            ? NML_PATTERN_RANDOM
            : NML_PATTERN_UNKNOWN;
    context->traffic = NML_TRAFFIC_UNKNOWN;
    for (size_t i = 0; i < NML_COUNT(traffics); i++) {
        context->traffic =
            was_given(context, traffics[i].flag) ? traffics[i].traffic : context->traffic;
    }
}

/* Returns whether the line is one of those that come before a table. */
static bool note_context(const char *line, struct nml_mlc_context *context)
{
    const struct title *title = find_title(line);
    struct nml_phrase version;
    double mib;

    if (nml_scan(line, banner, &version)) {
        *context = (struct nml_mlc_context){.version = version, .buffer_bytes = NML_UNKNOWN};
    } else if (nml_scan(line, own_banner, &version)) {
        *context = (struct nml_mlc_context){.version = nml_phrase_of("stand-in %s", version.text),
                                            .buffer_bytes = NML_UNKNOWN,
                                            .pattern = NML_PATTERN_RANDOM};
    } else if (nml_scan(line, command_line)) {
        note_arguments(nml_scan(line, command_line), context);
    } else if (nml_scan(line, buffer, &mib)) {
        context->buffer_bytes =
            mib >= 1e-3 && mib < 1e8 ? (int64_t)(mib * (double)NML_MIB) : NML_UNKNOWN;
    } else if (nml_scan(line, "*** So, enabling random")) {
        context->pattern = NML_PATTERN_RANDOM;
    } else if (title) {
        context->kind = title->weak && context->kind ? context->kind : title->kind;
        context->pattern = strstr(line, "for random") ? NML_PATTERN_RANDOM : context->pattern;
        context->pattern =
            strstr(line, "for sequential") ? NML_PATTERN_SEQUENTIAL : context->pattern;
        context->traffic = strstr(line, "Read-only") ? NML_TRAFFIC_READ : context->traffic;
        context->transfer =
            strstr(line, "in writer") ? NML_REMOTE_WRITER_HOME : NML_TRANSFER_UNKNOWN;
        context->transfer = strstr(line, "in reader") ? NML_REMOTE_READER_HOME : context->transfer;
    } else {
        return nml_scan(line, "Numa node") && !strpbrk(line, "0123456789");
    }
    return true;
}

/* A row that repeats one of the last table begins a new table. */
static int add_row(struct nml_paste *paste, const struct nml_mlc_context *context,
                   enum nml_measurement_kind kind, const struct nml_point *point)
{
    struct nml_measurement *measurement = last_of_kind(paste, kind);
    bool more = measurement && measurement->points.count < NML_MAX_CPUS;

    for (size_t i = 0; more && i < measurement->points.count; i++) {
        const struct nml_point *known = &measurement->points.items[i];

        more = known->size_bytes == point->size_bytes &&
               (known->traffic != point->traffic || known->cpu != point->cpu ||
                known->delay != point->delay || known->transfer != point->transfer);
    }
    measurement = nml_mlc_measurement(paste, context, kind, more);
    return measurement ? nml_paste_add_point(paste, measurement, point) : -ENOMEM;
}

static int cut_figure(struct nml_paste *paste)
{
    return nml_paste_incomplete(paste, "a figure in this row is missing or cut off");
}

static int read_mix_row(struct nml_paste *paste, struct nml_mlc_context *context)
{
    struct nml_point point = nml_point_of(0);

    context->kind = NML_MEASUREMENT_UNKNOWN;
    if (!nml_scan_figure(find_mix_row(paste->line, &point.traffic), &point.value)) {
        return cut_figure(paste);
    }
    point.value /= NML_MLC_MB_PER_GB;
    return add_row(paste, context, NML_BANDWIDTH_MIX, &point);
}

static int read_idle_result(struct nml_paste *paste, const struct nml_mlc_context *context)
{
    struct nml_point point = nml_point_of(0);
    int64_t cpu = 0;

    if (!nml_scan(strchr(paste->line, '('), "( %f ns", &point.value)) {
        return cut_figure(paste);
    }
    nml_scan(context->arguments ? strstr(context->arguments, " -c") : NULL, " -c%d", &cpu);
    if (nml_paste_check_cpu(paste, cpu) < 0) {
        return -EINVAL;
    }
    point.cpu = (int)cpu;
    point.size_bytes = context->buffer_bytes;
    return add_row(paste, context, NML_LATENCY_BY_CPU, &point);
}

static int read_local_transfer(struct nml_paste *paste, const struct nml_mlc_context *context)
{
    struct nml_point point = nml_point_of(0);

    point.transfer = strstr(paste->line, "HITM") ? NML_LOCAL_MODIFIED : NML_LOCAL_CLEAN;
    return nml_scan_figure(nml_scan(strstr(paste->line, "latency"), "latency"), &point.value)
               ? add_row(paste, context, NML_CACHE_TRANSFER, &point)
               : cut_figure(paste);
}

static bool is_loaded_row(const char *line, const struct nml_mlc_context *context)
{
    /* The delay has five digits or more, with leading zeros. */
    const size_t digits = strspn(line, "0123456789");

    return context->kind == NML_LOADED_LATENCY && digits >= 5 && digits <= 9 &&
           nml_ends_word(line + digits);
}

static int read_loaded_row(struct nml_paste *paste, const struct nml_mlc_context *context)
{
    struct nml_point point = nml_point_of(0);
    int64_t delay;
    const char *rest = nml_scan_figure(nml_scan(paste->line, "%d", &delay), &point.value);

    if (!nml_scan_figure(rest, &point.bandwidth_gbs)) {
        return cut_figure(paste);
    }
    point.bandwidth_gbs /= NML_MLC_MB_PER_GB;
    if (point.value > 0) {
        point.delay = (int)delay;
        return add_row(paste, context, NML_LOADED_LATENCY, &point);
    }
    /* With -T, MLC does not measure latency. */
    if (!context->traffic) {
        return nml_paste_note(paste, "this row is ignored because it has no latency");
    }
    point = nml_point_of(point.bandwidth_gbs);
    point.traffic = context->traffic;
    point.delay = delay > 0 ? (int)delay : NML_UNKNOWN;
    return add_row(paste, context, NML_BANDWIDTH_MIX, &point);
}

static int read_line(struct nml_paste *paste, struct nml_mlc_context *context)
{
    enum nml_traffic traffic;
    int rc;

    if (nml_mlc_matrix_header(paste)) {
        rc = nml_mlc_read_matrix(paste, context);
        context->kind = NML_MEASUREMENT_UNKNOWN;
        context->transfer = NML_TRANSFER_UNKNOWN;
        return rc;
    }
    if (find_mix_row(paste->line, &traffic)) {
        return read_mix_row(paste, context);
    }
    if (nml_scan(paste->line, idle_result)) {
        return read_idle_result(paste, context);
    }
    return nml_scan(paste->line, "Local Socket") ? read_local_transfer(paste, context)
                                                 : read_loaded_row(paste, context);
}

static bool is_authors_text(const struct nml_paste *paste)
{
    /* MLC's warnings begin with stars, as bold text does. */
    return !nml_scan(paste->line, "***") && !claims(paste) &&
           nml_heading_of(nml_paste_line(paste, 0), paste->previous).kind != NML_NO_HEADING;
}

/* Another run, which may be another machine's: a banner, prose, a title again, other nodes. */
static bool begins_run(const struct nml_paste *paste)
{
    const struct nml_snapshot *part = paste->part;
    const struct title *title = find_title(paste->line);
    struct nml_phrase version;

    if (part->measurements.count == 0) {
        return false;
    }
    NML_FOR_EACH (measurement, part->measurements) {
        if (title && !title->weak && title->kind == measurement->kind &&
            (title->kind == NML_LATENCY_MATRIX || title->kind == NML_BANDWIDTH_MATRIX)) {
            return true;
        }
    }
    return nml_scan(paste->line, banner, &version) || nml_scan(paste->line, own_banner, &version) ||
           is_authors_text(paste) || nml_mlc_has_other_nodes(paste);
}

static int read_mlc(struct nml_paste *paste)
{
    struct nml_mlc_context context = {.buffer_bytes = NML_UNKNOWN};
    int rc = 0;

    do {
        if (note_context(paste->line, &context)) {
            nml_paste_use(paste);
        } else if (claims(paste) || is_loaded_row(paste->line, &context)) {
            nml_paste_use(paste);
            rc = read_line(paste, &context);
        }
    } while (rc == 0 && nml_paste_next(paste) && !begins_run(paste));
    NML_FOR_EACH (measurement, paste->part->measurements) {
        measurement->incomplete |=
            measurement->kind == NML_BANDWIDTH_MIX && measurement->points.count < MIX_ROWS;
    }
    return rc == 0 && paste->part->measurements.count == 0
               ? nml_paste_note(paste,
                                "no results follow the heading; the output may be incomplete")
               : rc;
}

const struct nml_importer nml_mlc_importer = {"Intel MLC", claims, read_mlc};
