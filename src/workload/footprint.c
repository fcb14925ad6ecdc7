#include "workload/footprint.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"
#include "discover/processes/processes.h"
#include "model/host/topology.h"

#define MOST_READ_SINGLY 64

static int compare_threads(const void *left, const void *right)
{
    return ((const struct nml_thread_migrations *)left)->thread -
           ((const struct nml_thread_migrations *)right)->thread;
}

static int count_migrations(struct nml_footprint *footprint, const struct nml_root *root, int pid)
{
    const size_t sorted = footprint->moves.count;
    struct nml_ids threads = {0};
    struct nml_text text = {0};
    int rc = 0;

    nml_list_tasks(root, pid, &threads);
    NML_FOR_EACH (thread, threads) {
        struct nml_thread_migrations seen = {.thread = *thread};
        struct nml_thread_migrations *known =
            sorted ? bsearch(&seen, footprint->moves.items, sorted, sizeof(seen), compare_threads)
                   : NULL;

        nml_root_read(
            root, nml_process_file(pid, nml_phrase_of("task/%d/sched", *thread).text).text, &text);
        seen.last = nml_field_number(nml_text_string(&text), "se.nr_migrations");
        if (seen.last < 0) {
            continue;
        }
        seen.first = footprint->samples == 0 ? seen.last : 0;
        seen.first = known ? NML_MIN(known->first, seen.last) : seen.first;
        known = known ? known : NML_LIST_ADD(&footprint->moves);
        if (!known) {
            rc = -ENOMEM;
            break;
        }
        *known = seen;
    }
    NML_LIST_SORT(&footprint->moves, compare_threads);
    nml_text_release(&text);
    free(threads.items);
    return rc;
}

/* Ignores threads that have hardly run, such as a main thread that only waits. */
static struct nml_idset working_cpus(const struct nml_process *process)
{
    struct nml_idset cpus = {0};
    double most_seconds = 0;

    NML_FOR_EACH (thread, process->threads) {
        most_seconds = NML_MAX(most_seconds, thread->cpu_seconds);
    }
    NML_FOR_EACH (thread, process->threads) {
        if (thread->cpu_seconds >= most_seconds / 10) {
            nml_idset_add(&cpus, thread->cpu);
        }
    }
    return cpus;
}

static int64_t remote_bytes_of(const struct nml_machine *machine, const struct nml_process *process)
{
    const struct nml_idset cpus = working_cpus(process);
    const struct nml_idset nodes = nml_nodes_of_cpus(machine, &cpus);

    return nml_process_bytes(process, NULL) - nml_process_bytes(process, &nodes);
}

/* Each process with its own threads and pages; of many, the first few stand for all. */
static int share_of_each(const struct nml_root *root, const struct nml_machine *machine,
                         const struct nml_service *service, double *share)
{
    int64_t bytes = 0;
    int64_t remote_bytes = 0;
    int rc = 0;

    for (size_t i = 0; rc != -ENOMEM && i < NML_MIN(service->members.count, MOST_READ_SINGLY);
         i++) {
        struct nml_process process;
        struct nml_error ignored;

        rc = nml_read_process(root, service->members.items[i].pid, &process, &ignored);
        rc = rc < 0 ? rc : nml_read_pages(root, &process);
        bytes += nml_process_bytes(&process, NULL);
        remote_bytes += remote_bytes_of(machine, &process);
        nml_record_release(&nml_process_schema, &process);
    }
    *share = (double)remote_bytes / (double)NML_MAX(bytes, 1);
    return rc;
}

static int count_pages(const struct nml_root *root, const struct nml_machine *machine,
                       const struct nml_service *service, int64_t *bytes, double *remote_share)
{
    struct nml_process whole;
    int rc = nml_read_service(root, service, NULL, &whole);

    rc = rc < 0 ? rc : nml_read_service_pages(root, service, &(int64_t){INT64_MAX}, &whole);
    *bytes = nml_process_bytes(&whole, NULL);
    if (*bytes > 0 && service->members.count == 1) {
        *remote_share = (double)remote_bytes_of(machine, &whole) / (double)*bytes;
    } else if (*bytes > 0 && nml_shares_memory(&whole)) {
        *remote_share = nml_remote_share(machine, &whole);
    } else if (*bytes > 0) {
        rc = share_of_each(root, machine, service, remote_share);
    }
    nml_record_release(&nml_process_schema, &whole);
    return rc;
}

int nml_footprint_find(struct nml_footprint *footprint, const struct nml_root *root,
                       struct nml_error *error)
{
    const int rc = nml_census_update(root, &footprint->census);

    free(footprint->service.members.items);
    footprint->service = (struct nml_service){0};
    return rc == -ENOMEM ? rc
                         : nml_census_select(root, &footprint->census, &footprint->target,
                                             &footprint->service, error);
}

int nml_footprint_sample(struct nml_footprint *footprint, const struct nml_root *root,
                         const struct nml_machine *machine)
{
    struct nml_error ignored;
    struct nml_task ended;
    int64_t bytes = 0;
    int64_t faults = 0;
    double remote_share = NAN;
    int rc = nml_footprint_find(footprint, root, &ignored);

    /* A program that has ended has its counts until it is reaped. */
    if (rc == -ESRCH && footprint->target.pid &&
        nml_read_task(root, footprint->target.pid, 0, &ended) == 0) {
        faults = ended.page_faults;
        rc = footprint->counts_migrations ? count_migrations(footprint, root, footprint->target.pid)
                                          : 0;
    }
    NML_FOR_EACH (member, footprint->service.members) {
        faults += member->task.page_faults;
        rc = rc == 0 && footprint->counts_migrations
                 ? count_migrations(footprint, root, member->pid)
                 : rc;
    }
    /* Before its exec, a program's pages are still ours. */
    if (rc == 0 && footprint->service.members.count > 0 &&
        (footprint->attached || footprint->samples > 0)) {
        rc = count_pages(root, machine, &footprint->service, &bytes, &remote_share);
    }
    /*
     * Keep the latest sample near the peak size: pages move, and a program frees them as it ends.
     */
    if (bytes > 0 && bytes >= footprint->most_bytes - footprint->most_bytes / 20) {
        footprint->most_bytes = NML_MAX(footprint->most_bytes, bytes);
        footprint->remote_share = remote_share;
    }
    footprint->first_faults = footprint->samples++ == 0 ? faults : footprint->first_faults;
    footprint->last_faults = NML_MAX(footprint->last_faults, faults);
    return rc == -ENOMEM ? rc : 0;
}

void nml_footprint_report(const struct nml_footprint *footprint, struct nml_usage *usage)
{
    if (usage->migrations < 0 && footprint->moves.count > 0) {
        usage->migrations = 0;
        usage->migrations_sampled = NML_YES;
        NML_FOR_EACH (moves, footprint->moves) {
            usage->migrations += moves->last - moves->first;
        }
    }
    if (usage->page_faults < 0 && footprint->last_faults > 0) {
        usage->page_faults = footprint->last_faults - footprint->first_faults;
    }
    if (footprint->most_bytes > 0) {
        usage->memory_bytes = footprint->most_bytes;
        usage->remote_page_share = nml_round_figure(footprint->remote_share);
    }
}

void nml_footprint_release(struct nml_footprint *footprint)
{
    nml_census_release(&footprint->census);
    free(footprint->service.members.items);
    free(footprint->moves.items);
}
