#include "workload/trial.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/ranking.h"
#include "base/hash.h"
#include "base/units.h"
#include "os/spawn/child.h"
#include "place/bind.h"
#include "workload/command.h"
#include "workload/metric.h"

/* Without --rounds: as many as fit in this time, within these bounds. Never by how the figures
 * look. */
#define TARGET_NS (10 * NML_SECOND)
#define LEAST_DEFAULT_ROUNDS 10
#define MOST_DEFAULT_ROUNDS 50

/* Without --timeout: for the first run; and for the others, by the first. */
#define FIRST_TIMEOUT_NS (3600 * NML_SECOND)
#define LEAST_TIMEOUT_NS (60 * NML_SECOND)
#define TIMEOUT_MULTIPLE 50

/* The most that a snapshot holds, with room for a confidence interval. */
#define LARGEST_FIGURE 1e13

struct entrant {
    const struct nml_candidate *candidate;
    int64_t last_run_ns;
    bool failed;
    struct nml_rounds rounds;
};

struct trial {
    struct nml_snapshot *snapshot;
    const struct nml_trial_request *request;
    const struct nml_observer *observer;
    struct nml_error *error;
    struct nml_metric metric;
    struct entrant *entrants;
    /* Indexes into those, in the order of this round. */
    size_t *order;
    size_t count;
    int64_t timeout_ns;
    int rounds;
    int rounds_done;
};

static int take_figure(struct trial *trial, const struct nml_child *child, double *figure)
{
    if (!trial->request->metric) {
        *figure = (double)(child->outcome.end_ns - child->outcome.start_ns) / NML_SECOND;
        return 0;
    }
    *figure = trial->metric.figure;
    if (isnan(*figure)) {
        return NML_FAIL(trial->error, -ECHILD, "--metric found no number in its output%s%s",
                        child->last_words.text[0] ? ", which ended with: " : "",
                        child->last_words.text);
    }
    return *figure >= 0 && *figure <= LARGEST_FIGURE
               ? 0
               : NML_FAIL(trial->error, -ECHILD, "--metric found %g, and takes from 0 to %g",
                          *figure, LARGEST_FIGURE);
}

static int run_once(struct trial *trial, struct entrant *entrant, double *figure)
{
    const struct nml_candidate *candidate = entrant->candidate;
    const struct nml_launch launch = {trial->request->words, nml_bind_launch,
                                      candidate->arrangement == NML_UNPINNED ? NULL
                                                                             : &candidate->place,
                                      trial->request->metric != NULL};
    struct nml_child child = {.on_line = launch.reads_output ? nml_metric_read_line : NULL,
                              .context = &trial->metric};
    const int64_t start_ns = nml_now_ns();
    int rc;

    trial->metric.figure = NAN;
    rc = nml_child_start(&child, &launch, trial->error);
    rc = rc < 0 ? rc : nml_child_wait(&child, start_ns + trial->timeout_ns, trial->observer->stop);
    nml_child_stop(&child);
    entrant->last_run_ns = nml_now_ns() - start_ns;
    if (rc == -ETIME) {
        return NML_FAIL(trial->error, -ECHILD,
                        "it had not ended after %s, and was killed; --timeout allows more",
                        nml_duration_phrase(trial->timeout_ns).text);
    }
    rc = rc < 0 ? rc : nml_child_judge(&child, trial->error);
    if (rc == 0 && child.outcome.rc > 0 && trial->snapshot->machine.counts.nodes > 1) {
        rc = nml_snapshot_warn(
            trial->snapshot,
            "memory policies are refused here, so pages came from the node that ran each thread");
    }
    return rc < 0 ? rc : take_figure(trial, &child, figure);
}

/* One failure rules a candidate out: its other runs would be only those that were lucky. */
static int run_entrant(struct trial *trial, struct entrant *entrant, double *figure)
{
    const int rc = entrant->failed ? 0 : run_once(trial, entrant, figure);

    if (rc == 0 || rc == -EINTR || rc == -ENOMEM) {
        return rc;
    }
    entrant->failed = true;
    return nml_snapshot_warn(
        trial->snapshot, "%s is left out: %s",
        nml_arrangement_phrase(entrant->candidate->arrangement, entrant->candidate->node).text,
        trial->error->message);
}

/* What the runs of this round take, from one of them on. */
static int64_t time_of_runs_ns(const struct trial *trial, size_t from)
{
    int64_t sum_ns = 0;

    for (size_t i = from; i < trial->count; i++) {
        const struct entrant *entrant = &trial->entrants[trial->order[i]];

        sum_ns += entrant->failed ? 0 : entrant->last_run_ns;
    }
    return sum_ns;
}

