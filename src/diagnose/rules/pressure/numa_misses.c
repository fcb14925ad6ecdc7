/* Nodes whose allocations have often gone to other nodes, by the kernel's counters since boot. */
#include <math.h>

#include "base/units.h"
#include "diagnose/rules/pressure/nodes.h"
#include "model/host/topology.h"

#define LEAST_SHARE 0.1
/* Fewer allocations than this, or than a small node has pages in a quarter, were one episode. */
#define LEAST_ALLOCATIONS (INT64_C(1) << 20)
#define QUARTER_PAGE_BYTES (4 * (4 * NML_KIB))
#define INTERLEAVED_SHARE 0.25
#define MOST_NODES_DESCRIBED 4

/*
 * What a node took in is set against what it gave away: when all nodes are full of cache, each
 * spills to the others by turns. Spilling to CXL memory is what that memory is for.
 */
static bool spills(const struct nml_machine *machine, const struct nml_node *node)
{
    const struct nml_node_counters *own = &node->counters;
    const double meant = (double)own->numa_hit + (double)own->numa_foreign;
    const int64_t least = node->memory_bytes > 0
                              ? NML_MIN(node->memory_bytes / QUARTER_PAGE_BYTES, LEAST_ALLOCATIONS)
                              : LEAST_ALLOCATIONS;
    double elsewhere = 0;
    double net;

    if (!nml_node_is_for_all(node) || isnan(nml_node_spilled_share(node)) ||
        (double)own->interleave_hit > INTERLEAVED_SHARE * (double)own->numa_hit) {
        return false;
    }
    NML_FOR_EACH (other, machine->nodes) {
        if (other != node && nml_node_is_ordinary(other)) {
            elsewhere += (double)NML_MAX(other->counters.numa_miss, 0);
        }
    }
    net = fmin((double)own->numa_foreign, elsewhere) - (double)NML_MAX(own->numa_miss, 0);
    return net >= (double)least && net >= LEAST_SHARE * meant;
}

static void give_remedy(struct nml_check *check, bool usage_known)
{
    if (!usage_known) {
        nml_check_say(check, NML_REMEDY, TR("To see what fills the memory, add the output of:"));
        nml_check_add_command(check, "numastat -m");
    }
    nml_advise_spreading(check, TR("Start some of the programs on other nodes, or restart the "
                                   "largest with its memory spread out:"));
    nml_check_say(check, NML_REMEDY, TR("The counters never fall. To count afresh from now on:"));
    nml_check_add_command(check, "%ssysctl vm.numa_stat=0 vm.numa_stat=1", nml_check_sudo(check));
}

static void report(struct nml_check *check, const struct nml_idset *nodes)
{
    const struct nml_node *worst = nml_node_by_id(check->machine, nml_idset_first(nodes));
    bool over = true;
    int count = 0;

    NML_FOR_EACH_ID (id, nodes) {
        const struct nml_node *node = nml_node_by_id(check->machine, id);

        worst = nml_node_spilled_share(node) > nml_node_spilled_share(worst) ? node : worst;
        over &= node->usage.free_bytes >= 0 && node->memory_bytes > 0 && !nml_node_is_full(node);
    }
    nml_check_report(check, over ? NML_NOTE : NML_ADVICE, NML_CERTAIN, nodes);
    nml_check_say(check, NML_SUMMARY,
                  TR("%.0f %% of the allocations meant for node %d went to other nodes since boot"),
                  100 * nml_node_spilled_share(worst), worst->id);
    NML_FOR_EACH (node, check->machine->nodes) {
        const double taken = (double)node->counters.numa_miss;

        if (node != worst && nml_idset_has(nodes, node->id) && count++ < MOST_NODES_DESCRIBED) {
            nml_check_say(check, NML_EVIDENCE, TR("For node %d it is %.0f %%."), node->id,
                          100 * nml_node_spilled_share(node));
        } else if (node != worst && taken > (double)worst->counters.numa_foreign / 2) {
            nml_check_say(check, NML_EVIDENCE,
                          TR("Node %d took %lld allocations that were meant for others."), node->id,
                          (long long)node->counters.numa_miss);
        }
    }
    nml_check_say(check, NML_EVIDENCE,
                  over ? TR("There is free memory there now, so this may be over.")
                       : TR("The kernel does this when a node is full. The counters do not say "
                            "when that was."));
    nml_check_say(
        check, NML_COST,
        TR("Those pages are remote, and so slower, for the programs that asked for them."));
    give_remedy(check, worst->usage.cache_bytes >= 0);
}

static bool lacks_memory(const struct nml_node *node)
{
    return node->cpus.unknown && node->has_cpus == NML_MAYBE
               ? node->counters.numa_hit == 0 && node->counters.numa_miss == 0
               : node->memory_bytes == 0 && nml_node_has_cpus(node);
}

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    struct nml_idset nodes = {0};
    bool known = false;
    bool skewed = false;
    bool all_cache = true;

    if (!nml_may_spill(machine)) {
        return;
    }
    NML_FOR_EACH (node, machine->nodes) {
        known |= node->counters.numa_hit >= 0;
        skewed |= lacks_memory(node);
        all_cache &=
            !nml_node_is_for_all(node) || (node->memory_bytes > 0 && node->usage.free_bytes >= 0 &&
                                           node->usage.free_bytes < node->memory_bytes / 4 &&
                                           node->usage.cache_bytes > node->memory_bytes / 10);
        nml_idset_add(&nodes, spills(machine, node) ? node->id : NML_UNKNOWN);
    }
    if (!known) {
        nml_skip_for_output(
            check, TR("the kernel's counts of allocations are unknown; add the output of:"),
            "numastat");
    } else if (skewed) {
        /* Documentation/admin-guide/numastat.rst */
        nml_check_skip(check, TR("nodes without memory skew the kernel's counts of allocations"));
    } else if (!all_cache && !nml_idset_is_empty(&nodes)) {
        report(check, &nodes);
    }
}

const struct nml_rule nml_numa_misses_rule = {
    .id = "numa-misses",
    .category = NML_CATEGORY_PRESSURE,
    .run = run,
};
