/* Finds the hosts of a group that are slower than the normal variation between hosts allows. */
#include "fleet/peers.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"

/* Turns a median absolute deviation into a normal distribution's standard deviation. */
#define DEVIATIONS_PER_MAD 1.4826
/* The same for half the distance from the 10th to the 90th percentile. */
#define DEVIATIONS_PER_HALF_SPREAD (1 / 1.2816)

/* If the hosts happen to agree closely, a small difference must still not make an outlier. */
#define LEAST_DEVIATION 0.025
#define LEAST_DEVIATION_OF_GUESTS 0.06

/*
 * Normal noise exceeds 5 deviations in fewer than one host in a million. Small groups get a wider
 * margin, because their deviation is poorly known.
 */
static double allowed_deviations(size_t hosts)
{
    return 5 + 20 / (double)hosts;
}

/* Hosts without a reading come last. */
static int compare_methods(const void *left, const void *right, void *gauge)
{
    const size_t index = *(enum nml_gauge *)gauge;
    const struct nml_gauge_reading *a = &nml_peer_at(left)->profile->gauges[index];
    const struct nml_gauge_reading *b = &nml_peer_at(right)->profile->gauges[index];
    const int order = (isnan(a->value) != 0) - (isnan(b->value) != 0);

    return order ? order : (a->method > b->method) - (a->method < b->method);
}

/* It is taken over logarithms, so that half the bandwidth counts as much as twice the latency. */
static double deviation_of(struct nml_peer **peers, size_t count, enum nml_gauge gauge,
                           double median, double *scratch)
{
    double deviation = peers[0]->profile->is_guest ? LEAST_DEVIATION_OF_GUESTS : LEAST_DEVIATION;

    for (size_t i = 0; i < count; i++) {
        scratch[i] = fabs(log(peers[i]->profile->gauges[gauge].value / median));
    }
    deviation = fmax(deviation, DEVIATIONS_PER_MAD * nml_summarize(scratch, count).median);
    for (size_t i = 0; i < count; i++) {
        scratch[i] = fmax(peers[i]->profile->gauges[gauge].spread, 0);
    }
    return fmax(deviation, DEVIATIONS_PER_HALF_SPREAD * nml_summarize(scratch, count).median);
}

static int judge(struct nml_peer **peers, size_t count, enum nml_gauge gauge, double *scratch,
                 struct nml_host_group *group)
{
    struct nml_norm *norm = nml_record_add(&nml_norm_schema, &group->norms);
    const double worse = nml_gauge_is_latency(gauge) ? 1 : -1;
    struct nml_summary summary;
    double allowed;

    if (!norm || nml_string_set(&norm->figure, nml_gauge_key(gauge)) < 0) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < count; i++) {
        scratch[i] = peers[i]->profile->gauges[gauge].value;
    }
    summary = nml_summarize(scratch, count);
    norm->hosts = (int)count;
    norm->median = nml_round_figure(summary.median);
    norm->low = nml_round_figure(summary.low);
    norm->high = nml_round_figure(summary.high);
    if (count < NML_LEAST_PEERS) {
        return 0;
    }
    allowed =
        allowed_deviations(count) * deviation_of(peers, count, gauge, summary.median, scratch);
    norm->limit = nml_round_figure(fmin(summary.median * exp(worse * allowed), 1e15));
    for (size_t i = 0; i < count; i++) {
        struct nml_peer *peer = peers[i];

        peer->compared_with[gauge] = (int)count - 1;
        peer->ratios[gauge] = peer->profile->gauges[gauge].value / summary.median;
        peer->slow |= (uint32_t)(worse * log(peer->ratios[gauge]) > allowed) << gauge;
    }
    return 0;
}

int nml_find_slow_hosts(struct nml_peer **peers, size_t count, struct nml_host_group *group)
{
    double *scratch = calloc(count, sizeof(*scratch));
    int rc = scratch ? 0 : -ENOMEM;

    for (enum nml_gauge gauge = 0; rc == 0 && gauge < NML_GAUGE_COUNT; gauge++) {
        nml_peers_sort(peers, count, compare_methods, &gauge);
        for (size_t at = 0, length;
             rc == 0 && at < count && !isnan(peers[at]->profile->gauges[gauge].value);
             at += length) {
            length = nml_peers_run_length(peers + at, count - at, compare_methods, &gauge);
            rc = judge(peers + at, length, gauge, scratch, group);
        }
    }
    free(scratch);
    return rc;
}
