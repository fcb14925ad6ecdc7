#include "workload/fills.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "base/units.h"
#include "workload/command.h"

#define PMUS "sys/bus/event_source/devices"
#define POLL_NS (5 * NML_MS)
#define LONGEST_GAP_NS (500 * NML_MS)
/*
 * Reading a process's pages blocks its page faults, so wait this many times as long between reads.
 */
#define GAP_PER_SAMPLE_COST 50

enum software_event {
    CPU_NS,
    MIGRATIONS,
    PAGE_FAULTS,
    SOFTWARE_EVENT_COUNT,
};

static const struct nml_event software_events[] = {
    [CPU_NS] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, false},
    [MIGRATIONS] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, true},
    [PAGE_FAULTS] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, true},
};

struct watch {
    struct nml_snapshot *snapshot;
    const struct nml_fills_request *request;
    struct nml_root root;
    struct nml_ids threads;
    struct nml_counter software[SOFTWARE_EVENT_COUNT];
    struct nml_counter hardware[NML_MOST_FILL_EVENTS];
    struct nml_footprint footprint;
    struct nml_measurement result;
};

static int list_threads(struct watch *watch)
{
    struct nml_ids threads = {0};
    int rc = 0;

    NML_FOR_EACH (member, watch->footprint.service.members) {
        nml_list_tasks(&watch->root, member->pid, &threads);
        for (size_t i = 0; rc == 0 && i < threads.count; i++) {
            rc = NML_LIST_ADD(&watch->threads) ? 0 : -ENOMEM;
            if (rc == 0) {
                watch->threads.items[watch->threads.count - 1] = threads.items[i];
            }
        }
    }
    free(threads.items);
    return rc;
}

/* With an event: whether a core's PMU lists it. With NULL: whether there is such a PMU. */
static bool core_pmu_has(const struct nml_root *root, const char *event)
{
    struct nml_strings names = {0};
    bool found = false;

    nml_root_list(root, PMUS, &names);
    NML_FOR_EACH (name, names) {
        found |=
            (nml_string_starts_with(*name, "cpu") || nml_string_starts_with(*name, "armv")) &&
            (!event || nml_root_has(root, nml_phrase_of(PMUS "/%s/events/%s", *name, event).text));
    }
    nml_strings_release(&names);
    return found;
}

static struct nml_phrase why_no_counters(const struct watch *watch, int rc)
{
    const int64_t paranoid = nml_root_number(&watch->root, "proc/sys/kernel/perf_event_paranoid");

    if (nml_root_has(&watch->root, PMUS) && !core_pmu_has(&watch->root, NULL)) {
        return nml_phrase_of("%s",
                             watch->snapshot->machine.virtual_machine == NML_YES
                                 ? "this virtual machine has no performance counters; enable its "
                                   "virtual PMU in the hypervisor"
                                 : "the kernel found no performance counters on this processor");
    }
    if (rc == -EACCES && paranoid > 2) {
        return nml_phrase_of("kernel.perf_event_paranoid is %d; run as root, or set it to 2",
                             (int)paranoid);
    }
    if (rc == -EACCES) {
        return nml_phrase_of("only root can count the events of another user's process");
    }
    if (rc == -EPERM || rc == -ENOSYS) {
        return nml_phrase_of("perf_event_open is refused, as in a container without CAP_PERFMON");
    }
    if (rc == -EMFILE) {
        return nml_phrase_of(NML_PLURAL("counting %zu thread needs more file descriptors than "
                                        "ulimit -Hn allows; raise that limit",
                                        "counting %zu threads needs more file descriptors than "
                                        "ulimit -Hn allows; raise that limit",
                                        watch->threads.count),
                             watch->threads.count);
    }
    return rc == 0 ? nml_phrase_of("numalens does not know the cache fill events of this processor")
                   : nml_phrase_of("the kernel refused to count the cache fill events (%s)",
                                   strerror(-rc));
}

