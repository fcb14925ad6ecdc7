#include "workload/optimize/prove.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/gain.h"
#include "base/hash.h"
#include "os/cpu.h"
#include "place/arrange.h"
#include "plan/placements.h"

/* The results never decide when to stop for a gain, because that would bias the test. */
#define TARGET_NS (10 * NML_SECOND)
#define LEAST_ROUNDS 10
#define MOST_ROUNDS 50
/* Twice this passes before a window, for the caches and the scheduler. */
#define SETTLE_NS (20 * NML_MS)
/* A placement that surely does worse than this gets no more windows. */
#define HARMFUL 0.9
/* No gain makes up for one group that surely does worse than this. */
#define UNFAIR 0.9

/* The old placement comes first, and then one for each kind. */
#define MOST_STATES (1 + NML_BY_CORE)

struct state {
    struct nml_proposal *placement;
    bool dropped;
    /* Of its last window. */
    double *rates;
    struct nml_gains total;
    /* One for each rate. */
    struct nml_gains *each;
};

struct proof {
    const struct nml_root *root;
    const struct nml_sharing *sharing;
    struct nml_meter *meter;
    struct nml_error *error;
    struct nml_moves moves;
    struct state states[MOST_STATES];
    size_t count;
    size_t rate_count;
};

/*
 * A thread that is unpinned stays where it is, which would give the old placement the benefit of
 * the new. So the threads first go back to where they were found.
 */
static int run_window(struct proof *proof, size_t index)
{
    const struct nml_observer *observer = proof->meter->observer;
    int rc = nml_arrange(proof->root, &proof->moves, index, proof->count, proof->error);

    rc = rc < 0 ? rc : nml_sleep_until(observer, nml_now_ns() + SETTLE_NS);
    if (rc == 0 && index == 0) {
        rc = nml_arrange(proof->root, &proof->moves, NML_NO_PLACEMENT, proof->count, proof->error);
    }
    rc = rc < 0 ? rc : nml_sleep_until(observer, nml_now_ns() + SETTLE_NS);
    return rc < 0 ? rc : nml_meter_measure(proof->meter, proof->root, proof->states[index].rates);
}

static bool counts_for(const struct proof *proof, const struct nml_proposal *placement, size_t rate)
{
    bool is_moved = proof->meter->words;

    for (size_t i = 0; !is_moved && i < proof->sharing->groups.items[rate].threads.count; i++) {
        is_moved =
            nml_assignment_of(placement, proof->sharing->groups.items[rate].threads.items[i]);
    }
    return is_moved;
}

static void compare(const struct proof *proof, struct state *state)
{
    const double *old = proof->states->rates;
    double sums[2] = {0};

    for (size_t i = 0; i < proof->rate_count; i++) {
        nml_gains_add(&state->each[i], old[i], state->rates[i]);
        if (!isnan(old[i] + state->rates[i]) && counts_for(proof, state->placement, i)) {
            sums[0] += old[i];
            sums[1] += state->rates[i];
        }
    }
    nml_gains_add(&state->total, sums[0], sums[1]);
    nml_judge_gains(&state->total, proof->count - 1, state->placement);
    state->dropped = state->placement->high < HARMFUL;
}

/* Returns whether any placement is left to try. */
static int run_round(struct proof *proof)
{
    uint64_t seed = (uint64_t)nml_now_ns();
    size_t order[MOST_STATES] = {0};
    bool any_left = false;
    int rc = 0;

    for (size_t i = 1; i < proof->count; i++) {
        const size_t other = nml_hash(seed++) % (i + 1);

        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; rc == 0 && i < proof->count; i++) {
        rc = proof->states[order[i]].dropped ? 0 : run_window(proof, order[i]);
    }
    for (size_t i = 1; rc == 0 && i < proof->count; i++) {
        if (!proof->states[i].dropped) {
            compare(proof, &proof->states[i]);
        }
        any_left |= !proof->states[i].dropped;
    }
    return rc < 0 ? rc : any_left;
}

static bool any_thread_lives(const struct proof *proof)
{
    NML_FOR_EACH (move, proof->moves.threads) {
        if (nml_thread_lives(proof->root, move->process.id, move->thread)) {
            return true;
        }
    }
    return false;
}

