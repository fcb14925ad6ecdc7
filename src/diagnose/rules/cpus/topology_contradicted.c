/* Core-to-core latency that disagrees with the L3 groups that the system lists. */
#include <stdlib.h>

#include "base/units.h"
#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "hardware/processors.h"
#include "model/host/topology.h"

/* Within one mesh, the slowest pair of cores takes less than this many times the fastest. */
#define SPLIT_RATIO 2.2

struct evidence {
    int pairs_checked;
    /* Pairs listed in one L3 group: moved, too slow, in different clusters, in the same one. */
    struct nml_range moved;
    struct nml_range too_slow;
    struct nml_range split;
    struct nml_range together;
    /* Pairs listed in different L3 groups, but measured in one cluster. */
    struct nml_range merged;
    struct nml_idset cpus;
};

/* NULL for a CPU that is alone in its cluster, since that may be noise. */
static const struct nml_group *cluster_of(const struct nml_measurement *c2c, int cpu)
{
    NML_FOR_EACH (cluster, c2c->clusters) {
        if (nml_idset_has(&cluster->cpus, cpu)) {
            return nml_idset_count(&cluster->cpus) > 1 ? cluster : NULL;
        }
    }
    return NULL;
}

static void compare_clusters(const struct nml_measurement *c2c, const struct nml_point *point,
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
            nml_range_add(&evidence->split, point->value);
            nml_idset_add(&evidence->cpus, point->cpu_a);
            nml_idset_add(&evidence->cpus, point->cpu_b);
        }
    } else if (first == second && a->l3_group >= 0 && b->l3_group >= 0 &&
               a->l3_group != b->l3_group) {
        nml_range_add(&evidence->merged, point->value);
    }
}

static void compare_pairs(const struct nml_check *check, const struct nml_measurement *c2c,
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
            compare_clusters(c2c, point, places, evidence);
        }
    }
}

static struct nml_phrase ns_phrase(const struct nml_range *range)
{
    return nml_range_phrase(range->low, range->high);
}

static void give_evidence(struct nml_check *check, const struct evidence *evidence)
{
    if (evidence->moved.count > 0) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("CPUs listed in one L3 group moved during the measurement: their latency "
                         "varied over %s ns."),
                      ns_phrase(&evidence->moved).text);
    }
    if (evidence->too_slow.count > 0) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("CPUs listed in one L3 group are %s ns apart, which is too slow for a "
                         "shared L3 on this processor."),
                      ns_phrase(&evidence->too_slow).text);
    }
    if (evidence->split.count > 0) {
        nml_check_say(
            check, NML_EVIDENCE,
            TR("CPUs listed in one L3 group were measured in different clusters, %s ns apart."),
            ns_phrase(&evidence->split).text);
    }
    if (evidence->merged.count > 0) {
        nml_check_say(
            check, NML_EVIDENCE,
            TR("CPUs listed in different L3 groups were measured in one cluster, %s ns apart."),
            ns_phrase(&evidence->merged).text);
    }
}

static void report(struct nml_check *check, const struct evidence *evidence)
{
    const double worst_ns =
        NML_MAX(evidence->moved.high, NML_MAX(evidence->too_slow.high, evidence->split.high));

    nml_check_report(check, NML_ADVICE, NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("The L3 groups are not what the system claims"));
    give_evidence(check, evidence);
    if (worst_ns > 0) {
        nml_check_say(check, NML_EVIDENCE, TR("This was seen on %s."),
                      nml_idset_told("CPU", &evidence->cpus).text);
        nml_check_say(check, NML_COST,
                      TR("Measured: threads placed in one listed L3 group wait up to %s ns for "
                         "each cache line that they exchange."),
                      nml_figure_phrase(worst_ns).text);
    } else {
        nml_check_say(
            check, NML_COST,
            TR("No loss was measured, but the listed L3 groups are no guide for placing threads."));
    }
    if (check->machine->virtual_machine == NML_YES) {
        nml_check_say(check, NML_REMEDY,
                      TR("On the host, pin each vCPU to one core. Keep vCPUs that share a virtual "
                         "L3 within one real L3 group."));
    } else {
        nml_check_say(
            check, NML_REMEDY,
            TR("Update the kernel and the BIOS or, if this is a virtual machine, pin its vCPUs. "
               "Until then, place threads by the clusters that this command lists:"));
        nml_check_add_command(check, "numalens c2c --all");
    }
}

static bool is_contradicted(const struct evidence *evidence)
{
    return evidence->moved.count || evidence->too_slow.count || evidence->split.count ||
           evidence->merged.count;
}

/* Keeps the run that checked the most pairs: in `best[1]` of those that contradict, else in `[0]`.
 */
static void weigh_run(const struct nml_check *check, const struct nml_measurement *c2c,
                      const struct nml_place *places, struct evidence best[2])
{
    struct evidence evidence = {0};
    struct evidence *rival;

    compare_pairs(check, c2c, places, &evidence);
    /* Dies with a fast link also form a cluster, but a slower one than cores with a shared L3. */
    if (evidence.together.count == 0 || evidence.merged.low > evidence.together.low * 1.1) {
        evidence.merged.count = 0;
    }
    rival = &best[is_contradicted(&evidence)];
    *rival = evidence.pairs_checked > rival->pairs_checked ? evidence : *rival;
}

static void run(struct nml_check *check)
{
    const bool measured = nml_latest_measurement(check->snapshot, NML_C2C) != NULL;
    struct evidence best[2] = {{0}};
    struct nml_place *places;

    if (check->machine->counts.cpus == 1) {
        return;
    }
    if (!measured || check->machine->l3_groups.count == 0) {
        nml_check_skip(check, measured ? TR("the L3 groups are unknown")
                                       : TR("core-to-core latency was not measured"));
        return;
    }
    places = nml_places_new(check->machine);
    if (!places) {
        check->out_of_memory = true;
        return;
    }
    NML_FOR_EACH (measurement, check->snapshot->measurements) {
        if (measurement->kind == NML_C2C) {
            weigh_run(check, measurement, places, best);
        }
    }
    free(places);
    /* A clean run that is as thorough clears a host. A guest's vCPUs may just have moved again. */
    if (best[1].pairs_checked >
        (check->machine->virtual_machine == NML_YES ? 0 : best[0].pairs_checked)) {
        report(check, &best[1]);
    } else if (best[0].pairs_checked == 0) {
        nml_check_skip(check, TR("other work disturbed the measurement of every pair of CPUs"));
    }
}

const struct nml_rule nml_topology_contradicted_rule = {
    .id = "topology-contradicted",
    .category = NML_CATEGORY_CPUS,
    .run = run,
};
