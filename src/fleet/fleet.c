/* Sorts hosts into groups of like hardware. */
#include "fleet/fleet.h"

#include <stdlib.h>
#include <string.h>

#include "base/host_range.h"
#include "base/language.h"

/* So many hosts of a family with the same CPUs, nodes and memory were built that way on purpose. */
#define LEAST_VARIANT_HOSTS 5
/* Each has at least its share of the family. */
#define MOST_VARIANTS 5

static const enum nml_fact_id family_facts[] = {NML_FACT_MODEL, NML_FACT_SOCKETS};
static const enum nml_fact_id shape_facts[] = {NML_FACT_CPUS, NML_FACT_NODES};
static const enum nml_fact_id variant_facts[] = {NML_FACT_CPUS, NML_FACT_MEMORY, NML_FACT_NODES};

static const struct nml_profile *profile_at(const void *slot)
{
    return (*(struct nml_peer *const *)slot)->profile;
}

int nml_compare_peer_names(const void *left, const void *right)
{
    const struct nml_profile *a = profile_at(left);
    const struct nml_profile *b = profile_at(right);
    int order = strverscmp(a->name, b->name);

    /* The newest first. */
    order = order ? order : nml_string_compare(b->taken_at, a->taken_at);
    return order ? order : (a > b) - (a < b);
}

static int compare_facts(const struct nml_profile *a, const struct nml_profile *b,
                         const enum nml_fact_id *ids, size_t count)
{
    int order = 0;

    for (size_t i = 0; order == 0 && i < count; i++) {
        order = nml_string_compare(a->facts[ids[i]].text, b->facts[ids[i]].text);
    }
    return order;
}

/* Guests come in every size, and none is a fault. Unnamed processors are alike at most by shape. */
static int compare_families(const void *left, const void *right)
{
    const struct nml_profile *a = profile_at(left);
    const struct nml_profile *b = profile_at(right);
    int order = compare_facts(a, b, family_facts, NML_COUNT(family_facts));

    order = order ? order : a->is_guest - b->is_guest;
    if (order == 0 && !a->facts[NML_FACT_MODEL].text) {
        order = compare_facts(a, b, shape_facts, NML_COUNT(shape_facts));
    }
    return order || !a->is_guest ? order
                                 : compare_facts(a, b, variant_facts, NML_COUNT(variant_facts));
}

static int compare_variants(const void *left, const void *right)
{
    const int order = compare_families(left, right);

    return order ? order
                 : compare_facts(profile_at(left), profile_at(right), variant_facts,
                                 NML_COUNT(variant_facts));
}

static int compare_groups(const void *left, const void *right)
{
    const size_t a = (*(struct nml_peer *const *)left)->group;
    const size_t b = (*(struct nml_peer *const *)right)->group;

    return (a > b) - (a < b);
}

/* How many of the peers, from the first on, compare equal to it. */
static size_t run_length(struct nml_peer **peers, size_t count,
                         int (*compare)(const void *, const void *))
{
    size_t length = 1;

    while (length < count && compare(peers, peers + length) == 0) {
        length++;
    }
    return length;
}

int nml_peers_range(struct nml_peer *const *peers, size_t count, char **range)
{
    struct nml_strings names = {calloc(count + 1, sizeof(char *)), count, false};
    struct nml_text text = {0};
    int rc = -ENOMEM;

    if (names.items) {
        for (size_t i = 0; i < count; i++) {
            names.items[i] = peers[i]->profile->name;
        }
        nml_host_range_write(&names, &text);
        rc = nml_string_set(range, nml_text_string(&text));
    }
    free(names.items);
    return nml_text_release(&text) < 0 ? -ENOMEM : rc;
}

