#include "workload/monitor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "base/units.h"
#include "discover/processes/processes.h"
#include "discover/processes/watch.h"
#include "discover/sysfs/node_memory.h"
#include "os/cpu.h"

#define MOST_SERVICES 32
#define RANKING_NS (100 * NML_MS)
/* The shares of one CPU that reading threads again, and pages again, may take. */
#define THREADS_SHARE 0.002
#define PAGES_SHARE 0.0015
#define LEAST_PAGES_PERIOD_NS (10.0 * NML_SECOND)
/* After a change of affinity the pages have probably moved, and are read this much sooner. */
#define MOVED_HASTE 8
/* The longest walk of page tables that nobody asked for: about 0.3 s. */
#define MOST_WALKED_BYTES (32 * NML_GIB)
/* For services that are new to the list, which may be many: about 0.1 % of a CPU. */
#define NEW_BYTES_PER_SECOND (100 * NML_MIB)

/* When something was last read, or 0; and the CPU time that it took. */
struct reading {
    int64_t at_ns;
    int64_t cost_ns;
};

struct history {
    struct reading threads;
    struct reading pages;
    /* The last reading of pages that was not put off. */
    int64_t pages_at_ns;
    int64_t start_ticks;
    bool threads_compared;
    bool moved;
};

struct nml_monitor {
    struct nml_snapshot *snapshot;
    const struct nml_selector *target;
    struct nml_root root;
    struct nml_cpu_times times;
    struct nml_census census;
    /* For each of the snapshot's services. */
    struct history histories[MOST_SERVICES];
    int64_t new_bytes;
    int open_pid;
};

static int update_cpus(struct nml_monitor *monitor)
{
    struct nml_load *load = &monitor->snapshot->load;
    const struct nml_cpu_times before = monitor->times;
    int rc = nml_cpu_times_read(&monitor->root, &monitor->times);

    if (nml_record_cpu_load(&before, &monitor->times, load) < 0) {
        return -ENOMEM;
    }
    load->watched_seconds = round((double)(monitor->times.at_ns - before.at_ns) / NML_MS) / 1000;
    load->busy_cpus = rc == 0 ? 0 : NAN;
    NML_FOR_EACH (cpu, load->cpus) {
        load->busy_cpus += cpu->busy;
    }
    load->busy_cpus = round(100 * load->busy_cpus) / 100;
    return rc == -ENOMEM ? rc : 0;
}

static double rate_of(double before, int64_t after, double seconds)
{
    return before < 0 || (double)after < before || seconds <= 0
               ? NAN
               : round(((double)after - before) / seconds);
}

static int update_nodes(struct nml_monitor *monitor)
{
    struct nml_machine *machine = &monitor->snapshot->machine;
    struct nml_load *load = &monitor->snapshot->load;

    nml_records_clear(&nml_node_load_schema, &load->nodes);
    NML_FOR_EACH (node, machine->nodes) {
        struct nml_node_load *rates = nml_record_add(&nml_node_load_schema, &load->nodes);

        if (!rates) {
            return -ENOMEM;
        }
        /* They hold the old counts until the new ones are read. */
        *rates = (struct nml_node_load){node->id, (double)node->counters.numa_miss,
                                        (double)node->counters.numa_foreign, NULL};
    }
    nml_read_node_usage(&monitor->root, machine);
    NML_FOR_EACH (rates, load->nodes) {
        const struct nml_node_counters *now =
            &machine->nodes.items[rates - load->nodes.items].counters;

        rates->numa_miss_per_second =
            rate_of(rates->numa_miss_per_second, now->numa_miss, load->watched_seconds);
        rates->numa_foreign_per_second =
            rate_of(rates->numa_foreign_per_second, now->numa_foreign, load->watched_seconds);
    }
    return 0;
}

/* Whole per cents of a CPU, and then size; so that the idle ones keep their places. */
static double rank_of(const struct nml_monitor *monitor, const struct nml_service *service)
{
    const struct nml_service_member *leader = service->members.items;

    return leader->pid == monitor->open_pid
               ? INFINITY
               : round(100 * service->busy_cpus) +
                     (double)leader->task.resident_bytes / (double)NML_LARGEST_NODE_BYTES;
}

