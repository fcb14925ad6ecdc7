#include "workload/optimize/pages.h"

#include <stdlib.h>

#include "discover/processes/processes.h"
#include "model/host/topology.h"
#include "place/migrate.h"

/* With more processes than this, they are read as one, from a sample. */
#define MOST_READ_ALONE 16

static bool has_member(const struct nml_service *service, int pid)
{
    NML_FOR_EACH (member, service->members) {
        if (member->pid == pid) {
            return true;
        }
    }
    return false;
}

static int add_member(const struct nml_root *root, int pid, struct nml_service *service)
{
    struct nml_service_member member = {.pid = pid};

    if (has_member(service, pid) || nml_read_task(root, pid, 0, &member.task) < 0) {
        return 0;
    }
    if (!NML_LIST_ADD(&service->members)) {
        return -ENOMEM;
    }
    service->members.items[service->members.count - 1] = member;
    return 0;
}

/* Release the record in any case. */
static int read_pages(const struct nml_root *root, const struct nml_service *service,
                      struct nml_process *record)
{
    int64_t budget_bytes = INT64_MAX;

    nml_record_init(&nml_process_schema, record);
    record->pid = service->members.items->pid;
    return nml_read_service_pages(root, service, &budget_bytes, record);
}

static int memory_node_of(const struct nml_process *record)
{
    const struct nml_node_pages *fullest = nml_fullest_node(record, NULL);

    return fullest && fullest->bytes >= NML_LEAST_REMOTE_BYTES &&
                   2 * fullest->bytes > nml_process_bytes(record, NULL)
               ? fullest->node
               : NML_UNKNOWN;
}

/* An adapter or a GPU that it has opened counts before the interfaces of its sockets. */
static int device_node_of(const struct nml_process *record)
{
    struct nml_idset direct = {0};
    struct nml_idset network = {0};
    const struct nml_idset *nodes;

    NML_FOR_EACH (use, record->devices) {
        if (use->kind == NML_USE_RDMA || use->kind == NML_USE_GPU) {
            direct = nml_idset_or(&direct, &use->nodes);
        } else if (use->kind == NML_USE_SOCKET) {
            network = nml_idset_or(&network, &use->nodes);
        }
    }
    nodes = nml_idset_is_empty(&direct) ? &network : &direct;
    return nml_idset_count(nodes) == 1 ? nml_idset_first(nodes) : NML_UNKNOWN;
}

static int locate(const struct nml_root *root, const struct nml_service *service,
                  struct nml_sharing *sharing)
{
    struct nml_process record;
    int rc = read_pages(root, service, &record);

    rc = rc < 0 ? rc : nml_read_uses(root, &service->members.items->pid, 1, false, &record);
    NML_FOR_EACH (thread, sharing->threads) {
        if (has_member(service, thread->pid)) {
            thread->memory_node = memory_node_of(&record);
            thread->device_node = device_node_of(&record);
        }
    }
    nml_record_release(&nml_process_schema, &record);
    return rc;
}

int nml_locate_groups(const struct nml_root *root, struct nml_snapshot *snapshot,
                      const bool *chosen)
{
    struct nml_sharing *sharing = &snapshot->sharing;
    struct nml_service service = {0};
    size_t step;
    int rc = 0;

    NML_FOR_EACH (thread, sharing->threads) {
        const struct nml_thread_group *group = nml_group_of(sharing, thread->id);

        if (rc == 0 && snapshot->machine.nodes.count > 1 && group &&
            (!chosen || chosen[group - sharing->groups.items])) {
            rc = add_member(root, thread->pid, &service);
        }
    }
    step = service.members.count > MOST_READ_ALONE ? service.members.count : 1;
    for (size_t i = 0; rc == 0 && i < service.members.count; i += step) {
        rc =
            locate(root, &(struct nml_service){.members = {service.members.items + i, step, false}},
                   sharing);
    }
    free(service.members.items);
    return rc;
}

/* Where any of their active threads may run. */
static struct nml_idset nodes_in_use(const struct nml_snapshot *snapshot,
                                     const struct nml_service *service)
{
    const struct nml_proposal *placement = nml_chosen_placement(&snapshot->optimization);
    struct nml_idset cpus = {0};

    NML_FOR_EACH (thread, snapshot->sharing.threads) {
        const struct nml_assignment *part = nml_assignment_of(placement, thread->id);

        if (has_member(service, thread->pid)) {
            cpus = nml_idset_or(&cpus, part ? &part->cpus : &thread->allowed_cpus);
        }
    }
    return nml_nodes_of_cpus(&snapshot->machine, &cpus);
}

static int send_pages(const struct nml_root *root, struct nml_snapshot *snapshot,
                      const struct nml_service *service, const struct nml_process *record,
                      const struct nml_idset *nodes, struct nml_moves *moves)
{
    struct nml_obstacles obstacles = {0};
    struct nml_error error = {{0}};
    int rc =
        nml_check_migration(root, &snapshot->machine, service, record, nodes, &obstacles, &error);

    if (rc == 0) {
        moves->home_node = nml_home_node(record);
        moves->page_nodes = *nodes;
        rc = nml_moves_save(root, moves, &error);
    }
    rc = rc < 0 ? rc : nml_migrate(root, &snapshot->machine, service, NULL, nodes, &error);
    if (rc == 0) {
        snapshot->optimization.page_nodes = *nodes;
    }
    return rc == 0 || rc == -ENOMEM
               ? rc
               : nml_snapshot_warn(snapshot, "the pages did not follow the threads: %s",
                                   error.message);
}

int nml_bring_pages(const struct nml_root *root, struct nml_snapshot *snapshot,
                    struct nml_moves *moves)
{
    const struct nml_idset with_memory = nml_nodes_with_memory(&snapshot->machine);
    struct nml_service service = {0};
    struct nml_process record;
    struct nml_idset nodes;
    int rc = 0;

    NML_FOR_EACH (move, moves->threads) {
        rc = rc < 0 ? rc : add_member(root, move->process.id, &service);
    }
    nodes = nodes_in_use(snapshot, &service);
    nodes = nml_idset_and(&nodes, &with_memory);
    if (rc == 0 && service.members.count > 0 && !nml_idset_is_empty(&nodes) &&
        !nml_idset_equals(&nodes, &with_memory)) {
        rc = read_pages(root, &service, &record);
        /* Pages that are spread could not be put back, and a policy is someone's choice. */
        if (rc == 0 && nml_home_node(&record) >= 0 && memory_node_of(&record) >= 0 &&
            !nml_idset_has(&nodes, nml_home_node(&record)) &&
            (!record.memory_policy || record.memory_policy == NML_POLICY_LOCAL)) {
            rc = send_pages(root, snapshot, &service, &record, &nodes, moves);
        }
        nml_record_release(&nml_process_schema, &record);
    }
    free(service.members.items);
    return rc;
}
