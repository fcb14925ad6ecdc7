/* Whether STREAM's arrays were large enough. numalens marks its own buffers as it measures. */
#include <math.h>

#include "analyze/analyze.h"

/* The least L3 that so many threads use. A paste may give only one cache's size, or their sum. */
static double l3_bytes_of_threads(const struct nml_machine *machine, int threads, double most_share)
{
    const struct nml_counts *counts = &machine->counts;
    const int cores = counts->cores > 0 ? counts->cores : counts->cpus;
    double one = (double)NML_MAX(machine->l3.group_bytes, 0);
    double listed = 0;
    double all;

    NML_FOR_EACH (group, machine->l3_groups) {
        listed += (double)NML_MAX(group->size_bytes, 0);
    }
    all = fmax(fmax(listed, (double)machine->l3.total_bytes), one * counts->packages);
    one = counts->l3_groups > 0 ? fmax(one, all / counts->l3_groups) : one;
    return cores > 0 ? fmax(one, all * fmin((double)threads / cores, most_share)) : one;
}

/* The share of the machine's CPUs that a binding allows. */
static double share_of_cpus(const struct nml_counts *counts, const struct nml_binding *binding)
{
    const char *list = binding->cpus ? binding->cpus : binding->cpu_nodes;
    const int all = binding->cpus ? counts->cpus : counts->nodes;
    struct nml_idset ids;

    if (!list || all <= 0 || nml_idset_parse_list(list, &ids) < 0) {
        return binding->bound == NML_YES && !binding->memory_policy ? 0 : 1;
    }
    return fmin((double)nml_idset_count(&ids) / all, 1);
}

void nml_find_small_arrays(const struct nml_machine *machine, struct nml_measurement *mix)
{
    const struct nml_point *first = mix->points.items;
    double l3_bytes;

    if (!nml_measurement_is_from(mix, "STREAM") || first->size_bytes <= 0) {
        return;
    }
    l3_bytes = l3_bytes_of_threads(machine, first->threads,
                                   share_of_cpus(&machine->counts, &mix->conditions.binding));
    NML_FOR_EACH (point, mix->points) {
        point->undersized |= (double)point->size_bytes < NML_LEAST_CACHE_MULTIPLE * l3_bytes;
    }
}
