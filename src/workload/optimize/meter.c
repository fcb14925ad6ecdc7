#include "workload/optimize/meter.h"

#include <math.h>

#include "base/units.h"
#include "os/cpu.h"

/* Short, so that the host changes little between the two windows of a round. */
#define SIGN_WINDOW_NS (160 * NML_MS)
/* A signal that comes just before a sleep does not end it. */
#define LONGEST_SLEEP_NS NML_SECOND

/* As for a trial: the first run's limit. Later runs get a multiple of the time it took. */
#define FIRST_TIMEOUT_NS (3600 * NML_SECOND)
#define LEAST_TIMEOUT_NS (60 * NML_SECOND)
#define TIMEOUT_MULTIPLE 50

int nml_meter_open(struct nml_meter *meter, struct nml_error *error)
{
    meter->error = error;
    return meter->pattern ? nml_metric_open(&meter->metric, meter->pattern, error) : 0;
}

void nml_meter_close(struct nml_meter *meter)
{
    nml_child_stop(&meter->child);
    nml_progress_release(&meter->progress);
    if (meter->pattern) {
        nml_metric_close(&meter->metric);
    }
}

int nml_sleep_until(const struct nml_observer *observer, int64_t deadline_ns)
{
    for (int64_t left_ns; !*observer->stop && (left_ns = deadline_ns - nml_now_ns()) > 0;) {
        nml_sleep_ns(NML_MIN(left_ns, LONGEST_SLEEP_NS));
    }
    return *observer->stop ? -EINTR : 0;
}

static int start_run(struct nml_meter *meter)
{
    const struct nml_launch launch = {.words = meter->words,
                                      .reads_output = meter->pattern != NULL};

    meter->child = (struct nml_child){.on_line = meter->pattern ? nml_metric_read_line : NULL,
                                      .context = &meter->metric};
    meter->metric.figure = NAN;
    return nml_child_start(&meter->child, &launch, meter->error);
}

/* Of a run that has ended. Its rate is higher when better. */
static int judge_run(struct nml_meter *meter, double *rate)
{
    const struct nml_outcome *outcome = &meter->child.outcome;
    double figure = (double)(outcome->end_ns - outcome->start_ns) / NML_SECOND;
    int rc = nml_child_judge(&meter->child, meter->error);

    meter->window_ns = outcome->end_ns - outcome->start_ns;
    rc = rc < 0 || !meter->pattern
             ? rc
             : nml_metric_of_run(&meter->metric, &meter->child.last_words, &figure, meter->error);
    if (rc < 0) {
        return *meter->observer->stop ? -EINTR
                                      : NML_FAIL(meter->error, -ECHILD, "the command failed: %s",
                                                 meter->error->message);
    }
    *rate = meter->higher_is_better ? figure : 1 / fmax(figure, 1e-15);
    return 0;
}

int nml_meter_pause(void *context, int64_t deadline_ns)
{
    struct nml_meter *meter = context;
    double rate;
    int rc = 0;

    if (!meter->words) {
        return nml_sleep_until(meter->observer, deadline_ns);
    }
    while (rc == 0 && nml_now_ns() < deadline_ns) {
        rc = meter->child.reaper > 0 ? 0 : start_run(meter);
        rc = rc < 0 ? rc : nml_child_wait(&meter->child, deadline_ns, meter->observer->stop);
        rc = rc < 0 ? rc : judge_run(meter, &rate);
    }
    return rc == -ETIME ? 0 : rc;
}

static int finish_run(struct nml_meter *meter, int64_t timeout_ns, double *rate)
{
    const int rc = nml_child_wait(&meter->child, nml_now_ns() + timeout_ns, meter->observer->stop);

    nml_child_stop(&meter->child);
    if (rc == -ETIME) {
        return NML_FAIL(meter->error, -ECHILD,
                        "the command did not finish within %s, and was killed",
                        nml_duration_phrase(timeout_ns).text);
    }
    return rc < 0 ? rc : judge_run(meter, rate);
}

int nml_meter_settle(struct nml_meter *meter)
{
    double rate;

    meter->window_ns = meter->words ? meter->window_ns : SIGN_WINDOW_NS;
    return meter->child.reaper > 0 ? finish_run(meter, FIRST_TIMEOUT_NS, &rate) : 0;
}

size_t nml_meter_count(const struct nml_meter *meter)
{
    return meter->words ? 1 : meter->progress.gauges.count;
}

int nml_meter_measure(struct nml_meter *meter, const struct nml_root *root, double *rates)
{
    const int64_t timeout_ns = NML_MAX(TIMEOUT_MULTIPLE * meter->window_ns, LEAST_TIMEOUT_NS);
    int rc;

    if (meter->words) {
        rc = start_run(meter);
        return rc < 0 ? rc : finish_run(meter, timeout_ns, rates);
    }
    nml_read_progress(root, &meter->progress, rates);
    rc = nml_sleep_until(meter->observer, nml_now_ns() + meter->window_ns);
    nml_read_progress(root, &meter->progress, rates);
    return rc;
}
