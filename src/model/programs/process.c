#include "model/programs/process.h"

#include <math.h>
#include <string.h>

#include "model/host/topology.h"

/* The kernel's PID_MAX_LIMIT. */
#define MOST_TASKS 4194304
#define MOST_USES 4096
/* Below this distance, as between NPS4 or SNC nodes of one socket, latency differs by a tenth. */
#define FAR_DISTANCE 15
/* So that the threads of an idle service count alike. */
#define IDLE_WEIGHT 1e-6

static const char *const use_kinds[] = {
    [NML_USE_RDMA] = "rdma", [NML_USE_GPU] = "gpu",       [NML_USE_BLOCK] = "block",
    [NML_USE_FILE] = "file", [NML_USE_SOCKET] = "socket",
};
const struct nml_names nml_use_kind_names = NML_NAMES(use_kinds);

static const struct nml_field thread_fields[] = {
    NML_FIELD(nml_thread, id, NML_REQUIRED),   NML_FIELD(nml_thread, name, NML_NULLABLE),
    NML_FIELD(nml_thread, cpu, NML_NULLABLE),  NML_FIELD(nml_thread, cpu_seconds, NML_NULLABLE),
    NML_FIELD(nml_thread, busy, NML_NULLABLE), NML_FIELD(nml_thread, waiting, NML_OPTIONAL),
    NML_FIELD(nml_thread, pid, NML_OPTIONAL),  NML_FIELD(nml_thread, allowed_cpus, NML_OPTIONAL),
};
const struct nml_schema nml_thread_schema = NML_SCHEMA(nml_thread, thread_fields, MOST_TASKS);

static const struct nml_field pages_fields[] = {
    NML_FIELD(nml_node_pages, node, NML_REQUIRED),
    NML_FIELD(nml_node_pages, bytes, NML_REQUIRED),
    NML_FIELD(nml_node_pages, shared_bytes, NML_OPTIONAL),
    NML_FIELD(nml_node_pages, huge_bytes, NML_OPTIONAL),
};
const struct nml_schema nml_node_pages_schema =
    NML_SCHEMA(nml_node_pages, pages_fields, NML_MAX_NODES);

static const struct nml_field use_fields[] = {
    NML_FIELD(nml_use, name, NML_REQUIRED),
    NML_ENUM_FIELD(nml_use, kind, NML_REQUIRED, nml_use_kind_names),
    NML_FIELD(nml_use, nodes, NML_NULLABLE),
    NML_FIELD(nml_use, traffic_gbs, NML_OPTIONAL),
};
const struct nml_schema nml_use_schema = NML_SCHEMA(nml_use, use_fields, MOST_USES);

static const char *const runtimes[] = {
    [NML_RUNTIME_DOCKER] = "docker",
    [NML_RUNTIME_PODMAN] = "podman",
    [NML_RUNTIME_KUBERNETES] = "kubernetes",
};
static const struct nml_names runtime_names = NML_NAMES(runtimes);

static const struct nml_field limit_fields[] = {
    NML_FIELD(nml_cpuset_limit, directory, NML_REQUIRED),
    NML_FIELD(nml_cpuset_limit, cpus, NML_OPTIONAL),
    NML_FIELD(nml_cpuset_limit, memory_nodes, NML_OPTIONAL),
};
const struct nml_schema nml_cpuset_limit_schema =
    NML_SCHEMA(nml_cpuset_limit, limit_fields, MOST_USES);

static const struct nml_field cgroup_fields[] = {
    NML_FIELD(nml_cgroup, path, NML_OPTIONAL),
    NML_FIELD(nml_cgroup, version, NML_OPTIONAL),
    NML_FIELD(nml_cgroup, unit, NML_OPTIONAL),
    NML_FIELD(nml_cgroup, user_unit, NML_OPTIONAL),
    NML_FIELD(nml_cgroup, container, NML_OPTIONAL),
    NML_ENUM_FIELD(nml_cgroup, runtime, NML_NULLABLE, runtime_names),
    NML_FIELD(nml_cgroup, pod, NML_OPTIONAL),
    NML_FIELD(nml_cgroup, cpus, NML_OPTIONAL),
    NML_FIELD(nml_cgroup, memory_nodes, NML_OPTIONAL),
    NML_RECORDS_FIELD(nml_cgroup, limits, NML_OPTIONAL, nml_cpuset_limit_schema),
    NML_FIELD(nml_cgroup, quota_cpus, NML_OPTIONAL),
    NML_FIELD(nml_cgroup, periods, NML_OPTIONAL),
    NML_FIELD(nml_cgroup, throttled_periods, NML_OPTIONAL),
};
const struct nml_schema nml_cgroup_schema = NML_SCHEMA(nml_cgroup, cgroup_fields, 0);

