/* Ties each outlier of a group to what is different about it. */
#include "fleet/fleet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/language.h"
#include "base/stats.h"

#define LEAST_HOSTS 4
#define MOST_CAUSES 3

/* A host has too little of something if it is so far below what so many of its group have. */
#define SHORT_RATIO 0.97
#define CONSENSUS_SHARE 0.75

/* Among more values than this, one that few hosts have is nothing unusual. */
#define MOST_VALUES_LISTED 8

struct census {
    /* A host with the commonest value; NULL if none has any. */
    const struct nml_peer *typical;
    int known;
    int values;
};

struct inquiry {
    struct nml_peer **peers;
    size_t count;
    struct census censuses[NML_FACT_COUNT];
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
    return nml_string_compare(
        fact_of(*(struct nml_peer *const *)left, *(enum nml_fact_id *)id)->text,
        fact_of(*(struct nml_peer *const *)right, *(enum nml_fact_id *)id)->text);
}

typedef int value_visitor(struct inquiry *inquiry, enum nml_fact_id id, struct nml_peer **sharers,
                          size_t count, struct nml_host_group *group);

/* Visits the hosts that share each known value of each fact. */
static int each_value(struct inquiry *inquiry, value_visitor *visit, struct nml_host_group *group)
{
    struct nml_peer **peers = inquiry->peers;
    int rc = 0;

    for (enum nml_fact_id id = 0; id < NML_FACT_COUNT; id++) {
        qsort_r(peers, inquiry->count, sizeof(struct nml_peer *), compare_values, &id);
        for (size_t first = 0, end = 0; rc == 0 && first < inquiry->count; first = end) {
            do {
                end++;
            } while (end < inquiry->count && compare_values(peers + first, peers + end, &id) == 0);
            rc = fact_of(peers[first], id)->text
                     ? visit(inquiry, id, peers + first, end - first, group)
                     : 0;
        }
    }
    return rc;
}

static int count_sharers(struct inquiry *inquiry, enum nml_fact_id id, struct nml_peer **sharers,
                         size_t count, struct nml_host_group *group)
{
    struct census *census = &inquiry->censuses[id];

    (void)group;
    for (size_t i = 0; i < count; i++) {
        sharers[i]->sharers[id] = (int)count;
    }
    if (!census->typical || (int)count > census->typical->sharers[id]) {
        census->typical = sharers[0];
    }
    census->known += (int)count;
    census->values++;
    return 0;
}

static int count_outlying_sharers(struct inquiry *inquiry, enum nml_fact_id id,
                                  struct nml_peer **sharers, size_t count,
                                  struct nml_host_group *group)
{
    int outliers = 0;

    (void)inquiry;
    (void)group;
    for (size_t i = 0; i < count; i++) {
        outliers += is_outlier(sharers[i]);
    }
    for (size_t i = 0; i < count; i++) {
        sharers[i]->outlying_sharers[id] = outliers;
    }
    return 0;
}

/* Whether the host differs from a value that more than this share of the group has. */
static bool stands_out(const struct inquiry *inquiry, const struct nml_peer *peer,
                       enum nml_fact_id id, double share)
{
    const struct census *census = &inquiry->censuses[id];

    return census->typical && census->typical->sharers[id] >= share * census->known &&
           nml_facts_differ(fact_of(peer, id), fact_of(census->typical, id));
}

static void find_shortages(const struct inquiry *inquiry, struct nml_peer *peer)
{
    for (enum nml_fact_id id = 0; id < NML_FACT_COUNT; id++) {
        const struct census *census = &inquiry->censuses[id];

        if (census->known >= LEAST_HOSTS && stands_out(inquiry, peer, id, CONSENSUS_SHARE) &&
            fact_of(peer, id)->amount < SHORT_RATIO * fact_of(census->typical, id)->amount) {
            peer->short_of |= 1U << id;
        }
    }
}

/* What many hosts have without being slow explains nothing. */
static bool is_cause(const struct inquiry *inquiry, const struct nml_peer *peer,
                     enum nml_fact_id id)
{
    const struct nml_fact_kind *kind = &nml_fact_kinds[id];
    const uint32_t rdma = 1U << NML_RDMA_BANDWIDTH;
    const bool could_slow =
        (kind->slows_memory && peer->slow & ~rdma) || (kind->slows_rdma && peer->slow & rdma);

