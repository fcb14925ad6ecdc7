/* Running programs that are far from their device or their memory, or spread over L3 groups. */
#include "diagnose/rules.h"

#include <math.h>

#include "base/units.h"
#include "diagnose/facts.h"
#include "model/host/topology.h"

/* Every server has some file and some socket open. They count once they carry this much. */
#define HEAVY_TRAFFIC_GBS 0.05
#define LEAST_REMOTE_BYTES (32 * NML_MIB)
/* Nodes of one socket that are nearer than this, as with NPS4 or SNC, differ by a tenth. */
#define FAR_DISTANCE 15
#define ROOMY_SHARE 0.9

/* Where it works, and whether it is kept there. Empty for an idle process that may run anywhere. */
struct whereabouts {
    struct nml_idset cpus;
    struct nml_idset nodes;
    bool confined;
    int busy_threads;
};

static struct whereabouts locate(const struct nml_machine *machine,
                                 const struct nml_process *process)
{
    struct whereabouts place = {.confined = nml_is_confined(machine, process)};

    place.cpus = nml_process_cpus(process, true, &place.busy_threads);
    place.cpus = place.confined ? process->allowed_cpus : place.cpus;
    place.nodes = nml_nodes_of_cpus(machine, &place.cpus);
    return place;
}

static void open_finding(struct nml_check *check, const struct nml_process *process,
                         enum nml_severity severity, bool certain, const char *predicate)
{
    nml_check_report_on(check, severity, certain ? NML_CERTAIN : NML_LIKELY, "pid",
                        nml_phrase_of("%d", process->pid).text);
    nml_check_say(check, NML_SUMMARY, TR("Process %d (%s) %s"), process->pid, process->name,
                  predicate);
}

static void say_whereabouts(struct nml_check *check, const struct whereabouts *place)
{
    nml_check_say(check, NML_EVIDENCE, TR("It %s %s."),
                  place->confined ? TR("is bound to") : TR("was working on"),
                  nml_idset_told("node", &place->nodes).text);
}

static void give_latency(struct nml_check *check, int cpu_node, int far_node, const char *otherwise)
{
    const struct nml_measurement *latency = nml_trusted_matrix(check->snapshot, NML_LATENCY_MATRIX);
    const struct nml_point *near =
        latency ? nml_measurement_cell(latency, cpu_node, cpu_node) : NULL;
    const struct nml_point *far =
        latency ? nml_measurement_cell(latency, cpu_node, far_node) : NULL;

    nml_check_say(check, NML_COST, "%s", otherwise);
    if (nml_point_is_reliable(near) && nml_point_is_reliable(far)) {
        nml_check_say(check, NML_COST, TR("Measured: that way takes %.0f ns, against %.0f."),
                      far->value, near->value);
    }
}

static void judge_each(struct nml_check *check,
                       bool (*judge)(struct nml_check *check, const struct nml_process *process))
{
    bool complete = true;

    NML_FOR_EACH (process, check->snapshot->processes) {
        complete &= judge(check, process);
    }
    if (check->snapshot->processes.unknown) {
        nml_check_skip(check,
                       TR("the running processes were not watched; numalens inspect does that"));
    } else if (!complete && !check->finding) {
        nml_check_skip_without_root(
            check, TR("some processes are another user's, or too large to survey"));
    }
}

static bool matters(const struct nml_use *use, const struct whereabouts *place)
{
    return use->kind == NML_USE_RDMA || use->kind == NML_USE_GPU ||
           (use->kind == NML_USE_BLOCK && place->busy_threads > 0) ||
           (use->traffic_gbs >= HEAVY_TRAFFIC_GBS &&
            (use->kind != NML_USE_SOCKET || place->busy_threads > 0));
}

/* One that uses adapters or GPUs on both sockets cannot be near them all, and is not at fault. */
static const struct nml_use *find_far_use(const struct nml_machine *machine,
                                          const struct nml_process *process,
                                          const struct whereabouts *place)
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
    return far;
}

static bool judge_devices(struct nml_check *check, const struct nml_process *process)
{
    const struct whereabouts place = locate(check->machine, process);
    const struct nml_use *use =
        nml_idset_is_empty(&place.cpus) || check->machine->packages.count < 2
            ? NULL
            : find_far_use(check->machine, process, &place);

    if (!use) {
        return !process->devices.unknown || nml_idset_is_empty(&place.cpus);
    }
    open_finding(check, process, NML_PROBLEM, place.confined && use->kind <= NML_USE_BLOCK,
                 nml_phrase_of(TR("runs on another socket than %s"), use->name).text);
    say_whereabouts(check, &place);
    nml_check_say(check, NML_EVIDENCE, TR("It uses %s, which is on %s."), use->name,
                  nml_idset_told("node", &use->nodes).text);
    give_latency(check, nml_idset_first(&place.nodes), nml_idset_first(&use->nodes),
                 TR("All its traffic with the device crosses the link between the sockets."));
    if (process->pinned_bytes > 0) {
        nml_check_say(
            check, NML_REMEDY,
            TR("The %s that it has registered cannot move, so start it again: numalens run "
               "--near %s -- CMD"),
            nml_size_phrase(process->pinned_bytes).text, nml_string_shell_word(use->name).text);
    } else {
        nml_check_say(check, NML_REMEDY, TR("Move it: numalens pin %d --near %s --migrate"),
                      process->pid, nml_string_shell_word(use->name).text);
    }
    return true;
}

