/* Finds what is different about each outlier of a group, and lists the other differences. */
#include "fleet/peers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/language.h"
#include "base/stats.h"
#include "diagnose/diagnose.h"

#define MOST_CAUSES 3

/* A host has too little of something if it has under 97 % of what 75 % of its group have. */
#define SHORT_RATIO 0.97
#define CONSENSUS_SHARE 0.75

/* If a fact has more values than this, they are listed only where half of the hosts share one. */
#define MOST_VALUES_LISTED 8

/* The values of one fact in a group. */
struct tally {
    /* A host with the commonest value; NULL if none has any. */
    const struct nml_peer *typical;
    /* As many hosts have another value, so none is the usual one. */
    bool tied;
    /* How many hosts have a value, and how many different values they have. */
    int known;
    int values;
};

struct survey {
    struct nml_peer **peers;
    size_t count;
    struct tally tallies[NML_FACT_COUNT];
};

static const struct nml_fact *fact_of(const struct nml_peer *peer, enum nml_fact_id id)
{
    return &peer->profile->facts[id];
}

static bool is_outlier(const struct nml_peer *peer)
{
    return peer->slow || peer->short_of;
}

static int compare_values(const void *left, const void *right, void *id)
{
    return nml_string_compare(fact_of(nml_peer_at(left), *(enum nml_fact_id *)id)->text,
                              fact_of(nml_peer_at(right), *(enum nml_fact_id *)id)->text);
}

typedef int value_visitor(struct survey *survey, enum nml_fact_id id, struct nml_peer **hosts,
                          size_t count, struct nml_host_group *group);

/* Visits the hosts that share each known value of each fact. */
static int each_value(struct survey *survey, value_visitor *visit, struct nml_host_group *group)
{
    struct nml_peer **peers = survey->peers;
    int rc = 0;

    for (enum nml_fact_id id = 0; id < NML_FACT_COUNT; id++) {
        nml_peers_sort(peers, survey->count, compare_values, &id);
        for (size_t at = 0, length; rc == 0 && at < survey->count; at += length) {
            length = nml_peers_run_length(peers + at, survey->count - at, compare_values, &id);
            rc = fact_of(peers[at], id)->text ? visit(survey, id, peers + at, length, group) : 0;
        }
    }
    return rc;
}

static int count_hosts(struct survey *survey, enum nml_fact_id id, struct nml_peer **hosts,
                       size_t count, struct nml_host_group *group)
{
    struct tally *tally = &survey->tallies[id];

    (void)group;
    for (size_t i = 0; i < count; i++) {
        hosts[i]->same_value[id] = (int)count;
    }
    if (!tally->typical || (int)count > tally->typical->same_value[id]) {
        tally->typical = hosts[0];
        tally->tied = false;
    } else if ((int)count == tally->typical->same_value[id]) {
        tally->tied |= nml_facts_differ(fact_of(hosts[0], id), fact_of(tally->typical, id));
    }
    tally->known += (int)count;
    tally->values++;
    return 0;
}

static int count_outliers(struct survey *survey, enum nml_fact_id id, struct nml_peer **hosts,
                          size_t count, struct nml_host_group *group)
{
    int outliers = 0;

    (void)survey;
    (void)group;
    for (size_t i = 0; i < count; i++) {
        outliers += is_outlier(hosts[i]);
    }
    for (size_t i = 0; i < count; i++) {
        hosts[i]->outliers_with_same_value[id] = outliers;
    }
    return 0;
}

/* Whether the host differs from a value that at least this share of the group has. */
static bool stands_out(const struct survey *survey, const struct nml_peer *peer,
                       enum nml_fact_id id, double share)
{
    const struct tally *tally = &survey->tallies[id];

    return tally->typical && tally->typical->same_value[id] >= share * tally->known &&
           nml_facts_differ(fact_of(peer, id), fact_of(tally->typical, id));
}

static void find_shortages(const struct survey *survey, struct nml_peer *peer)
{
    for (enum nml_fact_id id = 0; id < NML_FACT_COUNT; id++) {
        const struct tally *tally = &survey->tallies[id];

        if (tally->known >= NML_LEAST_PEERS && stands_out(survey, peer, id, CONSENSUS_SHARE) &&
            fact_of(peer, id)->amount < SHORT_RATIO * fact_of(tally->typical, id)->amount) {
            peer->short_of |= 1U << id;
        }
    }
}

/* A value is not a cause unless most of the hosts that have it are outliers. */
static bool is_cause(const struct survey *survey, const struct nml_peer *peer, enum nml_fact_id id)
{
    const struct nml_fact_kind *kind = &nml_fact_kinds[id];
    const uint32_t rdma = 1U << NML_RDMA_BANDWIDTH;
    const bool could_slow =
        (kind->slows_memory && peer->slow & ~rdma) || (kind->slows_rdma && peer->slow & rdma);

    return peer->short_of >> id & 1 ||
           (could_slow && stands_out(survey, peer, id, 0.5) &&
            2 * peer->outliers_with_same_value[id] > peer->same_value[id]);
}

