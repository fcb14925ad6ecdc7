/* An RDMA test against its port's rate: by size of message, or by node. */
#include "view/text/measurements/pictures.h"

#include <math.h>

#include "base/units.h"
#include "view/notes/notes.h"
#include "view/text/measurements/bar_table.h"

#define ADAPTER_NOTE_WIDTH 16

void nml_view_rdma(const struct nml_page *page, const struct nml_machine *machine,
                   const struct nml_measurement *rdma)
{
    const struct nml_point *first = rdma->points.items;
    const bool by_node = first->cpu_node >= 0;
    struct nml_bars bars =
        nml_bars_begin(page, machine, rdma, by_node ? TR("Node") : TR("Message"));

    bars.text_width += by_node && first->device ? ADAPTER_NOTE_WIDTH : 0;
    nml_bars_heading(&bars, "Gbit/s");
    nml_bars_heading(&bars, "GB/s ");
    bars.longest = fmax(bars.longest, nml_rdma_port_gbit(machine, rdma) / 8);
    for (size_t i = 0; i < rdma->points.count; i++) {
        const struct nml_point *point = &first[i];

        /* Small messages say little about the link. */
        if (!by_node && page->style.brief && point->message_bytes < 64 * NML_KIB &&
            i + 1 < rdma->points.count) {
            continue;
        }
        nml_bars_label(&bars, by_node ? nml_phrase_of("%d", point->cpu_node).text
                                      : nml_size_phrase(point->message_bytes).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, nml_figure_phrase(8 * point->value).text);
        nml_bars_point(&bars, point);
    }
    nml_put_table(page, &bars.table, 2);
}
