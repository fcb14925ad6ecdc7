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

bool nml_is_trusted(const struct nml_measurement *measurement)
{
    const struct nml_conditions *conditions = &measurement->conditions;
    /* On a busy host, other programs use memory bandwidth even if they run on other CPUs. */
    const bool shared = nml_higher_is_better(measurement) && conditions->host_busy == NML_YES;
    /* With the prefetchers on, a sequential chase times them and not memory. */
    const bool prefetched =
        conditions->pattern == NML_PATTERN_SEQUENTIAL && conditions->prefetchers_off != NML_YES;

    return conditions->placement_verified != NML_NO && conditions->validated != NML_NO && !shared &&
           !prefetched;
}

struct merit {
    size_t reliable_points;
    /* Higher is better. */
    double sum;
};

static struct merit merit_of(const struct nml_measurement *matrix)
{
    const double sign = nml_higher_is_better(matrix) ? 1 : -1;
    struct merit merit = {0};

    NML_FOR_EACH (point, matrix->points) {
        if (nml_point_is_reliable(point)) {
            merit.reliable_points++;
            merit.sum += sign * point->value;
        }
    }
    return merit;
}

const struct nml_measurement *nml_trusted_matrix(const struct nml_snapshot *snapshot,
                                                 enum nml_measurement_kind kind)
{
    const struct nml_measurement *best = NULL;
    struct merit most = {0};

    NML_FOR_EACH (matrix, snapshot->measurements) {
        if (matrix->kind == kind && nml_is_trusted(matrix)) {
            const struct merit merit = merit_of(matrix);

            if (!best || merit.reliable_points > most.reliable_points ||
                (merit.reliable_points == most.reliable_points && merit.sum > most.sum)) {
                best = matrix;
                most = merit;
            }
        }
    }
    return best;
}