    if (!inquiry->censuses[id].typical) {
        return false;
    }
    return peer->short_of >> id & 1 || (could_slow && stands_out(inquiry, peer, id, 0.5) &&
                                        2 * peer->outlying_sharers[id] > peer->sharers[id]);
}

static void say_cause(const struct inquiry *inquiry, const struct nml_peer *peer,
                      enum nml_fact_id id, struct nml_text *summary)
{
    const char *own = fact_of(peer, id)->text;
    const char *usual = fact_of(inquiry->censuses[id].typical, id)->text;
    const struct nml_phrase extra = nml_fact_against(id, own, usual);
    const struct nml_phrase lacking = nml_fact_against(id, usual, own);
    const struct nml_phrase what =
        nml_phrase_fill(TR(nml_fact_kinds[id].having), extra.text[0] ? extra.text : lacking.text);
    const int others = peer->sharers[id] - 1;

    nml_text_puts(summary, summary->length ? TR("; ") : "");
    if (others == 0) {
        nml_text_printf(summary, extra.text[0] ? TR("it alone has %s") : TR("it alone lacks %s"),
                        what.text);
    } else {
        nml_text_printf(summary,
                        extra.text[0] ? TR("it and %d other%s have %s")
                                      : TR("it and %d other%s lack %s"),
                        others, nml_plural(others), what.text);
    }
    if (extra.text[0] && lacking.text[0]) {
        nml_text_printf(summary, TR(" (its peers: %s)"), lacking.text);
    }
}

static int say_causes(const struct inquiry *inquiry, struct nml_peer *peer,
                      struct nml_outlier *outlier, struct nml_text *summary)
{
    int rc = 0;

    for (enum nml_fact_id id = 0; rc == 0 && id < NML_FACT_COUNT; id++) {
        /* Other nodes are bound to have other sizes. */
        const bool implied =
            peer->blamed >> nml_fact_kinds[id].follows_from & 1 ||
            (id == NML_FACT_NODE_MEMORY && stands_out(inquiry, peer, NML_FACT_NODES, 0.5));

        if (implied) {
            peer->blamed |= 1U << id;
        } else if (is_cause(inquiry, peer, id) && outlier->causes.count < MOST_CAUSES) {
            peer->blamed |= 1U << id;
            say_cause(inquiry, peer, id, summary);
            rc = nml_strings_add(&outlier->causes, nml_fact_kinds[id].key);
        }
    }
    return rc;
}

static int say_figures(const struct nml_peer *peer, struct nml_outlier *outlier,
                       struct nml_text *summary)
{
    bool said[2] = {false, false};
    int rc = 0;

    for (enum nml_gauge gauge = 0; rc == 0 && gauge < NML_GAUGE_COUNT; gauge++) {
        const bool latency = nml_gauge_is_latency(gauge);
        const double percent = 100 * fabs(peer->ratios[gauge] - 1);

        if (!(peer->slow >> gauge & 1)) {
            continue;
        }
        if (outlier->figures.count == 0) {
            outlier->ratio = nml_round_figure(fmin(peer->ratios[gauge], 1e15));
            nml_text_printf(summary,
                            latency ? TR("%s %.0f %% above its %d peers")
                                    : TR("%s %.0f %% below its %d peers"),
                            nml_gauge_label(gauge), percent, peer->rivals[gauge]);
        } else if (!said[latency] || gauge == NML_RDMA_BANDWIDTH) {
            nml_text_printf(summary, latency ? TR(", %s %.0f %% above") : TR(", %s %.0f %% below"),
                            nml_gauge_label(gauge), percent);
        }
        said[latency] = true;
        rc = nml_strings_add(&outlier->figures, nml_gauge_key(gauge));
    }
    return rc;
}

