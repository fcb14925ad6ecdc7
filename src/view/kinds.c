#include "view/kinds.h"

#include <assert.h>
#include <math.h>

#include "base/units.h"
#include "plan/candidates.h"

#define NS 1e-9
#define GBS 1e9

#define LEAST_CURVE_POINTS 4
#define MOST_BARS 32

static struct nml_phrase label_nodes(const struct nml_point *point)
{
    return nml_phrase_of(TR("node %d to %d"), point->cpu_node, point->memory_node);
}

static struct nml_phrase label_size(const struct nml_point *point)
{
    return nml_size_phrase(point->size_bytes);
}

static struct nml_phrase label_delay(const struct nml_point *point)
{
    return nml_phrase_of(TR("delay %d"), point->delay);
}

static struct nml_phrase label_percentile(const struct nml_point *point)
{
    return nml_phrase_of(TR("percentile %g"), point->percentile);
}

static struct nml_phrase label_traffic(const struct nml_point *point)
{
    const char *traffic = nml_names_get(&nml_traffic_names, point->traffic);

    return point->delay > 0 ? nml_phrase_of(TR("%s, delay %d"), traffic, point->delay)
                            : nml_phrase_of("%s", traffic);
}

static struct nml_phrase label_threads(const struct nml_point *point)
{
    const struct nml_phrase threads =
        nml_phrase_of(TRN("%d thread", "%d threads", point->threads), point->threads);

    return point->domain
               ? nml_phrase_of(TR("%s, %s"), threads.text, nml_domain_label(point->domain))
               : threads;
}

static struct nml_phrase label_cpu(const struct nml_point *point)
{
    return nml_phrase_of("CPU %d", point->cpu);
}

static struct nml_phrase label_placement(const struct nml_point *point)
{
    return nml_arrangement_phrase(point->placement, point->cpu_node);
}

static struct nml_phrase label_queue(const struct nml_point *point)
{
    return nml_phrase_of("%s, %s: %s", nml_names_get(&nml_queue_model_names, point->model),
                         nml_names_get(&nml_ring_kind_names, point->ring),
                         label_placement(point).text);
}

static struct nml_phrase label_transfer(const struct nml_point *point)
{
    const char *transfer = nml_transfer_label(point->transfer);
    const struct nml_phrase nodes =
        nml_phrase_of(TR("node %d to %d"), point->writer_node, point->cpu_node);

    return point->writer_node >= 0 ? nml_phrase_of(TR("%s, %s"), nodes.text, transfer)
                                   : nml_phrase_of("%s", transfer);
}

static struct nml_phrase label_node_or_message(const struct nml_point *point)
{
    return point->cpu_node >= 0 ? nml_phrase_of(TR("from node %d"), point->cpu_node)
                                : nml_size_phrase(point->message_bytes);
}

static struct nml_phrase label_origin(const struct nml_point *point)
{
    return nml_phrase_of("%s", nml_origin_label(point->origin));
}

static struct nml_phrase label_cpu_pair(const struct nml_point *point)
{
    return nml_phrase_of(TR("CPUs %d and %d"), point->cpu_a, point->cpu_b);
}

/* Enough digits to show a difference of one per cent. */
static struct nml_phrase four_digits(double value)
{
    return value >= 1000 ? nml_phrase_of("%.0f", value) : nml_phrase_of("%#.4g", value);
}

static struct nml_phrase whole_number(double value)
{
    return nml_phrase_of("%.0f", value);
}

static double at_size(const struct nml_point *point)
{
    return (double)point->size_bytes;
}

static double at_load(const struct nml_point *point)
{
    return point->bandwidth_gbs;
}

static double at_percentile(const struct nml_point *point)
{
    return point->percentile;
}

static double at_threads(const struct nml_point *point)
{
    return point->threads;
}

static double at_cpu(const struct nml_point *point)
{
    return point->cpu;
}

/* A comparison of nodes uses one message size, and so makes no curve. */
static double at_message_size(const struct nml_point *point)
{
    return point->cpu_node < 0 ? fmax((double)point->message_bytes, 1) : (double)NAN;
}

