/*
 * Hierarchical clustering: repeatedly joins the two closest groups of CPUs, and stops where the
 * next join would be much further. The distance between groups is the mean logarithm of their
 * latencies, which one outlier hardly changes.
 */
#include "analyze/analyze.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"

#define MOST_CPUS 2048
#define NEXT_LEVEL_RATIO 1.35

/*
 * CPUs below the first latency are SMT siblings. So are pairs below the second, if the next level
 * is fast enough to be a shared cache.
 */
#define SURELY_SIBLINGS_NS 15
#define PERHAPS_SIBLINGS_NS 25
#define SHARED_CACHE_NS 60

struct link {
    float log_sum;
    float pairs;
};

struct group {
    /* 0 once it has been joined to another. */
    size_t size;
    size_t nearest;
    double nearest_log;
    /* The links within it. */
    struct link inner;
    struct nml_idset cpus;
};

struct clustering {
    size_t count;
    struct group *groups;
    struct link *links;
};

static struct link *link_of(const struct clustering *clustering, size_t a, size_t b)
{
    return &clustering->links[NML_MAX(a, b) * clustering->count + NML_MIN(a, b)];
}

static void add_link(struct link *to, struct link more)
{
    to->log_sum += more.log_sum;
    to->pairs += more.pairs;
}

static void find_nearest(const struct clustering *clustering, size_t a)
{
    struct group *group = &clustering->groups[a];

    group->nearest_log = INFINITY;
    for (size_t b = 0; b < clustering->count; b++) {
        const struct link *link = link_of(clustering, a, b);

        if (b != a && clustering->groups[b].size > 0 && link->pairs > 0 &&
            link->log_sum / link->pairs < group->nearest_log) {
            group->nearest = b;
            group->nearest_log = link->log_sum / link->pairs;
        }
    }
}

static void join(const struct clustering *clustering, size_t a, size_t b)
{
    struct group *groups = clustering->groups;

    groups[a].size += groups[b].size;
    groups[a].cpus = nml_idset_or(&groups[a].cpus, &groups[b].cpus);
    add_link(&groups[a].inner, groups[b].inner);
    add_link(&groups[a].inner, *link_of(clustering, a, b));
    groups[b].size = 0;
    for (size_t other = 0; other < clustering->count; other++) {
        if (other != a && other != b) {
            add_link(link_of(clustering, a, other), *link_of(clustering, b, other));
        }
    }
    /* A mean is never below both of its parts, so only these can have a new nearest. */
    for (size_t other = 0; other < clustering->count; other++) {
        if (groups[other].size > 0 &&
            (other == a || groups[other].nearest == a || groups[other].nearest == b)) {
            find_nearest(clustering, other);
        }
    }
}

/* Whether the current groups are a level of the topology above SMT siblings. */
static bool is_level(const struct clustering *clustering, double next_ns)
{
    struct link inner = {0};
    size_t alone = 0;
    size_t pairs = 0;
    size_t larger = 0;
    double inner_ns;

    for (size_t i = 0; i < clustering->count; i++) {
        alone += clustering->groups[i].size == 1;
        pairs += clustering->groups[i].size == 2;
        larger += clustering->groups[i].size > 2;
        add_link(&inner,
                 clustering->groups[i].size ? clustering->groups[i].inner : (struct link){0});
    }
    if (pairs + larger < 2 || 4 * alone > clustering->count) {
        return false;
    }
    inner_ns = exp((double)inner.log_sum / inner.pairs);
    return inner_ns >= SURELY_SIBLINGS_NS &&
           (larger >= pairs || inner_ns >= PERHAPS_SIBLINGS_NS || next_ns >= SHARED_CACHE_NS);
}

/* Joins groups up to the first such level. Returns false if there is none. */
static bool join_to_first_level(const struct clustering *clustering)
{
    double last_log = INFINITY;

    for (size_t i = 0; i < clustering->count; i++) {
        find_nearest(clustering, i);
    }
    for (;;) {
        const struct group *closest = NULL;
        size_t a;

        for (size_t i = 0; i < clustering->count; i++) {
            const struct group *group = &clustering->groups[i];

            if (group->size > 0 && (!closest || group->nearest_log < closest->nearest_log)) {
                closest = group;
            }
        }
        if (!closest || isinf(closest->nearest_log)) {
            return false;
        }
        if (closest->nearest_log - last_log >= log(NEXT_LEVEL_RATIO) &&
            is_level(clustering, exp(closest->nearest_log))) {
            return true;
        }
        last_log = closest->nearest_log;
        a = (size_t)(closest - clustering->groups);
        join(clustering, NML_MIN(a, closest->nearest), NML_MAX(a, closest->nearest));
    }
}

static bool is_usable(const struct nml_point *point)
{
    return nml_point_is_reliable(point) && point->cpu_a != point->cpu_b;
}

static void add_points(const struct clustering *clustering, const struct nml_measurement *c2c,
                       const struct nml_idset *cpus)
{
    uint16_t index_of[NML_MAX_CPUS] = {0};
    uint16_t count = 0;

    NML_FOR_EACH_ID (cpu, cpus) {
        clustering->groups[count] = (struct group){.size = 1, .cpus = nml_idset_of(cpu)};
        index_of[cpu] = count++;
    }
    NML_FOR_EACH (point, c2c->points) {
        if (is_usable(point)) {
            add_link(link_of(clustering, index_of[point->cpu_a], index_of[point->cpu_b]),
                     (struct link){(float)log(point->value), 1});
        }
    }
}

static int save_clusters(const struct clustering *clustering, struct nml_measurement *c2c)
{
    for (size_t i = 0; i < clustering->count; i++) {
        const struct group *group = &clustering->groups[i];
        struct nml_group *cluster;

        if (group->size == 0) {
            continue;
        }
        cluster = nml_record_add(&nml_group_schema, &c2c->clusters);
        if (!cluster) {
            return -ENOMEM;
        }
        cluster->cpus = group->cpus;
        if (group->size > 1) {
            cluster->value =
                nml_round_figure(exp((double)group->inner.log_sum / group->inner.pairs));
        }
    }
    return 0;
}

int nml_find_clusters(struct nml_measurement *c2c)
{
    struct nml_idset cpus = {0};
    struct clustering clustering;
    int rc = 0;

    NML_FOR_EACH (point, c2c->points) {
        if (is_usable(point)) {
            nml_idset_add(&cpus, point->cpu_a);
            nml_idset_add(&cpus, point->cpu_b);
        }
    }
    clustering.count = (size_t)nml_idset_count(&cpus);
    if (clustering.count > MOST_CPUS) {
        return 0;
    }
    c2c->clusters.unknown = false;
    clustering.groups = calloc(clustering.count + 1, sizeof(*clustering.groups));
    clustering.links = calloc(clustering.count * clustering.count + 1, sizeof(*clustering.links));
    if (clustering.groups && clustering.links) {
        add_points(&clustering, c2c, &cpus);
        rc = join_to_first_level(&clustering) ? save_clusters(&clustering, c2c) : 0;
    } else {
        rc = -ENOMEM;
    }
    free(clustering.groups);
    free(clustering.links);
    return rc;
}
