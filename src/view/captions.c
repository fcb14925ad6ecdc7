#include "view/captions.h"

#include <math.h>

#include "base/language.h"
#include "base/units.h"

static const struct {
    const char *title;
    const char *axes;
    /* Whether the buffer, and the threads, are conditions rather than what the picture varies. */
    bool one_size;
    bool one_team;
} captions[] = {
    [NML_LATENCY_MATRIX] = {TR_LATER("Latency"), TR_LATER(" (rows: CPUs, columns: memory)"), true,
                            false},
    [NML_LATENCY_SWEEP] = {TR_LATER("Latency by working set"), "", false, false},
    [NML_LATENCY_BY_CPU] = {TR_LATER("Latency by CPU"), TR_LATER(" (to one piece of memory)"), true,
                            false},
    [NML_LATENCY_DISTRIBUTION] = {TR_LATER("Latency line by line"), "", true, false},
    [NML_LOADED_LATENCY] = {TR_LATER("Latency under load"),
                            TR_LATER(" (delay: cycles between the other cores' KiBs)"), true, true},
    [NML_BANDWIDTH_MATRIX] = {TR_LATER("Bandwidth"), TR_LATER(" (rows: CPUs, columns: memory)"),
                              true, true},
    [NML_BANDWIDTH_MIX] = {TR_LATER("Bandwidth by mix"), TR_LATER(" (local memory)"), true, true},
    [NML_BANDWIDTH_SCALING] = {TR_LATER("Bandwidth by threads"), "", true, false},
    [NML_BANDWIDTH_SWEEP] = {TR_LATER("Bandwidth by working set"), "", false, true},
    [NML_C2C] = {TR_LATER("Core to core"), TR_LATER(" (one way)"), false, false},
    [NML_CACHE_TRANSFER] = {TR_LATER("Cache to cache"), "", false, false},
    [NML_RDMA] = {"RDMA", "", false, false},
    [NML_QUEUE] = {TR_LATER("Queues"), "", false, false},
    [NML_TRIAL] = {TR_LATER("Trial"), "", false, false},
    [NML_FILLS] = {TR_LATER("L1 fills"), TR_LATER(" (on demand, in user mode)"), false, false},
};

struct overview {
    int64_t least_bytes;
    int64_t most_bytes;
    int least_threads;
    int most_threads;
    double widest_spread;
    bool disturbed;
    bool undersized;
    bool unsteady;
};

const char *nml_point_mark(const struct nml_point *point)
{
    if (point->disturbed) {
        return "*";
    }
    if (point->unsteady == NML_YES) {
        return "!";
    }
    return point->undersized ? "~" : " ";
}

static struct overview survey(const struct nml_measurement *measurement)
{
    struct overview overview = {INT64_MAX, NML_UNKNOWN, INT_MAX, NML_UNKNOWN,
                                NAN,       false,       false,   false};

    NML_FOR_EACH (point, measurement->points) {
        overview.least_bytes = NML_MIN(overview.least_bytes, point->size_bytes);
        overview.most_bytes = NML_MAX(overview.most_bytes, point->size_bytes);
        overview.least_threads = NML_MIN(overview.least_threads, point->threads);
        overview.most_threads = NML_MAX(overview.most_threads, point->threads);
        overview.widest_spread = fmax(overview.widest_spread, 2 * nml_point_half_spread(point));
        overview.disturbed |= point->disturbed;
        overview.undersized |= point->undersized;
        overview.unsteady |= point->unsteady == NML_YES;
    }
    return overview;
}

static void add_clause(struct nml_text *line, const char *format, ...) NML_PRINTF(2);

static void add_clause(struct nml_text *line, const char *format, ...)
{
    va_list arguments;

    nml_text_puts(line, line->length ? TR(", ") : "");
    va_start(arguments, format);
    nml_text_vprintf(line, format, arguments);
    va_end(arguments);
}

static void describe_import(const struct nml_measurement *measurement, struct nml_text *line)
{
    const struct nml_conditions *conditions = &measurement->conditions;
    const struct nml_point *first = measurement->points.count ? measurement->points.items : NULL;
    const char *clauses[] = {
        first ? nml_names_get(&nml_rdma_test_names, first->test) : NULL,
        first ? first->device : NULL,
        conditions->link_layer,
        conditions->bidirectional == NML_YES ? TR("both directions together") : NULL,
        conditions->gpu_memory == NML_YES ? TR("GPU memory") : NULL,
        conditions->prefetchers_off == NML_YES ? TR("prefetchers off") : NULL,
    };

    if (measurement->source && !nml_measurement_is_from(measurement, "numalens")) {
        add_clause(line, TR("from %s%s%s"), measurement->source,
                   measurement->source_version ? " " : "",
                   measurement->source_version ? measurement->source_version : "");
    }
    if (nml_measurement_is_from(measurement, "lat_mem_rd") && conditions->stride_bytes > 0) {
        add_clause(line, TR("stride %lld"), (long long)conditions->stride_bytes);
    }
    if (measurement->kind == NML_LATENCY_SWEEP && first && first->cpu >= 0) {
        add_clause(line, "CPU %d", first->cpu);
    }
    for (size_t i = 0; i < NML_COUNT(clauses); i++) {
        if (clauses[i]) {
            add_clause(line, "%s", clauses[i]);
        }
    }
}

