/*
 * Sorts hosts into groups with the same hardware. A family has one processor model and socket
 * count. A variant of a family also has the same CPUs, nodes and memory.
 */
#include "fleet/fleet.h"

#include <stdlib.h>
#include <string.h>

#include "base/language.h"
#include "fleet/peers.h"

/* A variant is a group of its own if it has this many hosts, and 1/MOST_VARIANTS of its family. */
#define LEAST_VARIANT_HOSTS 5
#define MOST_VARIANTS 5

static const enum nml_fact_id family_facts[] = {NML_FACT_MODEL, NML_FACT_SOCKETS};
static const enum nml_fact_id shape_facts[] = {NML_FACT_CPUS, NML_FACT_NODES};
static const enum nml_fact_id variant_facts[] = {NML_FACT_CPUS, NML_FACT_MEMORY, NML_FACT_NODES};

static int compare_facts(const struct nml_profile *a, const struct nml_profile *b,
                         const enum nml_fact_id *ids, size_t count)
{
    int order = 0;

    for (size_t i = 0; order == 0 && i < count; i++) {
        order = nml_string_compare(a->facts[ids[i]].text, b->facts[ids[i]].text);
    }
    return order;
}

/*
 * Each size of virtual machine is a family, because no size is a fault. Where the processor model
 * is unknown, the CPUs and nodes must match too.
 */
static int compare_families(const void *left, const void *right, __attribute__((unused)) void *key)
{
    const struct nml_profile *a = nml_peer_at(left)->profile;
    const struct nml_profile *b = nml_peer_at(right)->profile;
    int order = compare_facts(a, b, family_facts, NML_COUNT(family_facts));

    order = order ? order : a->is_guest - b->is_guest;
    if (order == 0 && !a->facts[NML_FACT_MODEL].text) {
        order = compare_facts(a, b, shape_facts, NML_COUNT(shape_facts));
    }
    return order || !a->is_guest ? order
                                 : compare_facts(a, b, variant_facts, NML_COUNT(variant_facts));
}

static int compare_variants(const void *left, const void *right, void *key)
{
    const int order = compare_families(left, right, key);

    return order ? order
                 : compare_facts(nml_peer_at(left)->profile, nml_peer_at(right)->profile,
                                 variant_facts, NML_COUNT(variant_facts));
}

static int compare_groups(const void *left, const void *right, __attribute__((unused)) void *key)
{
    const size_t a = nml_peer_at(left)->group;
    const size_t b = nml_peer_at(right)->group;

    return (a > b) - (a < b);
}

static int leave_out_duplicate(const struct nml_profile *duplicate, const struct nml_profile *kept,
                               struct nml_fleet *fleet)
{
    struct nml_text reason = {0};
    int rc;

    nml_text_printf(&reason,
                    nml_string_compare(kept->taken_at, duplicate->taken_at)
                        ? TR("a newer snapshot of host %s is in %s")
                        : TR("host %s is also in %s"),
                    kept->name, kept->source);
    rc = nml_fleet_leave_out(fleet, duplicate->source, nml_text_string(&reason));
    return nml_text_release(&reason) < 0 ? -ENOMEM : rc;
}

static int drop_duplicates(struct nml_peer **peers, size_t *count, struct nml_fleet *fleet)
{
    size_t kept = 0;
    int rc = 0;

    nml_peers_sort_by_name(peers, *count);
    for (size_t i = 0; rc == 0 && i < *count; i++) {
        const struct nml_profile *own = peers[i]->profile;
        const struct nml_profile *last = kept ? peers[kept - 1]->profile : NULL;

        if (last && strcmp(last->name, own->name) == 0) {
            rc = leave_out_duplicate(own, last, fleet);
        } else {
            peers[kept++] = peers[i];
        }
    }
    *count = kept;
    return rc;
}