/* If the program fails as it is, placing it will not help. */
static int warm_up(struct trial *trial)
{
    const struct nml_trial_request *request = trial->request;
    double figure;
    int rc;

    nml_observe(trial->observer, "trial, warming up", 0, (int)trial->count);
    trial->timeout_ns = request->timeout_ns > 0 ? request->timeout_ns : FIRST_TIMEOUT_NS;
    rc = run_once(trial, &trial->entrants[0], &figure);
    if (rc < 0) {
        return rc == -EINTR ? rc
                            : NML_FAIL(trial->error, -ECHILD, "the first run, unpinned, failed: %s",
                                       trial->error->message);
    }
    if (request->timeout_ns <= 0) {
        trial->timeout_ns =
            NML_MAX(LEAST_TIMEOUT_NS, TIMEOUT_MULTIPLE * trial->entrants[0].last_run_ns);
    }
    for (size_t i = 1; rc == 0 && i < trial->count; i++) {
        nml_observe(trial->observer, "trial, warming up", (int)i, (int)trial->count);
        rc = run_entrant(trial, &trial->entrants[i], &figure);
    }
    trial->rounds = (int)NML_MIN(TARGET_NS / (time_of_runs_ns(trial, 0) + 1), MOST_DEFAULT_ROUNDS);
    trial->rounds =
        request->rounds > 0 ? request->rounds : NML_MAX(trial->rounds, LEAST_DEFAULT_ROUNDS);
    return rc;
}

static int run_round(struct trial *trial)
{
    uint64_t seed = (uint64_t)nml_now_ns();
    int rc = 0;

    for (size_t i = trial->count; i > 1; i--) {
        const size_t other = nml_hash(seed++) % i;
        const size_t moved = trial->order[other];

        trial->order[other] = trial->order[i - 1];
        trial->order[i - 1] = moved;
    }
    for (size_t i = 0; rc == 0 && i < trial->count; i++) {
        struct entrant *entrant = &trial->entrants[trial->order[i]];
        const int64_t left_ns =
            time_of_runs_ns(trial, i) +
            (trial->rounds - trial->rounds_done - 1) * time_of_runs_ns(trial, 0);

        nml_observe(trial->observer,
                    nml_phrase_of("trial, %s left",
                                  nml_duration_phrase((left_ns / NML_SECOND + 1) * NML_SECOND).text)
                        .text,
                    trial->rounds_done, trial->rounds);
        rc = run_entrant(trial, entrant, &entrant->rounds.figures[trial->rounds_done]);
    }
    trial->rounds_done += rc == 0;
    return rc;
}

static int add_point(struct nml_measurement *result, const struct nml_candidate *candidate)
{
    struct nml_point *point = nml_record_add(&nml_point_schema, &result->points);

    if (!point) {
        return -ENOMEM;
    }
    point->placement = candidate->arrangement;
    point->cpu_node = candidate->node;
    return candidate->arrangement == NML_UNPINNED
               ? 0
               : nml_point_set_cpus(point, &candidate->place.cpus);
}

static int file_result(struct trial *trial)
{
    const struct nml_trial_request *request = trial->request;
    struct nml_rounds *rounds = calloc(trial->count, sizeof(*rounds));
    struct nml_measurement result;
    int rc = rounds ? 0 : -ENOMEM;

    nml_record_init(&nml_measurement_schema, &result);
    result.kind = NML_TRIAL;
    result.conditions.higher_is_better = nml_tristate_of(request->higher_is_better);
    for (size_t i = 0; rc == 0 && i < trial->count; i++) {
        if (!trial->entrants[i].failed) {
            rounds[result.points.count] = trial->entrants[i].rounds;
            rc = add_point(&result, trial->entrants[i].candidate);
        }
    }
    result.incomplete = result.points.count < trial->count;
    rc = rc < 0 ? rc : nml_string_set(&result.unit, request->metric ? "metric" : "s");
    rc = rc < 0 ? rc : nml_string_set(&result.conditions.metric, request->metric);
    rc = rc < 0 ? rc : nml_record_command(&result.conditions, request->words);
    if (rc == 0 && result.points.count == 0) {
        rc = NML_FAIL(trial->error, -ECHILD, "the program failed in every placement");
    }
    if (rc == 0) {
        nml_judge_trial(&result, rounds, (size_t)trial->rounds_done);
        rc = nml_snapshot_add_own_measurement(trial->snapshot, &result);
    }
    nml_record_release(&nml_measurement_schema, &result);
    free(rounds);
    return rc;
}

static int run_all(struct trial *trial)
{
    int rc = warm_up(trial);

    while (rc == 0 && trial->rounds_done < trial->rounds) {
        rc = run_round(trial);
    }
    if ((rc == 0 || rc == -EINTR) && trial->rounds_done >= 2) {
        const int filed = file_result(trial);

        return filed < 0 ? filed : rc;
    }
    return rc;
}

int nml_run_trial(struct nml_snapshot *snapshot, const struct nml_candidates *candidates,
                  const struct nml_trial_request *request, const struct nml_observer *observer,
                  struct nml_error *error)
{
    struct trial trial = {.snapshot = snapshot,
                          .request = request,
                          .observer = observer,
                          .error = error,
                          .count = candidates->count};
    int rc = request->metric ? nml_metric_open(&trial.metric, request->metric, error) : 0;

    if (rc < 0) {
        return rc;
    }
    trial.entrants = calloc(trial.count, sizeof(*trial.entrants));
    trial.order = calloc(trial.count, sizeof(*trial.order));
    rc = trial.entrants && trial.order ? 0 : -ENOMEM;
    for (size_t i = 0; rc == 0 && i < trial.count; i++) {
        trial.entrants[i].candidate = &candidates->items[i];
        trial.order[i] = i;
    }
    rc = rc < 0 ? rc : run_all(&trial);
    free(trial.entrants);
    free(trial.order);
    if (request->metric) {
        nml_metric_close(&trial.metric);
    }
    return rc;
}