static size_t choose(const struct nml_monitor *monitor, const struct nml_service **chosen)
{
    size_t count = 0;

    NML_FOR_EACH (service, monitor->census.services) {
        const double rank = rank_of(monitor, service);
        size_t at = count;

        if (!isinf(rank) && !nml_service_is_worth_listing(&monitor->census, service)) {
            continue;
        }
        for (; at > 0 && rank_of(monitor, chosen[at - 1]) < rank; at--) {
            chosen[at] = chosen[at - 1];
        }
        chosen[at] = service;
        count += count < MOST_SERVICES;
    }
    return count;
}

/* Makes the snapshot's services those of the chosen services, keeping what is known of each. */
static int line_up(struct nml_monitor *monitor, const struct nml_service *const *chosen,
                   size_t count)
{
    struct nml_snapshot *snapshot = monitor->snapshot;
    __typeof__(snapshot->services) former = snapshot->services;
    struct history histories[MOST_SERVICES] = {0};

    memset(&snapshot->services, 0, sizeof(snapshot->services));
    for (size_t i = 0; i < count; i++) {
        const struct nml_service_member *leader = chosen[i]->members.items;
        struct nml_process *record = nml_record_add(&nml_process_schema, &snapshot->services);

        histories[i].start_ticks = leader->task.start_ticks;
        for (size_t old = 0; record && old < former.count; old++) {
            if (former.items[old].pid == leader->pid &&
                former.items[old].target_kind == chosen[i]->selector.kind &&
                monitor->histories[old].start_ticks == leader->task.start_ticks) {
                *record = former.items[old];
                histories[i] = monitor->histories[old];
                nml_record_init(&nml_process_schema, &former.items[old]);
            }
        }
    }
    nml_records_clear(&nml_process_schema, &former);
    memcpy(monitor->histories, histories, sizeof(histories));
    return snapshot->services.count == count ? 0 : -ENOMEM;
}

static struct reading begin_reading(void)
{
    return (struct reading){nml_now_ns(), -nml_thread_cpu_ns()};
}

/* A service that has just ended keeps its last record, or one without threads. */
static int read_threads(const struct nml_monitor *monitor, const struct nml_service *service,
                        struct nml_process *record, struct history *history)
{
    struct nml_process fresh;
    int rc;

    history->threads_compared = history->threads.at_ns > 0;
    history->threads = begin_reading();
    rc = nml_read_service(&monitor->root, service, history->threads_compared ? record : NULL,
                          &fresh);
    history->moved |= !nml_idset_equals(&fresh.allowed_cpus, &record->allowed_cpus);
    nml_record_release(&nml_cgroup_schema, &record->cgroup);
    rc = rc == -ENOMEM ? rc : nml_record_adopt(&nml_process_schema, &fresh, record);
    nml_record_discard(&nml_process_schema, record);
    *record = fresh;
    history->threads.cost_ns += nml_thread_cpu_ns();
    return rc;
}

static int read_pages(struct nml_monitor *monitor, const struct nml_service *service, bool asked,
                      struct nml_process *record, struct history *history)
{
    int64_t allowance_bytes = asked ? INT64_MAX : MOST_WALKED_BYTES;
    int rc;

    history->pages = begin_reading();
    history->moved = false;
    rc = nml_read_service_pages(
        &monitor->root, service,
        asked || history->pages_at_ns ? &allowance_bytes : &monitor->new_bytes, record);
    history->pages_at_ns = record->too_large == NML_YES ? 0 : history->pages.at_ns;
    nml_records_clear(&nml_use_schema, &record->devices);
    record->devices.unknown = true;
    rc = rc < 0 ? rc : nml_read_uses(&monitor->root, &record->pid, 1, false, record);
    history->pages.cost_ns += nml_thread_cpu_ns();
    return rc;
}

/*
 * With these periods all readings together take `share` of a CPU. The square roots keep one costly
 * service from holding up the cheap ones.
 */
static double period_ns(const struct reading *reading, double sum_of_roots, double share)
{
    return sqrt((double)reading->cost_ns) * sum_of_roots / share;
}