static void close_hardware(struct watch *watch)
{
    for (size_t i = 0; i < NML_COUNT(watch->hardware); i++) {
        nml_counter_close(&watch->hardware[i]);
    }
}

static int open_counters(struct watch *watch)
{
    const struct nml_fill_events *events = &watch->request->events;
    const bool at_exec = watch->request->words != NULL;
    bool any = false;
    int rc = 0;

    for (size_t i = 0; events->items && rc == 0 && events->items[i].origin; i++) {
        if (!events->optional || core_pmu_has(&watch->root, events->items[i].name)) {
            rc = nml_counter_open(&watch->hardware[i], &events->items[i].event, &watch->threads,
                                  at_exec);
            any = true;
        }
    }
    /* With some origins missing, the shares of the others would mislead. */
    if (rc < 0) {
        close_hardware(watch);
    }
    for (size_t i = 0; i < NML_COUNT(software_events); i++) {
        nml_counter_open(&watch->software[i], &software_events[i], &watch->threads, at_exec);
    }
    return any && rc == 0 ? 0
                          : nml_string_set(&watch->result.conditions.why_no_counters,
                                           why_no_counters(watch, rc).text);
}

static bool lives(const struct watch *watch, int pid)
{
    struct nml_task task;

    return nml_read_task(&watch->root, pid, 0, &task) == 0 && !task.inert;
}

static bool is_running(const struct watch *watch)
{
    if (watch->request->target.pid) {
        return lives(watch, watch->request->target.pid);
    }
    NML_FOR_EACH (member, watch->footprint.service.members) {
        if (lives(watch, member->pid)) {
            return true;
        }
    }
    return false;
}

static int sample_footprint(struct watch *watch)
{
    return nml_footprint_sample(&watch->footprint, &watch->root, &watch->snapshot->machine);
}

static int follow(struct watch *watch)
{
    const int64_t start_ns = nml_now_ns();
    int64_t next_sample_ns = start_ns;
    int rc = 0;

    while (rc == 0 && is_running(watch) &&
           nml_limits_check(&watch->request->limits, nml_now_ns()) == 0) {
        int64_t now_ns;

        nml_sleep_ns(POLL_NS);
        now_ns = nml_now_ns();
        if (now_ns >= next_sample_ns) {
            const int64_t cpu_ns = nml_thread_cpu_ns();
            const int64_t gap_ns = NML_MIN((now_ns - start_ns) / 2, LONGEST_GAP_NS);
            int64_t cost_ns;

            rc = sample_footprint(watch);
            cost_ns = nml_thread_cpu_ns() - cpu_ns;
            /* However slow sampling is, one sample must fall in the second half of the run. */
            next_sample_ns =
                now_ns + NML_MAX(gap_ns, NML_MIN(GAP_PER_SAMPLE_COST * cost_ns, now_ns - start_ns));
        }
    }
    watch->result.usage.seconds = nml_round_figure((double)(nml_now_ns() - start_ns) / NML_SECOND);
    return rc;
}

static int add_count(struct nml_measurement *result, const struct nml_fill_event *event,
                     struct nml_reading reading)
{
    struct nml_point *point =
        result->points.count ? &result->points.items[result->points.count - 1] : NULL;

    if (!point || point->origin != event->origin) {
        point = nml_record_add(&nml_point_schema, &result->points);
        if (!point) {
            return -ENOMEM;
        }
        point->origin = event->origin;
        point->value = 0;
    }
    point->value += nml_scaled_count(reading);
    point->counted_share = fmin(point->counted_share, nml_round_figure((double)reading.running_ns /
                                                                       (double)reading.enabled_ns));
    return nml_string_set(&point->events,
                          nml_phrase_of("%s%sr%04x:u", point->events ? point->events : "",
                                        point->events ? "," : "", (unsigned)event->event.config)
                              .text);
}

