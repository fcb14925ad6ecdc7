#include "analyze/analyze.h"

#include <stdlib.h>

#include "base/stats.h"

/* CCXs of one die differ by a few per cent; another die is at least 20 % slower. */
#define NEW_CLASS_RATIO 1.10

static int add_class(struct nml_measurement *by_cpu, double *values, size_t count)
{
    struct nml_group *class = nml_record_add(&nml_group_schema, &by_cpu->classes);

    if (!class) {
        return -ENOMEM;
    }
    class->value = nml_round_figure(nml_summarize(values, count).median);
    NML_FOR_EACH (point, by_cpu->points) {
        if (!point->disturbed && point->value >= values[0] && point->value <= values[count - 1]) {
            nml_idset_add(&class->cpus, point->cpu);
        }
    }
    return 0;
}

int nml_find_classes(struct nml_measurement *by_cpu)
{
    size_t count;
    double *values = nml_sorted_values(by_cpu, &count);
    int rc = 0;

    if (!values) {
        return -ENOMEM;
    }
    by_cpu->classes.unknown = false;
    for (size_t first = 0, end = 1; rc == 0 && end <= count; end++) {
        if (end == count || values[end] > NEW_CLASS_RATIO * values[end - 1]) {
            rc = add_class(by_cpu, values + first, end - first);
            first = end;
        }
    }
    free(values);
    return rc;
}
