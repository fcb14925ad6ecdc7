#include "view/captions.h"

#include <math.h>

#include "base/units.h"
#include "view/kinds.h"

static const char *const origins[NML_ORIGIN_COUNT] = {
    [NML_OWN_L2] = TR_LATER("own L2"),
    [NML_OWN_L3] = TR_LATER("own L3 group"),
    [NML_LOCAL_CACHE] = TR_LATER("own or another L3 group"),
    [NML_OTHER_L3] = TR_LATER("another L3 group"),
    [NML_LOCAL_MEMORY] = TR_LATER("local memory"),
    [NML_REMOTE_CACHE] = TR_LATER("remote cache"),
    [NML_REMOTE_MEMORY] = TR_LATER("remote memory"),
    [NML_EXTENSION_MEMORY] = TR_LATER("extension memory (CXL)"),
    [NML_BEYOND_L1] = TR_LATER("beyond the L1"),
    [NML_BEYOND_L2] = TR_LATER("beyond the L2"),
    [NML_BEYOND_L3] = TR_LATER("beyond the last cache"),
    [NML_BEYOND_SOCKET] = TR_LATER("another socket"),
};

const char *nml_origin_label(enum nml_origin origin)
{
    return TR(origins[origin]);
}

const char *nml_transfer_label(enum nml_transfer transfer)
{
    static const char *const lines[] = {
        [NML_LOCAL_CLEAN] = TR_LATER("same socket, clean"),
        [NML_LOCAL_MODIFIED] = TR_LATER("same socket, modified"),
        [NML_REMOTE_WRITER_HOME] = TR_LATER("in the writer's memory"),
        [NML_REMOTE_READER_HOME] = TR_LATER("in the reader's memory"),
    };

    return TR(lines[transfer]);
}

const char *nml_domain_label(enum nml_domain domain)
{
    return (const char *[]){"", TR("one L3 group"), TR("one node")}[domain];
}

struct nml_phrase nml_value_phrase(double value)
{
    if (value >= 1e9) {
        return nml_phrase_of("%s G", nml_figure_phrase(value / 1e9).text);
    }
    return value >= 1e6 ? nml_phrase_of("%s M", nml_figure_phrase(value / 1e6).text)
                        : nml_figure_phrase(value);
}

struct nml_phrase nml_figure_of(const struct nml_measurement *measurement, double value)
{
    const struct nml_kind_view *view = nml_kind_view_of(measurement->kind);

    return view->figure ? view->figure(value) : nml_value_phrase(value);
}

struct nml_phrase nml_point_label(enum nml_measurement_kind kind, const struct nml_point *point)
{
    return nml_kind_view_of(kind)->point_label(point);
}

/*
 * The kernel's id, where it can be used. DIMM slots, and the findings about them, count sockets
 * from 0. Arm's firmware numbers packages by table offset, which may be too large for an id set.
 */
int nml_socket_number(const struct nml_machine *machine, size_t index)
{
    const struct nml_package *packages = machine->packages.items;
    const bool ids_are_usable = machine->dimms.count == 0 && packages[index].id >= 0 &&
                                packages[machine->packages.count - 1].id < NML_MAX_CPUS;

    return ids_are_usable ? packages[index].id : (int)index;
}

struct overview {
    int64_t least_bytes;
    int64_t most_bytes;
    int least_threads;
    int most_threads;
    double widest_spread;
    bool disturbed;
    bool undersized;
    bool unsteady;
    bool wide;
    bool in_rounds;
};

const char *nml_point_mark(const struct nml_point *point)
{
    if (point->disturbed) {
        return "*";
    }
    if (point->unsteady == NML_YES) {
        return "!";
    }
    if (point->undersized) {
        return "~";
    }
    return point->wide == NML_YES ? "?" : " ";
}

static struct overview overview_of(const struct nml_measurement *measurement)
{
    struct overview overview = {.least_bytes = INT64_MAX,
                                .most_bytes = NML_UNKNOWN,
                                .least_threads = INT_MAX,
                                .most_threads = NML_UNKNOWN,
                                .widest_spread = NAN};

