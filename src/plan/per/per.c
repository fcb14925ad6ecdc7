#include "plan/per/per.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/host/gpus.h"
#include "model/host/topology.h"
#include "plan/search.h"

struct job {
    struct nml_cpu_pool *pool;
    const struct nml_plan_request *request;
    struct nml_plan *plan;
    struct nml_error *error;
    /* By instance: an index into the pool's nodes, or NML_UNKNOWN. */
    int homes[NML_MAX_CPUS];
    /* These two are by node. Without a number of threads, each instance needs one core. */
    int instances[NML_MAX_NODES];
    int capacities[NML_MAX_NODES];
};

enum nml_device_kind nml_kind_of_per(enum nml_per per)
{
    static const enum nml_device_kind kinds[NML_PER_L3 + 1] = {
        [NML_PER_GPU] = NML_DEVICE_GPU,
        [NML_PER_RDMA] = NML_DEVICE_RDMA,
        [NML_PER_NETWORK] = NML_DEVICE_NETWORK,
    };

    return kinds[per];
}

static int add_instance(struct job *job, const struct nml_device *device, int gpu)
{
    struct nml_instance *instance;

    if (job->plan->instances.count == NML_MAX_CPUS) {
        return NML_FAIL(job->error, -ENOSPC, "there are more devices than CPUs; use --instances");
    }
    instance = nml_record_add(&nml_instance_schema, &job->plan->instances);
    if (!instance || nml_string_set(&instance->device, device ? device->name : NULL) < 0) {
        return -ENOMEM;
    }
    return gpu < 0 ? 0 : nml_string_set(&instance->gpu, nml_phrase_of("gpu%d", gpu).text);
}

/* In bus order whatever the request's, so that a GPU's cores do not depend on that. */
static int list_gpus(struct job *job)
{
    const struct nml_gpus gpus = nml_list_gpus(job->pool->machine);
    const struct nml_ids *wanted = job->request->gpus;
    int rc = 0;

    for (int number = 0; number < gpus.count; number++) {
        int times = 0;

        for (size_t i = 0; wanted && i < wanted->count; i++) {
            times += wanted->items[i] == number;
        }
        times = NML_MAX(times, !wanted || job->request->spared);
        while (rc == 0 && times-- > 0) {
            rc = add_instance(job, gpus.items[number], number);
        }
    }
    return rc;
}

struct entry {
    const struct nml_device *device;
};

static int by_bus(const void *left, const void *right)
{
    const struct nml_device *a = ((const struct entry *)left)->device;
    const struct nml_device *b = ((const struct entry *)right)->device;
    const int order = nml_string_compare(a->pci, b->pci);

    return order ? order : strverscmp(a->name, b->name);
}

static int list_adapters(struct job *job, enum nml_device_kind kind)
{
    const struct nml_machine *machine = job->pool->machine;
    NML_LIST(struct entry) adapters = {0};
    bool any_known = false;
    int rc = 0;

    NML_FOR_EACH (device, machine->devices) {
        any_known |=
            nml_is_in_service(machine, device, kind) && nml_has_known_node(machine, device);
    }
    NML_FOR_EACH (device, machine->devices) {
        if (rc == 0 && nml_is_in_service(machine, device, kind) &&
            (!any_known || nml_has_known_node(machine, device))) {
            struct entry *entry = NML_LIST_ADD(&adapters);

            rc = entry ? (entry->device = device, 0) : -ENOMEM;
        }
    }
    NML_LIST_SORT(&adapters, by_bus);
    NML_FOR_EACH (entry, adapters) {
        rc = rc < 0 ? rc : add_instance(job, entry->device, NML_UNKNOWN);
    }
    free(adapters.items);
    return rc;
}

/* The nearest node that can take one more, and among those the one with the most for each. */
static int choose_home(const struct job *job, const struct nml_idset *nodes, bool only_own)
{
    const struct nml_cpu_pool *pool = job->pool;
    double least = INFINITY;
    int best = NML_UNKNOWN;

    for (int i = 0; i < pool->node_count; i++) {
        const bool own = nml_idset_is_empty(nodes) || nml_idset_has(nodes, pool->nodes[i].node->id);
        const double distance =
            own ? 0 : nml_cpu_pool_distance(pool, pool->nodes[i].node, nml_idset_first(nodes));
        /* Too many threads for a device's own node are an error, which says how many would fit. */
        const bool takes =
            job->instances[i] < job->capacities[i] || (own && job->request->threads > 0);

        if (takes && (own || !only_own) &&
            (distance < least ||
             (distance == least && pool->nodes[i].free * (job->instances[best] + 1) >
                                       pool->nodes[best].free * (job->instances[i] + 1)))) {
            least = distance;
            best = i;
        }
    }
    return best;
}