/* In the order of the page, which puts related pictures side by side. */
static const struct nml_kind_view views[] = {
    {
        .kind = NML_LATENCY_MATRIX,
        .title = TR_LATER("Latency"),
        .subtitle = TR_LATER("rows: CPUs, columns: memory"),
        .one_size = true,
        .point_label = label_nodes,
        .explain = nml_explain_distances,
        .text_picture = nml_view_matrix,
        .page_picture = nml_draw_matrix,
        .metric = {"latency_seconds", NS, "Memory latency between nodes"},
    },
    {
        .kind = NML_BANDWIDTH_MATRIX,
        .title = TR_LATER("Bandwidth"),
        .subtitle = TR_LATER("rows: CPUs, columns: memory"),
        .one_size = true,
        .one_thread_count = true,
        .point_label = label_nodes,
        .text_picture = nml_view_matrix,
        .page_picture = nml_draw_matrix,
        .metric = {"bandwidth_bytes_per_second", GBS, "Memory bandwidth between nodes"},
    },
    {
        .kind = NML_LATENCY_SWEEP,
        .title = TR_LATER("Latency by working set"),
        .one_cpu = true,
        .point_label = label_size,
        .explain = nml_explain_place,
        .text_picture = nml_view_sweep,
        .page_picture = nml_draw_curve,
        .axis = {TR_LATER("Working set"), at_size, NML_AXIS_SIZES, LEAST_CURVE_POINTS},
        .logarithmic_values = true,
        .metric = {"latency_sweep_seconds", NS, "Latency for each size of working set"},
    },
    {
        .kind = NML_BANDWIDTH_SWEEP,
        .title = TR_LATER("Bandwidth by working set"),
        .one_thread_count = true,
        .point_label = label_size,
        .explain = nml_explain_place,
        .text_picture = nml_view_sweep,
        .page_picture = nml_draw_curve,
        .axis = {TR_LATER("Working set"), at_size, NML_AXIS_SIZES, LEAST_CURVE_POINTS},
        .metric = {"bandwidth_sweep_bytes_per_second", GBS,
                   "Bandwidth for each size of working set"},
    },
    {
        .kind = NML_LOADED_LATENCY,
        .title = TR_LATER("Latency under load"),
        .subtitle = TR_LATER("delay: cycles that the other cores wait after each KiB"),
        .one_size = true,
        .one_thread_count = true,
        .point_label = label_delay,
        .point_note = nml_note_knee,
        .explain = nml_explain_knee,
        .text_picture = nml_view_loaded,
        .page_picture = nml_draw_curve,
        .axis = {TR_LATER("Load, GB/s"), at_load, NML_AXIS_REAL_NUMBERS, LEAST_CURVE_POINTS},
        .metric = {"loaded_latency_seconds", NS, "Memory latency while other cores read memory"},
    },
    {
        .kind = NML_LATENCY_DISTRIBUTION,
        .title = TR_LATER("Latency distribution"),
        .subtitle = TR_LATER("each cache line is timed separately"),
        .one_size = true,
        .point_label = label_percentile,
        .explain = nml_explain_distribution,
        .text_picture = nml_view_distribution,
        .page_picture = nml_draw_curve,
        .axis = {TR_LATER("Percentile"), at_percentile, NML_AXIS_WHOLE_NUMBERS, LEAST_CURVE_POINTS},
        .metric = {"latency_distribution_seconds", NS,
                   "Percentiles of the latency of single cache lines"},
    },
    {
        .kind = NML_BANDWIDTH_MIX,
        .title = TR_LATER("Bandwidth by read/write mix"),
        .subtitle = TR_LATER("local memory"),
        .one_size = true,
        .one_thread_count = true,
        .point_label = label_traffic,
        .point_note = nml_note_share_of_peak,
        .text_picture = nml_view_bars,
        .page_picture = nml_draw_bars,
        .axis = {.label = TR_LATER("Reads:writes")},
        .metric = {"bandwidth_mix_bytes_per_second", GBS,
                   "Local memory bandwidth for each mix of reads and writes"},
    },
    {
        .kind = NML_BANDWIDTH_SCALING,
        .title = TR_LATER("Bandwidth by threads"),
        .one_size = true,
        .point_label = label_threads,
        .point_note = nml_note_saturation,
        .text_picture = nml_view_scaling,
        .page_picture = nml_draw_curve,
        .axis = {TR_LATER("Threads"), at_threads, NML_AXIS_WHOLE_NUMBERS, LEAST_CURVE_POINTS},
        .metric = {"bandwidth_scaling_bytes_per_second", GBS,
                   "Memory bandwidth for each number of threads"},
    },
    {
        .kind = NML_LATENCY_BY_CPU,
        .title = TR_LATER("Latency by CPU"),
        .subtitle = TR_LATER("every CPU reads the same buffer"),
        .one_size = true,
        .point_label = label_cpu,
        .explain = nml_explain_classes,
        .text_picture = nml_view_by_cpu,
        .page_picture = nml_draw_curve,
        .axis = {TR_LATER("CPU"), at_cpu, NML_AXIS_WHOLE_NUMBERS, MOST_BARS + 1},
        .metric = {"latency_by_cpu_seconds", NS, "Memory latency from each CPU"},
    },
    {
        .kind = NML_QUEUE,
        .title = TR_LATER("Queues"),
        .point_label = label_queue,
        .point_note = nml_note_share_of_best,
        .conclude = nml_conclude_queue,
        .text_picture = nml_view_queue,
        .page_picture = nml_draw_bars,
        .metric = {"queue_items_per_second", 1, "Throughput of a queue between threads"},
    },
    {
        .kind = NML_CACHE_TRANSFER,
        .title = TR_LATER("Cache to cache"),
        .point_label = label_transfer,
        .text_picture = nml_view_transfers,
        .page_picture = nml_draw_bars,
        .metric = {"cache_transfer_seconds", NS, "Time to fetch a line from another core's cache"},
    },
    {
        .kind = NML_RDMA,
        .title = TR_LATER("RDMA"),
        .point_label = label_node_or_message,
        .point_note = nml_note_share_of_port,
        .explain = nml_explain_rdma_nodes,
        .text_picture = nml_view_rdma,
        .page_picture = nml_draw_curve,
        .axis = {TR_LATER("Message"), at_message_size, NML_AXIS_SIZES, LEAST_CURVE_POINTS},
        .metric = {"rdma_bytes_per_second", GBS, "RDMA bandwidth"},
    },
    {
        .kind = NML_TRIAL,
        .title = TR_LATER("Trial"),
        .in_rounds = true,
        .point_label = label_placement,
        .figure = four_digits,
        .point_note = nml_note_standing,
        .conclude = nml_conclude_trial,
        .text_picture = nml_view_trial,
        .page_picture = nml_draw_bars,
        /* No metric: it describes a program, not the host. */
    },
    {
        .kind = NML_FILLS,
        .title = TR_LATER("L1 fills"),
        .subtitle = TR_LATER("in user mode, without prefetches"),
        .point_label = label_origin,
        .figure = whole_number,
        .point_note = nml_note_share_of_fills,
        .conclude = nml_conclude_fills,
        .text_picture = nml_view_fills,
        .page_picture = nml_draw_bars,
        /* No metric: it describes a program, not the host. */
    },
    {
        .kind = NML_C2C,
        .title = TR_LATER("Core to core"),
        .subtitle = TR_LATER("one way"),
        .point_label = label_cpu_pair,
        .explain = nml_explain_clusters,
        .text_picture = nml_view_c2c,
        .page_picture = nml_draw_c2c,
        /* No metric: the pairs would be thousands of series. */
    },
};
/* NML_MEASUREMENT_UNKNOWN has no row. */
_Static_assert(NML_COUNT(views) + 1 == NML_KIND_COUNT, "every kind of measurement needs a row");

const struct nml_kind_view *nml_kind_view_at(size_t index)
{
    return index < NML_COUNT(views) ? &views[index] : NULL;
}

const struct nml_kind_view *nml_kind_view_of(enum nml_measurement_kind kind)
{
    const struct nml_kind_view *view = views;

    while (view->kind != kind && view + 1 < views + NML_COUNT(views)) {
        view++;
    }
    assert(view->kind == kind);
    return view;
}