/* A problem of its own, such as a process far from its adapter, that the typical host lacks. */
static const struct nml_finding *peculiar_problem(const struct inquiry *inquiry,
                                                  const struct nml_peer *peer)
{
    const struct nml_peer *healthy = NULL;

    for (size_t i = 0; !healthy && i < inquiry->count; i++) {
        healthy = is_outlier(inquiry->peers[i]) ? NULL : inquiry->peers[i];
    }
    NML_FOR_EACH (own, peer->profile->findings) {
        bool peculiar =
            healthy && own->severity >= NML_ADVICE &&
            (nml_string_starts_with(own->id, "numa-") || nml_string_starts_with(own->id, "node-") ||
             (strstr(own->id, "-device") && peer->slow >> NML_RDMA_BANDWIDTH & 1));

        for (size_t i = 0; peculiar && i < healthy->profile->findings.count; i++) {
            peculiar = strcmp(healthy->profile->findings.items[i].id, own->id) != 0;
        }
        if (peculiar) {
            return own;
        }
    }
    return NULL;
}

static int add_outlier(const struct inquiry *inquiry, struct nml_peer *peer,
                       struct nml_host_group *group)
{
    struct nml_outlier *outlier = nml_record_add(&nml_outlier_schema, &group->outliers);
    struct nml_text summary = {0};
    int rc = outlier ? nml_string_set(&outlier->host, peer->profile->name) : -ENOMEM;

    if (rc < 0) {
        return rc;
    }
    outlier->figures.unknown = outlier->causes.unknown = false;
    rc = say_figures(peer, outlier, &summary);
    rc = rc < 0 ? rc : say_causes(inquiry, peer, outlier, &summary);
    if (rc == 0 && outlier->causes.count == 0) {
        const struct nml_finding *problem = peculiar_problem(inquiry, peer);

        nml_text_printf(&summary, "%s%s", TR("; "),
                        problem
                            ? problem->summary
                            : TR("nothing that is known of its hardware or settings explains it"));
        rc = problem ? nml_strings_add(&outlier->causes, problem->id) : 0;
    }
    rc = rc < 0 ? rc : nml_string_set(&outlier->summary, nml_text_string(&summary));
    return nml_text_release(&summary) < 0 ? -ENOMEM : rc;
}

/* Those that no outlier's line has named already. */
static int add_difference(struct inquiry *inquiry, enum nml_fact_id id, struct nml_peer **sharers,
                          size_t count, struct nml_host_group *group)
{
    const struct census *census = &inquiry->censuses[id];
    const char *own = fact_of(sharers[0], id)->text;
    const char *usual = census->typical ? fact_of(census->typical, id)->text : own;
    struct nml_oddity *oddity;
    bool untold = false;

    for (size_t i = 0; i < count; i++) {
        untold |= !(sharers[i]->blamed >> id & 1);
    }
    if (!untold ||
        !stands_out(inquiry, sharers[0], id, census->values > MOST_VALUES_LISTED ? 0.5 : 0)) {
        return 0;
    }
    oddity = nml_record_add(&nml_oddity_schema, &group->differences);
    if (!oddity || nml_string_set(&oddity->key, nml_fact_kinds[id].key) < 0 ||
        nml_string_set(&oddity->label, TR(nml_fact_kinds[id].label)) < 0 ||
        nml_string_set(&oddity->value, nml_fact_against(id, own, usual).text) < 0 ||
        nml_string_set(&oddity->usual, nml_fact_against(id, usual, own).text) < 0) {
        return -ENOMEM;
    }
    return nml_peers_range(sharers, count, &oddity->range);
}

int nml_explain_outliers(struct nml_peer **peers, size_t count, struct nml_host_group *group)
{
    struct inquiry inquiry = {.peers = peers, .count = count};
    int rc = each_value(&inquiry, count_sharers, group);

    for (size_t i = 0; i < count; i++) {
        find_shortages(&inquiry, peers[i]);
    }
    rc = rc < 0 ? rc : each_value(&inquiry, count_outlying_sharers, group);
    qsort(peers, count, sizeof(struct nml_peer *), nml_compare_peer_names);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = is_outlier(peers[i]) ? add_outlier(&inquiry, peers[i], group) : 0;
    }
    return rc < 0 ? rc : each_value(&inquiry, add_difference, group);
}
