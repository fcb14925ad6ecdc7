/*
 * The least number of L3 groups follows from their sizes alone. What is searched is the set of
 * nodes to take them from: each node, and failing that every set if there are few nodes, or else
 * the neighbourhoods of those with the most free slots.
 */
#include "plan/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_NODES_ENUMERATED 8
#define ANCHORS 4

/* The most important first; a lower score is better. */
enum criterion {
    NODES,
    SOCKETS,
    AWAY_FROM_HOME,
    AWAY_FROM_PROCESS,
    NODE_INSTANCES,
    SOCKET_INSTANCES,
    GROUP_INSTANCES,
    /* Remote memory costs less than taking turns on a CPU, but more than sharing a cache. */
    TAKEN_GROUPS,
    NODES_WITHOUT_ROOM,
    MEMORY_COST,
    PRESSURE,
    SLOW_GROUPS,
    TARGET_DISTANCE,
    SPAN,
    WEAK_NODES,
    FULL_NODES,
    HAS_CPU_0,
    CRITERION_COUNT,
};

struct choice {
    double score[CRITERION_COUNT];
    int nodes[NML_MAX_NODES];
    int node_count;
    int groups[NML_MAX_CPUS];
};

struct neighbour {
    int node;
    double keys[3];
};

struct search {
    struct nml_cpu_pool *pool;
    int threads;
    int home_node;
    int group_count;
    /* The groups of the nodes that are being tried, and their free slots, largest first. */
    int groups[NML_MAX_CPUS];
    int sizes[NML_MAX_CPUS];
    int count;
    struct neighbour neighbours[NML_MAX_NODES];
    struct choice trial;
    struct choice best;
};

static int compare_descending(const void *left, const void *right)
{
    return *(const int *)right - *(const int *)left;
}

/* Lists the groups of some nodes, and returns the fewest that fit the threads; 0 if too small. */
static int count_groups(struct search *search, const int *nodes, int node_count)
{
    struct nml_cpu_pool *pool = search->pool;
    int largest = 0;
    int sum = 0;

    for (int i = 0; i < search->count; i++) {
        pool->groups[search->groups[i]].free = 0;
    }
    search->count = 0;
    for (int i = 0; i < node_count; i++) {
        for (int cell = pool->nodes[nodes[i]].first_cell; cell < pool->nodes[nodes[i]].end_cell;
             cell++) {
            struct nml_pool_group *group = &pool->groups[pool->cells[cell].group];
            const int free = pool->cells[cell].end - pool->cells[cell].next;

            if (free > 0 && group->free == 0) {
                search->groups[search->count++] = pool->cells[cell].group;
            }
            group->free += free;
            largest = NML_MAX(largest, group->free);
        }
    }
    if (largest >= search->threads) {
        return 1;
    }
    for (int i = 0; i < search->count; i++) {
        search->sizes[i] = pool->groups[search->groups[i]].free;
    }
    qsort(search->sizes, (size_t)search->count, sizeof(int), compare_descending);
    for (int i = 0; i < search->count; i++) {
        sum += search->sizes[i];
        if (sum >= search->threads) {
            return i + 1;
        }
    }
    return 0;
}

static int compare_keys(const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        /* Sums of the same shares may differ in their last bits. */
        if (fabs(a[i] - b[i]) > 1e-9) {
            return a[i] < b[i] ? -1 : 1;
        }
    }
    return 0;
}

static bool is_preferable(const struct nml_pool_group *a, const struct nml_pool_group *b)
{
    const double keys[2][5] = {
        {!a->has_target, a->instances, a->pressure, a->slow, a->first_cpu == 0},
        {!b->has_target, b->instances, b->pressure, b->slow, b->first_cpu == 0},
    };

    return compare_keys(keys[0], keys[1], NML_COUNT(keys[0])) < 0;
}

/* Picks the best group each time, provided the largest remaining ones can take the other threads.
 */
static void pick_groups(struct search *search)
{
    const struct nml_pool_group *groups = search->pool->groups;
    int needed = search->threads;

    for (int picked = 0; picked < search->group_count; picked++) {
        int *sizes = search->sizes;
        int least = needed;
        int best = NML_UNKNOWN;
        int size;

        for (int i = 0; i < search->group_count - picked - 1; i++) {
            least -= sizes[i];
        }
        for (int i = picked; i < search->count; i++) {
            if (groups[search->groups[i]].free >= least &&
                (best < 0 ||
                 is_preferable(&groups[search->groups[i]], &groups[search->groups[best]]))) {
                best = i;
            }
        }
        /* The others keep their order, so that ties go to the lowest CPUs. */
        search->trial.groups[picked] = search->groups[best];
        memmove(&search->groups[picked + 1], &search->groups[picked],
                (size_t)(best - picked) * sizeof(int));
        search->groups[picked] = search->trial.groups[picked];
        size = groups[search->groups[picked]].free;
        needed -= size;
        for (int i = 0; search->group_count > 1 && i + 1 < search->count - picked; i++) {
            sizes[i] = sizes[i] <= size ? sizes[i + 1] : sizes[i];
        }
    }
}

