#include "model/host/node_memory.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "model/host/machine.h"

#define MOST_POOLS 16
/* For the reserves of the low zones, for page tables, and for whatever else grows meanwhile. */
#define MARGIN_DIVISOR 50
#define LEAST_MARGIN_BYTES (16 * NML_MIB)
#define MOST_MARGIN_BYTES NML_GIB
/* For a paste, which does not say. With transparent huge pages, even a small node has about this.
 */
#define USUAL_WATERMARK_BYTES (32 * NML_MIB)

static const struct nml_field usage_fields[] = {
    NML_FIELD(nml_node_usage, free_bytes, NML_NULLABLE),
    NML_FIELD(nml_node_usage, cache_bytes, NML_NULLABLE),
    NML_FIELD(nml_node_usage, dirty_bytes, NML_NULLABLE),
    NML_FIELD(nml_node_usage, mapped_bytes, NML_NULLABLE),
    NML_FIELD(nml_node_usage, shmem_bytes, NML_NULLABLE),
    NML_FIELD(nml_node_usage, anonymous_bytes, NML_NULLABLE),
    NML_FIELD(nml_node_usage, reclaimable_slab_bytes, NML_NULLABLE),
    NML_FIELD(nml_node_usage, watermark_bytes, NML_NULLABLE),
};
const struct nml_schema nml_node_usage_schema = NML_SCHEMA(nml_node_usage, usage_fields, 0);

static const struct nml_field pool_fields[] = {
    NML_FIELD(nml_huge_pool, page_bytes, NML_NULLABLE),
    NML_FIELD(nml_huge_pool, total_bytes, NML_REQUIRED),
    NML_FIELD(nml_huge_pool, free_bytes, NML_NULLABLE),
};
const struct nml_schema nml_huge_pool_schema = NML_SCHEMA(nml_huge_pool, pool_fields, MOST_POOLS);

static const struct nml_field counter_fields[] = {
    NML_FIELD(nml_node_counters, numa_hit, NML_NULLABLE),
    NML_FIELD(nml_node_counters, numa_miss, NML_NULLABLE),
    NML_FIELD(nml_node_counters, numa_foreign, NML_NULLABLE),
    NML_FIELD(nml_node_counters, interleave_hit, NML_NULLABLE),
    NML_FIELD(nml_node_counters, local_node, NML_NULLABLE),
    NML_FIELD(nml_node_counters, other_node, NML_NULLABLE),
};
const struct nml_schema nml_node_counters_schema = NML_SCHEMA(nml_node_counters, counter_fields, 0);

/* Unknown counts as nothing. The upper limit keeps sums of a damaged file's figures in range. */
static int64_t amount(int64_t bytes)
{
    return NML_MIN(NML_MAX(bytes, 0), NML_LARGEST_NODE_BYTES);
}

void nml_node_usage_take(struct nml_node_usage *usage, const char *key, int64_t bytes)
{
    const struct {
        const char *key;
        int64_t *sum;
    } lines[] = {
        {"MemFree", &usage->free_bytes},
        {"Active(file)", &usage->cache_bytes},
        {"Inactive(file)", &usage->cache_bytes},
        {"Dirty", &usage->dirty_bytes},
        {"Writeback", &usage->dirty_bytes},
        {"Mapped", &usage->mapped_bytes},
        {"Shmem", &usage->shmem_bytes},
        {"AnonPages", &usage->anonymous_bytes},
        {"SReclaimable", &usage->reclaimable_slab_bytes},
    };

    for (size_t i = 0; i < NML_COUNT(lines) && bytes == amount(bytes); i++) {
        if (strcmp(key, lines[i].key) == 0) {
            *lines[i].sum = amount(*lines[i].sum) + bytes;
        }
    }
}

bool nml_node_counters_take(struct nml_node_counters *counters, const char *key, int64_t count)
{
    const struct nml_field *field = nml_schema_field(&nml_node_counters_schema, key);

    if (field) {
        *(int64_t *)((char *)counters + field->offset) = count;
    }
    return field != NULL;
}

int nml_node_add_huge_pool(struct nml_node *node, int64_t page_bytes, int64_t total_bytes,
                           int64_t free_bytes)
{
    struct nml_huge_pool *pool;

    node->huge_pools.unknown = false;
    if (total_bytes <= 0 || total_bytes != amount(total_bytes) ||
        node->huge_pools.count == MOST_POOLS) {
        return 0;
    }
    pool = nml_record_add(&nml_huge_pool_schema, &node->huge_pools);
    if (!pool) {
        return -ENOMEM;
    }
    *pool = (struct nml_huge_pool){page_bytes, total_bytes, NML_MIN(free_bytes, total_bytes), NULL};
    return 0;
}

int64_t nml_node_huge_bytes(const struct nml_node *node)
{
    int64_t bytes = 0;

    NML_FOR_EACH (pool, node->huge_pools) {
        bytes += amount(pool->total_bytes);
    }
    return node->huge_pools.unknown ? NML_UNKNOWN : bytes;
}

int64_t nml_node_droppable_bytes(const struct nml_node *node)
{
    const struct nml_node_usage *usage = &node->usage;
    const int64_t mapped_files = amount(amount(usage->mapped_bytes) - amount(usage->shmem_bytes));

    return usage->cache_bytes < 0
               ? NML_UNKNOWN
               : amount(amount(usage->cache_bytes) - amount(usage->dirty_bytes) - mapped_files);
}

static int64_t margin_bytes(const struct nml_node *node)
{
    return NML_MAX(node->memory_bytes / MARGIN_DIVISOR, LEAST_MARGIN_BYTES);
}

int64_t nml_node_free_pool_bytes(const struct nml_node *node)
{
    int64_t bytes = 0;

    NML_FOR_EACH (pool, node->huge_pools) {
        bytes += NML_MAX(pool->free_bytes, 0);
    }
    return bytes;
}

int64_t nml_node_room_bytes(const struct nml_node *node)
{
    const struct nml_node_usage *usage = &node->usage;
    const int64_t margin = NML_MIN(margin_bytes(node), MOST_MARGIN_BYTES);

    if (node->memory_bytes == 0) {
        return 0;
    }
    if (usage->free_bytes < 0 || usage->cache_bytes < 0) {
        return NML_UNKNOWN;
    }
    return amount(amount(usage->free_bytes) + nml_node_droppable_bytes(node) -
                  amount(usage->watermark_bytes) - margin);
}

bool nml_node_is_full(const struct nml_node *node)
{
    const struct nml_node_usage *usage = &node->usage;
    const int64_t watermark =
        usage->watermark_bytes < 0 ? USUAL_WATERMARK_BYTES : amount(usage->watermark_bytes);

    return node->memory_bytes > 0 && usage->free_bytes >= 0 &&
           usage->free_bytes < watermark + margin_bytes(node);
}

bool nml_node_lacks_room(const struct nml_node *node)
{
    int64_t room = nml_node_room_bytes(node);

    if (room < 0 || node->memory_bytes <= 0) {
        return false;
    }
    NML_FOR_EACH (pool, node->huge_pools) {
        room += amount(pool->free_bytes);
    }
    return room + amount(node->usage.reclaimable_slab_bytes) < margin_bytes(node);
}

double nml_node_spilled_share(const struct nml_node *node)
{
    const double hit = (double)node->counters.numa_hit;
    const double spilled = (double)node->counters.numa_foreign;

    return hit < 0 || spilled < 0 || hit + spilled == 0 ? (double)NAN : spilled / (hit + spilled);
}
