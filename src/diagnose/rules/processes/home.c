#include "diagnose/rules/processes/home.h"

#include <math.h>
#include <string.h>

#include "model/host/topology.h"

/* Threads that want this share more than their CPUs can give still wait little. */
#define TOLERATED_LOAD 1.2

static struct nml_idset within(const struct nml_idset *set, const struct nml_idset *limit)
{
    return limit->unknown ? *set : nml_idset_and(set, limit);
}

static struct nml_home home_of_nodes(const struct nml_machine *machine,
                                     const struct nml_process *process,
                                     const struct nml_idset *nodes)
{
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    struct nml_home home = {.cpus = nml_cpus_of_nodes(machine, nodes)};

    NML_FOR_EACH_ID (node, nodes) {
        nml_idset_add(&home.memory_nodes, nml_nearest_node(machine, node, &with_memory));
    }
    home.migrate =
        nml_pages_can_move(process) && machine->counts.nodes != 1 &&
        (process->pages.count == 0 ||
         nml_process_bytes(process, NULL) > nml_process_bytes(process, &home.memory_nodes));
    return home;
}

struct nml_home nml_home_on(const struct nml_machine *machine, const struct nml_process *process,
                            const struct nml_idset *cpus)
{
    const struct nml_idset nodes = process->started_on_nodes.unknown || !nml_idset_is_empty(cpus)
                                       ? nml_nodes_of_cpus(machine, cpus)
                                       : process->started_on_nodes;
    struct nml_home home = home_of_nodes(machine, process, &nodes);

    home.cpus = *cpus;
    return home;
}

int64_t nml_lacking_huge_bytes(const struct nml_machine *machine, const struct nml_process *process,
                               const struct nml_home *home)
{
    int64_t bytes = 0;

    NML_FOR_EACH (pages, process->pages) {
        bytes +=
            nml_idset_has(&home->memory_nodes, pages->node) ? 0 : NML_MAX(pages->huge_bytes, 0);
    }
    NML_FOR_EACH (node, machine->nodes) {
        if (nml_idset_has(&home->memory_nodes, node->id)) {
            bytes -= node->huge_pools.unknown ? bytes : nml_node_free_pool_bytes(node);
        }
    }
    return NML_MAX(bytes, 0);
}

bool nml_has_room(const struct nml_machine *machine, const struct nml_process *process,
                  const struct nml_home *home)
{
    int64_t coming_bytes = 0;
    int64_t room_bytes = 0;

    NML_FOR_EACH (pages, process->pages) {
        if (!nml_idset_has(&home->memory_nodes, pages->node)) {
            coming_bytes += pages->bytes - NML_MAX(pages->huge_bytes, 0);
        }
    }
    NML_FOR_EACH (node, machine->nodes) {
        if (!nml_idset_has(&home->memory_nodes, node->id)) {
            continue;
        }
        if (nml_node_room_bytes(node) < 0) {
            return nml_fits_in_nodes(machine, &home->memory_nodes,
                                     nml_process_bytes(process, NULL));
        }
        room_bytes += nml_node_room_bytes(node);
    }
    return coming_bytes <= room_bytes && nml_lacking_huge_bytes(machine, process, home) == 0;
}

bool nml_pages_can_move(const struct nml_process *process)
{
    return (process->memory_policy == NML_POLICY_LOCAL || !process->memory_policy) &&
           process->pinned_bytes <= 0;
}

bool nml_cpuset_allows(const struct nml_process *process, const struct nml_home *home)
{
    const struct nml_cgroup *cgroup = &process->cgroup;

    return (cgroup->cpus.unknown || nml_idset_includes(&cgroup->cpus, &home->cpus)) &&
           (cgroup->memory_nodes.unknown ||
            nml_idset_includes(&cgroup->memory_nodes, &home->memory_nodes));
}

bool nml_can_widen_cpuset(const struct nml_process *process)
{
    const struct nml_cgroup *cgroup = &process->cgroup;

    return cgroup->limits.count > 0 && cgroup->runtime != NML_RUNTIME_KUBERNETES &&
           !strstr(cgroup->limits.items[cgroup->limits.count - 1].directory, "slurm");
}

/* What the threads of others that are pinned within these CPUs want of them. */
static double claimed_cpus(const struct nml_snapshot *snapshot, const struct nml_process *process,
                           const struct nml_idset *cpus)
{
    double claimed = 0;

    for (size_t i = 0; nml_examined_at(snapshot, i); i++) {
        const struct nml_process *other = nml_examined_at(snapshot, i);

        if (other->pid != process->pid && other->pid != process->service_pid &&
            !nml_service_by_pid(snapshot, other->service_pid)) {
            claimed += nml_demand_within(other, cpus).wanted_cpus;
        }
    }
    return claimed;
}

