/* Processes with most of their memory on nodes where they do not run. */
#include "base/units.h"
#include "diagnose/check.h"
#include "diagnose/rules/processes/location.h"
#include "model/host/topology.h"

#define LEAST_REMOTE_BYTES (32 * NML_MIB)
/* Below this distance, as between NPS4 or SNC nodes of one socket, latency differs by a tenth. */
#define FAR_DISTANCE 15

/* The nodes that do not count as remote: its own, their close neighbours, those without CPUs. */
static struct nml_idset near_memory(const struct nml_machine *machine, const struct nml_idset *own)
{
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    struct nml_idset near = *own;

    NML_FOR_EACH_ID (id, own) {
        const struct nml_node *node = nml_node_by_id(machine, id);
        const int64_t least = nml_node_distance(node, nml_nearest_node(machine, id, &with_memory));

        NML_FOR_EACH (other, machine->nodes) {
            const int64_t distance = nml_node_distance(node, other->id);

            if (!nml_node_has_cpus(other) ||
                (distance >= 0 && (distance < FAR_DISTANCE || distance <= least))) {
                nml_idset_add(&near, other->id);
            }
        }
    }
    return near;
}

static void give_remedy(struct nml_check *check, const struct nml_process *process,
                        const struct nml_location *place, int memory_node)
{
    if (process->memory_policy != NML_POLICY_LOCAL || process->pinned_bytes > 0) {
        nml_check_say(check, NML_REMEDY,
                      process->pinned_bytes > 0
                          ? TR("Memory that is registered with a device cannot move, so move the "
                               "threads to node %d:")
                          : TR("The process's own memory policy keeps its memory in place, so move "
                               "the threads to node %d:"),
                      memory_node);
        nml_check_add_command(check, "numalens pin %d --nodes %d", process->pid, memory_node);
    } else {
        nml_check_say(check, NML_REMEDY, TR("Move the memory to where the process runs:"));
        nml_check_add_command(
            check, "numalens pin %d %s %s --migrate", process->pid,
            place->confined ? "--cpus" : "--nodes",
            nml_check_id_list(check, place->confined ? &place->cpus : &place->nodes));
    }
}

static bool judge(struct nml_check *check, const struct nml_process *process)
{
    const struct nml_location place = nml_locate_process(check->machine, process);
    const struct nml_idset near = near_memory(check->machine, &place.nodes);
    const int64_t total_bytes = nml_process_bytes(process, NULL);
    const int64_t remote_bytes = total_bytes - nml_process_bytes(process, &near);
    const struct nml_node_pages *most = nml_fullest_node(process, &near);

    if (!most || nml_idset_is_empty(&place.nodes) || remote_bytes < LEAST_REMOTE_BYTES ||
        2 * remote_bytes <= total_bytes || process->memory_policy == NML_POLICY_INTERLEAVE ||
        !nml_fits_in_nodes(check->machine, &near, total_bytes)) {
        return !process->pages.unknown || nml_idset_is_empty(&place.cpus);
    }
    nml_report_process(check, process, NML_PROBLEM, place.confined ? NML_CERTAIN : NML_LIKELY);
    nml_check_say(check, NML_SUMMARY,
                  TR("Process %d (%s) has %.0f %% of its memory on other nodes"), process->pid,
                  process->name, 100 * (double)remote_bytes / (double)total_bytes);
    nml_say_location(check, &place);
    nml_check_say(check, NML_EVIDENCE, TR("It uses %s of memory, and %s of that is on node %d."),
                  nml_size_phrase(total_bytes).text, nml_size_phrase(most->bytes).text, most->node);
    nml_check_say(check, NML_COST, TR("Most of its cache misses go to another node."));
    nml_say_remote_latency(check, &place, most->node);
    give_remedy(check, process, &place, most->node);
    return true;
}

static void run(struct nml_check *check)
{
    nml_judge_processes(check, check->machine->counts.nodes != 1, judge);
}

const struct nml_rule nml_process_memory_remote_rule = {
    .id = "process-memory-remote",
    .category = NML_CATEGORY_PROCESSES,
    .run = run,
};