static void start_clause(struct nml_text *summary)
{
    nml_text_puts(summary, summary->length ? TR("; ") : "");
}

/* extra is what the host has and the typical host does not; missing is the reverse. */
static void write_cause(const struct nml_fact_kind *kind, const char *extra, const char *missing,
                        int others, struct nml_text *summary)
{
    const char *clause = TR(*extra || !kind->is_list ? kind->has : kind->lacks);
    const char *slot = strstr(clause, "%s");
    const struct nml_phrase who =
        others > 0 ? nml_phrase_of(TRN("this host and %d other", "this host and %d others", others),
                                   others)
                   : nml_phrase_of(TR("only this host"));

    start_clause(summary);
    nml_text_add(summary, clause, slot ? (size_t)(slot - clause) : strlen(clause));
    nml_text_puts(summary, *extra ? extra : missing);
    nml_text_puts(summary, slot ? slot + strlen("%s") : "");
    if (*extra && *missing) {
        nml_text_printf(summary, TR(" (%s; usually %s)"), who.text, missing);
    } else {
        nml_text_printf(summary, TR(" (%s)"), who.text);
    }
}

static void describe_cause(const struct nml_peer *peer, const struct nml_peer *typical,
                           enum nml_fact_id id, struct nml_text *summary)
{
    char *extra = NULL;
    char *missing = NULL;

    if (nml_fact_contrast(id, fact_of(peer, id), fact_of(typical, id), &extra, &missing) < 0) {
        summary->failed = true;
    } else {
        write_cause(&nml_fact_kinds[id], extra, missing, peer->same_value[id] - 1, summary);
    }
    free(extra);
    free(missing);
}

static int add_causes(const struct survey *survey, struct nml_peer *peer,
                      struct nml_outlier *outlier, struct nml_text *summary)
{
    int rc = 0;

    for (enum nml_fact_id id = 0; rc == 0 && id < NML_FACT_COUNT; id++) {
        const struct nml_peer *usual =
            survey->tallies[id].tied ? NULL : survey->tallies[id].typical;
        /* A different number of nodes always gives nodes of a different size. */
        const bool implied =
            peer->reported >> nml_fact_kinds[id].follows_from & 1 ||
            (id == NML_FACT_NODE_MEMORY && stands_out(survey, peer, NML_FACT_NODES, 0.5));

        if (implied) {
            peer->reported |= 1U << id;
        } else if (usual && is_cause(survey, peer, id) && outlier->causes.count < MOST_CAUSES) {
            peer->reported |= 1U << id;
            describe_cause(peer, usual, id, summary);
            rc = nml_strings_add(&outlier->causes, nml_fact_kinds[id].key);
        }
    }
    return rc;
}

static int add_figures(const struct nml_peer *peer, struct nml_outlier *outlier,
                       struct nml_text *summary)
{
    bool said[2] = {false, false};
    int rc = 0;

    for (enum nml_gauge gauge = 0; rc == 0 && gauge < NML_GAUGE_COUNT; gauge++) {
        const bool latency = nml_gauge_is_latency(gauge);
        const int peers = peer->compared_with[gauge];
        const double percent = 100 * fabs(peer->ratios[gauge] - 1);

        if (!(peer->slow >> gauge & 1)) {
            continue;
        }
        if (outlier->figures.count == 0) {
            outlier->ratio = nml_round_figure(fmin(peer->ratios[gauge], 1e15));
            nml_text_printf(summary,
                            latency ? TRN("%s is %.0f %% higher than on its %d peer",
                                          "%s is %.0f %% higher than on its %d peers", peers)
                                    : TRN("%s is %.0f %% lower than on its %d peer",
                                          "%s is %.0f %% lower than on its %d peers", peers),
                            nml_gauge_label(gauge), percent, peers);
        } else if (!said[latency] || gauge == NML_RDMA_BANDWIDTH) {
            start_clause(summary);
            nml_text_printf(summary,
                            latency ? TR("%s is %.0f %% higher") : TR("%s is %.0f %% lower"),
                            nml_gauge_label(gauge), percent);
        }
        said[latency] = true;
        rc = nml_strings_add(&outlier->figures, nml_gauge_key(gauge));
    }
    return rc;
}

