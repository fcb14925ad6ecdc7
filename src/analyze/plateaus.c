#include "analyze/plateaus.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"
#include "base/units.h"
#include "model/host/topology.h"

/* Within a level, TLB misses and noise add less than this; between levels the step is larger. */
#define FLAT_RATIO 1.25
/* A stretch within this ratio of the previous one belongs to the same level. */
#define NEW_LEVEL_RATIO 1.6
/* No cache is this slow. Memory with growing page walks can look flat at twice this latency. */
#define SLOWEST_CACHE_NS 80
/* With no size known, only a buffer this large is surely beyond the caches. */
#define SURELY_MEMORY_BYTES (256 * NML_MIB)

struct stretch {
    size_t first;
    size_t last;
};

struct curve {
    const struct nml_point **points;
    double *scratch;
    size_t count;
};

struct nml_cache_sizes nml_cache_sizes_of(const struct nml_machine *machine,
                                          const struct nml_idset *cpus)
{
    const int cpu = nml_idset_first(cpus);
    const struct nml_core *core = nml_core_of_cpu(machine, cpu);
    const struct nml_l3_group *group = nml_l3_group_of_cpu(machine, cpu);

    return (struct nml_cache_sizes){{
        core ? NML_MAX(core->l1d_bytes, 0) : 0,
        core ? NML_MAX(core->l2_bytes, 0) : 0,
        group ? NML_MAX(group->size_bytes, 0) * nml_count_l3_groups(machine, cpus) : 0,
    }};
}

static double median_of(const struct curve *curve, struct stretch stretch)
{
    for (size_t i = stretch.first; i <= stretch.last; i++) {
        curve->scratch[i - stretch.first] = curve->points[i]->value;
    }
    return nml_summarize(curve->scratch, stretch.last - stretch.first + 1).median;
}

/* Grows a stretch from first while the points stay near its median, past any lone outlier. */
static struct stretch stretch_from(const struct curve *curve, size_t first, size_t end)
{
    struct stretch stretch = {first, first};

    for (size_t i = first + 1; i < end && i <= stretch.last + 2; i++) {
        const double ratio = curve->points[i]->value / median_of(curve, stretch);

        if (ratio <= FLAT_RATIO && ratio >= 1 / FLAT_RATIO) {
            stretch.last = i;
        }
    }
    return stretch;
}

static int add_plateau(struct nml_measurement *sweep, const struct curve *curve,
                       struct stretch stretch, enum nml_level level, double value)
{
    struct nml_plateau *plateau = nml_record_add(&nml_plateau_schema, &sweep->plateaus);

    if (!plateau) {
        return -ENOMEM;
    }
    plateau->level = level;
    plateau->from_bytes = curve->points[stretch.first]->size_bytes;
    plateau->to_bytes = curve->points[stretch.last]->size_bytes;
    plateau->value = nml_round_figure(value);
    plateau->cycles = nml_round_figure(value * sweep->conditions.clock_ghz);
    return 0;
}

/* The smallest cache that could hold the buffer; without sizes, simply the next level. */
static enum nml_level level_holding(const struct nml_cache_sizes *caches, int64_t size_bytes,
                                    enum nml_level previous)
{
    bool any_known = false;

    for (size_t i = 0; i < NML_COUNT(caches->bytes); i++) {
        if (size_bytes < caches->bytes[i]) {
            return (enum nml_level)(NML_LEVEL_L1 + i);
        }
        any_known = any_known || caches->bytes[i] > 0;
    }
    return any_known || previous == NML_LEVEL_L3 ? NML_LEVEL_UNKNOWN : previous + 1;
}

/* A prefetcher can keep a curve flat past the end of a cache, but that is no longer the cache. */
static size_t end_of_level(const struct curve *curve, size_t end,
                           const struct nml_cache_sizes *caches, enum nml_level level)
{
    const int64_t cache_bytes = level ? caches->bytes[level - NML_LEVEL_L1] : 0;
    size_t within = 0;

    while (within < end && (!cache_bytes || curve->points[within]->size_bytes <= cache_bytes)) {
        within++;
    }
    return within;
}

