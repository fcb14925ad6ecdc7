/* Core-to-core latency that disagrees with the L3 groups that the system claims. */
#include "diagnose/rules.h"

#include <stdlib.h>

#include "base/units.h"
#include "diagnose/facts.h"
#include "hardware/processors.h"
#include "model/host/topology.h"

/* Across one mesh, the far corners are less than this much further than neighbours are. */
#define SPLIT_RATIO 2.2

struct evidence {
    int pairs_checked;
    /* Pairs said to share an L3 that moved, were too slow for one, or lay in different clusters. */
    struct nml_range moved;
    struct nml_range too_slow;
    struct nml_range apart;
    struct nml_range together;
    /* Pairs said to have different L3s that lay in one cluster. */
    struct nml_range merged;
    struct nml_idset cpus;
};

/* NULL for a CPU that is alone, which may just have been unlucky. */
static const struct nml_group *cluster_of(const struct nml_measurement *c2c, int cpu)
{
    NML_FOR_EACH (cluster, c2c->clusters) {
        if (nml_idset_has(&cluster->cpus, cpu)) {
            return nml_idset_count(&cluster->cpus) > 1 ? cluster : NULL;
        }
    }
    return NULL;
}

static void weigh_clusters(const struct nml_measurement *c2c, const struct nml_point *point,
                           const struct nml_place *places, struct evidence *evidence)
{
    const struct nml_place *a = &places[point->cpu_a];
    const struct nml_place *b = &places[point->cpu_b];
    const struct nml_group *first = cluster_of(c2c, point->cpu_a);
    const struct nml_group *second = cluster_of(c2c, point->cpu_b);

    if (!first || !second) {
        return;
    }
    if (nml_relation_of(a, b) == NML_SAME_L3) {
        if (first == second) {
            nml_range_add(&evidence->together, point->value);
        } else if (point->value >= SPLIT_RATIO * NML_MAX(first->value, second->value)) {
            nml_range_add(&evidence->apart, point->value);
            nml_idset_add(&evidence->cpus, point->cpu_a);
            nml_idset_add(&evidence->cpus, point->cpu_b);
        }
    } else if (first == second && a->l3_group >= 0 && b->l3_group >= 0 &&
               a->l3_group != b->l3_group) {
        nml_range_add(&evidence->merged, point->value);
    }
}

static void weigh(const struct nml_check *check, const struct nml_measurement *c2c,
                  const struct nml_place *places, struct evidence *evidence)
{
    const double slowest_l3_ns = nml_slowest_shared_l3_ns(check->machine);

    NML_FOR_EACH (point, c2c->points) {
        const bool claims_l3 =
            nml_relation_of(&places[point->cpu_a], &places[point->cpu_b]) <= NML_SAME_L3;
        const bool moved = point->unsteady == NML_YES && check->machine->virtual_machine != NML_NO;

        if (point->disturbed) {
            continue;
        }
        evidence->pairs_checked++;
        if (claims_l3 && (moved || point->value > slowest_l3_ns)) {
            nml_idset_add(&evidence->cpus, point->cpu_a);
            nml_idset_add(&evidence->cpus, point->cpu_b);
            nml_range_add(moved ? &evidence->moved : &evidence->too_slow,
                          moved ? point->low : point->value);
        }
        if (claims_l3 && moved) {
            nml_range_add(&evidence->moved, point->high);
        } else if (nml_point_is_reliable(point)) {
            weigh_clusters(c2c, point, places, evidence);
        }
    }
}

static void say_range(struct nml_check *check, const char *before, const struct nml_range *range,
                      const char *after)
{
    if (range->count > 0) {
        nml_check_say(check, NML_EVIDENCE, TR("%s %s ns%s."), before,
                      nml_range_phrase(range->low, range->high).text, after);
    }
}

static void report(struct nml_check *check, const struct evidence *evidence)
{
    const double worst_ns =
        NML_MAX(evidence->moved.high, NML_MAX(evidence->too_slow.high, evidence->apart.high));

    nml_check_report(check, NML_ADVICE, NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("The L3 groups are not what the system claims"));
    say_range(check, TR("CPUs that claim one L3 moved while they were measured, over"),
              &evidence->moved, "");
    say_range(check, TR("CPUs that claim one L3 are"), &evidence->too_slow,
              TR(" apart, more than a shared L3 takes on this processor"));
    say_range(check, TR("CPUs that claim one L3 lie in different clusters,"), &evidence->apart,
              TR(" apart"));
    say_range(check, TR("CPUs that claim different L3s lie in one cluster,"), &evidence->merged,
              TR(" apart"));
    if (worst_ns > 0) {
        nml_check_say(check, NML_EVIDENCE, TR("Seen on %s."),
                      nml_idset_told("CPU", &evidence->cpus).text);
        nml_check_say(
            check, NML_COST,
            TR("Measured: threads placed together by the claimed groups wait up to %s ns for "
               "each line that they pass on."),
            nml_figure_phrase(worst_ns).text);
    } else {
        nml_check_say(check, NML_COST,
                      TR("None measured, but placement by the claimed groups is arbitrary."));
    }
    nml_check_say(
        check, NML_REMEDY, "%s",
        check->machine->virtual_machine == NML_YES
            ? TR("On the host, pin each vCPU to one core, and keep those that share a virtual "
                 "L3 within one real L3 group.")
            : TR("Update the kernel and the BIOS, or if this is a virtual machine pin its "
                 "vCPUs. Meanwhile place threads by the clusters of: numalens c2c --all"));
}

void nml_rule_topology_contradicted(struct nml_check *check)
{
    const struct nml_measurement *c2c = nml_latest_measurement(check->snapshot, NML_C2C);
    struct evidence evidence = {0};
    struct nml_place *places;

    if (check->machine->counts.cpus == 1) {
        return;
    }
    if (!c2c || check->machine->l3_groups.count == 0) {
        nml_check_skip(check, c2c ? TR("no L3 groups are known")
                                  : TR("core-to-core latency was not measured"));
        return;
    }
    places = nml_places_new(check->machine);
    if (!places) {
        check->out_of_memory = true;
        return;
    }
    weigh(check, c2c, places, &evidence);
    free(places);
    /* Dies that are nearly as close as cores of one die also make a cluster; a shared L3 is closer.
     */
    if (evidence.together.count == 0 || evidence.merged.low > evidence.together.low * 1.1) {
        evidence.merged.count = 0;
    }
    if (evidence.pairs_checked == 0) {
        nml_check_skip(check, TR("every pair of CPUs was disturbed"));
    } else if (evidence.moved.count || evidence.too_slow.count || evidence.apart.count ||
               evidence.merged.count) {
        report(check, &evidence);
    }
}