static void score_nodes(const struct search *search, const int *nodes, int count, double *score)
{
    const struct nml_cpu_pool *pool = search->pool;

    score[NODES] = count;
    score[AWAY_FROM_HOME] = search->home_node >= 0;
    for (int i = 0; i < count; i++) {
        const struct nml_pool_node *node = &pool->nodes[nodes[i]];
        bool new_socket = true;

        for (int j = 0; j < i; j++) {
            new_socket = new_socket && pool->nodes[nodes[j]].socket != node->socket;
            score[SPAN] = fmax(score[SPAN], nml_cpu_pool_distance(pool, node->node,
                                                                  pool->nodes[nodes[j]].node->id));
        }
        score[SOCKETS] += new_socket;
        score[SOCKET_INSTANCES] += new_socket ? pool->socket_instances[node->socket] : 0;
        score[AWAY_FROM_HOME] *= node->node->id != search->home_node;
        score[NODE_INSTANCES] += node->instances;
        score[TARGET_DISTANCE] += node->target_distance;
        score[WEAK_NODES] += node->weak;
        score[NODES_WITHOUT_ROOM] += node->lacks_room;
        score[MEMORY_COST] += node->memory_cost;
        score[FULL_NODES] += node->full;
    }
}

static void try_nodes(struct search *search, const int *nodes, int count)
{
    double *score = search->trial.score;

    memset(score, 0, sizeof(search->trial.score));
    score_nodes(search, nodes, count, score);
    /* Whether the nodes alone rule it out. A process to be near is found only among the groups. */
    if (compare_keys(score, search->best.score,
                     search->best.score[AWAY_FROM_PROCESS] > 0 ? AWAY_FROM_PROCESS
                                                               : GROUP_INSTANCES) > 0 ||
        count_groups(search, nodes, count) != search->group_count) {
        return;
    }
    pick_groups(search);
    for (int i = 0; i < search->group_count; i++) {
        const struct nml_pool_group *group = &search->pool->groups[search->trial.groups[i]];

        score[AWAY_FROM_PROCESS] += search->pool->has_target_cpus && !group->has_target;
        score[GROUP_INSTANCES] += group->instances;
        score[TAKEN_GROUPS] += search->pool->any_lacks_room && group->pressure >= 1;
        score[PRESSURE] += group->pressure;
        score[SLOW_GROUPS] += group->slow;
        score[HAS_CPU_0] += group->first_cpu == 0;
    }
    if (compare_keys(score, search->best.score, CRITERION_COUNT) < 0) {
        memcpy(search->best.score, score, sizeof(search->best.score));
        memcpy(search->best.nodes, nodes, (size_t)count * sizeof(int));
        memcpy(search->best.groups, search->trial.groups,
               (size_t)search->group_count * sizeof(int));
        search->best.node_count = count;
    }
}

static void try_every_set(struct search *search, const struct nml_region *region)
{
    for (int size = 2; size <= region->count && search->best.node_count == 0; size++) {
        for (unsigned set = 1; set < 1U << region->count; set++) {
            int count = 0;

            for (int i = 0; __builtin_popcount(set) == size && i < region->count; i++) {
                search->trial.nodes[count] = region->nodes[i];
                count += (int)(set >> i & 1);
            }
            if (count > 0) {
                try_nodes(search, search->trial.nodes, count);
            }
        }
    }
}

static int compare_neighbours(const void *left, const void *right)
{
    const struct neighbour *a = left;
    const struct neighbour *b = right;
    const int order = compare_keys(a->keys, b->keys, NML_COUNT(a->keys));

    return order ? order : a->node - b->node;
}

