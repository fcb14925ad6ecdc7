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

/*
 * Without --rounds, run as many rounds as fit in this time, within these bounds. The results never
 * decide when to stop, because that would bias the test.
 */
#define TARGET_NS (10 * NML_SECOND)
#define LEAST_DEFAULT_ROUNDS 10
#define MOST_DEFAULT_ROUNDS 50

/* Without --timeout: the first run's limit. Later runs get a multiple of the time it took. */
#define FIRST_TIMEOUT_NS (3600 * NML_SECOND)
#define LEAST_TIMEOUT_NS (60 * NML_SECOND)
#define TIMEOUT_MULTIPLE 50

struct entry {
    const struct nml_candidate *candidate;
    int64_t last_run_ns;
    bool failed;
    /* It was the server that could not be moved. */
    bool misplaced;
    struct nml_rounds rounds;
};

struct trial {
    struct nml_snapshot *snapshot;
    const struct nml_trial_request *request;
    const struct nml_observer *observer;
    struct nml_error *error;
    struct nml_metric metric;
    struct entry *entries;
    /* Indexes into entries, in the order of this round. */
    size_t *order;
    size_t count;
    int64_t timeout_ns;
    int rounds;
    int rounds_done;
    bool told_of_killing;
};

static int take_figure(struct trial *trial, const struct nml_child *child, double *figure)
{
    if (!trial->request->metric) {
        *figure = (double)(child->outcome.end_ns - child->outcome.start_ns) / NML_SECOND;
        return 0;
    }
    return nml_metric_of_run(&trial->metric, &child->last_words, figure, trial->error);
}

/* place is NULL to leave it unbound. */
static int run_program(struct trial *trial, const struct nml_instance *place, double *figure)
{
    const struct nml_launch launch = {trial->request->words, nml_bind_launch, place,
                                      trial->request->metric != NULL};
    struct nml_child child = {.on_line = launch.reads_output ? nml_metric_read_line : NULL,
                              .context = &trial->metric};
    const int64_t start_ns = nml_now_ns();
    int rc;

    trial->metric.figure = NAN;
    rc = nml_child_start(&child, &launch, trial->error);
    rc = rc < 0 ? rc : nml_child_wait(&child, start_ns + trial->timeout_ns, trial->observer->stop);
    nml_child_stop(&child);
    if (rc == -ETIME) {
        return NML_FAIL(trial->error, -ECHILD,
                        "it did not finish within %s and was killed; give a longer --timeout",
                        nml_duration_phrase(trial->timeout_ns).text);
    }
    rc = rc < 0 ? rc : nml_child_judge(&child, trial->error);
    if (rc == 0 && child.outcome.rc > 0 && trial->snapshot->machine.counts.nodes > 1) {
        rc = nml_snapshot_warn(trial->snapshot,
                               "memory policies cannot be set here, so each page came from the "
                               "node of the thread that first used it");
    }
    if (rc == 0 && child.outcome.killed.text[0] && !trial->told_of_killing) {
        trial->told_of_killing = true;
        rc = nml_snapshot_warn(
            trial->snapshot,
            "the program left processes running, such as %s; they were killed when it "
            "ended, so their work is not in the result",
            child.outcome.killed.text);
    }
    return rc < 0 ? rc : take_figure(trial, &child, figure);
}

/* What became of the server matters more than how the load failed because of it. */
static int run_load(struct trial *trial, struct entry *entry, double *figure)
{
    struct nml_server *server = trial->request->server;
    const struct nml_instance place = {.cpus = server->load_cpus};
    int rc = nml_server_place(server, entry->candidate, trial->error);
    int unplaced;

    entry->misplaced = rc < 0;
    rc = rc < 0 ? rc : run_program(trial, &place, figure);
    unplaced = nml_server_unplace(server, trial->error);
    return unplaced < 0 ? unplaced : rc;
}

static int run_once(struct trial *trial, struct entry *entry, double *figure)
{
    const struct nml_candidate *candidate = entry->candidate;
    const int64_t start_ns = nml_now_ns();
    const int rc =
        trial->request->server
            ? run_load(trial, entry, figure)
            : run_program(trial, candidate->arrangement == NML_UNPINNED ? NULL : &candidate->place,
                          figure);

    entry->last_run_ns = nml_now_ns() - start_ns;
    return rc;
}

/* These are no fault of one placement. */
static bool ends_trial(int rc)
{
    return rc == -EINTR || rc == -ENOMEM || rc == -EDOM || rc == -ESRCH || rc == -ENOTRECOVERABLE;
}

/* One failure rules a candidate out: using only its successful runs would bias its result. */
static int run_entry(struct trial *trial, struct entry *entry, double *figure)
{
    const int rc = entry->failed ? 0 : run_once(trial, entry, figure);

    if (rc == 0 || ends_trial(rc)) {
        return rc;
    }
    entry->failed = true;
    return nml_snapshot_warn(
        trial->snapshot, "the placement '%s' is left out because %s: %s",
        nml_arrangement_phrase(entry->candidate->arrangement, entry->candidate->node).text,
        entry->misplaced ? "the server could not be moved" : "the program failed",
        trial->error->message);
}

