#include "analyze/trust.h"

const struct nml_measurement *nml_latest_measurement(const struct nml_snapshot *snapshot,
                                                     enum nml_measurement_kind kind)
{
    const struct nml_measurement *latest = NULL;

    NML_FOR_EACH (measurement, snapshot->measurements) {
        latest = measurement->kind == kind ? measurement : latest;
    }
    return latest;
}

const struct nml_measurement *nml_trusted_matrix(const struct nml_snapshot *snapshot,
                                                 enum nml_measurement_kind kind)
{
    const struct nml_measurement *latest = NULL;

    NML_FOR_EACH (measurement, snapshot->measurements) {
        const struct nml_conditions *conditions = &measurement->conditions;
        /* On a busy host, other programs use memory bandwidth even if they run on other CPUs. */
        const bool shared = kind == NML_BANDWIDTH_MATRIX && conditions->host_busy == NML_YES;
        /* With the prefetchers on, a sequential chase times them and not memory. */
        const bool prefetched =
            conditions->pattern == NML_PATTERN_SEQUENTIAL && conditions->prefetchers_off != NML_YES;

        if (measurement->kind == kind && conditions->placement_verified != NML_NO && !shared &&
            !prefetched) {
            latest = measurement;
        }
    }
    return latest;
}
