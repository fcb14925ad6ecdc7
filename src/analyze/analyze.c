#include "analyze/analyze.h"

#include <stdlib.h>

#include "analyze/plateaus.h"
#include "base/stats.h"

double *nml_sorted_values(const struct nml_measurement *measurement, size_t *count)
{
    double *values = calloc(measurement->points.count + 1, sizeof(*values));

    *count = 0;
    if (!values) {
        return NULL;
    }
    NML_FOR_EACH (point, measurement->points) {
        values[*count] = point->value;
        *count += !point->disturbed;
    }
    nml_sort_values(values, *count);
    return values;
}

static int find_plateaus(const struct nml_machine *machine, struct nml_measurement *sweep)
{
    struct nml_idset cpus = nml_idset_of(nml_idset_first(&machine->cpus));
    struct nml_cache_sizes caches;

    if (sweep->points.items[0].cpus) {
        nml_idset_parse_list(sweep->points.items[0].cpus, &cpus);
    }
    caches = nml_cache_sizes_of(machine, &cpus);
    return nml_find_plateaus(sweep, &caches);
}

int nml_analyze(const struct nml_machine *machine, struct nml_measurement *measurement)
{
    if (measurement->points.count == 0) {
        return 0;
    }
    switch (nml_kind_of(measurement->kind)->analysis) {
    case NML_FIND_PLATEAUS:
        return measurement->plateaus.unknown ? find_plateaus(machine, measurement) : 0;
    case NML_FIND_CLASSES:
        return measurement->classes.unknown ? nml_find_classes(measurement) : 0;
    case NML_FIND_MODES:
        return measurement->modes.unknown ? nml_find_modes(measurement) : 0;
    case NML_FIND_CLUSTERS:
        return measurement->clusters.unknown ? nml_find_clusters(measurement) : 0;
    case NML_FIND_LOAD_KNEE:
        nml_find_load_knee(measurement);
        break;
    case NML_FIND_SCALING_KNEES:
        nml_find_scaling_knees(measurement);
        break;
    case NML_FIND_SMALL_ARRAYS:
        nml_find_small_arrays(machine, measurement);
        break;
    case NML_FIND_NOTHING:
        break;
    }
    return 0;
}