static int drop_duplicates(struct nml_peer **peers, size_t *count, struct nml_fleet *fleet)
{
    size_t kept = 0;
    int rc = 0;

    qsort(peers, *count, sizeof(struct nml_peer *), nml_compare_peer_names);
    for (size_t i = 0; rc == 0 && i < *count; i++) {
        const struct nml_profile *own = peers[i]->profile;
        const struct nml_profile *last = kept ? peers[kept - 1]->profile : NULL;

        if (!last || strcmp(last->name, own->name) != 0) {
            peers[kept++] = peers[i];
            continue;
        }
        rc = nml_fleet_leave_out(fleet, own->source,
                                 nml_phrase_of(nml_string_compare(last->taken_at, own->taken_at)
                                                   ? TR("a duplicate of %s, and older than %s")
                                                   : TR("a duplicate of %s, which is in %s too"),
                                               own->name, last->source)
                                     .text);
    }
    *count = kept;
    return rc;
}

static int likeness(const struct nml_profile *a, const struct nml_profile *b)
{
    int score = 0;

    for (size_t i = 0; i < NML_COUNT(variant_facts); i++) {
        score += compare_facts(a, b, &variant_facts[i], 1) == 0;
    }
    return score;
}

/* A rare variant joins the common one that it is most like, where it will stand out. */
static void divide_family(struct nml_peer **peers, size_t count, size_t first_id)
{
    size_t founders[MOST_VARIANTS] = {0};
    size_t sizes[MOST_VARIANTS] = {0};
    size_t founded = 0;

    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(peers + at, count - at, compare_variants);
        if (length >= LEAST_VARIANT_HOSTS && length * MOST_VARIANTS >= count) {
            sizes[founded] = length;
            founders[founded++] = at;
        }
    }
    for (size_t at = 0; at < count; at++) {
        size_t best = 0;

        for (size_t i = 1; i < founded; i++) {
            const int lead = likeness(peers[at]->profile, peers[founders[i]]->profile) -
                             likeness(peers[at]->profile, peers[founders[best]]->profile);

            best = lead > 0 || (lead == 0 && sizes[i] > sizes[best]) ? i : best;
        }
        peers[at]->group = first_id + founders[best];
    }
}

/* By the values that most of the hosts have. */
static struct nml_phrase describe_hardware(struct nml_peer **peers, size_t count)
{
    const struct {
        enum nml_fact_id id;
        const char *one;
        const char *several;
    } parts[] = {
        {NML_FACT_MODEL, "%s", "%s"},
        {NML_FACT_SOCKETS, TR("%s socket"), TR("%s sockets")},
        {NML_FACT_CPUS, TR("%s CPU"), TR("%s CPUs")},
        {NML_FACT_NODES, TR("%s node"), TR("%s nodes")},
        {NML_FACT_MEMORY, "%s", "%s"},
    };
    struct nml_phrase hardware = {{0}};

    for (size_t i = 0; i < NML_COUNT(parts); i++) {
        const struct nml_peer *typical = peers[0];
        const char *text;

        for (size_t at = 0; at < count; at++) {
            typical = peers[at]->sharers[parts[i].id] > typical->sharers[parts[i].id] ? peers[at]
                                                                                      : typical;
        }
        text = typical->profile->facts[parts[i].id].text;
        if (text || i == 0) {
            text = text ? text : TR("Unknown processor");
            nml_phrase_append(
                &hardware, ", ",
                nml_phrase_fill(strcmp(text, "1") == 0 ? parts[i].one : parts[i].several, text)
                    .text);
        }
    }
    if (peers[0]->profile->is_guest) {
        nml_phrase_append(&hardware, ", ", TR("virtual machine"));
    }
    return hardware;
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
    member->findings.unknown = false;
    NML_FOR_EACH (finding, profile->findings) {
        if (rc == 0 && !nml_strings_contain(&member->findings, finding->id)) {
            rc = nml_strings_add(&member->findings, finding->id);
        }
    }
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
    qsort(peers, count, sizeof(struct nml_peer *), nml_compare_peer_names);
    rc = rc < 0 ? rc : nml_string_set(&group->hardware, describe_hardware(peers, count).text);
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

    qsort(peers, count, sizeof(struct nml_peer *), compare_variants);
    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(peers + at, count - at, compare_families);
        divide_family(peers + at, length, at);
    }
    qsort(peers, count, sizeof(struct nml_peer *), compare_groups);
    for (size_t at = 0, length; rc == 0 && at < count; at += length) {
        length = run_length(peers + at, count - at, compare_groups);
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
