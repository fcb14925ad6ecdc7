#include "measure/runner/runner.h"

#include <math.h>
#include <string.h>

#include "analyze/analyze.h"
#include "base/units.h"
#include "hardware/expected.h"
#include "measure/experiments.h"
#include "measure/kernels/scalar.h"
#include "measure/runner/rounds.h"

/* Without --budget, each point gets less time so that a run takes about this long at most. */
#define TARGET_NS (9800 * NML_MS)

#define FIRST_LOAD_CHECK_NS (100 * NML_MS)
#define SECOND_LOAD_CHECK_NS (300 * NML_MS)

/* An idle host's daemons stay below the larger of these two. */
#define BUSY_CPUS 0.5
#define BUSY_SHARE 0.004

/* The share of a point's time for sampling; the rest goes on buffers, flushing and threads. */
#define SAMPLING_SHARE 0.7

int64_t nml_runner_now_ns(struct nml_runner *runner)
{
    return runner->backend->now_ns(runner->backend);
}

static int check_load(struct nml_runner *runner, int64_t total_ns)
{
    const double threshold = fmax(BUSY_CPUS, BUSY_SHARE * runner->machine->counts.cpus);
    struct nml_load *load = &runner->snapshot->load;
    struct nml_activity activity;
    int rc = runner->backend->watch(runner->backend, NML_MIN(FIRST_LOAD_CHECK_NS, total_ns / 4),
                                    &activity);

    /* A burst, such as the rest of a pipeline starting up, does not make a busy host. */
    if (rc == 0 && activity.busy_cpus >= threshold) {
        rc = runner->backend->watch(runner->backend, NML_MIN(SECOND_LOAD_CHECK_NS, total_ns / 4),
                                    &activity);
    }
    if (rc < 0) {
        return nml_snapshot_warn(
            runner->snapshot,
            "cannot tell whether the host is busy, because /proc/stat cannot be read (%s)",
            strerror(-rc));
    }
    load->busy_cpus = round(activity.busy_cpus * 10) / 10;
    load->busy = nml_tristate_of(activity.busy_cpus >= threshold);
    runner->occupied = activity.occupied;
    return 0;
}

int nml_runner_start(struct nml_runner *runner, struct nml_backend *backend,
                     struct nml_snapshot *snapshot, const struct nml_request *request,
                     const struct nml_observer *observer, struct nml_error *error)
{
    /* If the request sets the time of a point, add room for that, or calibration would get none. */
    const int64_t total_ns = request->budget_ns > 0
                                 ? request->budget_ns
                                 : TARGET_NS + 100 * NML_MAX(request->point_ns, 0);
    const int64_t end_ns = backend->now_ns(backend) + total_ns;
    int rc;

    *runner = (struct nml_runner){
        .backend = backend,
        .snapshot = snapshot,
        .machine = &snapshot->machine,
        .request = request,
        .observer = *observer,
        .error = error,
        .limits = {observer->stop, request->budget_ns > 0 ? end_ns : INT64_MAX},
        .target_end_ns = end_ns,
        .time_share = 1,
        .rounds_left = 1,
    };
    rc = nml_scope_resolve(runner->machine, request, &runner->scope, error);
    return rc < 0 ? rc : check_load(runner, total_ns);
}

void nml_runner_take_time(struct nml_runner *runner, int64_t target_ns)
{
    if (runner->request->budget_ns <= 0) {
        runner->target_end_ns = nml_runner_now_ns(runner) + target_ns;
    }
}

int nml_runner_check(struct nml_runner *runner)
{
    return nml_limits_check(&runner->limits, nml_runner_now_ns(runner));
}

int nml_runner_needs_flush(struct nml_runner *runner)
{
    return nml_can_time_lines()
               ? 0
               : NML_FAIL(runner->error, -ENOTSUP,
                          "this test must flush cache lines, which numalens can do only on x86-64 "
                          "and aarch64; 'numalens latency' works on any processor");
}

int nml_runner_may_saturate(struct nml_runner *runner)
{
    const struct nml_load *load = &runner->snapshot->load;

    if (load->busy == NML_YES && !runner->request->force) {
        return NML_FAIL(runner->error, -EBUSY,
                        "the host is busy (other programs are using %.1f CPUs), and this test "
                        "would slow them down; run it when the host is idle, or give --force",
                        load->busy_cpus);
    }
    return 0;
}

static int rounds_done(const struct nml_runner *runner)
{
    return runner->series ? runner->series->rounds : 0;
}

static void report_progress(const struct nml_runner *runner)
{
    nml_observe(&runner->observer, nml_experiment_title(runner->measurement.kind),
                rounds_done(runner) * runner->points_planned + runner->points_done,
                (rounds_done(runner) + runner->rounds_left) * runner->points_planned);
}

