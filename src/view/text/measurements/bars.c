/* The measurements that read best as rows, each with its figure and a bar. */
#include "view/text/measurements/pictures.h"

#include <math.h>

#include "base/units.h"
#include "view/kinds.h"
#include "view/text/measurements/bar_table.h"

#define HISTOGRAM_ROWS 16

void nml_view_bars(const struct nml_page *page, const struct nml_machine *machine,
                   const struct nml_measurement *measurement)
{
    const struct nml_kind_view *view = nml_kind_view_of(measurement->kind);
    struct nml_bars bars =
        nml_bars_begin(page, machine, measurement, view->axis.label ? TR(view->axis.label) : "");

    nml_bars_heading(&bars, nml_phrase_of("%s ", measurement->unit).text);
    NML_FOR_EACH (point, measurement->points) {
        nml_bars_label(&bars, view->point_label(point).text);
        nml_bars_point(&bars, point);
    }
    nml_put_table(page, &bars.table, 2);
}

void nml_view_by_cpu(const struct nml_page *page, const struct nml_machine *machine,
                     const struct nml_measurement *by_cpu)
{
    struct nml_bars bars = nml_bars_begin(page, machine, by_cpu, "CPU");

    nml_bars_heading(&bars, "ns ");
    NML_FOR_EACH (point, by_cpu->points) {
        nml_bars_label(&bars, nml_phrase_of("%d", point->cpu).text);
        nml_bars_point(&bars, point);
    }
    nml_put_table(page, &bars.table, 2);
}

/* Each percentile stands for as many lines as any other, so counting them gives the histogram. */
void nml_view_distribution(const struct nml_page *page, const struct nml_machine *machine,
                           const struct nml_measurement *distribution)
{
    struct nml_bars bars = nml_bars_begin(page, machine, distribution, "ns");
    int counts[HISTOGRAM_ROWS] = {0};
    double least = bars.longest;
    double step;
    int rows = 0;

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
}

void nml_view_loaded(const struct nml_page *page, const struct nml_machine *machine,
                     const struct nml_measurement *loaded)
{
    struct nml_bars bars = nml_bars_begin(page, machine, loaded, TR("Delay"));

    nml_bars_heading(&bars, "GB/s");
    nml_bars_heading(&bars, "ns ");
    NML_FOR_EACH (point, loaded->points) {
        nml_bars_label(&bars, nml_phrase_of("%d", point->delay).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      nml_figure_phrase(point->bandwidth_gbs).text);
        nml_bars_point(&bars, point);
    }
    nml_put_table(page, &bars.table, 2);
}

void nml_view_scaling(const struct nml_page *page, const struct nml_machine *machine,
                      const struct nml_measurement *scaling)
{
    const struct nml_point *points = scaling->points.items;
    struct nml_bars bars = nml_bars_begin(page, machine, scaling, TR("Within"));

    nml_bars_heading(&bars, TR("Threads"));
    nml_bars_heading(&bars, "GB/s ");
    for (size_t i = 0; i < scaling->points.count; i++) {
        const bool first = i == 0 || points[i - 1].domain != points[i].domain;

        nml_bars_label(&bars, first ? nml_domain_label(points[i].domain) : "");
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      nml_phrase_of("%d", points[i].threads).text);
        nml_bars_point(&bars, &points[i]);
    }
    nml_put_table(page, &bars.table, 2);
}

void nml_view_transfers(const struct nml_page *page, const struct nml_machine *machine,
                        const struct nml_measurement *transfers)
{
    struct nml_bars bars = nml_bars_begin(page, machine, transfers, TR("Cache line"));

    nml_bars_heading(&bars, TR("Nodes"));
    nml_bars_heading(&bars, "ns ");
    NML_FOR_EACH (point, transfers->points) {
        nml_bars_label(&bars, nml_transfer_label(point->transfer));
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      point->writer_node >= 0
                          ? nml_phrase_of(TR("%d to %d"), point->writer_node, point->cpu_node).text
                          : "");
        nml_bars_point(&bars, point);
    }
    nml_put_table(page, &bars.table, 2);
}