/* The expected time of this round's runs, from position `from` on. */
static int64_t time_of_runs_ns(const struct trial *trial, size_t from)
{
    int64_t sum_ns = 0;

    for (size_t i = from; i < trial->count; i++) {
        const struct entry *entry = &trial->entries[trial->order[i]];

        sum_ns += entry->failed ? 0 : entry->last_run_ns;
    }
    return sum_ns;
}

/* The unpinned run comes first: if the program fails there, no placement will help. */
static int warm_up(struct trial *trial)
{
    const struct nml_trial_request *request = trial->request;
    double figure;
    int rc;

    nml_observe(trial->observer, "trial, warming up", 0, (int)trial->count);
    trial->timeout_ns = request->timeout_ns > 0 ? request->timeout_ns : FIRST_TIMEOUT_NS;
    rc = run_once(trial, &trial->entries[0], &figure);
    if (rc < 0 && !ends_trial(rc)) {
        const char *what = request->server
                               ? "the load failed in its first run"
                               : "the program failed in its first run, before any pinning";

        return NML_FAIL(trial->error, -ECHILD, "%s: %s",
                        trial->entries[0].misplaced ? "the server cannot be moved" : what,
                        trial->error->message);
    }
    if (rc < 0) {
        return rc;
    }
    if (request->timeout_ns <= 0) {
        trial->timeout_ns =
            NML_MAX(LEAST_TIMEOUT_NS, TIMEOUT_MULTIPLE * trial->entries[0].last_run_ns);
    }
    for (size_t i = 1; rc == 0 && i < trial->count; i++) {
        nml_observe(trial->observer, "trial, warming up", (int)i, (int)trial->count);
        rc = run_entry(trial, &trial->entries[i], &figure);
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
        struct entry *entry = &trial->entries[trial->order[i]];
        const int64_t left_ns =
            time_of_runs_ns(trial, i) +
            (trial->rounds - trial->rounds_done - 1) * time_of_runs_ns(trial, 0);

        nml_observe(trial->observer,
                    nml_phrase_of("trial, about %s left",
                                  nml_duration_phrase((left_ns / NML_SECOND + 1) * NML_SECOND).text)
                        .text,
                    trial->rounds_done, trial->rounds);
        rc = run_entry(trial, entry, &entry->rounds.figures[trial->rounds_done]);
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
    return nml_idset_is_empty(&candidate->place.cpus)
               ? 0
               : nml_point_set_cpus(point, &candidate->place.cpus);
}

static int record_server(const struct nml_server *server, struct nml_tried_server *record)
{
    struct nml_text cpus = {0};
    int rc = nml_string_set(&record->target, server->target.name);

    record->target_kind = server->target.kind;
    record->pid = server->leader.id;
    record->pages_moved = nml_tristate_of(server->migrate);
    nml_idset_write(&server->load_cpus, &cpus);
    rc = rc < 0 ? rc : nml_string_set(&record->name, server->before.name);
    rc = rc < 0 ? rc : nml_string_set(&record->load_cpus, nml_text_string(&cpus));
    return nml_text_release(&cpus) < 0 ? -ENOMEM : rc;
}

static int save_result(struct trial *trial, bool cut_short)
{
    const struct nml_trial_request *request = trial->request;
    struct nml_rounds *rounds = calloc(trial->count, sizeof(*rounds));
    struct nml_measurement result;
    int rc = rounds ? 0 : -ENOMEM;

    nml_record_init(&nml_measurement_schema, &result);
    result.kind = NML_TRIAL;
    result.conditions.higher_is_better = nml_tristate_of(request->higher_is_better);
    for (size_t i = 0; rc == 0 && i < trial->count; i++) {
        if (!trial->entries[i].failed) {
            rounds[result.points.count] = trial->entries[i].rounds;
            rc = add_point(&result, trial->entries[i].candidate);
        }
    }
    result.incomplete = cut_short || result.points.count < trial->count;
    rc = rc < 0 ? rc : nml_string_set(&result.unit, request->metric ? "metric" : "s");
    rc = rc < 0 ? rc : nml_string_set(&result.conditions.metric, request->metric);
    rc = rc < 0 ? rc : nml_record_command(&result.conditions, request->words);
    rc =
        rc < 0 || !request->server ? rc : record_server(request->server, &result.conditions.server);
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
    if (rc == -ESRCH && trial->rounds_done >= 2) {
        rc = nml_snapshot_warn(trial->snapshot, "%s; the result has only the rounds before that",
                               trial->error->message);
        return rc < 0 ? rc : save_result(trial, true);
    }
    if ((rc == 0 || rc == -EINTR) && trial->rounds_done >= 2) {
        const int saved = save_result(trial, false);

        return saved < 0 ? saved : rc;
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
    trial.entries = calloc(trial.count, sizeof(*trial.entries));
    trial.order = calloc(trial.count, sizeof(*trial.order));
    rc = trial.entries && trial.order ? 0 : -ENOMEM;
    for (size_t i = 0; rc == 0 && i < trial.count; i++) {
        trial.entries[i].candidate = &candidates->items[i];
        trial.order[i] = i;
    }
    rc = rc < 0 ? rc : run_all(&trial);
    free(trial.entries);
    free(trial.order);
    if (request->metric) {
        nml_metric_close(&trial.metric);
    }
    return rc;
}
