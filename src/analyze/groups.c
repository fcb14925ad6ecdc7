#include "analyze/groups.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

#define LEAST_WEIGHT 0.15
/* Of a thread's heaviest pair. */
#define LEAST_RATIO 0.25
/* An allocator or a collector hands one address to strangers in turn. */
#define LEAST_RATIO_FOR_BOTH 0.55

struct vertex {
    double best;
    size_t parent;
    size_t size;
    /* One more than the index of its group, if it is a root. */
    size_t group;
};

static size_t root_of(const struct vertex *vertices, size_t index)
{
    while (vertices[index].parent != index) {
        index = vertices[index].parent;
    }
    return index;
}

/* The last vertex stands for any thread that is not listed. */
static size_t index_of(const struct nml_sharing *sharing, int id)
{
    const struct nml_sharer *thread = nml_sharer_of(sharing, id);

    return thread ? (size_t)(thread - sharing->threads.items) : sharing->threads.count;
}

static bool is_incidental(const struct nml_pair *pair, double best_a, double best_b)
{
    const double lesser = fmin(best_a, best_b);

    /* A descriptor is never held by chance, so a hub may serve each of its many partners rarely. */
    return pair->weight < LEAST_WEIGHT ||
           pair->weight <
               LEAST_RATIO * (pair->via >= NML_VIA_PIPE ? lesser : fmax(best_a, best_b)) ||
           (pair->via == NML_VIA_MEMORY && pair->weight < LEAST_RATIO_FOR_BOTH * lesser);
}

static void join(const struct nml_sharing *sharing, const struct nml_pair *pair,
                 struct vertex *vertices)
{
    size_t a = index_of(sharing, pair->a);
    size_t b = index_of(sharing, pair->b);

    if (NML_MAX(a, b) == sharing->threads.count ||
        is_incidental(pair, vertices[a].best, vertices[b].best)) {
        return;
    }
    a = root_of(vertices, a);
    b = root_of(vertices, b);
    if (a != b) {
        vertices[NML_MAX(a, b)].parent = NML_MIN(a, b);
        vertices[NML_MIN(a, b)].size += vertices[NML_MAX(a, b)].size;
    }
}

static int list_groups(struct nml_sharing *sharing, struct vertex *vertices)
{
    int rc = 0;

    nml_records_clear(&nml_thread_group_schema, &sharing->groups);
    for (size_t i = 0; rc == 0 && i < sharing->threads.count; i++) {
        struct vertex *root = &vertices[root_of(vertices, i)];

        if (root->size > 1 && !root->group) {
            rc = nml_record_add(&nml_thread_group_schema, &sharing->groups) ? 0 : -ENOMEM;
            root->group = sharing->groups.count;
        }
        if (root->size > 1 && rc == 0) {
            rc = nml_ids_add(&sharing->groups.items[root->group - 1].threads,
                             sharing->threads.items[i].id);
        }
    }
    return rc;
}

int nml_find_thread_groups(struct nml_sharing *sharing)
{
    struct vertex *vertices = calloc(sharing->threads.count + 1, sizeof(*vertices));
    int rc;

    if (!vertices) {
        return -ENOMEM;
    }
    for (size_t i = 0; i <= sharing->threads.count; i++) {
        vertices[i] = (struct vertex){.parent = i, .size = 1};
    }
    NML_FOR_EACH (pair, sharing->pairs) {
        struct vertex *a = &vertices[index_of(sharing, pair->a)];
        struct vertex *b = &vertices[index_of(sharing, pair->b)];

        a->best = fmax(a->best, pair->weight);
        b->best = fmax(b->best, pair->weight);
    }
    NML_FOR_EACH (pair, sharing->pairs) {
        join(sharing, pair, vertices);
    }
    rc = list_groups(sharing, vertices);
    free(vertices);
    return rc;
}