/* Tries the shortest run of the sorted neighbours that fits the threads in the fewest groups. */
static void try_neighbours(struct search *search, int count)
{
    int low = 1;
    int high = count;

    qsort(search->neighbours, (size_t)count, sizeof(*search->neighbours), compare_neighbours);
    for (int i = 0; i < count; i++) {
        search->trial.nodes[i] = search->neighbours[i].node;
    }
    /* Most instances need few nodes, so the bound is found by doubling. */
    for (int size = 2; low < high; size = high == count ? 2 * size : (low + high) / 2) {
        size = NML_MIN(NML_MAX(size, low), high - 1);
        if (count_groups(search, search->trial.nodes, size) == search->group_count) {
            high = size;
        } else {
            low = size + 1;
        }
    }
    try_nodes(search, search->trial.nodes, high);
}

static void try_neighbourhoods(struct search *search, const struct nml_region *region)
{
    const struct nml_cpu_pool *pool = search->pool;
    int anchors[ANCHORS];

    for (int i = 0; i < region->count; i++) {
        const struct nml_pool_node *node = &pool->nodes[region->nodes[i]];

        search->neighbours[i] = (struct neighbour){
            region->nodes[i],
            {-node->free, pool->groups[pool->cells[node->first_cell].group].pressure,
             pool->socket_instances[node->socket]}};
    }
    try_neighbours(search, region->count);
    for (int i = 0; i < ANCHORS; i++) {
        anchors[i] = search->neighbours[i * region->count / (2 * ANCHORS)].node;
    }
    for (int i = 0; i < ANCHORS; i++) {
        const struct nml_pool_node *anchor = &pool->nodes[anchors[i]];

        for (int j = 0; j < region->count; j++) {
            const struct nml_pool_node *node = &pool->nodes[region->nodes[j]];

            search->neighbours[j] =
                (struct neighbour){region->nodes[j],
                                   {node->socket != anchor->socket, -node->free,
                                    nml_cpu_pool_distance(pool, anchor->node, node->node->id)}};
        }
        try_neighbours(search, region->count);
    }
}

static void take_best(struct search *search, struct nml_idset *cpus)
{
    struct nml_cpu_pool *pool = search->pool;
    const struct choice *best = &search->best;
    int needed = search->threads;

    for (int i = 0; i < search->group_count; i++) {
        pool->groups[best->groups[i]].instances++;
        for (const int *node = best->nodes; node < best->nodes + best->node_count; node++) {
            for (int cell = pool->nodes[*node].first_cell; cell < pool->nodes[*node].end_cell;
                 cell++) {
                needed -= pool->cells[cell].group == best->groups[i]
                              ? nml_cpu_pool_draw(pool, *node, cell, needed, cpus)
                              : 0;
            }
        }
    }
    for (const int *node = best->nodes; node < best->nodes + best->node_count; node++) {
        pool->nodes[*node].instances++;
        pool->socket_instances[pool->nodes[*node].socket]++;
    }
}

/* The fewest groups in which any one node fits the threads; 0 if none does. */
static int fewest_within_a_node(struct search *search, const struct nml_region *region)
{
    int fewest = 0;

    for (int i = 0; i < region->count && fewest != search->group_count; i++) {
        const int groups = search->pool->nodes[region->nodes[i]].free >= search->threads
                               ? count_groups(search, &region->nodes[i], 1)
                               : 0;

        fewest = groups > 0 && (fewest == 0 || groups < fewest) ? groups : fewest;
    }
    return fewest;
}

int nml_gather(struct nml_cpu_pool *pool, const struct nml_region *region, int threads,
               int home_node, struct nml_idset *cpus)
{
    /* Not zeroed: it is large, and there may be thousands of instances. */
    struct search *search = malloc(sizeof(*search));

    if (!search) {
        return -ENOMEM;
    }
    search->pool = pool;
    search->threads = threads;
    search->home_node = home_node;
    search->count = 0;
    search->best.node_count = 0;
    memset(search->best.score, 0, sizeof(search->best.score));
    search->best.score[NODES] = INFINITY;
    search->group_count = count_groups(search, region->nodes, region->count);
    if (region->prefers_one_node && search->group_count > 1) {
        const int groups = fewest_within_a_node(search, region);

        search->group_count = NML_MAX(search->group_count, groups);
    }
    for (int i = 0; i < region->count; i++) {
        if (pool->nodes[region->nodes[i]].free >= threads) {
            try_nodes(search, &region->nodes[i], 1);
        }
    }
    if (search->best.node_count == 0) {
        (region->count <= MOST_NODES_ENUMERATED ? try_every_set : try_neighbourhoods)(search,
                                                                                      region);
    }
    take_best(search, cpus);
    count_groups(search, NULL, 0);
    free(search);
    return 0;
}
