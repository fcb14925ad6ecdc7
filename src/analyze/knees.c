#include "analyze/analyze.h"

/* A curve whose latency never rises this much was not saturated, and has no knee. */
#define SATURATED_RATIO 1.2

/* This share of the best bandwidth counts as saturated. */
#define NEARLY_ALL 0.9

/* Where bandwidth divided by latency peaks: beyond it, latency grows faster than bandwidth. */
void nml_find_load_knee(struct nml_measurement *loaded)
{
    const struct nml_point *lightest = NULL;
    const struct nml_point *heaviest = NULL;
    struct nml_point *best = NULL;

    NML_FOR_EACH (point, loaded->points) {
        point->knee = NML_NO;
        if (point->disturbed) {
            continue;
        }
        lightest = lightest ? lightest : point;
        heaviest = point;
        if (!best || point->bandwidth_gbs / point->value > best->bandwidth_gbs / best->value) {
            best = point;
        }
    }
    if (best && heaviest->value >= SATURATED_RATIO * lightest->value) {
        best->knee = NML_YES;
    }
}

/* The fewest threads that saturate. If that is the last point, saturation is not shown. */
static void find_scaling_knee(struct nml_measurement *scaling, enum nml_domain domain)
{
    struct nml_point *knee = NULL;
    const struct nml_point *last = NULL;
    double best = 0;

    NML_FOR_EACH (point, scaling->points) {
        if (point->domain == domain && !point->disturbed) {
            best = NML_MAX(best, point->value);
            last = point;
        }
    }
    NML_FOR_EACH (point, scaling->points) {
        if (!knee && point->domain == domain && !point->disturbed &&
            point->value >= NEARLY_ALL * best) {
            knee = point;
        }
    }
    if (knee && knee != last) {
        knee->knee = NML_YES;
    }
}

void nml_find_scaling_knees(struct nml_measurement *scaling)
{
    NML_FOR_EACH (point, scaling->points) {
        point->knee = NML_NO;
    }
    for (unsigned domain = NML_DOMAIN_UNKNOWN; domain <= NML_DOMAIN_NODE; domain++) {
        find_scaling_knee(scaling, domain);
    }
}