static const struct nml_field process_fields[] = {
    NML_FIELD(nml_process, pid, NML_REQUIRED),
    NML_FIELD(nml_process, name, NML_REQUIRED),
    NML_ENUM_FIELD(nml_process, target_kind, NML_OPTIONAL, nml_selector_kind_names),
    NML_FIELD(nml_process, target, NML_OPTIONAL),
    NML_FIELD(nml_process, process_count, NML_OPTIONAL),
    NML_FIELD(nml_process, whole, NML_OPTIONAL),
    NML_FIELD(nml_process, service_pid, NML_OPTIONAL),
    NML_FIELD(nml_process, neighbour, NML_OPTIONAL),
    NML_RECORD_FIELD(nml_process, cgroup, NML_OPTIONAL, nml_cgroup_schema),
    NML_FIELD(nml_process, thread_count, NML_NULLABLE),
    NML_FIELD(nml_process, busy_cpus, NML_NULLABLE),
    NML_FIELD(nml_process, allowed_cpus, NML_NULLABLE),
    NML_ENUM_FIELD(nml_process, memory_policy, NML_NULLABLE, nml_policy_names),
    NML_FIELD(nml_process, pinned_bytes, NML_NULLABLE),
    NML_FIELD(nml_process, too_large, NML_OPTIONAL),
    NML_FIELD(nml_process, started_on_nodes, NML_OPTIONAL),
    NML_FIELD(nml_process, pages_estimated, NML_OPTIONAL),
    NML_FIELD(nml_process, pages_age_seconds, NML_OPTIONAL),
    NML_RECORDS_FIELD(nml_process, pages, NML_NULLABLE, nml_node_pages_schema),
    NML_RECORDS_FIELD(nml_process, devices, NML_NULLABLE, nml_use_schema),
    NML_RECORDS_FIELD(nml_process, threads, NML_NULLABLE, nml_thread_schema),
};
const struct nml_schema nml_process_schema = NML_SCHEMA(nml_process, process_fields, MOST_TASKS);

struct nml_selector nml_selector_of(const struct nml_process *process)
{
    const bool is_whole = process->target_kind == NML_SELECT_TREE ||
                          (process->target_kind > NML_SELECT_TREE && process->target);

    return (struct nml_selector){is_whole ? process->target_kind : NML_SELECT_PID, process->pid,
                                 process->target};
}

struct nml_phrase nml_service_label(const struct nml_process *process)
{
    const struct nml_selector selector = nml_selector_of(process);

    if (selector.kind == NML_SELECT_CONTAINER) {
        const char *id = strstr(selector.name, "://");

        return nml_phrase_of(TR("%s in %.12s"), process->name, id ? id + 3 : selector.name);
    }
    if (selector.kind == NML_SELECT_CGROUP && *basename(selector.name)) {
        return nml_phrase_of("%s", basename(selector.name));
    }
    if (selector.kind == NML_SELECT_UNIT && process->cgroup.unit && !strchr(selector.name, '.')) {
        return nml_phrase_of("%s", process->cgroup.unit);
    }
    return nml_phrase_of("%s", selector.kind > NML_SELECT_TREE ? selector.name : process->name);
}

struct nml_phrase nml_process_title(const struct nml_process *process)
{
    const enum nml_selector_kind kind = nml_selector_of(process).kind;

    return kind == NML_SELECT_PID
               ? nml_phrase_of(TR("Process %d (%s)"), process->pid, process->name)
           : kind == NML_SELECT_TREE
               ? nml_phrase_of(TR("Service %s (%d)"), process->name, process->pid)
               : nml_phrase_of(TR("Service %s"), nml_service_label(process).text);
}

int64_t nml_shared_bytes(const struct nml_process *process)
{
    int64_t bytes = 0;

    NML_FOR_EACH (pages, process->pages) {
        bytes += NML_MAX(pages->shared_bytes, 0);
    }
    return bytes;
}

int64_t nml_process_bytes(const struct nml_process *process, const struct nml_idset *nodes)
{
    int64_t bytes = 0;

    NML_FOR_EACH (pages, process->pages) {
        bytes += !nodes || nml_idset_has(nodes, pages->node) ? pages->bytes : 0;
    }
    return bytes;
}