static int run_rounds(struct proof *proof)
{
    const int64_t round_ns = (int64_t)proof->count * (proof->meter->window_ns + 2 * SETTLE_NS);
    const int rounds = (int)NML_MAX(NML_MIN(TARGET_NS / round_ns, MOST_ROUNDS), LEAST_ROUNDS);
    int rc = 1;

    for (int round = 0; rc > 0 && round < rounds; round++) {
        nml_observe(proof->meter->observer, "comparing", round, rounds);
        rc = run_round(proof);
        if (rc != -EINTR && !any_thread_lives(proof)) {
            return NML_FAIL(proof->error, -ESRCH, "the threads ended during the trial");
        }
    }
    return NML_MIN(rc, 0);
}

static void doubt_unfair_gain(const struct proof *proof, const struct state *state)
{
    for (size_t i = 0; state->placement->verdict == NML_FASTER && i < proof->rate_count; i++) {
        struct nml_proposal one = {.high = NAN};

        nml_judge_gains(&state->each[i], proof->rate_count, &one);
        if (one.high < UNFAIR) {
            state->placement->verdict = NML_EFFECT_UNKNOWN;
            state->placement->doubt = NML_DOUBT_ONE_SLOWER;
        }
    }
}

static void choose(const struct proof *proof, bool finished, struct nml_optimization *optimization)
{
    const struct nml_proposal *best = proof->states[1].placement;

    for (size_t i = 1; i < proof->count; i++) {
        struct nml_proposal *placement = proof->states[i].placement;
        bool faster;

        doubt_unfair_gain(proof, &proof->states[i]);
        if (!finished) {
            placement->verdict = NML_EFFECT_UNKNOWN;
            placement->doubt = NML_DOUBT_CUT_SHORT;
        }
        faster = placement->verdict == NML_FASTER;
        if (faster != (best->verdict == NML_FASTER) ? faster : placement->gain > best->gain) {
            best = placement;
        }
    }
    optimization->chosen = best->kind;
    optimization->verdict = best->verdict;
    optimization->gain = best->gain;
    optimization->low = best->low;
    optimization->high = best->high;
    optimization->doubt = best->doubt;
}

static int take_back(struct proof *proof, int rc)
{
    struct nml_undone undone = {0};
    struct nml_error why = {{0}};

    if (proof->moves.path && nml_undo(proof->root, &proof->moves, &undone, &why) < 0) {
        return NML_FAIL(proof->error, -ENOTRECOVERABLE,
                        "%s; to try again, run numalens optimize --undo", why.message);
    }
    return rc;
}

int nml_prove(const struct nml_root *root, struct nml_snapshot *snapshot, struct nml_meter *meter,
              struct nml_error *error)
{
    struct nml_optimization *optimization = &snapshot->optimization;
    struct proof proof = {.root = root,
                          .sharing = &snapshot->sharing,
                          .meter = meter,
                          .error = error,
                          .moves.mover = NML_WHILE_OPTIMIZING,
                          .count = 1 + NML_MIN(optimization->placements.count, MOST_STATES - 1),
                          .rate_count = nml_meter_count(meter)};
    const struct nml_proposal *placements[MOST_STATES];
    struct nml_proposal as_found;
    int rc = nml_plan_as_found(snapshot, &as_found);

    for (size_t i = 0; i < proof.count; i++) {
        struct state *state = &proof.states[i];

        placements[i] = state->placement =
            i == 0 ? &as_found : &optimization->placements.items[i - 1];
        state->rates = calloc(proof.rate_count, sizeof(*state->rates));
        state->each = calloc(proof.rate_count, sizeof(*state->each));
        rc = state->rates && state->each ? rc : -ENOMEM;
    }
    rc = rc < 0 ? rc : nml_meter_settle(meter);
    rc = rc < 0 ? rc
                : nml_record_placements(root, proof.sharing, placements, proof.count, &proof.moves,
                                        error);
    rc = take_back(&proof, rc < 0 ? rc : run_rounds(&proof));
    if (rc != -ENOMEM && proof.count > 1) {
        choose(&proof, rc == 0, optimization);
    }
    for (size_t i = 0; i < proof.count; i++) {
        free(proof.states[i].rates);
        free(proof.states[i].each);
    }
    nml_moves_release(&proof.moves);
    nml_record_release(&nml_proposal_schema, &as_found);
    return rc;
}