void nml_runner_begin(struct nml_runner *runner, enum nml_measurement_kind kind, int points)
{
    const int64_t now_ns = nml_runner_now_ns(runner);

    nml_record_init(&nml_measurement_schema, &runner->measurement);
    if (rounds_done(runner) > 0) {
        runner->measurement = runner->series->measurement;
        runner->series->next_point = runner->series->next_tuning = 0;
    }
    runner->measurement.kind = kind;
    runner->measurement.conditions.pages = runner->request->pages;
    runner->measurement.conditions.host_busy = runner->snapshot->load.busy;
    runner->experiment_end_ns =
        now_ns + (int64_t)((double)(runner->target_end_ns - now_ns) * runner->time_share);
    if (runner->request->budget_ns > 0) {
        const int64_t overrun_ns = (runner->experiment_end_ns - now_ns) / 2;

        /* It may overrun its share by half. More would leave too little for later experiments. */
        runner->limits.deadline_ns =
            rounds_done(runner) > 0
                ? runner->target_end_ns
                : NML_MIN(runner->target_end_ns, runner->experiment_end_ns + overrun_ns);
    }
    runner->points_done = 0;
    runner->points_planned = points;
    runner->shortcut = NULL;
    runner->error->message[0] = '\0';
    report_progress(runner);
}

int nml_runner_add_point(struct nml_runner *runner, const struct nml_point *point,
                         const struct nml_idset *cpus)
{
    struct nml_point *slot;

    runner->points_done++;
    report_progress(runner);
    if (rounds_done(runner) > 0) {
        return nml_add_visit(runner->series, &runner->measurement, point);
    }
    slot = NML_LIST_ADD(&runner->measurement.points);
    if (!slot) {
        return -ENOMEM;
    }
    *slot = *point;
    return cpus ? nml_point_set_cpus(slot, cpus) : 0;
}

int nml_runner_save(struct nml_runner *runner, struct nml_series *series)
{
    struct nml_measurement *measurement = &series->measurement;

    if ((int)measurement->points.count < series->points_planned) {
        measurement->incomplete = true;
        if (nml_snapshot_warn(runner->snapshot, "the %s measured only %zu of %d points: %s",
                              nml_experiment_title(measurement->kind), measurement->points.count,
                              series->points_planned, series->shortfall.message) < 0) {
            return -ENOMEM;
        }
    }
    if (nml_pool_rounds(series) < 0) {
        return -ENOMEM;
    }
    nml_measurement_sort(measurement);
    if (nml_analyze(runner->machine, measurement) < 0) {
        return -ENOMEM;
    }
    nml_mark_expected(runner->machine, measurement);
    return nml_snapshot_add_own_measurement(runner->snapshot, measurement);
}

int nml_runner_finish(struct nml_runner *runner, int rc)
{
    struct nml_series own = {0};
    struct nml_series *series = runner->series ? runner->series : &own;
    int outcome = rc == -EINTR ? rc : 0;

    if (rc == -ETIME && runner->shortcut) {
        nml_error_set(runner->error, "the --budget ran out; give a longer one, or %s",
                      runner->shortcut);
    } else if (rc == -ETIME) {
        nml_error_set(runner->error, "the --budget ran out; give a longer one");
    } else if (rc == -EINTR) {
        nml_error_set(runner->error, "it was interrupted");
    } else if (rc < 0 && !runner->error->message[0]) {
        nml_error_set(runner->error, "%s", strerror(-rc));
    }
    if (runner->measurement.points.count == 0) {
        nml_record_release(&nml_measurement_schema, &runner->measurement);
        return rc;
    }
    if (series->rounds++ == 0) {
        series->points_planned = runner->points_planned;
        series->shortfall = *runner->error;
    } else if (rc == -ENOBUFS && nml_snapshot_warn(runner->snapshot, "the %s ended early: %s",
                                                   nml_experiment_title(runner->measurement.kind),
                                                   runner->error->message) < 0) {
        outcome = -ENOMEM;
    }
    /* A full node leaves the other columns of a matrix to go on. */
    series->has_ended = rc < 0 && rc != -ENOSPC;
    series->measurement = runner->measurement;
    if (series == &own) {
        outcome = nml_runner_save(runner, &own) < 0 ? -ENOMEM : outcome;
        nml_series_release(&own);
    }
    return outcome;
}

int64_t nml_runner_time_left_ns(struct nml_runner *runner)
{
    const int64_t left_ns = runner->experiment_end_ns - nml_runner_now_ns(runner);

    return NML_MAX(left_ns, 0);
}

int64_t nml_runner_allowance_ns(struct nml_runner *runner)
{
    const int points_left =
        NML_MAX(runner->points_planned * runner->rounds_left - runner->points_done, 1);

    return (int64_t)(SAMPLING_SHARE * (double)nml_runner_time_left_ns(runner) / points_left);
}

int nml_runner_work(struct nml_runner *runner, const struct nml_idset *cpus,
                    const struct nml_setup_job *job)
{
    return runner->backend->work(runner->backend, cpus, job, &runner->limits, runner->error);
}

int nml_runner_sample(struct nml_runner *runner, const struct nml_idset *cpus,
                      const struct nml_workload *workload, struct nml_batch *batch)
{
    const int64_t end_ns =
        nml_runner_now_ns(runner) + (int64_t)(batch->count + 1) * batch->window_ns;
    const int rc = nml_limits_check(&runner->limits, end_ns);

    return rc < 0 ? rc
                  : runner->backend->sample(runner->backend, cpus, workload, batch, runner->error);
}