/* For RDMA the category of devices is too wide: its rdma-below-link-rate is only the symptom. */
static bool could_explain(const struct nml_finding *finding, const struct nml_peer *peer)
{
    const enum nml_category category = nml_category_of(finding->id);
    const bool far_from_device = strcmp(finding->id, "process-far-from-device") == 0 ||
                                 strcmp(finding->id, "irqs-far-from-device") == 0;

    return finding->severity >= NML_ADVICE &&
           (category == NML_CATEGORY_NUMA_MODE || category == NML_CATEGORY_NODES ||
            (far_from_device && peer->slow >> NML_RDMA_BANDWIDTH & 1));
}

/* A finding that could explain the outlier, and that a healthy host of its group does not have. */
static const struct nml_finding *explaining_finding(const struct survey *survey,
                                                    const struct nml_peer *peer)
{
    const struct nml_peer *healthy = NULL;

    for (size_t i = 0; !healthy && i < survey->count; i++) {
        healthy = is_outlier(survey->peers[i]) ? NULL : survey->peers[i];
    }
    NML_FOR_EACH (own, peer->profile->findings) {
        bool explains = healthy && could_explain(own, peer);

        for (size_t i = 0; explains && i < healthy->profile->findings.count; i++) {
            explains = strcmp(healthy->profile->findings.items[i].id, own->id) != 0;
        }
        if (explains) {
            return own;
        }
    }
    return NULL;
}

static int add_outlier(const struct survey *survey, struct nml_peer *peer,
                       struct nml_host_group *group)
{
    struct nml_outlier *outlier = nml_record_add(&nml_outlier_schema, &group->outliers);
    struct nml_text summary = {0};
    int rc = outlier ? nml_string_set(&outlier->host, peer->profile->name) : -ENOMEM;

    if (rc < 0) {
        return rc;
    }
    outlier->figures.unknown = outlier->causes.unknown = false;
    rc = add_figures(peer, outlier, &summary);
    rc = rc < 0 ? rc : add_causes(survey, peer, outlier, &summary);
    if (rc == 0 && outlier->causes.count == 0) {
        const struct nml_finding *problem = explaining_finding(survey, peer);

        start_clause(&summary);
        nml_text_puts(&summary, problem ? problem->summary
                                        : TR("no cause was found in its hardware or settings"));
        rc = problem ? nml_strings_add(&outlier->causes, problem->id) : 0;
    }
    rc = rc < 0 ? rc : nml_string_set(&outlier->summary, nml_text_string(&summary));
    return nml_text_release(&summary) < 0 ? -ENOMEM : rc;
}

/* each_value has sorted the hosts by this fact, so those with one value are in a row. */
static int name_typical_hosts(const struct survey *survey, enum nml_fact_id id, char **range)
{
    const struct nml_peer *typical = survey->tallies[id].typical;
    size_t first = 0;

    while (compare_values(&survey->peers[first], &typical, &id) != 0) {
        first++;
    }
    return nml_peers_range(survey->peers + first, (size_t)typical->same_value[id], range);
}

/* Lists an unusual value, unless the outliers' summaries already name it for all of its hosts. */
static int add_difference(struct survey *survey, enum nml_fact_id id, struct nml_peer **hosts,
                          size_t count, struct nml_host_group *group)
{
    const struct tally *tally = &survey->tallies[id];
    struct nml_oddity *oddity;
    bool unreported = false;

    for (size_t i = 0; i < count; i++) {
        unreported |= !(hosts[i]->reported >> id & 1);
    }
    if (!unreported ||
        !stands_out(survey, hosts[0], id, tally->values > MOST_VALUES_LISTED ? 0.5 : 0)) {
        return 0;
    }
    oddity = nml_record_add(&nml_oddity_schema, &group->differences);
    if (!oddity || nml_string_set(&oddity->key, nml_fact_kinds[id].key) < 0 ||
        nml_string_set(&oddity->label, TR(nml_fact_kinds[id].label)) < 0 ||
        nml_fact_contrast(id, fact_of(hosts[0], id), fact_of(tally->typical, id), &oddity->value,
                          tally->tied ? &oddity->other : &oddity->usual) < 0 ||
        (tally->tied && name_typical_hosts(survey, id, &oddity->other_range) < 0)) {
        return -ENOMEM;
    }
    return nml_peers_range(hosts, count, &oddity->range);
}

int nml_explain_outliers(struct nml_peer **peers, size_t count, struct nml_host_group *group)
{
    struct survey survey = {.peers = peers, .count = count};
    int rc = each_value(&survey, count_hosts, group);

    for (size_t i = 0; i < count; i++) {
        find_shortages(&survey, peers[i]);
    }
    rc = rc < 0 ? rc : each_value(&survey, count_outliers, group);
    nml_peers_sort_by_name(peers, count);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = is_outlier(peers[i]) ? add_outlier(&survey, peers[i], group) : 0;
    }
    return rc < 0 ? rc : each_value(&survey, add_difference, group);
}