static int similarity(const struct nml_profile *a, const struct nml_profile *b)
{
    int score = 0;

    for (size_t i = 0; i < NML_COUNT(variant_facts); i++) {
        score += compare_facts(a, b, &variant_facts[i], 1) == 0;
    }
    return score;
}

/* A rare variant joins the most similar common one, so that its hosts can be outliers there. */
static void divide_family(struct nml_peer **peers, size_t count, size_t first_id)
{
    size_t starts[MOST_VARIANTS] = {0};
    size_t sizes[MOST_VARIANTS] = {0};
    size_t common = 0;

    for (size_t at = 0, length; at < count; at += length) {
        length = nml_peers_run_length(peers + at, count - at, compare_variants, NULL);
        if (length >= LEAST_VARIANT_HOSTS && length * MOST_VARIANTS >= count) {
            sizes[common] = length;
            starts[common++] = at;
        }
    }
    for (size_t at = 0; at < count; at++) {
        size_t best = 0;

        for (size_t i = 1; i < common; i++) {
            const int lead = similarity(peers[at]->profile, peers[starts[i]]->profile) -
                             similarity(peers[at]->profile, peers[starts[best]]->profile);

            best = lead > 0 || (lead == 0 && sizes[i] > sizes[best]) ? i : best;
        }
        peers[at]->group = first_id + starts[best];
    }
}

/* The value that most of the hosts have; NULL if none of them has any, or if two values tie. */
static const char *commonest_value(struct nml_peer **peers, size_t count, enum nml_fact_id id)
{
    const struct nml_peer *typical = peers[0];

    for (size_t i = 1; i < count; i++) {
        typical = peers[i]->same_value[id] > typical->same_value[id] ? peers[i] : typical;
    }
    for (size_t i = 0; i < count; i++) {
        if (peers[i]->same_value[id] == typical->same_value[id] &&
            nml_facts_differ(&peers[i]->profile->facts[id], &typical->profile->facts[id])) {
            return NULL;
        }
    }
    return typical->profile->facts[id].text;
}

/* The same for a fact that is a count; 0 if unknown. */
static int commonest_count(struct nml_peer **peers, size_t count, enum nml_fact_id id)
{
    const char *value = commonest_value(peers, count, id);

    return value ? (int)strtol(value, NULL, 10) : 0;
}

static int describe_hardware(struct nml_peer **peers, size_t count, char **hardware)
{
    const char *model = commonest_value(peers, count, NML_FACT_MODEL);
    const char *memory = commonest_value(peers, count, NML_FACT_MEMORY);
    const int sockets = commonest_count(peers, count, NML_FACT_SOCKETS);
    const int cpus = commonest_count(peers, count, NML_FACT_CPUS);
    const int nodes = commonest_count(peers, count, NML_FACT_NODES);
    const struct nml_phrase socket_count =
        nml_phrase_of(TRN("%d socket", "%d sockets", sockets), sockets);
    const struct nml_phrase cpu_count = nml_phrase_of(TRN("%d CPU", "%d CPUs", cpus), cpus);
    const struct nml_phrase node_count = nml_phrase_of(TRN("%d node", "%d nodes", nodes), nodes);
    const char *const parts[] = {
        sockets ? socket_count.text : NULL,
        cpus ? cpu_count.text : NULL,
        nodes ? node_count.text : NULL,
        memory,
        peers[0]->profile->is_guest ? TR("virtual machine") : NULL,
    };
    struct nml_text text = {0};
    int rc;

    nml_text_puts(&text, model ? model : TR("Unknown processor"));
    for (size_t i = 0; i < NML_COUNT(parts); i++) {
        if (parts[i]) {
            nml_text_printf(&text, ", %s", parts[i]);
        }
    }
    rc = nml_string_set(hardware, nml_text_string(&text));
    return nml_text_release(&text) < 0 ? -ENOMEM : rc;
}

