#include "model/host/process.h"

#include "model/host/topology.h"

/* The kernel's PID_MAX_LIMIT. */
#define MOST_TASKS 4194304
#define MOST_USES 4096

static const char *const use_kinds[] = {
    [NML_USE_RDMA] = "rdma", [NML_USE_GPU] = "gpu",       [NML_USE_BLOCK] = "block",
    [NML_USE_FILE] = "file", [NML_USE_SOCKET] = "socket",
};
const struct nml_names nml_use_kind_names = NML_NAMES(use_kinds);

static const struct nml_field thread_fields[] = {
    NML_FIELD(nml_thread, id, NML_REQUIRED),   NML_FIELD(nml_thread, name, NML_NULLABLE),
    NML_FIELD(nml_thread, cpu, NML_NULLABLE),  NML_FIELD(nml_thread, cpu_seconds, NML_NULLABLE),
    NML_FIELD(nml_thread, busy, NML_NULLABLE),
};
const struct nml_schema nml_thread_schema = NML_SCHEMA(nml_thread, thread_fields, MOST_TASKS);

static const struct nml_field pages_fields[] = {
    NML_FIELD(nml_node_pages, node, NML_REQUIRED),
    NML_FIELD(nml_node_pages, bytes, NML_REQUIRED),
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

static const struct nml_field process_fields[] = {
    NML_FIELD(nml_process, pid, NML_REQUIRED),
    NML_FIELD(nml_process, name, NML_REQUIRED),
    NML_FIELD(nml_process, thread_count, NML_NULLABLE),
    NML_FIELD(nml_process, busy_cpus, NML_NULLABLE),
    NML_FIELD(nml_process, allowed_cpus, NML_NULLABLE),
    NML_ENUM_FIELD(nml_process, memory_policy, NML_NULLABLE, nml_policy_names),
    NML_FIELD(nml_process, pinned_bytes, NML_NULLABLE),
    NML_FIELD(nml_process, too_large, NML_OPTIONAL),
    NML_RECORDS_FIELD(nml_process, pages, NML_NULLABLE, nml_node_pages_schema),
    NML_RECORDS_FIELD(nml_process, devices, NML_NULLABLE, nml_use_schema),
    NML_RECORDS_FIELD(nml_process, threads, NML_NULLABLE, nml_thread_schema),
};
const struct nml_schema nml_process_schema = NML_SCHEMA(nml_process, process_fields, MOST_TASKS);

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
    struct nml_idset cpus = {0};

    *count = 0;
    NML_FOR_EACH (thread, process->threads) {
        if (!busy || thread->busy >= NML_BUSY_SHARE) {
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
