/* The measurements that read best as rows, each with its figure and a bar. */
#include "view/measurement_parts.h"

#include <math.h>

#include "base/units.h"
#include "model/topology.h"

#define MOST_BAR_WIDTH 40
#define ROOM_FOR_TEXT 42
#define HISTOGRAM_ROWS 16

struct bars {
    const struct nml_page *page;
    struct nml_table table;
    double longest;
};

static struct bars begin(const struct nml_page *page, const struct nml_measurement *measurement,
                         const char *label_heading)
{
    struct bars bars = {.page = page};

    NML_FOR_EACH (point, measurement->points) {
        bars.longest = fmax(bars.longest, point->value);
    }
    nml_table_add(&bars.table, NML_RIGHT, NML_BOLD, label_heading);
    return bars;
}

static void add_bar(struct bars *bars, double value, const char *note)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const struct nml_style *style = &bars->page->style;
    const size_t room =
        NML_MIN(NML_MAX(style->width, ROOM_FOR_TEXT + 10) - ROOM_FOR_TEXT, MOST_BAR_WIDTH);
    const size_t length = (size_t)lround(8 * (double)room * value / bars->longest);
    struct nml_text bar = {0};

    nml_text_repeat(&bar, style->utf8 ? "█" : "#", length / 8);
    nml_text_puts(&bar, style->utf8 ? eighths[length % 8] : "");
    nml_table_add(&bars->table, NML_LEFT, NML_CYAN, nml_text_string(&bar));
    nml_table_add(&bars->table, NML_LEFT, NML_PLAIN, note);
    bars->table.failed |= nml_text_release(&bar) < 0;
}

static void add_label(struct bars *bars, const char *label)
{
    nml_table_end_row(&bars->table);
    nml_table_add(&bars->table, NML_RIGHT, NML_PLAIN, label);
}

static void add_point(struct bars *bars, const struct nml_point *point, const char *note)
{
    nml_table_add(
        &bars->table, NML_RIGHT, nml_point_is_sound(point) ? NML_PLAIN : NML_YELLOW,
        nml_phrase_of("%s%s", nml_figure_phrase(point->value).text, nml_point_mark(point)).text);
    add_bar(bars, point->value, note);
}

static void add_heading(struct bars *bars, const char *heading)
{
    nml_table_add(&bars->table, NML_RIGHT, NML_BOLD, heading);
}

void nml_view_by_cpu(const struct nml_page *page, const struct nml_machine *machine,
                     const struct nml_measurement *by_cpu)
{
    struct bars bars = begin(page, by_cpu, "CPU");

    (void)machine;
    add_heading(&bars, "ns ");
    NML_FOR_EACH (point, by_cpu->points) {
        add_label(&bars, nml_phrase_of("%d", point->cpu).text);
        add_point(&bars, point, "");
    }
    nml_put_table(page, &bars.table, 2);
    NML_FOR_EACH (class, by_cpu->classes) {
        nml_put_labelled(
            page, nml_phrase_of("  Class at %s ns:", nml_figure_phrase(class->value).text).text, 0,
            nml_idset_named("CPU", &class->cpus).text);
    }
}

static void put_percentiles(const struct nml_page *page, const struct nml_measurement *distribution)
{
    static const double shown[] = {1, 10, 25, 50, 75, 90, 99};
    struct nml_text line = {0};

    NML_FOR_EACH (point, distribution->points) {
        for (size_t i = 0; i < NML_COUNT(shown); i++) {
            if (fabs(point->percentile - shown[i]) < 1e-9) {
                nml_text_printf(&line, "%sp%g=%s", line.length ? "  " : "", shown[i],
                                nml_figure_phrase(point->value).text);
            }
        }
    }
    nml_put_labelled(page, "  Percentiles:", 0, nml_text_string(&line));
    nml_text_release(&line);
    NML_FOR_EACH (mode, distribution->modes) {
        nml_text_printf(&line, "%s%s ns (%.0f %%)", line.length ? ", " : "",
                        nml_figure_phrase(mode->value).text, 100 * mode->share);
    }
    nml_put_labelled(page, distribution->modes.count == 1 ? "  One mode:" : "  Modes:", 0,
                     line.length ? nml_text_string(&line) : "none can be told apart");
    page->out->failed |= nml_text_release(&line) < 0;
}

/* Each percentile stands for as many lines as any other, so counting them gives the histogram. */
void nml_view_distribution(const struct nml_page *page, const struct nml_machine *machine,
                           const struct nml_measurement *distribution)
{
    struct bars bars = begin(page, distribution, "ns");
    int counts[HISTOGRAM_ROWS] = {0};
    double least = bars.longest;
    double step;
    int rows = 0;

    (void)machine;
    NML_FOR_EACH (point, distribution->points) {
        least = fmin(least, floor(point->value));
    }
    step = floor((bars.longest - least) / HISTOGRAM_ROWS) + 1;
    bars.longest = 1;
    NML_FOR_EACH (point, distribution->points) {
        const int row = (int)fmin((point->value - least) / step, HISTOGRAM_ROWS - 1);

        bars.longest = fmax(bars.longest, ++counts[row]);
        rows = NML_MAX(rows, row + 1);
    }
    add_heading(&bars, "Lines");
    for (int row = 0; row < rows; row++) {
        const double percent = 100.0 * counts[row] / (double)distribution->points.count;

        add_label(&bars,
                  nml_phrase_of("%.0f-%.0f", least + row * step, least + (row + 1) * step).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, nml_phrase_of("%.0f %%", percent).text);
        add_bar(&bars, counts[row], "");
    }
    nml_put_table(page, &bars.table, 2);
    put_percentiles(page, distribution);
}

