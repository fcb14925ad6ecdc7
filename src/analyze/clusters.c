/*
 * Joins the two closest groups of CPUs again and again, and cuts where the next join is a leap.
 * Closeness is the mean logarithm over all their pairs, which one wild pair hardly moves.
 */
#include "analyze/analyze.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"

#define MOST_CPUS 2048
#define LEAP_RATIO 1.35

/* SMT siblings are this close; or nearly, when the next level is a shared cache's. */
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

struct forest {
    size_t count;
    struct group *groups;
    struct link *links;
};

static struct link *link_of(const struct forest *forest, size_t a, size_t b)
{
    return &forest->links[NML_MAX(a, b) * forest->count + NML_MIN(a, b)];
}

static void add_link(struct link *to, struct link more)
{
    to->log_sum += more.log_sum;
    to->pairs += more.pairs;
}

static void find_nearest(const struct forest *forest, size_t a)
{
    struct group *group = &forest->groups[a];

    group->nearest_log = INFINITY;
    for (size_t b = 0; b < forest->count; b++) {
        const struct link *link = link_of(forest, a, b);

        if (b != a && forest->groups[b].size > 0 && link->pairs > 0 &&
            link->log_sum / link->pairs < group->nearest_log) {
            group->nearest = b;
            group->nearest_log = link->log_sum / link->pairs;
        }
    }
}

static void join(const struct forest *forest, size_t a, size_t b)
{
    struct group *groups = forest->groups;

    groups[a].size += groups[b].size;
    groups[a].cpus = nml_idset_or(&groups[a].cpus, &groups[b].cpus);
    add_link(&groups[a].inner, groups[b].inner);
    add_link(&groups[a].inner, *link_of(forest, a, b));
    groups[b].size = 0;
    for (size_t other = 0; other < forest->count; other++) {
        if (other != a && other != b) {
            add_link(link_of(forest, a, other), *link_of(forest, b, other));
        }
    }
    /* A mean is never below both of its parts, so only these can have a new nearest. */
    for (size_t other = 0; other < forest->count; other++) {
        if (groups[other].size > 0 &&
            (other == a || groups[other].nearest == a || groups[other].nearest == b)) {
            find_nearest(forest, other);
        }
    }
}

/* Whether the groups as they stand are a level of the machine above its SMT siblings. */
static bool is_level(const struct forest *forest, double next_ns)
{
    struct link inner = {0};
    size_t alone = 0;
    size_t pairs = 0;
    size_t larger = 0;
    double inner_ns;

    for (size_t i = 0; i < forest->count; i++) {
        alone += forest->groups[i].size == 1;
        pairs += forest->groups[i].size == 2;
        larger += forest->groups[i].size > 2;
        add_link(&inner, forest->groups[i].size ? forest->groups[i].inner : (struct link){0});
    }
    if (pairs + larger < 2 || 4 * alone > forest->count) {
        return false;
    }
    inner_ns = exp((double)inner.log_sum / inner.pairs);
    return inner_ns >= SURELY_SIBLINGS_NS &&
           (larger >= pairs || inner_ns >= PERHAPS_SIBLINGS_NS || next_ns >= SHARED_CACHE_NS);
}

/* Leaves the forest at its finest level, or returns false if it has none. */
static bool grow(const struct forest *forest)
{
    double last_log = INFINITY;

    for (size_t i = 0; i < forest->count; i++) {
        find_nearest(forest, i);
    }
    for (;;) {
        const struct group *closest = NULL;
        size_t a;

        for (size_t i = 0; i < forest->count; i++) {
            const struct group *group = &forest->groups[i];

            if (group->size > 0 && (!closest || group->nearest_log < closest->nearest_log)) {
                closest = group;
            }
        }
        if (!closest || isinf(closest->nearest_log)) {
            return false;
        }
        if (closest->nearest_log - last_log >= log(LEAP_RATIO) &&
            is_level(forest, exp(closest->nearest_log))) {
            return true;
        }
        last_log = closest->nearest_log;
        a = (size_t)(closest - forest->groups);
        join(forest, NML_MIN(a, closest->nearest), NML_MAX(a, closest->nearest));
    }
}

static bool counts(const struct nml_point *point)
{
    return nml_point_is_reliable(point) && point->cpu_a != point->cpu_b;
}

static void plant(const struct forest *forest, const struct nml_measurement *c2c,
                  const struct nml_idset *cpus)
{
    uint16_t index_of[NML_MAX_CPUS] = {0};
    uint16_t count = 0;

    NML_FOR_EACH_ID (cpu, cpus) {
        forest->groups[count] = (struct group){.size = 1, .cpus = nml_idset_of(cpu)};
        index_of[cpu] = count++;
    }
    NML_FOR_EACH (point, c2c->points) {
        if (counts(point)) {
            add_link(link_of(forest, index_of[point->cpu_a], index_of[point->cpu_b]),
                     (struct link){(float)log(point->value), 1});
        }
    }
}

static int harvest(const struct forest *forest, struct nml_measurement *c2c)
{
    for (size_t i = 0; i < forest->count; i++) {
        const struct group *group = &forest->groups[i];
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
    struct forest forest;
    int rc = 0;

    NML_FOR_EACH (point, c2c->points) {
        if (counts(point)) {
            nml_idset_add(&cpus, point->cpu_a);
            nml_idset_add(&cpus, point->cpu_b);
        }
    }
    forest.count = (size_t)nml_idset_count(&cpus);
    if (forest.count > MOST_CPUS) {
        return 0;
    }
    c2c->clusters.unknown = false;
    forest.groups = calloc(forest.count + 1, sizeof(*forest.groups));
    forest.links = calloc(forest.count * forest.count + 1, sizeof(*forest.links));
    if (forest.groups && forest.links) {
        plant(&forest, c2c, &cpus);
        rc = grow(&forest) ? harvest(&forest, c2c) : 0;
    } else {
        rc = -ENOMEM;
    }
    free(forest.groups);
    free(forest.links);
    return rc;
}