static int read_hardware(struct watch *watch)
{
    const struct nml_fill_events *events = &watch->request->events;
    struct nml_measurement *result = &watch->result;
    double sum = 0;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < NML_COUNT(watch->hardware); i++) {
        if (watch->hardware[i].descriptors.count > 0) {
            const struct nml_reading reading = nml_counter_read(&watch->hardware[i]);

            sum += nml_scaled_count(reading);
            rc = add_count(result, &events->items[i], reading);
        }
    }
    if (rc < 0 || result->points.count == 0) {
        return rc;
    }
    if (sum > 0) {
        result->conditions.events_assumed = nml_tristate_of(events->assumed);
        result->conditions.counts_loads = nml_tristate_of(events->counts_loads);
        return 0;
    }
    nml_records_clear(&nml_point_schema, &result->points);
    return nml_string_set(&result->conditions.why_no_counters,
                          isnan(sum) ? "some events were never counted, because all counters were "
                                       "in use; run for longer, or stop other profilers"
                                     : "every count was 0; either the process was idle, or the "
                                       "hypervisor hides these events");
}

static int64_t read_software(const struct watch *watch, enum software_event event)
{
    return watch->software[event].descriptors.count
               ? (int64_t)nml_counter_read(&watch->software[event]).count
               : NML_UNKNOWN;
}

static int save_result(struct watch *watch)
{
    struct nml_usage *usage = &watch->result.usage;
    const int64_t cpu_ns = read_software(watch, CPU_NS);
    int rc = read_hardware(watch);

    usage->cpu_seconds = cpu_ns < 0 ? (double)NAN : nml_round_figure((double)cpu_ns / NML_SECOND);
    usage->page_faults = read_software(watch, PAGE_FAULTS);
    usage->migrations = read_software(watch, MIGRATIONS);
    usage->migrations_sampled = usage->migrations < 0 ? NML_MAYBE : NML_NO;
    rc = rc < 0 ? rc : sample_footprint(watch);
    nml_footprint_report(&watch->footprint, usage);
    watch->result.points.unknown = false;
    return rc < 0 ? rc : nml_snapshot_add_own_measurement(watch->snapshot, &watch->result);
}

int nml_watch_fills(struct nml_snapshot *snapshot, const struct nml_fills_request *request,
                    struct nml_error *error)
{
    struct watch watch = {.snapshot = snapshot,
                          .request = request,
                          .footprint = {.target = request->target, .attached = !request->words}};
    int rc = nml_root_open_live(&watch.root);

    if (rc < 0) {
        return rc;
    }
    nml_record_init(&nml_measurement_schema, &watch.result);
    watch.result.kind = NML_FILLS;
    watch.footprint.target.kind = request->target.pid ? NML_SELECT_TREE : request->target.kind;
    rc = nml_footprint_find(&watch.footprint, &watch.root, error);
    if (request->target.pid && !is_running(&watch)) {
        rc = NML_FAIL(
            error, -ESRCH,
            "cannot watch process %d: it does not exist, is a kernel thread, or is hidden in /proc",
            request->target.pid);
    }
    if (rc == 0 && request->words) {
        rc = nml_record_command(&watch.result.conditions, request->words);
    }
    rc = rc < 0 ? rc : list_threads(&watch);
    rc = rc < 0 ? rc : open_counters(&watch);
    watch.footprint.counts_migrations = watch.software[MIGRATIONS].descriptors.count == 0;
    rc = rc < 0 ? rc : sample_footprint(&watch);
    rc = rc < 0 || !request->release ? rc : request->release(request->context);
    rc = rc < 0 ? rc : follow(&watch);
    rc = rc < 0 ? rc : save_result(&watch);
    close_hardware(&watch);
    for (size_t i = 0; i < NML_COUNT(watch.software); i++) {
        nml_counter_close(&watch.software[i]);
    }
    nml_record_release(&nml_measurement_schema, &watch.result);
    nml_footprint_release(&watch.footprint);
    free(watch.threads.items);
    nml_root_close(&watch.root);
    return rc;
}
