/* An RDMA test against its port's rate: by size of message, or by node. */
#include "view/text/measurements/pictures.h"

#include <math.h>

#include "base/units.h"
#include "model/host/topology.h"
#include "plan/target.h"
#include "view/text/measurements/bar_table.h"

/* Single runs differ by about this much. */
#define LEAST_LOSS 0.1

static void add_figures(struct nml_bars *bars, const struct nml_point *point, double port_gbit,
                        const char *note)
{
    struct nml_phrase notes = {{0}};

    if (port_gbit > 0) {
        notes = nml_phrase_of(TR("%.0f %% of the port"), 800 * point->value / port_gbit);
    }
    if (*note) {
        nml_phrase_append(&notes, " ", note);
    }
    nml_table_add(&bars->table, NML_RIGHT, NML_PLAIN, nml_figure_phrase(8 * point->value).text);
    nml_bars_point(bars, point, notes.text);
}

static void put_verdict(const struct nml_page *page, const struct nml_measurement *rdma,
                        const struct nml_idset *home)
{
    const struct nml_point *near = NULL;
    const struct nml_point *worst = rdma->points.items;

    NML_FOR_EACH (point, rdma->points) {
        near = nml_idset_has(home, point->cpu_node) ? point : near;
        worst = point->value < worst->value ? point : worst;
    }
    if (!near || !near->device || rdma->points.count < 2) {
        return;
    }
    nml_put_labelled(
        page, "", 2,
        worst->value > (1 - LEAST_LOSS) * near->value
            ? nml_phrase_of(TR("No node is %.0f %% slower than the adapter's own."),
                            100 * LEAST_LOSS)
                  .text
            : nml_phrase_of(TR("In one run each, node %d got %.0f %% less than the adapter's own "
                               "node. To run there: numalens run --near %s -- CMD"),
                            worst->cpu_node, 100 * (1 - worst->value / near->value),
                            nml_string_shell_word(near->device).text)
                  .text);
}

void nml_view_rdma(const struct nml_page *page, const struct nml_machine *machine,
                   const struct nml_measurement *rdma)
{
    const struct nml_point *first = rdma->points.items;
    const bool by_node = first->cpu_node >= 0;
    const struct nml_device *device =
        first->device ? nml_device_by_name(machine, first->device) : NULL;
    const double port_gbit = device && rdma->conditions.bidirectional != NML_YES
                                 ? nml_port_data_gbit(device)
                                 : (double)NAN;
    struct nml_bars bars = nml_bars_begin(page, rdma, by_node ? TR("Node") : TR("Message"));
    struct nml_target adapter = {0};
    struct nml_error ignored;

    if (by_node && first->device) {
        nml_find_target(machine, first->device, &adapter, &ignored);
        bars.text_width += 12;
    }
    nml_bars_heading(&bars, "Gbit/s");
    nml_bars_heading(&bars, "GB/s ");
    bars.longest = fmax(bars.longest, port_gbit / 8);
    for (size_t i = 0; i < rdma->points.count; i++) {
        const struct nml_point *point = &first[i];

        /* The small sizes of a run of all of them say little. */
        if (!by_node && page->style.brief && point->message_bytes < 64 * NML_KIB &&
            i + 1 < rdma->points.count) {
            continue;
        }
        nml_bars_label(&bars, by_node ? nml_phrase_of("%d", point->cpu_node).text
                                      : nml_size_phrase(point->message_bytes).text);
        add_figures(&bars, point, port_gbit,
                    nml_idset_has(&adapter.nodes, point->cpu_node) ? TR("<- the adapter") : "");
    }
    nml_put_table(page, &bars.table, 2);
    put_verdict(page, rdma, &adapter.nodes);
}