const struct nml_node_pages *nml_fullest_node(const struct nml_process *process,
                                              const struct nml_idset *except)
{
    const struct nml_node_pages *most = NULL;

    NML_FOR_EACH (pages, process->pages) {
        if (!(except && nml_idset_has(except, pages->node)) &&
            (!most || pages->bytes > most->bytes)) {
            most = pages;
        }
    }
    return most;
}

struct nml_idset nml_process_cpus(const struct nml_process *process, bool busy, int *count)
{
    /* Many workers that each do a little make a busy service. */
    const double least = process->process_count > 1 && process->busy_cpus >= NML_BUSY_SHARE
                             ? NML_ACTIVE_SHARE
                             : NML_BUSY_SHARE;
    struct nml_idset cpus = {0};

    *count = 0;
    NML_FOR_EACH (thread, process->threads) {
        if (!busy || thread->busy >= least) {
            nml_idset_add(&cpus, thread->cpu);
            ++*count;
        }
    }
    return cpus;
}

bool nml_is_confined(const struct nml_machine *machine, const struct nml_process *process)
{
    const struct nml_idset *cpus = &process->allowed_cpus;
    const struct nml_idset all = nml_nodes_with_cpus(machine);
    const struct nml_idset own = nml_nodes_of_cpus(machine, cpus);

    return !nml_idset_is_empty(cpus) &&
           (!nml_idset_includes(&own, &all) ||
            nml_count_l3_groups(machine, cpus) < (int)machine->l3_groups.count);
}

bool nml_is_placed_alike(const struct nml_process *process)
{
    NML_FOR_EACH (thread, process->threads) {
        if (process->process_count > 1 && thread->id == thread->pid &&
            !nml_idset_equals(&thread->allowed_cpus, &process->allowed_cpus)) {
            return false;
        }
    }
    return true;
}

bool nml_shares_memory(const struct nml_process *process)
{
    return process->process_count > 1 &&
           2 * nml_shared_bytes(process) > nml_process_bytes(process, NULL);
}

/* The sum would pass as local, but one of its processes may have all that is remote. */
static bool is_partly_remote(const struct nml_machine *machine, const struct nml_process *process)
{
    const double share = nml_remote_share(machine, process);

    return process->process_count > 1 && share <= 0.5 &&
           share * (double)nml_process_bytes(process, NULL) >= NML_LEAST_REMOTE_BYTES;
}

bool nml_acts_as_one(const struct nml_machine *machine, const struct nml_process *process)
{
    int busy_pid = 0;
    bool several_are_busy = false;

    NML_FOR_EACH (thread, process->threads) {
        if (thread->busy >= NML_ACTIVE_SHARE) {
            several_are_busy |= busy_pid && busy_pid != thread->pid;
            busy_pid = thread->pid;
        }
    }
    return process->pages.unknown || nml_shares_memory(process) ||
           (nml_is_placed_alike(process) && !is_partly_remote(machine, process) &&
            (!several_are_busy || nml_is_confined(machine, process)));
}

struct nml_idset nml_near_memory(const struct nml_machine *machine, const struct nml_idset *nodes)
{
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    struct nml_idset near = *nodes;

    NML_FOR_EACH (node, machine->nodes) {
        int64_t least;

        if (!nml_idset_has(nodes, node->id)) {
            continue;
        }
        least = nml_node_distance(node, nml_nearest_node(machine, node->id, &with_memory));
        NML_FOR_EACH (other, machine->nodes) {
            const int64_t distance = nml_node_distance(node, other->id);

            if ((!other->cpus.unknown && !nml_node_has_cpus(other)) ||
                (distance >= 0 && (distance < FAR_DISTANCE || distance <= least))) {
                nml_idset_add(&near, other->id);
            }
        }
    }
    return near;
}

double nml_remote_share(const struct nml_machine *machine, const struct nml_process *process)
{
    const double total_bytes = (double)nml_process_bytes(process, NULL);
    double remote = 0;
    double all = 0;

    NML_FOR_EACH (node, machine->nodes) {
        const struct nml_idset own = nml_idset_of(node->id);
        struct nml_idset near;
        double weight = 0;

        NML_FOR_EACH (thread, process->threads) {
            weight += nml_idset_has(&node->cpus, thread->cpu) ? fmax(thread->busy, IDLE_WEIGHT) : 0;
        }
        near = weight > 0 ? nml_near_memory(machine, &own) : own;
        all += weight * total_bytes;
        remote += weight * (total_bytes - (double)nml_process_bytes(process, &near));
    }
    return all > 0 ? remote / all : NAN;
}