static void describe_method(const struct nml_measurement *measurement,
                            const struct overview *overview, struct nml_text *line)
{
    const struct nml_conditions *conditions = &measurement->conditions;

    if (conditions->pattern != NML_PATTERN_UNKNOWN) {
        add_clause(line, TR("%s chase"), nml_names_get(&nml_pattern_names, conditions->pattern));
    }
    if (conditions->traffic != NML_TRAFFIC_UNKNOWN) {
        add_clause(line, "%s", nml_names_get(&nml_traffic_names, conditions->traffic));
    }
    if (captions[measurement->kind].one_team && overview->least_threads > 0) {
        add_clause(line, TR("%s%d thread%s"),
                   overview->least_threads < overview->most_threads
                       ? nml_phrase_of("%d-", overview->least_threads).text
                       : "",
                   overview->most_threads, nml_plural(overview->most_threads));
    }
    if (conditions->kernel && conditions->streams > 0) {
        add_clause(line, TR("%s in %d stream%s"), conditions->kernel, conditions->streams,
                   nml_plural(conditions->streams));
    }
    if (captions[measurement->kind].one_size && overview->least_bytes > 0) {
        add_clause(line, "%s%s", nml_size_phrase(overview->least_bytes).text,
                   overview->least_bytes < overview->most_bytes ? TR(" or more") : "");
    }
}

static void describe_proof(const struct nml_measurement *measurement, struct nml_text *line)
{
    const struct nml_conditions *conditions = &measurement->conditions;
    const struct nml_point *first = measurement->points.count ? measurement->points.items : NULL;

    if (conditions->command) {
        add_clause(line, "%s", conditions->command);
    }
    if (measurement->kind == NML_TRIAL && first && first->samples > 0) {
        add_clause(line, TR("%d shuffled rounds, %s%s, %s is better"), first->samples,
                   conditions->metric ? TR("figures of ") : TR("wall time"),
                   conditions->metric ? nml_string_shell_word(conditions->metric).text : "",
                   conditions->higher_is_better == NML_YES ? TR("higher") : TR("lower"));
    }
    if (conditions->work_ns >= 0) {
        add_clause(line, TR("sums checked, %lld ns of work for each item and thread"),
                   (long long)conditions->work_ns);
    }
    if (measurement->kind == NML_RDMA && first && first->cpu_node >= 0) {
        add_clause(line, TR("messages of %s"), nml_size_phrase(first->message_bytes).text);
    }
}

void nml_describe_conditions(const struct nml_measurement *measurement, struct nml_text *line)
{
    const struct overview overview = survey(measurement);
    const struct nml_conditions *conditions = &measurement->conditions;

    describe_import(measurement, line);
    describe_method(measurement, &overview, line);
    describe_proof(measurement, line);
    if (!isnan(conditions->timer_cost_ns) && !isnan(conditions->timer_step_ns)) {
        add_clause(line, TR("less %.0f ns for a timer with steps of %.2g ns"),
                   conditions->timer_cost_ns, conditions->timer_step_ns);
    }
    if (conditions->huge_page_share > 0) {
        add_clause(line, TR("%.0f %% huge pages"), 100 * conditions->huge_page_share);
    } else if (!isnan(conditions->huge_page_share)) {
        add_clause(line, "%s",
                   conditions->pages == NML_PAGES_HUGE ? TR("no huge pages to be had")
                                                       : TR("small pages"));
    }
    if (conditions->placement_verified != NML_MAYBE) {
        add_clause(line, TR("placement %sverified"),
                   conditions->placement_verified == NML_YES ? "" : TR("NOT "));
    }
    if (captions[measurement->kind].one_size && !isnan(overview.widest_spread)) {
        add_clause(line, TR("spread %s%.0f %%"), measurement->points.count > 1 ? TR("up to ") : "",
                   ceil(100 * overview.widest_spread));
    }
}

struct nml_cautions nml_cautions_of(const struct nml_measurement *measurement)
{
    const struct overview overview = survey(measurement);
    const struct {
        bool applies;
        const char *text;
    } cautions[] = {
        {overview.disturbed,
         TR("* disturbed: its threads kept losing their CPUs, or its pages moved")},
        {overview.undersized, TR("~ undersized: the buffer was too small to keep the caches out")},
        {overview.unsteady,
         TR("! unsteady: the distance between two of its CPUs changed meanwhile")},
        {measurement->incomplete, TR("Incomplete: some points were not measured")},
        {measurement->conditions.host_busy == NML_YES, TR("Measured while other work was running")},
        {measurement->conditions.events_assumed == NML_YES,
         TR("Assumed: perf publishes no event codes for this processor, so these are a "
            "relative's")},
        {measurement->conditions.counts_loads == NML_YES,
         TR("This processor counts retired loads, which cannot be compared with AMD's fills")},
        {measurement->conditions.loopback == NML_YES,
         TR("Both ends were on one host: nothing crossed the wire")},
        {nml_measurement_is_from(measurement, "lat_mem_rd") &&
             measurement->kind == NML_LATENCY_SWEEP &&
             measurement->conditions.pattern != NML_PATTERN_RANDOM,
         TR("Without -t, lat_mem_rd times the prefetcher: caches and memory are slower than they "
            "look")},
    };

    struct nml_cautions found = {{NULL}};
    size_t count = 0;

    _Static_assert(NML_COUNT(cautions) < NML_COUNT(found.items), "room for all, and for NULL");
    for (size_t i = 0; i < NML_COUNT(cautions); i++) {
        found.items[count] = cautions[i].applies ? cautions[i].text : NULL;
        count += cautions[i].applies;
    }
    return found;
}

struct nml_phrase nml_title_of(enum nml_measurement_kind kind, const char *unit)
{
    return nml_phrase_of(TR("%s, %s"), TR(captions[kind].title), unit ? unit : "");
}

const char *nml_axes_of(const struct nml_measurement *measurement)
{
    /* Another tool's runs each had memory of their own. */
    return measurement->kind == NML_LATENCY_BY_CPU &&
                   !nml_measurement_is_from(measurement, "numalens")
               ? ""
               : TR(captions[measurement->kind].axes);
}
