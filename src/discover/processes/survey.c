/* Chooses the processes of this host that are worth a closer look. */
#include "discover/processes/processes.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "os/binding.h"
#include "os/cpu.h"
#include "os/tasks.h"

#define SAMPLE_NS (100 * NML_MS)
#define MOST_BUSIEST 10
#define MOST_CHOSEN 64

struct candidate {
    int pid;
    int64_t total_ns;
    int64_t recent_ns;
};

struct candidates {
    struct candidate *items;
    size_t count;
    bool unknown;
};

static int list_candidates(const struct nml_root *root, struct candidates *candidates)
{
    struct nml_task_ids pids = {0};
    struct nml_task_ids kernel = {0};
    int rc = nml_list_tasks(root, NML_UNKNOWN, &pids);

    rc = rc < 0 ? rc : nml_list_kernel_threads(root, &kernel);
    NML_FOR_EACH (pid, pids) {
        struct nml_task task;

        if (rc == 0 && *pid != getpid() && !nml_has_task(&kernel, *pid) &&
            nml_read_task(root, *pid, 0, &task) == 0 && !task.inert) {
            rc = NML_LIST_ADD(candidates) ? 0 : -ENOMEM;
            if (rc == 0) {
                candidates->items[candidates->count - 1] = (struct candidate){*pid, task.cpu_ns, 0};
            }
        }
    }
    free(kernel.items);
    free(pids.items);
    return rc;
}

static int compare_busiest_first(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    return a->recent_ns != b->recent_ns
               ? (a->recent_ns < b->recent_ns) - (a->recent_ns > b->recent_ns)
               : (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

static void rank_by_cpu_time(const struct nml_root *root, struct candidates *candidates)
{
    nml_sleep_ns(SAMPLE_NS);
    NML_FOR_EACH (candidate, *candidates) {
        struct nml_task task;

        if (nml_read_task(root, candidate->pid, 0, &task) == 0) {
            candidate->recent_ns = task.cpu_ns - candidate->total_ns;
        }
    }
    NML_LIST_SORT(candidates, compare_busiest_first);
}

/* An RDMA server is idle until its client comes, and by then it is too late to move its pages. */
static bool is_pinned_device_user(const struct nml_root *root, const struct nml_machine *machine,
                                  int pid)
{
    struct nml_process process;
    bool waits;

    nml_record_init(&nml_process_schema, &process);
    process.pid = pid;
    waits = nml_affinity_of(pid, &process.allowed_cpus) == 0 &&
            nml_is_confined(machine, &process) && nml_read_uses(root, true, &process) == 0 &&
            process.devices.count > 0;
    nml_record_release(&nml_process_schema, &process);
    return waits;
}

static bool has_direct_devices(const struct nml_machine *machine)
{
    NML_FOR_EACH (device, machine->devices) {
        if (device->kind == NML_DEVICE_RDMA || device->kind == NML_DEVICE_GPU) {
            return true;
        }
    }
    return false;
}

static void drop_idle_threads(struct nml_process *process)
{
    size_t kept = 0;
    int busy;

    nml_process_cpus(process, true, &busy);
    NML_FOR_EACH (thread, process->threads) {
        if (thread->busy >= NML_BUSY_SHARE || (busy == 0 && kept == 0)) {
            process->threads.items[kept++] = *thread;
        } else {
            nml_record_release(&nml_thread_schema, thread);
        }
    }
    process->threads.count = kept;
}

static int add_unwatched(const struct nml_root *root, int pid, struct nml_snapshot *snapshot)
{
    struct nml_process *process = NML_LIST_ADD(&snapshot->processes);
    struct nml_error error;
    const int rc = process ? nml_read_process(root, pid, process, &error) : -ENOMEM;

    if (rc == 0) {
        return nml_read_uses(root, true, process);
    }
    if (process) {
        nml_record_release(&nml_process_schema, process);
        snapshot->processes.count--;
    }
    return rc == -ENOMEM ? rc : 0;
}

/* Under hidepid, init is as invisible as any process of another user. */
static enum nml_hidden_processes find_hidden(const struct nml_root *root)
{
    struct nml_task task;

    if (nml_read_task(root, 1, 0, &task) == 0) {
        return NML_NONE_HIDDEN;
    }
    return nml_read_task(root, 0, 0, &task) == 0 ? NML_OTHER_USERS_HIDDEN : NML_ALL_HIDDEN;
}

int nml_survey_processes(const struct nml_root *root, enum nml_survey survey,
                         struct nml_snapshot *snapshot)
{
    const bool has_devices = has_direct_devices(&snapshot->machine);
    struct candidates candidates = {0};
    struct nml_error error;
    int chosen[MOST_CHOSEN];
    size_t count = 0;
    int rc = survey != NML_SURVEY_INSTANT || has_devices ? list_candidates(root, &candidates) : 0;

    if (rc == 0 && survey != NML_SURVEY_INSTANT) {
        rank_by_cpu_time(root, &candidates);
    }
    for (size_t i = 0; rc == 0 && i < candidates.count && count < MOST_CHOSEN; i++) {
        const struct candidate *candidate = &candidates.items[i];
        const bool busy = (double)candidate->recent_ns >= NML_BUSY_SHARE * (double)SAMPLE_NS;

        if ((i < MOST_BUSIEST && (busy || survey == NML_SURVEY_FULL)) ||
            (has_devices && is_pinned_device_user(root, &snapshot->machine, candidate->pid))) {
            chosen[count++] = candidate->pid;
        }
    }
    for (size_t i = 0; rc == 0 && survey == NML_SURVEY_INSTANT && i < count; i++) {
        rc = add_unwatched(root, chosen[i], snapshot);
    }
    if (rc == 0 && survey != NML_SURVEY_INSTANT) {
        rc = nml_watch_processes(root, chosen, count, false, snapshot, &error);
    }
    NML_FOR_EACH (process, snapshot->processes) {
        drop_idle_threads(process);
    }
    snapshot->hidden_processes = find_hidden(root);
    free(candidates.items);
    return rc == -ENOMEM ? rc : 0;
}