static int add_member(struct nml_host_group *group, const struct nml_profile *profile)
{
    struct nml_member *member = nml_record_add(&nml_member_schema, &group->hosts);
    int rc = member ? nml_string_set(&member->name, profile->name) : -ENOMEM;

    if (rc < 0) {
        return rc;
    }
    for (size_t gauge = 0; gauge < NML_GAUGE_COUNT; gauge++) {
        member->figures.of[gauge] = profile->gauges[gauge].value;
    }
    member->verdict = profile->verdict;
    member->findings.unknown = false;
    NML_FOR_EACH (finding, profile->findings) {
        if (rc == 0 && !nml_strings_contain(&member->findings, finding->id)) {
            rc = nml_strings_add(&member->findings, finding->id);
        }
    }
    rc = rc < 0 ? rc : nml_string_set(&member->verdict_reason, profile->verdict_reason);
    rc = rc < 0 ? rc : nml_string_set(&member->taken_at, profile->taken_at);
    return rc < 0 ? rc : nml_string_set(&member->source, profile->source);
}

static int add_group(struct nml_peer **peers, size_t count, struct nml_fleet *fleet)
{
    struct nml_host_group *group = nml_record_add(&nml_host_group_schema, &fleet->groups);
    int rc;

    if (!group) {
        return -ENOMEM;
    }
    group->norms.unknown = group->outliers.unknown = group->differences.unknown = false;
    rc = nml_find_slow_hosts(peers, count, group);
    rc = rc < 0 ? rc : nml_explain_outliers(peers, count, group);
    nml_peers_sort_by_name(peers, count);
    rc = rc < 0 ? rc : describe_hardware(peers, count, &group->hardware);
    rc = rc < 0 ? rc : nml_peers_range(peers, count, &group->range);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = add_member(group, peers[i]->profile);
    }
    return rc;
}

static int compare_group_sizes(const void *left, const void *right)
{
    const struct nml_host_group *a = left;
    const struct nml_host_group *b = right;
    const int order = (a->hosts.count < b->hosts.count) - (a->hosts.count > b->hosts.count);

    return order ? order : strverscmp(a->range, b->range);
}

static int add_groups(struct nml_peer **peers, size_t count, struct nml_fleet *fleet)
{
    int rc = 0;

    nml_peers_sort(peers, count, compare_variants, NULL);
    for (size_t at = 0, length; at < count; at += length) {
        length = nml_peers_run_length(peers + at, count - at, compare_families, NULL);
        divide_family(peers + at, length, at);
    }
    nml_peers_sort(peers, count, compare_groups, NULL);
    for (size_t at = 0, length; rc == 0 && at < count; at += length) {
        length = nml_peers_run_length(peers + at, count - at, compare_groups, NULL);
        rc = add_group(peers + at, length, fleet);
    }
    if (rc == 0) {
        NML_LIST_SORT(&fleet->groups, compare_group_sizes);
    }
    return rc;
}

int nml_fleet_compare(const struct nml_profile *profiles, size_t count, struct nml_fleet *fleet)
{
    struct nml_peer *storage = calloc(count + 1, sizeof(*storage));
    struct nml_peer **peers = calloc(count + 1, sizeof(struct nml_peer *));
    size_t hosts = 0;
    int rc = storage && peers ? 0 : -ENOMEM;

    fleet->groups.unknown = fleet->findings.unknown = fleet->left_out.unknown = false;
    for (size_t i = 0; rc == 0 && i < count; i++) {
        storage[i].profile = &profiles[i];
        peers[hosts] = &storage[i];
        hosts += profiles[i].name != NULL;
    }
    rc = rc < 0 ? rc : drop_duplicates(peers, &hosts, fleet);
    fleet->hosts = (int)hosts;
    rc = rc < 0 ? rc : nml_gather_findings(peers, hosts, fleet);
    rc = rc < 0 ? rc : add_groups(peers, hosts, fleet);
    free(storage);
    free(peers);
    return rc;
}
