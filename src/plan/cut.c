#include "plan/cut.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

#define NO_PIECE SIZE_MAX
/* A piece is grown from each of so many threads: those that are tied least to the rest. */
#define MOST_SEEDS 8

struct edge {
    size_t ends[2];
    double weight;
};

struct vertex {
    /* The weight of its edges to those that have no piece yet, and to the piece being grown. */
    double outward;
    double inward;
    bool grown;
    bool tried;
};

struct cutter {
    struct nml_cut_member *members;
    size_t count;
    double capacity;
    NML_LIST(struct edge) edges;
    struct vertex *vertices;
    /* Of those that have no piece yet. */
    double demand;
};

/* The first `size` threads that are added to a seed. */
struct growth {
    size_t seed;
    size_t size;
    double cost;
};

static int list_edges(const struct nml_sharing *sharing, struct cutter *cutter)
{
    NML_FOR_EACH (pair, sharing->pairs) {
        struct edge edge = {{SIZE_MAX, SIZE_MAX}, pair->weight};

        for (size_t i = 0; i < cutter->count; i++) {
            const int id = cutter->members[i].thread->id;

            edge.ends[0] = id == pair->a ? i : edge.ends[0];
            edge.ends[1] = id == pair->b ? i : edge.ends[1];
        }
        if (NML_MAX(edge.ends[0], edge.ends[1]) < cutter->count) {
            if (!NML_LIST_ADD(&cutter->edges)) {
                return -ENOMEM;
            }
            cutter->edges.items[cutter->edges.count - 1] = edge;
        }
    }
    return 0;
}

static bool is_free(const struct cutter *cutter, size_t index)
{
    return cutter->members[index].piece == NO_PIECE;
}

static void take(struct cutter *cutter, size_t index)
{
    cutter->vertices[index].grown = true;
    NML_FOR_EACH (edge, cutter->edges) {
        if (edge->ends[0] == index || edge->ends[1] == index) {
            cutter->vertices[edge->ends[edge->ends[0] == index]].inward += edge->weight;
        }
    }
}

/* The free thread that is tied most to the piece; NO_PIECE if none is left. */
static size_t next_to_take(const struct cutter *cutter)
{
    const struct vertex *vertices = cutter->vertices;
    size_t best = NO_PIECE;

    for (size_t i = 0; i < cutter->count; i++) {
        if (is_free(cutter, i) && !vertices[i].grown &&
            (best == NO_PIECE || vertices[i].inward > vertices[best].inward)) {
            best = i;
        }
    }
    return best;
}

/* Grows a piece of up to `most` threads, and returns the size at which it is best cut off. */
static struct growth grow(struct cutter *cutter, size_t seed, size_t most)
{
    /* A smaller piece would leave too much for the other pieces. */
    const double least =
        cutter->demand - (ceil(cutter->demand / cutter->capacity) - 1) * cutter->capacity;
    struct growth best = {seed, 1, INFINITY};
    double demand = 0;
    double cut = 0;
    size_t size = 0;

    for (size_t i = 0; i < cutter->count; i++) {
        cutter->vertices[i].inward = 0;
        cutter->vertices[i].grown = false;
    }
    for (size_t next = seed;
         next != NO_PIECE && size < most &&
         (size == 0 || demand + cutter->members[next].demand <= cutter->capacity);
         next = next_to_take(cutter)) {
        double cost;

        demand += cutter->members[next].demand;
        cut += cutter->vertices[next].outward - 2 * cutter->vertices[next].inward;
        take(cutter, next);
        size++;
        /* Any cut is better than a piece too many; of equal cuts, the fullest piece is. */
        cost = cut + (double)cutter->edges.count * 1e3 * fmax(least - demand, 0) - 1e-6 * demand;
        best = cost < best.cost ? (struct growth){seed, size, cost} : best;
    }
    return best;
}

static size_t next_seed(struct cutter *cutter)
{
    struct vertex *vertices = cutter->vertices;
    size_t best = NO_PIECE;

    for (size_t i = 0; i < cutter->count; i++) {
        if (is_free(cutter, i) && !vertices[i].tried &&
            (best == NO_PIECE || vertices[i].outward < vertices[best].outward)) {
            best = i;
        }
    }
    if (best != NO_PIECE) {
        vertices[best].tried = true;
    }
    return best;
}

/* Returns how many threads the piece has. */
static size_t cut_piece(struct cutter *cutter, size_t piece)
{
    struct growth best = {.cost = INFINITY};

    cutter->demand = 0;
    for (size_t i = 0; i < cutter->count; i++) {
        cutter->vertices[i] = (struct vertex){0};
        cutter->demand += is_free(cutter, i) ? cutter->members[i].demand : 0;
    }
    NML_FOR_EACH (edge, cutter->edges) {
        if (is_free(cutter, edge->ends[0]) && is_free(cutter, edge->ends[1])) {
            cutter->vertices[edge->ends[0]].outward += edge->weight;
            cutter->vertices[edge->ends[1]].outward += edge->weight;
        }
    }
    for (size_t i = 0, seed; i < MOST_SEEDS && (seed = next_seed(cutter)) != NO_PIECE; i++) {
        const struct growth growth = grow(cutter, seed, SIZE_MAX);

        best = i == 0 || growth.cost < best.cost ? growth : best;
    }
    grow(cutter, best.seed, best.size);
    for (size_t i = 0; i < cutter->count; i++) {
        cutter->members[i].piece = cutter->vertices[i].grown ? piece : cutter->members[i].piece;
    }
    return best.size;
}

int nml_cut_group(const struct nml_sharing *sharing, struct nml_cut_member *members, size_t count,
                  double capacity)
{
    struct cutter cutter = {members, count, capacity, .vertices = NULL};
    int pieces = 0;
    int rc;

    for (size_t i = 0; i < count; i++) {
        cutter.demand += members[i].demand;
    }
    for (size_t i = 0; i < count; i++) {
        members[i].piece = cutter.demand > capacity ? NO_PIECE : 0;
    }
    if (count == 0 || cutter.demand <= capacity) {
        return count > 0;
    }
    cutter.vertices = calloc(count, sizeof(*cutter.vertices));
    rc = cutter.vertices ? list_edges(sharing, &cutter) : -ENOMEM;
    for (size_t done = 0; rc == 0 && done < count; pieces++) {
        done += cut_piece(&cutter, (size_t)pieces);
    }
    free(cutter.edges.items);
    free(cutter.vertices);
    return rc < 0 ? rc : pieces;
}