    NML_FOR_EACH (point, measurement->points) {
        overview.least_bytes = NML_MIN(overview.least_bytes, point->size_bytes);
        overview.most_bytes = NML_MAX(overview.most_bytes, point->size_bytes);
        overview.least_threads = NML_MIN(overview.least_threads, point->threads);
        overview.most_threads = NML_MAX(overview.most_threads, point->threads);
        overview.widest_spread = fmax(overview.widest_spread, 2 * nml_point_half_spread(point));
        overview.disturbed |= point->disturbed;
        overview.undersized |= point->undersized;
        overview.wide |= *nml_point_mark(point) == '?';
        overview.in_rounds |= point->rounds > 1;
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
        add_clause(line, TR("%lld-byte stride"), (long long)conditions->stride_bytes);
    }
    if (conditions->ranks > 0) {
        add_clause(line,
                   TRN("%d MPI rank", "%d MPI ranks, perhaps on several hosts", conditions->ranks),
                   conditions->ranks);
    }
    if (nml_kind_view_of(measurement->kind)->one_cpu && first && first->cpu >= 0) {
        add_clause(line, "CPU %d", first->cpu);
    }
    for (size_t i = 0; i < NML_COUNT(clauses); i++) {
        if (clauses[i]) {
            add_clause(line, "%s", clauses[i]);
        }
    }
    if (conditions->rdma.queue_pairs > 1) {
        add_clause(line, TR("%d queue pairs"), conditions->rdma.queue_pairs);
    }
}

static void describe_method(const struct nml_measurement *measurement,
                            const struct overview *overview, struct nml_text *line)
{
    const struct nml_kind_view *view = nml_kind_view_of(measurement->kind);
    const struct nml_conditions *conditions = &measurement->conditions;
    const int threads = overview->most_threads;

    if (conditions->pattern != NML_PATTERN_UNKNOWN) {
        add_clause(line, TR("%s pointer chase"),
                   nml_names_get(&nml_pattern_names, conditions->pattern));
    }
    if (conditions->traffic != NML_TRAFFIC_UNKNOWN) {
        add_clause(line, TR("%s traffic"), nml_names_get(&nml_traffic_names, conditions->traffic));
    }
    if (view->one_thread_count && overview->least_threads > 0) {
        if (overview->least_threads < threads) {
            add_clause(line, TR("%d-%d threads"), overview->least_threads, threads);
        } else {
            add_clause(line, TRN("%d thread", "%d threads", threads), threads);
        }
    }
    if (conditions->kernel && conditions->streams > 0) {
        add_clause(line, TRN("%s with %d stream", "%s with %d streams", conditions->streams),
                   conditions->kernel, conditions->streams);
    }
    if (view->one_size && overview->least_bytes > 0) {
        add_clause(line,
                   overview->least_bytes < overview->most_bytes ? TR("buffers of %s or more")
                                                                : TR("%s buffer"),
                   nml_size_phrase(overview->least_bytes).text);
    }
}

static void describe_rounds(const struct nml_conditions *conditions, int rounds,
                            struct nml_text *line)
{
    add_clause(line, TRN("%d round in random order", "%d rounds in random order", rounds), rounds);
    if (conditions->metric) {
        struct nml_text pattern = {0};

        nml_text_add_shell_word(&pattern, conditions->metric);
        add_clause(line, TR("metric %s"), nml_text_string(&pattern));
        line->failed |= nml_text_release(&pattern) < 0;
    } else {
        add_clause(line, TR("wall time"));
    }
    add_clause(line, "%s",
               conditions->higher_is_better == NML_YES ? TR("higher is better")
                                                       : TR("lower is better"));
}

static void describe_workload(const struct nml_measurement *measurement, struct nml_text *line)
{
    const struct nml_conditions *conditions = &measurement->conditions;
    const struct nml_point *first = measurement->points.count ? measurement->points.items : NULL;

    if (nml_kind_view_of(measurement->kind)->in_rounds && first && first->samples > 0) {
        describe_rounds(conditions, first->samples, line);
    }
    if (conditions->work_ns >= 0) {
        add_clause(line, TR("checksums verified, %lld ns of work per item in each thread"),
                   (long long)conditions->work_ns);
    }
    if (first && first->message_bytes >= 0 && first->cpu_node >= 0) {
        add_clause(line, TR("messages of %s"), nml_size_phrase(first->message_bytes).text);
    }
}

