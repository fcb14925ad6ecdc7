#include "diagnose/rules/processes/location.h"

#include <math.h>
#include <string.h>

#include "analyze/trust.h"
#include "diagnose/facts.h"
#include "model/host/topology.h"

#define USABLE_SHARE 0.9
/* Every server has files and sockets open. They count only with this much traffic. */
#define HEAVY_TRAFFIC_GBS 0.05

struct nml_location nml_locate_process(const struct nml_machine *machine,
                                       const struct nml_process *process)
{
    struct nml_location place = {.confined = nml_is_confined(machine, process)};

    place.cpus = nml_process_cpus(process, true, &place.busy_threads);
    place.cpus = place.confined ? process->allowed_cpus : place.cpus;
    place.nodes = nml_nodes_of_cpus(machine, &place.cpus);
    place.seen = !process->threads.unknown || !isnan(process->busy_cpus);
    if (nml_idset_is_empty(&place.nodes) && !process->started_on_nodes.unknown) {
        place.nodes = process->started_on_nodes;
        place.confined = true;
    }
    return place;
}

bool nml_fits_in_nodes(const struct nml_machine *machine, const struct nml_idset *nodes,
                       int64_t bytes)
{
    double room = 0;

    NML_FOR_EACH (node, machine->nodes) {
        if (nml_idset_has(nodes, node->id) && (node->cpus.unknown || nml_node_has_cpus(node))) {
            room += node->memory_bytes < 0 ? INFINITY : (double)node->memory_bytes;
        }
    }
    return (double)bytes <= USABLE_SHARE * room;
}

static bool matters(const struct nml_use *use, const struct nml_location *place)
{
    return use->kind == NML_USE_RDMA || use->kind == NML_USE_GPU ||
           (use->kind == NML_USE_BLOCK && place->busy_threads > 0) ||
           (use->traffic_gbs >= HEAVY_TRAFFIC_GBS &&
            (use->kind != NML_USE_SOCKET || place->busy_threads > 0));
}

/* NULL if any device is near: a process with devices on both sockets cannot be near them all. */
const struct nml_use *nml_find_far_use(const struct nml_machine *machine,
                                       const struct nml_process *process,
                                       const struct nml_location *place)
{
    const struct nml_idset sockets = nml_cpus_of_sockets(machine, &place->cpus);
    const struct nml_use *far = NULL;

    NML_FOR_EACH (use, process->devices) {
        const struct nml_idset cpus = nml_cpus_of_nodes(machine, &use->nodes);

        if (matters(use, place) &&
            (nml_idset_is_empty(&cpus) || nml_idset_meets(&cpus, &sockets))) {
            return NULL;
        }
        far = matters(use, place) && (!far || use->kind < far->kind) ? use : far;
    }
    return machine->packages.count < 2 || nml_idset_is_empty(&place->cpus) ? NULL : far;
}

int nml_threads_for_one_l3(const struct nml_machine *machine, const struct nml_process *process,
                           const struct nml_idset *cpus)
{
    int busy = 0;
    int largest = 0;
    int needed;

    NML_FOR_EACH (thread, process->threads) {
        busy += nml_thread_demand(thread) >= NML_BUSY_SHARE;
    }
    /* The workers of a service come and go. A process that interleaves wants bandwidth. */
    if (busy < 2 || process->process_count > 1 || process->memory_policy == NML_POLICY_INTERLEAVE ||
        nml_count_l3_groups(machine, cpus) < 2) {
        return 0;
    }
    NML_FOR_EACH (group, machine->l3_groups) {
        largest = nml_idset_meets(&group->cpus, cpus)
                      ? NML_MAX(largest, nml_count_cores(machine, &group->cpus))
                      : largest;
    }
    /* Many slightly busy threads need cores too. */
    needed = NML_MAX(busy, (int)ceil(fmax(process->busy_cpus, 0)));
    return needed <= largest ? needed : 0;
}

double nml_thread_demand(const struct nml_thread *thread)
{
    return fmax(thread->busy, 0) + fmax(thread->waiting, 0);
}

struct nml_demand nml_demand_within(const struct nml_process *process, const struct nml_idset *cpus)
{
    struct nml_demand demand = {0};