void nml_rule_process_far_from_device(struct nml_check *check)
{
    if (check->machine->counts.packages != 1 && check->machine->counts.nodes != 1) {
        judge_each(check, judge_devices);
    }
}

/* The nodes whose memory is as near as any: its own, their close neighbours, and tiers without
 * CPUs. */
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

static bool fits(const struct nml_machine *machine, const struct nml_idset *nodes, int64_t bytes)
{
    double room = 0;

    NML_FOR_EACH (node, machine->nodes) {
        room += nml_idset_has(nodes, node->id) && nml_node_has_cpus(node)
                    ? (double)node->memory_bytes
                    : 0;
    }
    return (double)bytes <= ROOMY_SHARE * room;
}

static bool judge_memory(struct nml_check *check, const struct nml_process *process)
{
    const struct whereabouts place = locate(check->machine, process);
    const struct nml_idset near = near_memory(check->machine, &place.nodes);
    const int64_t total_bytes = nml_process_bytes(process, NULL);
    const int64_t remote_bytes = total_bytes - nml_process_bytes(process, &near);
    const struct nml_node_pages *most = nml_fullest_node(process, &near);

    if (!most || nml_idset_is_empty(&place.nodes) || remote_bytes < LEAST_REMOTE_BYTES ||
        2 * remote_bytes <= total_bytes || process->memory_policy == NML_POLICY_INTERLEAVE ||
        !fits(check->machine, &near, total_bytes)) {
        return !process->pages.unknown || place.busy_threads == 0;
    }
    open_finding(check, process, NML_PROBLEM, place.confined,
                 nml_phrase_of(TR("has %.0f %% of its memory on other nodes"),
                               100 * (double)remote_bytes / (double)total_bytes)
                     .text);
    say_whereabouts(check, &place);
    nml_check_say(check, NML_EVIDENCE, TR("Of its %s, %s are on node %d."),
                  nml_size_phrase(total_bytes).text, nml_size_phrase(most->bytes).text, most->node);
    give_latency(check, nml_idset_first(&place.nodes), most->node,
                 TR("Most of its cache misses go to another node."));
    if (process->memory_policy != NML_POLICY_LOCAL || process->pinned_bytes > 0) {
        nml_check_say(check, NML_REMEDY,
                      TR("Its %s, so move its threads there: numalens pin %d --nodes %d"),
                      process->pinned_bytes > 0 ? TR("registered pages cannot move")
                                                : TR("own policy keeps its memory there"),
                      process->pid, most->node);
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("Bring its pages over: numalens pin %d --%s %s --migrate"), process->pid,
                      place.confined ? "cpus" : "nodes",
                      nml_idset_phrase(place.confined ? &place.cpus : &place.nodes).text);
    }
    return true;
}

void nml_rule_process_memory_remote(struct nml_check *check)
{
    if (check->machine->counts.nodes != 1) {
        judge_each(check, judge_memory);
    }
}

static bool judge_spread(struct nml_check *check, const struct nml_process *process)
{
    const struct nml_machine *machine = check->machine;
    int busy;
    const struct nml_idset cpus = nml_process_cpus(process, true, &busy);
    const int groups = nml_count_l3_groups(machine, &cpus);
    const struct nml_idset one_node = nml_nodes_of_cpus(machine, &cpus);
    const struct nml_idset first = nml_idset_of(nml_idset_first(&one_node));
    int largest = 0;

    NML_FOR_EACH (group, machine->l3_groups) {
        largest = groups > 1 && nml_idset_meets(&group->cpus, &cpus)
                      ? NML_MAX(largest, nml_count_cores(machine, &group->cpus))
                      : largest;
    }
    /* Many threads that are each a little busy need room too; and interleaving asks for bandwidth.
     */
    if (busy > largest || process->busy_cpus > largest || groups < 2 ||
        process->memory_policy == NML_POLICY_INTERLEAVE ||
        !fits(machine, &first, nml_process_bytes(process, NULL))) {
        return true;
    }
    open_finding(check, process, NML_ADVICE, false,
                 nml_phrase_of(TR("is spread over %d L3 groups"), groups).text);
    nml_check_say(check, NML_EVIDENCE,
                  TR("Its %d busy threads were on %s; one group has %d cores."), busy,
                  nml_idset_told("CPU", &cpus).text, largest);
    nml_check_say(
        check, NML_COST,
        TR("What they pass to each other goes through the fabric rather than an L3. If they share "
           "nothing, they are better off as they are."));
    nml_check_say(check, NML_REMEDY, TR("Try them in one group: numalens pin %d --threads %d%s"),
                  process->pid, NML_MAX(busy, (int)ceil(fmax(process->busy_cpus, 0))),
                  machine->counts.nodes > 1 ? " --migrate" : "");
    return true;
}

void nml_rule_process_spans_l3(struct nml_check *check)
{
    if (check->machine->counts.l3_groups != 1 && check->machine->counts.l3_groups != 0) {
        judge_each(check, judge_spread);
    }
}
