/* Pools of huge pages that differ between comparable nodes. */
#include "base/units.h"
#include "diagnose/rules/nodes/sizes.h"
#include "diagnose/rules/pressure/nodes.h"
#include "model/host/topology.h"

#define EVEN_SHARE 0.75
/* Of a node's size: a smaller difference is not worth a word. */
#define LEAST_DIFFERENCE_SHARE 0.02

/* The pools of one page size on nodes that are alike. */
struct pools {
    int64_t page_bytes;
    struct nml_idset nodes;
    const struct nml_node *largest;
    const struct nml_node *smallest;
    int64_t total_bytes;
};

static struct nml_huge_pool pool_of(const struct nml_node *node, int64_t page_bytes)
{
    NML_FOR_EACH (pool, node->huge_pools) {
        if (pool->page_bytes == page_bytes) {
            return *pool;
        }
    }
    return (struct nml_huge_pool){.page_bytes = page_bytes};
}

static int64_t size_on(const struct pools *pools, const struct nml_node *node)
{
    return NML_MIN(pool_of(node, pools->page_bytes).total_bytes, NML_LARGEST_NODE_BYTES);
}

static bool are_alike(const struct nml_node *a, const struct nml_node *b)
{
    return nml_node_is_ordinary(a) && nml_node_is_ordinary(b) && !b->huge_pools.unknown &&
           nml_idset_count(&a->cpus) == nml_idset_count(&b->cpus) && !nml_node_is_smaller(a, b) &&
           !nml_node_is_smaller(b, a);
}

static struct pools gather(const struct nml_machine *machine, const struct nml_node *first,
                           int64_t page_bytes)
{
    struct pools pools = {.page_bytes = page_bytes, .largest = first, .smallest = first};

    NML_FOR_EACH (node, machine->nodes) {
        const int64_t bytes = size_on(&pools, node);

        if (are_alike(first, node)) {
            nml_idset_add(&pools.nodes, node->id);
            pools.total_bytes += bytes;
            pools.largest = bytes > size_on(&pools, pools.largest) ? node : pools.largest;
            pools.smallest = bytes < size_on(&pools, pools.smallest) ? node : pools.smallest;
        }
    }
    return pools;
}

/* The pools grow first, and the others shrink only if that worked, so that the total never falls.
 */
static bool advise_evening_out(struct nml_check *check, const struct pools *pools)
{
    const int count = nml_idset_count(&pools->nodes);
    const int64_t pages = (pools->total_bytes / pools->page_bytes + count - 1) / count;
    struct nml_text growing = {0};
    struct nml_text shrinking = {0};
    const char *grow;
    const char *shrink;
    bool safe = true;

    NML_FOR_EACH_ID (id, &pools->nodes) {
        const struct nml_node *node = nml_node_by_id(check->machine, id);
        const int64_t more = pages * pools->page_bytes - size_on(pools, node);

        safe &= more > 0 ? more <= nml_node_room_bytes(node) / 2
                         : -more <= pool_of(node, pools->page_bytes).free_bytes;
        if (more != 0) {
            nml_text_printf(
                more > 0 ? &growing : &shrinking,
                " /sys/devices/system/node/node%d/hugepages/hugepages-%lldkB/nr_hugepages", id,
                (long long)(pools->page_bytes / NML_KIB));
        }
    }
    grow = nml_check_keep(check, &growing);
    shrink = nml_check_keep(check, &shrinking);
    if (safe) {
        nml_check_say(check, NML_REMEDY,
                      TR("Unless the programs that use them need it this way, even the pools "
                         "out; none shrinks unless the others could grow:"));
        nml_check_add_command(check,
                              "echo %lld | %stee%s && ! grep -vx %lld%s && echo %lld | %stee%s",
                              (long long)pages, nml_check_sudo(check), grow, (long long)pages, grow,
                              (long long)pages, nml_check_sudo(check), shrink);
    }
    return safe;
}

static void report(struct nml_check *check, const struct pools *pools)
{
    const int64_t least = size_on(pools, pools->smallest);

    /* The kernel spreads a pool over all nodes, so one that has none was left out by choice. */
    nml_check_report(check, least > 0 ? NML_ADVICE : NML_NOTE,
                     pools->largest->cpus.unknown ? NML_LIKELY : NML_CERTAIN, &pools->nodes);
    nml_check_say(check, NML_SUMMARY, TR("Node %d has %s of huge pages, and node %d has %s"),
                  pools->largest->id, nml_size_phrase(size_on(pools, pools->largest)).text,
                  pools->smallest->id, least > 0 ? nml_size_phrase(least).text : TR("none"));
    nml_check_say(check, NML_EVIDENCE,
                  least > 0 ? TR("The nodes are of the same size. A pool that is made after boot "
                                 "comes out short on a node whose memory is fragmented.")
                            : TR("The nodes are of the same size, so this was probably chosen."));
    if (pools->page_bytes > 0) {
        nml_check_say(check, NML_EVIDENCE, TR("The page size is %s."),
                      nml_size_phrase(pools->page_bytes).text);
    }
    nml_check_say(
        check, NML_COST,
        TR("When a node's pool is used up, its programs get remote huge pages, or fail if "
           "they are bound to it."));
    if (pools->page_bytes <= 0 || !advise_evening_out(check, pools)) {
        nml_check_say(check, NML_REMEDY,
                      TR("Unless the programs that use them need it this way, reserve the pages "
                         "at boot with the kernel option hugepages=, which spreads them evenly."));
    }
}

static void run(struct nml_check *check)
{
    bool known = false;

    if (!nml_may_spill(check->machine)) {
        return;
    }
    NML_FOR_EACH (node, check->machine->nodes) {
        known |= !node->huge_pools.unknown;
        NML_FOR_EACH (pool, node->huge_pools) {
            const struct pools pools = gather(check->machine, node, pool->page_bytes);
            const int64_t most = size_on(&pools, node);
            const int64_t least = size_on(&pools, pools.smallest);
            bool first = pools.largest == node;

            /* Of several nodes with the largest pool, the first reports. */
            NML_FOR_EACH_ID (id, &pools.nodes) {
                first &=
                    id >= node->id || size_on(&pools, nml_node_by_id(check->machine, id)) < most;
            }
            if (first && (double)least < EVEN_SHARE * (double)most &&
                most - least > pool->page_bytes &&
                (double)(most - least) > LEAST_DIFFERENCE_SHARE * (double)node->memory_bytes) {
                report(check, &pools);
                return;
            }
        }
    }
    if (!known) {
        nml_skip_for_output(check, TR("the pools of huge pages are unknown; add the output of:"),
                            "numastat -m");
    }
}

const struct nml_rule nml_hugepages_uneven_rule = {
    .id = "hugepages-uneven",
    .category = NML_CATEGORY_PRESSURE,
    .run = run,
};