static bool is_for(const struct nml_instance *instance, int gpu)
{
    return instance->gpu && strcmp(instance->gpu, nml_phrase_of("gpu%d", gpu).text) == 0;
}

static bool must_be_placed(const struct job *job, const struct nml_instance *instance)
{
    const struct nml_ids *wanted = job->request->gpus;
    bool found = !wanted || job->request->spared == NML_SPARE_ALL;

    for (size_t i = 0; !found && i < wanted->count; i++) {
        found = is_for(instance, wanted->items[i]);
    }
    return found;
}

/* Devices whose node has no usable core come second, and take only what the others leave. */
static int find_homes(struct job *job, bool only_own)
{
    const size_t count = job->plan->instances.count;

    for (size_t i = 0; i < count; i++) {
        struct nml_target target;

        if (!only_own &&
            (job->homes[i] >= 0 || !must_be_placed(job, &job->plan->instances.items[i]))) {
            continue;
        }
        if (nml_find_target(job->pool->machine, job->plan->instances.items[i].device, &target,
                            job->error) < 0) {
            return NML_FAIL(job->error, -ENOSPC, "%s; divide the machine with --instances instead",
                            job->error->message);
        }
        job->homes[i] = choose_home(job, &target.nodes, only_own);
        if (job->homes[i] >= 0) {
            job->instances[job->homes[i]]++;
        } else if (!only_own) {
            return NML_FAIL(job->error, -ENOSPC,
                            "the %zu devices each need %s of their own, but only CPUs %s can be "
                            "used; %sallow more CPUs (under Slurm, with srun -c)",
                            count,
                            job->request->threads > 1
                                ? nml_phrase_of("%d cores", job->request->threads).text
                                : "a core",
                            nml_idset_phrase(&job->pool->usable_cpus).text,
                            job->request->threads > 1 ? "leave out --threads, or " : "");
        }
    }
    return 0;
}

static int refuse_threads(const struct job *job, int instances, int slots, const char *where)
{
    const struct nml_plan_request *request = job->request;
    const struct nml_phrase threads =
        nml_phrase_of(NML_PLURAL("%d thread", "%d threads", request->threads), request->threads);

    return NML_FAIL(
        job->error, -ENOSPC, "%s cannot be placed on %s, which has %d usable %s; %s",
        instances > 1 ? nml_phrase_of("%d instances of %s", instances, threads.text).text
                      : threads.text,
        where, slots,
        request->smt ? NML_PLURAL("CPU", "CPUs", slots) : NML_PLURAL("core", "cores", slots),
        slots < instances
            ? "leave out --threads"
            : nml_phrase_of("give --threads %d, or leave it out", slots / instances).text);
}

/* Leaves the siblings of the cores drawn so far unused, as long as `needed` slots remain. */
static void finish_cores(struct nml_cpu_pool *pool, int node, int needed)
{
    struct nml_idset unused = {0};

    for (int cell = pool->nodes[node].first_cell; cell < pool->nodes[node].end_cell; cell++) {
        while (pool->nodes[node].free > needed && pool->cells[cell].next < pool->cells[cell].end &&
               pool->slots[pool->cells[cell].next].sibling > 0) {
            nml_cpu_pool_draw(pool, node, cell, 1, &unused);
        }
    }
}

static int draw_node(struct job *job, int node)
{
    const struct nml_plan_request *request = job->request;
    const struct nml_region region = {.nodes = {node}, .count = 1};
    struct nml_idset *shares[NML_MAX_CPUS];
    int count = 0;
    int rc = 0;

    for (size_t i = 0; i < job->plan->instances.count; i++) {
        if (job->homes[i] == node) {
            shares[count] = &job->plan->instances.items[i].cpus;
            *shares[count++] = (struct nml_idset){0};
        }
    }
    if (request->threads < 0) {
        nml_share_out(job->pool, node, shares, count);
        return 0;
    }
    if (count > job->capacities[node]) {
        return refuse_threads(job, count, job->pool->nodes[node].free,
                              nml_phrase_of("node %d", job->pool->nodes[node].node->id).text);
    }
    for (int i = 0; rc == 0 && i < count; i++) {
        if (request->goal == NML_GOAL_BANDWIDTH) {
            nml_spread(job->pool, &region, request->threads, false, shares[i]);
        } else {
            rc = nml_gather(job->pool, &region, request->threads, NML_UNKNOWN, shares[i]);
        }
        finish_cores(job->pool, node, (count - i - 1) * request->threads);
    }
    return rc;
}