static int add_caches(struct nml_measurement *sweep, const struct curve *curve, size_t end,
                      const struct nml_cache_sizes *caches, double memory_ns)
{
    const double slowest_ns = fmin(memory_ns / NEW_LEVEL_RATIO, SLOWEST_CACHE_NS);
    enum nml_level previous = NML_LEVEL_UNKNOWN;
    double previous_ns = 0;
    int rc = 0;

    for (size_t first = 0; rc == 0 && first < end;) {
        const enum nml_level level =
            level_holding(caches, curve->points[first]->size_bytes, previous);
        const struct stretch stretch =
            stretch_from(curve, first, end_of_level(curve, end, caches, level));
        const double ns = median_of(curve, stretch);

        if (stretch.last > first && level > previous && ns >= previous_ns * NEW_LEVEL_RATIO &&
            ns <= slowest_ns) {
            rc = add_plateau(sweep, curve, stretch, level, ns);
            previous = level;
            previous_ns = ns;
        }
        first = stretch.last + 1;
    }
    return rc;
}

static int add_levels(struct nml_measurement *sweep, const struct curve *curve,
                      const struct nml_cache_sizes *caches)
{
    const int64_t cache_bytes = caches->bytes[1] + caches->bytes[2];
    const int64_t beyond_bytes =
        cache_bytes ? NML_LEAST_CACHE_MULTIPLE * cache_bytes : SURELY_MEMORY_BYTES;
    const size_t last = curve->count - 1;
    struct stretch memory = {last, last};
    double memory_ns;
    int rc;

    if (curve->points[last]->size_bytes < beyond_bytes) {
        return add_caches(sweep, curve, curve->count, caches, INFINITY);
    }
    while (memory.first > 0 && curve->points[memory.first - 1]->size_bytes >= beyond_bytes) {
        memory.first--;
    }
    /* Smaller buffers may look flat too, but a cache still serves part of them. */
    memory_ns = median_of(curve, memory);
    while (memory.first > 0 && curve->points[memory.first - 1]->value * FLAT_RATIO >= memory_ns) {
        memory.first--;
    }
    rc = add_caches(sweep, curve, memory.first, caches, memory_ns);
    return rc < 0 ? rc : add_plateau(sweep, curve, memory, NML_LEVEL_MEMORY, memory_ns);
}

/*
 * Finds the fastest flat stretch well inside each cache size. The steps in bandwidth are too small
 * to find from the curve alone.
 */
static int add_bandwidth_levels(struct nml_measurement *sweep, const struct curve *curve,
                                const struct nml_cache_sizes *caches, int64_t threads)
{
    const int64_t private_bytes[] = {threads * caches->bytes[0], threads * caches->bytes[1]};
    const int64_t cache_bytes = private_bytes[1] + caches->bytes[2];
    const int64_t bounds[][2] = {
        {0, private_bytes[0] * 3 / 4},
        {2 * private_bytes[0], private_bytes[1] * 3 / 4},
        {2 * private_bytes[1], caches->bytes[2] * 3 / 4},
        {cache_bytes ? NML_LEAST_CACHE_MULTIPLE * cache_bytes : SURELY_MEMORY_BYTES, INT64_MAX},
    };
    int rc = 0;

    for (size_t level = 0; rc == 0 && level < NML_COUNT(bounds); level++) {
        struct stretch stretch = {SIZE_MAX, 0};
        double best = 0;

        for (size_t i = 0; i < curve->count; i++) {
            const struct nml_point *point = curve->points[i];

            if (point->size_bytes >= bounds[level][0] && point->size_bytes <= bounds[level][1] &&
                point->value * FLAT_RATIO >= best) {
                stretch.first = point->value > best * FLAT_RATIO ? i : stretch.first;
                stretch.last = i;
                best = fmax(best, point->value);
            }
        }
        if (stretch.first <= stretch.last) {
            rc = add_plateau(sweep, curve, stretch, (enum nml_level)(NML_LEVEL_L1 + level),
                             median_of(curve, stretch));
        }
    }
    return rc;
}

int nml_find_plateaus(struct nml_measurement *sweep, const struct nml_cache_sizes *caches)
{
    struct curve curve = {
        .points = calloc(sweep->points.count + 1, sizeof(const struct nml_point *)),
        .scratch = calloc(sweep->points.count + 1, sizeof(double)),
    };
    int rc = curve.points && curve.scratch ? 0 : -ENOMEM;

    nml_records_clear(&nml_plateau_schema, &sweep->plateaus);
    NML_FOR_EACH (point, sweep->points) {
        if (rc == 0 && !point->disturbed) {
            curve.points[curve.count++] = point;
        }
    }
    if (curve.count > 0) {
        rc = sweep->kind == NML_BANDWIDTH_SWEEP
                 ? add_bandwidth_levels(sweep, &curve, caches, NML_MAX(curve.points[0]->threads, 1))
                 : add_levels(sweep, &curve, caches);
    }
    free(curve.points);
    free(curve.scratch);
    return rc;
}