static bool suits(const struct nml_snapshot *snapshot, const struct nml_process *process,
                  const struct nml_home_search *search, const struct nml_home *home)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset near = nml_near_memory(machine, &home->memory_nodes);
    struct nml_location place = nml_locate_process(machine, process);

    place.cpus = home->cpus;
    return !nml_idset_is_empty(&home->cpus) && !nml_idset_is_empty(&home->memory_nodes) &&
           search->cpus + claimed_cpus(snapshot, process, &home->cpus) <=
               TOLERATED_LOAD * nml_idset_count(&home->cpus) &&
           (search->may_widen_cpuset || nml_cpuset_allows(process, home)) &&
           (home->migrate
                ? nml_has_room(machine, process, home)
                : 2 * nml_process_bytes(process, &near) >= nml_process_bytes(process, NULL)) &&
           !nml_find_far_use(machine, process, &place);
}

bool nml_find_home(const struct nml_snapshot *snapshot, const struct nml_process *process,
                   const struct nml_home_search *search, struct nml_home *home)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    int64_t most_bytes = NML_UNKNOWN;

    for (int with_neighbours = 0; with_neighbours <= 1 && most_bytes < 0; with_neighbours++) {
        NML_FOR_EACH (node, machine->nodes) {
            struct nml_idset nodes = nml_idset_of(node->id);
            struct nml_home tried;

            if (!nml_node_has_cpus(node) || !nml_idset_has(&with_memory, node->id)) {
                continue;
            }
            if (with_neighbours) {
                const struct nml_idset near = nml_near_memory(machine, &nodes);
                const struct nml_idset cpus = nml_cpus_of_nodes(machine, &near);

                nodes = nml_nodes_of_cpus(machine, &cpus);
            }
            tried = home_of_nodes(machine, process, &nodes);
            tried.cpus = nml_idset_minus(&tried.cpus, &snapshot->settings.isolated_cpus);
            tried.cpus =
                search->may_widen_cpuset ? tried.cpus : within(&tried.cpus, &process->cgroup.cpus);
            if (nml_process_bytes(process, &tried.memory_nodes) > most_bytes &&
                suits(snapshot, process, search, &tried)) {
                most_bytes = nml_process_bytes(process, &tried.memory_nodes);
                *home = tried;
            }
        }
    }
    return most_bytes >= 0;
}

/* The socket of most of its pages if that has CPUs enough, and else all that it may use. */
static struct nml_idset many_cpus(const struct nml_snapshot *snapshot,
                                  const struct nml_process *process,
                                  const struct nml_home_search *search)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset all =
        search->may_widen_cpuset ? machine->cpus : within(&machine->cpus, &process->cgroup.cpus);

    NML_FOR_EACH (package, machine->packages) {
        const struct nml_idset cpus = nml_idset_and(&package->cpus, &all);
        struct nml_home tried = nml_home_on(machine, process, &cpus);

        tried.migrate = false;
        if (nml_process_bytes(process, NULL) > 0 && suits(snapshot, process, search, &tried)) {
            return cpus;
        }
    }
    return all;
}

struct nml_home nml_home_of_many_nodes(const struct nml_snapshot *snapshot,
                                       const struct nml_process *process,
                                       const struct nml_home_search *search)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset cpus = many_cpus(snapshot, process, search);
    struct nml_home home = nml_home_on(machine, process, &cpus);

    if (!search->may_widen_cpuset) {
        home.memory_nodes = within(&home.memory_nodes, &process->cgroup.memory_nodes);
    }
    home.migrate = false;
    home.interleave = nml_shares_memory(process) && nml_idset_count(&home.memory_nodes) > 1 &&
                      process->memory_policy != NML_POLICY_INTERLEAVE;
    return home;
}

struct nml_home nml_narrow_home(const struct nml_snapshot *snapshot,
                                const struct nml_process *process, const struct nml_home *home)
{
    const struct nml_machine *machine = &snapshot->machine;
    const int threads = nml_threads_for_one_l3(machine, process, &home->cpus);
    struct nml_home best = *home;
    double most_spare = -INFINITY;

    NML_FOR_EACH (group, machine->l3_groups) {
        const struct nml_idset cpus = nml_idset_and(&group->cpus, &home->cpus);
        struct nml_home tried;
        double spare;

        if (threads == 0 || nml_count_cores(machine, &cpus) < threads) {
            continue;
        }
        tried = nml_home_on(machine, process, &cpus);
        tried.by_cpus = true;
        spare = nml_idset_count(&cpus) - claimed_cpus(snapshot, process, &cpus);
        if (spare > most_spare &&
            suits(snapshot, process, &(struct nml_home_search){threads, true}, &tried)) {
            most_spare = spare;
            best = tried;
        }
    }
    return best;
}