static int draw_group(struct job *job, int group)
{
    struct nml_cpu_pool *pool = job->pool;
    const int wanted = job->request->threads < 0 ? NML_MAX_CPUS : job->request->threads;
    struct nml_idset cpus = {0};
    int drawn = 0;

    for (int cell = 0; cell < pool->cell_count; cell++) {
        if (pool->cells[cell].group == group) {
            drawn += nml_cpu_pool_draw(pool, pool->slots[pool->cells[cell].first].node, cell,
                                       wanted - drawn, &cpus);
        }
    }
    if (drawn < job->request->threads) {
        return refuse_threads(
            job, 1, drawn,
            nml_phrase_of("the L3 group of CPU %d", pool->groups[group].first_cpu).text);
    }
    if (add_instance(job, NULL, NML_UNKNOWN) < 0) {
        return -ENOMEM;
    }
    job->plan->instances.items[job->plan->instances.count - 1].cpus = cpus;
    return 0;
}

static int draw_groups(struct job *job)
{
    const struct nml_cpu_pool *pool = job->pool;
    struct nml_idset done = {0};
    int rc = 0;

    if (pool->groups_unknown) {
        return NML_FAIL(job->error, -EINVAL,
                        "--per l3: the L3 groups are unknown; add the output of lscpu -e, or use "
                        "--per node");
    }
    NML_FOR_EACH_ID (cpu, &pool->usable_cpus) {
        const struct nml_slot *slot = &pool->slots[pool->slot_of_cpu[cpu]];

        /* Without SMT, a sibling has no slot. */
        if (rc == 0 && slot->cpu == cpu &&
            !nml_idset_has(&done, pool->groups[slot->group].first_cpu)) {
            nml_idset_add(&done, pool->groups[slot->group].first_cpu);
            rc = draw_group(job, slot->group);
        }
    }
    return rc;
}

static int place_devices(struct job *job)
{
    const enum nml_per per = job->request->per;
    const struct nml_machine *machine = job->pool->machine;
    const char *noun = per == NML_PER_GPU    ? "GPU"
                       : per == NML_PER_RDMA ? "RDMA adapter"
                                             : "network adapter";
    int rc = per == NML_PER_GPU ? list_gpus(job) : list_adapters(job, nml_kind_of_per(per));

    if (rc == 0 && job->plan->instances.count == 0) {
        return NML_FAIL(job->error, -EINVAL,
                        machine->devices.unknown
                            ? "--per %s: the input shows no %s; add the output of lstopo, or of "
                              "nvidia-smi topo -m"
                            : "--per %s: this machine has no %s; numalens topo lists its devices",
                        nml_names_get(&nml_per_names, per), noun);
    }
    rc = rc < 0 ? rc : find_homes(job, true);
    rc = rc < 0 ? rc : find_homes(job, false);
    return rc < 0 || per != NML_PER_GPU ? rc : nml_pair_adapters(machine, job->plan);
}

static int draw_nodes(struct job *job)
{
    const struct nml_cpu_pool *pool = job->pool;
    const int threads = job->request->threads;
    int rc = 0;

    for (int slot = 0; slot < pool->slot_count; slot++) {
        job->capacities[pool->slots[slot].node] += threads > 0 || pool->slots[slot].sibling == 0;
    }
    for (int node = 0; node < pool->node_count; node++) {
        job->capacities[node] /= NML_MAX(threads, 1);
        if (rc == 0 && job->request->per == NML_PER_NODE) {
            job->homes[node] = node;
            rc = add_instance(job, NULL, NML_UNKNOWN);
        }
    }
    rc = rc < 0 || job->request->per == NML_PER_NODE ? rc : place_devices(job);
    for (int node = 0; rc == 0 && node < pool->node_count; node++) {
        rc = draw_node(job, node);
    }
    return rc;
}

/* Puts the request's GPUs in its order, and drops the others. */
static void keep_wanted(struct nml_plan *plan, const struct nml_ids *wanted)
{
    struct nml_instance *instances = plan->instances.items;
    size_t kept = 0;

    NML_FOR_EACH (number, *wanted) {
        for (size_t i = kept; i < plan->instances.count; i++) {
            const struct nml_instance found = instances[i];

            if (is_for(&found, *number)) {
                memmove(instances + kept + 1, instances + kept, (i - kept) * sizeof(found));
                instances[kept++] = found;
                break;
            }
        }
    }
    while (plan->instances.count > kept) {
        nml_record_release(&nml_instance_schema, &instances[--plan->instances.count]);
    }
}

int nml_draw_per(struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                 struct nml_plan *plan, struct nml_error *error)
{
    struct job job = {.pool = pool, .request = request, .plan = plan, .error = error};
    int rc = request->per == NML_PER_L3 ? draw_groups(&job) : draw_nodes(&job);

    rc = rc < 0 || request->threads < 0 ? rc : nml_avoid_interrupts(pool, plan);
    if (rc == 0 && request->per == NML_PER_GPU && request->gpus) {
        keep_wanted(plan, request->gpus);
    }
    return rc;
}
