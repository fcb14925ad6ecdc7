#include "measure/runner/local_memory.h"

#include <stdlib.h>

#include "model/host/topology.h"

int nml_local_choose_cpus(struct nml_runner *runner, struct nml_idset *cpus)
{
    const int threads = runner->request->threads;
    int rc = 0;

    *cpus = (struct nml_idset){0};
    NML_FOR_EACH_ID (node, &runner->scope.cpu_nodes) {
        const struct nml_idset usable =
            nml_cpus_on_node(runner->machine, &runner->scope.cpus, node);
        struct nml_idset picked = {0};

        rc = rc < 0 ? rc : nml_check_threads(&usable, node, threads, runner->error);
        rc = rc < 0 ? rc
                    : nml_pick_cpus(runner->machine, &usable, &runner->occupied, threads, &picked);
        *cpus = nml_idset_or(cpus, &picked);
    }
    return rc;
}

static struct nml_idset cpus_nearest_to(const struct nml_runner *runner,
                                        const struct nml_idset *cpus, int memory_node)
{
    struct nml_idset nearest = {0};

    NML_FOR_EACH_ID (node, &runner->scope.cpu_nodes) {
        if (nml_nearest_node(runner->machine, node, &runner->scope.memory_nodes) == memory_node) {
            const struct nml_idset own = nml_cpus_on_node(runner->machine, cpus, node);

            nearest = nml_idset_or(&nearest, &own);
        }
    }
    return nearest;
}

int nml_local_add(struct nml_runner *runner, const struct nml_idset *cpus, int node,
                  int64_t size_bytes, struct nml_local_memory *local)
{
    struct nml_local_share *share = NML_LIST_ADD(&local->shares);
    struct nml_setup_job filling;
    int rc;

    if (!share) {
        return -ENOMEM;
    }
    share->cpus = *cpus;
    local->cpus = nml_idset_or(&local->cpus, cpus);
    rc = nml_buffer_open(runner, node, size_bytes, &share->buffer);
    if (rc < 0) {
        return rc;
    }
    local->size_bytes += (int64_t)share->buffer.mapping.size_bytes;
    local->undersized |= nml_buffer_is_undersized(runner, share->buffer.mapping.size_bytes, cpus);
    filling = nml_traffic_filling(&share->buffer.mapping);
    return nml_runner_work(runner, &share->buffer.setup_cpus, &filling);
}

int nml_local_open(struct nml_runner *runner, const struct nml_idset *cpus,
                   enum nml_traffic traffic, struct nml_local_memory *local)
{
    struct nml_idset left = *cpus;
    int rc = 0;

    NML_FOR_EACH_ID (node, &runner->scope.memory_nodes) {
        const struct nml_idset nearest = cpus_nearest_to(runner, &left, node);

        left = nml_idset_minus(&left, &nearest);
        if (rc == 0 && !nml_idset_is_empty(&nearest)) {
            rc = nml_local_add(runner, &nearest, node,
                               nml_buffer_traffic_bytes(runner, &nearest, traffic), local);
        }
    }
    return rc;
}

void nml_local_close(struct nml_runner *runner, struct nml_local_memory *local)
{
    NML_FOR_EACH (share, local->shares) {
        nml_buffer_close(runner, &share->buffer);
    }
    free(local->shares.items);
    *local = (struct nml_local_memory){0};
}

int nml_local_assign(struct nml_runner *runner, const struct nml_local_memory *local,
                     const struct nml_idset *team, struct nml_traffic_source *source)
{
    int rc = 0;

    NML_FOR_EACH (share, local->shares) {
        const size_t used_bytes =
            nml_buffer_used_bytes(runner, &share->buffer, &share->cpus, source->traffic);

        rc = rc < 0
                 ? rc
                 : nml_buffer_share(runner, &share->buffer, used_bytes, team, &share->cpus, source);
    }
    return rc;
}

void nml_local_mark(struct nml_runner *runner, const struct nml_local_memory *local,
                    struct nml_point *point)
{
    point->size_bytes = local->size_bytes;
    point->threads = nml_idset_count(&local->cpus);
    point->undersized |= local->undersized;
    NML_FOR_EACH (share, local->shares) {
        point->disturbed = point->disturbed || nml_buffer_has_moved(runner, &share->buffer);
    }
}
