/* Notes on an RDMA test: its share of the port's rate, and what a far node loses. */
#include "view/notes/notes.h"

#include <math.h>

#include "plan/target.h"

/* Single runs differ by about this much. */
#define LEAST_LOSS 0.1

double nml_rdma_port_gbit(const struct nml_machine *machine, const struct nml_measurement *rdma)
{
    const char *name = rdma->points.items->device;
    const struct nml_device *device = name ? nml_device_by_name(machine, name) : NULL;

    return device && rdma->conditions.bidirectional != NML_YES ? nml_port_data_gbit(device)
                                                               : (double)NAN;
}

/* Empty unless the test compared nodes. */
static struct nml_idset nodes_of_adapter(const struct nml_machine *machine,
                                         const struct nml_measurement *rdma)
{
    const struct nml_point *first = rdma->points.items;
    struct nml_target adapter = {0};
    struct nml_error ignored;

    if (first->cpu_node >= 0 && first->device) {
        nml_find_target(machine, first->device, &adapter, &ignored);
    }
    return adapter.nodes;
}

struct nml_phrase nml_note_share_of_port(const struct nml_machine *machine,
                                         const struct nml_measurement *rdma,
                                         const struct nml_point *point)
{
    const double port_gbit = nml_rdma_port_gbit(machine, rdma);
    const struct nml_idset home = nodes_of_adapter(machine, rdma);
    struct nml_phrase note = {{0}};

    if (port_gbit > 0) {
        note = nml_phrase_of(TR("%.0f %% of the port"), 800 * point->value / port_gbit);
    }
    if (nml_idset_has(&home, point->cpu_node)) {
        nml_phrase_append(&note, TR(", "), TR("adapter's node"));
    }
    return note;
}

void nml_explain_rdma_nodes(struct nml_notes *notes, const struct nml_machine *machine,
                            const struct nml_measurement *rdma)
{
    const struct nml_idset home = nodes_of_adapter(machine, rdma);
    const struct nml_point *near = NULL;
    const struct nml_point *worst = rdma->points.items;
    struct nml_text command = {0};

    NML_FOR_EACH (point, rdma->points) {
        near = nml_idset_has(&home, point->cpu_node) ? point : near;
        worst = point->value < worst->value ? point : worst;
    }
    if (!near || !near->device || rdma->points.count < 2) {
        return;
    }
    if (worst->value > (1 - LEAST_LOSS) * near->value) {
        nml_notes_add(notes, "", TR("No node is %.0f %% or more slower than the adapter's node."),
                      100 * LEAST_LOSS);
        return;
    }
    nml_notes_add(notes, "",
                  TR("Node %d was %.0f %% slower than the adapter's node, in one run on each. To "
                     "run a program near the adapter:"),
                  worst->cpu_node, 100 * (1 - worst->value / near->value));
    nml_text_puts(&command, "numalens run --near ");
    nml_text_add_shell_word(&command, near->device);
    nml_text_puts(&command, " -- CMD");
    nml_notes_add_command(notes, "", &command);
}
