#include "diagnose/rules/processes/location.h"

#include <math.h>

#include "analyze/trust.h"
#include "diagnose/facts.h"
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

static void skip_hidden(struct nml_check *check)
{
    const bool as_root = check->snapshot->host.as_root == NML_YES;
    const char *sudo = as_root ? "" : "sudo ";

    if (check->snapshot->hidden_processes == NML_ALL_HIDDEN) {
        nml_check_skip(check, TR("/proc is not mounted, so no process is visible; run:"));
        nml_check_add_command(check, "%smount -t proc proc /proc && %snumalens inspect", sudo,
                              sudo);
    } else if (as_root) {
        nml_check_skip(check, TR("/proc hides some processes even from root, as in a container"));
    } else {
        nml_check_skip_without_root(check,
                                    TR("/proc hides other users' processes; run on the host:"));
        nml_check_add_command(check, "sudo numalens inspect");
    }
}

/* The processes that a rule lacked the facts to judge. */
struct unjudged {
    /* An inspection of each, which reads what a survey leaves out. */
    struct nml_text commands;
    int count;
    int too_large;
    int refused;
};

static void note_unjudged(const struct nml_host *host, const struct nml_process *process,
                          struct unjudged *unjudged)
{
    const bool too_large = process->too_large == NML_YES;
    const bool refused = process->devices.unknown || (!too_large && !isnan(process->busy_cpus));

    unjudged->count++;
    unjudged->too_large += too_large;
    unjudged->refused += refused;
    if (!refused || host->as_root != NML_YES) {
        nml_add_item(
            &unjudged->commands, "; ",
            nml_phrase_of("%snumalens inspect %d", refused ? "sudo " : "", process->pid).text);
    }
}

static void skip_unjudged(struct nml_check *check, const struct unjudged *unjudged)
{
    if (unjudged->commands.length == 0) {
        nml_check_skip(check, TR("even root may not read some processes, as in a container"));
        return;
    }
    if (unjudged->refused > 0) {
        nml_check_skip_without_root(check,
                                    TR("only root may read some processes; run on the host:"));
    } else {
        nml_check_skip(check, TR("some processes were not examined closely; run on the host:"));
    }
    nml_check_add_command(check, "%s",
                          unjudged->count > 1 && unjudged->too_large == 0 &&
                                  check->snapshot->host.as_root != NML_YES
                              ? "sudo numalens inspect"
                              : nml_text_string(&unjudged->commands));
}

static void skip_if_incomplete(struct nml_check *check, bool applies,
                               const struct unjudged *unjudged)
{
    if (check->snapshot->hidden_processes) {
        skip_hidden(check);
    } else if (check->snapshot->processes.unknown) {
        nml_check_skip(check,
                       TR("running processes were not examined; to do that, run on the host:"));
        nml_check_add_command(check, "numalens inspect");
    } else if (applies && check->machine->nodes.count == 0) {
        nml_check_skip(check, TR("the NUMA nodes are unknown"));
    } else if (unjudged->count > 0) {
        skip_unjudged(check, unjudged);
    }
}

void nml_judge_processes(struct nml_check *check, bool applies,
                         bool (*judge)(struct nml_check *check, const struct nml_process *process))
{
    const struct nml_snapshot *snapshot = check->snapshot;
    struct unjudged unjudged = {0};

    NML_FOR_EACH (process, snapshot->processes) {
        if (applies && !judge(check, process)) {
            note_unjudged(&snapshot->host, process, &unjudged);
        }
    }
    if (!check->finding) {
        skip_if_incomplete(check, applies, &unjudged);
    }
    check->out_of_memory |= nml_text_release(&unjudged.commands) < 0;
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
