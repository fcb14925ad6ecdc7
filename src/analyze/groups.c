#include "analyze/groups.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

#define LEAST_WEIGHT 0.15
/* A pair that is far lighter than a thread's heaviest is incidental, as a shared allocator is. */
#define LEAST_RATIO 0.25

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

static void join(const struct nml_sharing *sharing, const struct nml_pair *pair,
                 struct vertex *vertices)
{
    size_t a = index_of(sharing, pair->a);
    size_t b = index_of(sharing, pair->b);
    /* A descriptor is never held by chance, so a hub may serve each of its many partners rarely. */
    const double rival = pair->via >= NML_VIA_PIPE ? fmin(vertices[a].best, vertices[b].best)
                                                   : fmax(vertices[a].best, vertices[b].best);

    if (NML_MAX(a, b) == sharing->threads.count ||
        pair->weight < fmax(LEAST_WEIGHT, LEAST_RATIO * rival)) {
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