void nml_view_loaded(const struct nml_page *page, const struct nml_machine *machine,
                     const struct nml_measurement *loaded)
{
    struct bars bars = begin(page, loaded, "Delay");
    bool bends = false;

    (void)machine;
    add_heading(&bars, "GB/s");
    add_heading(&bars, "ns ");
    NML_FOR_EACH (point, loaded->points) {
        add_label(&bars, nml_phrase_of("%d", point->delay).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      nml_figure_phrase(point->bandwidth_gbs).text);
        add_point(&bars, point, point->knee == NML_YES ? "<- knee" : "");
        bends |= point->knee == NML_YES;
    }
    nml_put_table(page, &bars.table, 2);
    if (!bends) {
        nml_put_labelled(page, "", 2, "No knee: these cores did not saturate the memory");
    }
}

void nml_view_mix(const struct nml_page *page, const struct nml_machine *machine,
                  const struct nml_measurement *mix)
{
    const double peak_gbs = nml_peak_bandwidth_gbs(&machine->dimms);
    struct bars bars = begin(page, mix, "Reads:writes");
    bool shares_shown = false;

    add_heading(&bars, "GB/s ");
    NML_FOR_EACH (point, mix->points) {
        const struct nml_idset all = nml_nodes_with_cpus(machine);
        struct nml_idset cpus = machine->cpus;
        struct nml_idset nodes;
        bool whole;

        /* Some of the nodes cannot be held to the peak of all the channels. */
        if (point->cpus) {
            nml_idset_parse_list(point->cpus, &cpus);
        }
        nodes = nml_nodes_of_cpus(machine, &cpus);
        whole = !isnan(peak_gbs) && nml_idset_equals(&nodes, &all);
        add_label(&bars, nml_names_get(&nml_traffic_names, point->traffic));
        add_point(&bars, point,
                  whole ? nml_phrase_of("%.0f %% of peak", 100 * point->value / peak_gbs).text
                        : "");
        shares_shown |= whole;
    }
    nml_put_table(page, &bars.table, 2);
    if (shares_shown) {
        nml_put_labelled(page, "", 2,
                         nml_phrase_of("The DIMMs' theoretical peak is %s GB/s",
                                       nml_figure_phrase(peak_gbs).text)
                             .text);
    }
}

void nml_view_scaling(const struct nml_page *page, const struct nml_machine *machine,
                      const struct nml_measurement *scaling)
{
    static const char *const places[] = {
        [NML_DOMAIN_UNKNOWN] = "",
        [NML_DOMAIN_L3_GROUP] = "one L3 group",
        [NML_DOMAIN_NODE] = "one node",
    };
    const struct nml_point *points = scaling->points.items;
    struct bars bars = begin(page, scaling, "Within");
    bool saturated = false;

    (void)machine;
    add_heading(&bars, "Threads");
    add_heading(&bars, "GB/s ");
    for (size_t i = 0; i < scaling->points.count; i++) {
        const bool first = i == 0 || points[i - 1].domain != points[i].domain;
        const bool last =
            i + 1 == scaling->points.count || points[i + 1].domain != points[i].domain;
        const char *note = points[i].knee == NML_YES ? "<- saturated" : "";

        saturated = (saturated && !first) || points[i].knee == NML_YES;
        add_label(&bars, first ? places[points[i].domain] : "");
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      nml_phrase_of("%d", points[i].threads).text);
        add_point(&bars, &points[i], last && !saturated && !first ? "still rising" : note);
    }
    nml_put_table(page, &bars.table, 2);
}

void nml_view_transfers(const struct nml_page *page, const struct nml_machine *machine,
                        const struct nml_measurement *transfers)
{
    static const char *const lines[] = {
        [NML_LOCAL_CLEAN] = "same socket, clean",
        [NML_LOCAL_MODIFIED] = "same socket, modified",
        [NML_REMOTE_WRITER_HOME] = "in the writer's memory",
        [NML_REMOTE_READER_HOME] = "in the reader's memory",
    };
    struct bars bars = begin(page, transfers, "Line");

    (void)machine;
    add_heading(&bars, "Nodes");
    add_heading(&bars, "ns ");
    NML_FOR_EACH (point, transfers->points) {
        add_label(&bars, lines[point->transfer]);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      point->writer_node >= 0
                          ? nml_phrase_of("%d to %d", point->writer_node, point->cpu_node).text
                          : "");
        add_point(&bars, point, "");
    }
    nml_put_table(page, &bars.table, 2);
}

void nml_view_rdma(const struct nml_page *page, const struct nml_machine *machine,
                   const struct nml_measurement *rdma)
{
    const struct nml_point *first = rdma->points.items;
    const struct nml_device *device =
        first->device ? nml_device_by_name(machine, first->device) : NULL;
    const double port_gbit = device && rdma->conditions.bidirectional != NML_YES
                                 ? nml_port_data_gbit(device)
                                 : (double)NAN;
    struct bars bars = begin(page, rdma, "Message");

    add_heading(&bars, "Gbit/s");
    add_heading(&bars, "GB/s ");
    bars.longest = fmax(bars.longest, port_gbit / 8);
    for (size_t i = 0; i < rdma->points.count; i++) {
        const struct nml_point *point = &first[i];

        /* The small sizes of a run of all of them say little. */
        if (page->style.brief && point->message_bytes < 64 * NML_KIB &&
            i + 1 < rdma->points.count) {
            continue;
        }
        add_label(&bars, nml_size_phrase(point->message_bytes).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, nml_figure_phrase(8 * point->value).text);
        add_point(&bars, point,
                  port_gbit > 0
                      ? nml_phrase_of("%.0f %% of the port", 800 * point->value / port_gbit).text
                      : "");
    }
    nml_put_table(page, &bars.table, 2);
}
