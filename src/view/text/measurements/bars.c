/* The measurements that read best as rows, each with its figure and a bar. */
#include "view/text/measurements/pictures.h"

#include <math.h>

#include "base/units.h"
#include "model/host/topology.h"
#include "view/text/measurements/bar_table.h"

#define HISTOGRAM_ROWS 16

void nml_view_by_cpu(const struct nml_page *page, const struct nml_machine *machine,
                     const struct nml_measurement *by_cpu)
{
    struct nml_bars bars = nml_bars_begin(page, by_cpu, "CPU");

    (void)machine;
    nml_bars_heading(&bars, "ns ");
    NML_FOR_EACH (point, by_cpu->points) {
        nml_bars_label(&bars, nml_phrase_of("%d", point->cpu).text);
        nml_bars_point(&bars, point, "");
    }
    nml_put_table(page, &bars.table, 2);
    NML_FOR_EACH (class, by_cpu->classes) {
        nml_put_labelled(
            page, nml_phrase_of(TR("  Class at %s ns:"), nml_figure_phrase(class->value).text).text,
            0, nml_idset_told("CPU", &class->cpus).text);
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
    nml_put_labelled(page, TR("  Percentiles:"), 0, nml_text_string(&line));
    nml_text_release(&line);
    NML_FOR_EACH (mode, distribution->modes) {
        nml_text_printf(&line, "%s%s ns (%.0f %%)", line.length ? ", " : "",
                        nml_figure_phrase(mode->value).text, 100 * mode->share);
    }
    nml_put_labelled(page, distribution->modes.count == 1 ? TR("  One mode:") : TR("  Modes:"), 0,
                     line.length ? nml_text_string(&line) : TR("none can be told apart"));
    page->out->failed |= nml_text_release(&line) < 0;
}

/* Each percentile stands for as many lines as any other, so counting them gives the histogram. */
void nml_view_distribution(const struct nml_page *page, const struct nml_machine *machine,
                           const struct nml_measurement *distribution)
{
    struct nml_bars bars = nml_bars_begin(page, distribution, "ns");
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
    nml_bars_heading(&bars, TR("Lines"));
    for (int row = 0; row < rows; row++) {
        const double percent = 100.0 * counts[row] / (double)distribution->points.count;

        nml_bars_label(
            &bars, nml_phrase_of("%.0f-%.0f", least + row * step, least + (row + 1) * step).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, nml_phrase_of("%.0f %%", percent).text);
        nml_bars_bar(&bars, counts[row], "");
    }
    nml_put_table(page, &bars.table, 2);
    put_percentiles(page, distribution);
}

void nml_view_loaded(const struct nml_page *page, const struct nml_machine *machine,
                     const struct nml_measurement *loaded)
{
    struct nml_bars bars = nml_bars_begin(page, loaded, TR("Delay"));
    bool bends = false;

    (void)machine;
    nml_bars_heading(&bars, "GB/s");
    nml_bars_heading(&bars, "ns ");
    NML_FOR_EACH (point, loaded->points) {
        nml_bars_label(&bars, nml_phrase_of("%d", point->delay).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      nml_figure_phrase(point->bandwidth_gbs).text);
        nml_bars_point(&bars, point, point->knee == NML_YES ? TR("<- knee") : "");
        bends |= point->knee == NML_YES;
    }
    nml_put_table(page, &bars.table, 2);
    if (!bends) {
        nml_put_labelled(page, "", 2, TR("No knee: these cores did not saturate the memory"));
    }
}

void nml_view_mix(const struct nml_page *page, const struct nml_machine *machine,
                  const struct nml_measurement *mix)
{
    const double peak_gbs = nml_peak_bandwidth_gbs(&machine->dimms);
    struct nml_bars bars = nml_bars_begin(page, mix, TR("Reads:writes"));
    bool shares_shown = false;

    nml_bars_heading(&bars, "GB/s ");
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
        nml_bars_label(&bars, nml_point_label(mix->kind, point).text);
        nml_bars_point(
            &bars, point,
            whole ? nml_phrase_of(TR("%.0f %% of peak"), 100 * point->value / peak_gbs).text : "");
        shares_shown |= whole;
    }
    nml_put_table(page, &bars.table, 2);
    if (shares_shown) {
        nml_put_labelled(page, "", 2,
                         nml_phrase_of(TR("The DIMMs' theoretical peak is %s GB/s"),
                                       nml_figure_phrase(peak_gbs).text)
                             .text);
    }
}

void nml_view_scaling(const struct nml_page *page, const struct nml_machine *machine,
                      const struct nml_measurement *scaling)
{
    const struct nml_point *points = scaling->points.items;
    struct nml_bars bars = nml_bars_begin(page, scaling, TR("Within"));
    bool saturated = false;

    (void)machine;
    nml_bars_heading(&bars, TR("Threads"));
    nml_bars_heading(&bars, "GB/s ");
    for (size_t i = 0; i < scaling->points.count; i++) {
        const bool first = i == 0 || points[i - 1].domain != points[i].domain;
        const bool last =
            i + 1 == scaling->points.count || points[i + 1].domain != points[i].domain;
        const char *note = points[i].knee == NML_YES ? TR("<- saturated") : "";

        saturated = (saturated && !first) || points[i].knee == NML_YES;
        nml_bars_label(&bars, first ? nml_domain_label(points[i].domain) : "");
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      nml_phrase_of("%d", points[i].threads).text);
        nml_bars_point(&bars, &points[i], last && !saturated && !first ? TR("still rising") : note);
    }
    nml_put_table(page, &bars.table, 2);
}

void nml_view_transfers(const struct nml_page *page, const struct nml_machine *machine,
                        const struct nml_measurement *transfers)
{
    struct nml_bars bars = nml_bars_begin(page, transfers, TR("Line"));

    (void)machine;
    nml_bars_heading(&bars, TR("Nodes"));
    nml_bars_heading(&bars, "ns ");
    NML_FOR_EACH (point, transfers->points) {
        nml_bars_label(&bars, nml_transfer_label(point->transfer));
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      point->writer_node >= 0
                          ? nml_phrase_of(TR("%d to %d"), point->writer_node, point->cpu_node).text
                          : "");
        nml_bars_point(&bars, point, "");
    }
    nml_put_table(page, &bars.table, 2);
}