    NML_FOR_EACH (thread, process->threads) {
        if (nml_thread_demand(thread) >= NML_ACTIVE_SHARE && !thread->allowed_cpus.unknown &&
            nml_idset_includes(cpus, &thread->allowed_cpus)) {
            demand.threads++;
            demand.used_cpus += fmax(thread->busy, 0);
            demand.wanted_cpus += nml_thread_demand(thread);
        }
    }
    return demand;
}

double nml_wanted_cpus(const struct nml_process *process)
{
    double wanted = 0;

    NML_FOR_EACH (thread, process->threads) {
        wanted += nml_thread_demand(thread);
    }
    /* Threads also wait while they are throttled. */
    return fmin(fmax(wanted, process->busy_cpus), process->cgroup.quota_cpus);
}

static void skip_hidden(struct nml_check *check)
{
    const bool as_root = check->snapshot->host.as_root == NML_YES;
    const char *sudo = nml_check_sudo(check);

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
    const struct nml_process *not_in_input;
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
        const struct nml_selector selector = nml_selector_of(process);

        nml_add_item(&unjudged->commands, "; ",
                     refused ? "sudo numalens inspect " : "numalens inspect ");
        nml_selector_write(&selector, false, &unjudged->commands);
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
    } else if (unjudged->not_in_input) {
        nml_check_skip(check,
                       TR("the input does not say enough about the process; run on the host:"));
        nml_check_add_command(check, "numalens inspect %d", unjudged->not_in_input->pid);
    }
}

/* By any rule about processes or, with `whole`, by one that judges only whole services. */
static bool has_finding(const struct nml_check *check, int pid, bool whole)
{
    const struct nml_phrase subject = nml_phrase_of("pid:%d", pid);

    NML_FOR_EACH (finding, check->snapshot->findings) {
        if (nml_category_of(finding->id) == NML_CATEGORY_PROCESSES &&
            !(whole && nml_string_starts_with(finding->id, "process-")) &&
            nml_string_compare(finding->subject, subject.text) == 0) {
            return true;
        }
    }
    return false;
}

bool nml_is_reported(const struct nml_check *check, int pid)
{
    return has_finding(check, pid, false);
}

static bool is_to_judge(const struct nml_check *check, size_t index, bool by_parts)
{
    const struct nml_process *process = nml_examined_at(check->snapshot, index);
    const struct nml_process *service =
        index < check->snapshot->services.count
            ? process
            : nml_service_by_pid(check->snapshot, process->service_pid);

    if (nml_is_reported(check, process->pid)) {
        return false;
    }
    if (!service) {
        return true;
    }
    if (service->neighbour == NML_YES) {
        return false;
    }
    return by_parts && !nml_acts_as_one(check->machine, service)
               ? process != service && !has_finding(check, service->pid, true)
               : process == service;
}

static void judge_each(struct nml_check *check, bool applies, bool by_parts, nml_judge *judge)
{
    const struct nml_snapshot *snapshot = check->snapshot;
    struct unjudged unjudged = {0};

    for (size_t i = 0; applies && nml_examined_at(snapshot, i); i++) {
        const struct nml_process *process = nml_examined_at(snapshot, i);
        const enum nml_judgement judgement =
            is_to_judge(check, i, by_parts) ? judge(check, process) : NML_JUDGED;

        if (judgement == NML_UNREAD) {
            note_unjudged(&snapshot->host, process, &unjudged);
        }
        unjudged.not_in_input = judgement == NML_NOT_IN_INPUT ? process : unjudged.not_in_input;
    }
    if (!check->finding) {
        skip_if_incomplete(check, applies, &unjudged);
    }
    check->out_of_memory |= nml_text_release(&unjudged.commands) < 0;
}

void nml_judge_services(struct nml_check *check, bool applies, nml_judge *judge)
{
    judge_each(check, applies, false, judge);
}

void nml_judge_processes(struct nml_check *check, bool applies, nml_judge *judge)
{
    judge_each(check, applies, true, judge);
}

void nml_report_process(struct nml_check *check, const struct nml_process *process,
                        enum nml_severity severity, enum nml_confidence confidence)
{
    nml_check_report_on(check, severity, confidence, "pid", nml_phrase_of("%d", process->pid).text);
}

void nml_say_location(struct nml_check *check, const struct nml_location *place)
{
    nml_check_say(check, NML_EVIDENCE,
                  place->confined ? TR("It is bound to %s.") : TR("It was running on %s."),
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
