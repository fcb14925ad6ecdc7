#include "diagnose/rules/processes/location.h"

#include "analyze/trust.h"
#include "model/host/topology.h"

#define USABLE_SHARE 0.9

struct nml_location nml_locate_process(const struct nml_machine *machine,
                                       const struct nml_process *process)
{
    struct nml_location place = {.confined = nml_is_confined(machine, process)};

    place.cpus = nml_process_cpus(process, true, &place.busy_threads);
    place.cpus = place.confined ? process->allowed_cpus : place.cpus;
    place.nodes = nml_nodes_of_cpus(machine, &place.cpus);
    return place;
}

bool nml_fits_in_nodes(const struct nml_machine *machine, const struct nml_idset *nodes,
                       int64_t bytes)
{
    double room = 0;

    NML_FOR_EACH (node, machine->nodes) {
        room += nml_idset_has(nodes, node->id) && nml_node_has_cpus(node)
                    ? (double)node->memory_bytes
                    : 0;
    }
    return (double)bytes <= USABLE_SHARE * room;
}

void nml_judge_processes(struct nml_check *check, bool applies,
                         bool (*judge)(struct nml_check *check, const struct nml_process *process))
{
    bool complete = true;

    NML_FOR_EACH (process, check->snapshot->processes) {
        complete &= !applies || judge(check, process);
    }
    if (check->snapshot->processes.unknown) {
        nml_check_skip(check,
                       TR("running processes were not examined; to do that, run on the host:"));
        nml_check_add_command(check, "numalens inspect");
    } else if (!complete && !check->finding) {
        nml_check_skip_without_root(
            check, TR("some processes belong to another user, or are too large to examine"));
    }
}

void nml_report_process(struct nml_check *check, const struct nml_process *process,
                        enum nml_severity severity, enum nml_confidence confidence)
{
    nml_check_report_on(check, severity, confidence, "pid", nml_phrase_of("%d", process->pid).text);
}

void nml_say_location(struct nml_check *check, const struct nml_location *place)
{
    nml_check_say(check, NML_EVIDENCE,
                  place->confined ? TR("The process is bound to %s.")
                                  : TR("The process was running on %s."),
                  nml_idset_told("node", &place->nodes).text);
}

void nml_say_remote_latency(struct nml_check *check, const struct nml_location *place, int far_node)
{
    const struct nml_measurement *latency = nml_trusted_matrix(check->snapshot, NML_LATENCY_MATRIX);
    const int own = nml_idset_first(&place->nodes);
    const struct nml_point *near = latency ? nml_measurement_cell(latency, own, own) : NULL;
    const struct nml_point *far = latency ? nml_measurement_cell(latency, own, far_node) : NULL;

    if (nml_point_is_reliable(near) && nml_point_is_reliable(far)) {
        nml_check_say(check, NML_COST,
                      TR("Measured: from node %d, memory on node %d takes %.0f ns, and local "
                         "memory %.0f ns."),
                      own, far_node, far->value, near->value);
    }
}