void nml_describe_conditions(const struct nml_measurement *measurement, struct nml_text *line)
{
    const struct overview overview = overview_of(measurement);
    const struct nml_conditions *conditions = &measurement->conditions;

    describe_import(measurement, line);
    describe_method(measurement, &overview, line);
    describe_workload(measurement, line);
    if (!isnan(conditions->timer_cost_ns) && !isnan(conditions->timer_step_ns)) {
        add_clause(line, TR("%.0f ns of timer overhead subtracted, timer resolution %.2g ns"),
                   conditions->timer_cost_ns, conditions->timer_step_ns);
    }
    if (conditions->huge_page_share > 0) {
        add_clause(line, TR("%.0f %% huge pages"), 100 * conditions->huge_page_share);
    } else if (!isnan(conditions->huge_page_share)) {
        add_clause(line, "%s",
                   conditions->pages == NML_PAGES_HUGE ? TR("huge pages were not available")
                                                       : TR("small pages"));
    }
    if (conditions->placement_verified != NML_MAYBE) {
        add_clause(line, "%s",
                   conditions->placement_verified == NML_YES ? TR("placement verified")
                                                             : TR("placement NOT verified"));
    }
    if (!nml_kind_view_of(measurement->kind)->one_size || isnan(overview.widest_spread)) {
        return;
    }
    if (overview.in_rounds) {
        add_clause(line, TR("a rerun should be within %.0f %%"), ceil(50 * overview.widest_spread));
    } else {
        add_clause(
            line, measurement->points.count > 1 ? TR("spread up to %.0f %%") : TR("spread %.0f %%"),
            ceil(100 * overview.widest_spread));
    }
}

struct nml_cautions nml_cautions_of(const struct nml_measurement *measurement)
{
    const struct overview overview = overview_of(measurement);
    const struct {
        bool applies;
        const char *text;
    } cautions[] = {
        {overview.disturbed, TR("* disturbed: the test threads were often interrupted, or the "
                                "memory moved to another node")},
        {overview.undersized,
         TR("~ undersized: the buffer was too small, so caches affect the result")},
        {overview.unsteady,
         TR("! unsteady: the latency between two CPUs changed, as when a hypervisor moves a vCPU")},
        {overview.wide,
         TR("? wide: the rounds disagreed, so a rerun may differ by more than 10 %")},
        {measurement->incomplete, TR("Incomplete: some points were not measured.")},
        {measurement->conditions.host_busy == NML_YES,
         TR("Other programs were running during the measurement.")},
        {measurement->conditions.events_assumed == NML_YES,
         TR("Assumed: perf has no event codes for this processor, so those of a related "
            "processor were used.")},
        {measurement->conditions.counts_loads == NML_YES,
         TR("This processor counts retired loads, which cannot be compared with the fills that AMD "
            "processors count.")},
        {measurement->conditions.validated == NML_NO,
         TR("STREAM's validation failed: its arrays held wrong values, so do not trust these "
            "figures.")},
        {nml_measurement_is_from(measurement, "STREAM"),
         TR("STREAM counts bytes in its own way; compare its figures only with STREAM's.")},
        {measurement->conditions.loopback == NML_YES,
         TR("Both ends ran on one host, so no data crossed the network.")},
        {nml_measurement_is_from(measurement, "lat_mem_rd") &&
             measurement->kind == NML_LATENCY_SWEEP &&
             measurement->conditions.pattern != NML_PATTERN_RANDOM,
         TR("lat_mem_rd ran without -t, so the prefetcher hid much of the latency. The real "
            "latency is higher.")},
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
    return nml_phrase_of(TR("%s, %s"), TR(nml_kind_view_of(kind)->title), unit ? unit : "");
}

struct nml_phrase nml_subtitle_of(const struct nml_measurement *measurement)
{
    const char *subtitle = nml_kind_view_of(measurement->kind)->subtitle;
    /* Other tools are run once for each CPU, and each run has its own buffer. */
    const bool own_buffers = measurement->kind == NML_LATENCY_BY_CPU &&
                             !nml_measurement_is_from(measurement, "numalens");
    /* STREAM's memory is wherever its command put it. */
    const bool applies = !own_buffers && !nml_measurement_is_from(measurement, "STREAM");

    return subtitle && applies ? nml_phrase_of(TR(" (%s)"), TR(subtitle))
                               : (struct nml_phrase){{0}};
}