static int read_due(struct nml_monitor *monitor, const struct nml_service *const *chosen,
                    bool with_pages)
{
    const size_t count = monitor->snapshot->services.count;
    const int64_t now_ns = nml_now_ns();
    double thread_roots = 0;
    double page_roots = 0;
    int rc = 0;

    for (size_t i = 0; i < count; i++) {
        thread_roots += sqrt((double)monitor->histories[i].threads.cost_ns);
        page_roots += sqrt((double)monitor->histories[i].pages.cost_ns);
    }
    for (size_t i = 0; rc == 0 && i < count; i++) {
        struct nml_process *record = &monitor->snapshot->services.items[i];
        struct history *history = &monitor->histories[i];
        const bool asked = monitor->target->kind || record->pid == monitor->open_pid;
        const double pages_period_ns =
            fmax(period_ns(&history->pages, page_roots, PAGES_SHARE), LEAST_PAGES_PERIOD_NS);

        if (!history->threads_compared ||
            (double)(now_ns - history->threads.at_ns) >=
                period_ns(&history->threads, thread_roots, THREADS_SHARE)) {
            rc = read_threads(monitor, chosen[i], record, history);
        }
        if (rc == 0 && with_pages &&
            (!history->pages.at_ns || (asked && !history->pages_at_ns) ||
             (double)(now_ns - history->pages.at_ns) * (history->moved ? MOVED_HASTE : 1) >=
                 pages_period_ns)) {
            rc = read_pages(monitor, chosen[i], asked, record, history);
        }
        record->busy_cpus = round(100 * chosen[i]->busy_cpus) / 100;
        record->pages_age_seconds =
            record->pages.unknown
                ? NAN
                : round((double)NML_MAX(now_ns - history->pages_at_ns, 0) / NML_SECOND);
    }
    return rc;
}

/* Fails with -ESRCH, among others, if the target has no process; the list is then empty. */
static int update_services(struct nml_monitor *monitor, bool with_pages, struct nml_error *error)
{
    struct nml_service target = {0};
    const struct nml_service *chosen[MOST_SERVICES + 1] = {&target};
    int found = nml_census_update(&monitor->root, &monitor->census);
    size_t count = 0;
    int rc;

    if (found == 0 && monitor->target->kind) {
        found =
            nml_census_select(&monitor->root, &monitor->census, monitor->target, &target, error);
        count = found == 0;
        /* Advice for one worker would drag the memory that all of them share. */
        if (count && monitor->target->kind == NML_SELECT_PID &&
            nml_service_of(&monitor->census, monitor->target->pid)) {
            chosen[0] = nml_service_of(&monitor->census, monitor->target->pid);
        }
    } else if (found == 0) {
        count = choose(monitor, chosen);
    }
    rc = line_up(monitor, chosen, count);
    rc = rc < 0 ? rc : read_due(monitor, chosen, with_pages);
    free(target.members.items);
    return rc < 0 ? rc : found;
}

int nml_monitor_update(struct nml_monitor *monitor, int open_pid)
{
    struct nml_error ignored;
    int rc = update_cpus(monitor);

    monitor->open_pid = open_pid;
    monitor->new_bytes += (int64_t)(NEW_BYTES_PER_SECOND * monitor->snapshot->load.watched_seconds);
    monitor->new_bytes = NML_MIN(monitor->new_bytes, MOST_WALKED_BYTES);
    rc = rc < 0 ? rc : update_nodes(monitor);
    rc = rc < 0 ? rc : update_services(monitor, true, &ignored);
    /* A target that is gone may be restarting. */
    return rc == -ENOMEM ? rc : 0;
}

int nml_monitor_new(struct nml_snapshot *snapshot, const struct nml_selector *target,
                    struct nml_monitor **monitor, struct nml_error *error)
{
    struct nml_monitor *made = calloc(1, sizeof(*made));
    int rc = made ? nml_root_open_live(&made->root) : -ENOMEM;

    if (rc < 0) {
        free(made);
        return rc;
    }
    made->snapshot = snapshot;
    made->target = target;
    made->new_bytes = MOST_WALKED_BYTES;
    snapshot->hidden_processes =
        target->kind ? NML_NONE_HIDDEN : nml_find_hidden_processes(&made->root);
    nml_census_update(&made->root, &made->census);
    nml_sleep_ns(RANKING_NS);
    rc = update_services(made, false, error);
    if (rc == -ENOMEM || (rc < 0 && target->kind)) {
        nml_monitor_free(made);
        return rc;
    }
    nml_cpu_times_read(&made->root, &made->times);
    nml_read_node_usage(&made->root, &snapshot->machine);
    *monitor = made;
    return 0;
}

void nml_monitor_free(struct nml_monitor *monitor)
{
    if (monitor) {
        nml_census_release(&monitor->census);
        nml_root_close(&monitor->root);
        free(monitor);
    }
}
