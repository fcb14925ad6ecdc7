/* The record of a process or a service: its threads, how busy they are, and its cgroup. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "discover/processes/owner.h"
#include "discover/processes/processes.h"
#include "os/binding.h"
#include "os/cgroup.h"
#include "os/cpu.h"

/* A target with more cgroups than this, such as a slice, has no one cpuset worth showing. */
#define MOST_CGROUPS 16

struct reading {
    const struct nml_root *root;
    /* May be NULL. */
    const struct nml_process *before;
    struct nml_process *record;
};

/* Threads are in the order of the members, and then of their ids. */
static const struct nml_thread *first_thread_of(const struct nml_process *record, int pid)
{
    size_t low = 0;
    size_t high = record ? record->threads.count : 0;

    while (low < high) {
        const size_t middle = (low + high) / 2;
        const int found = record->threads.items[middle].pid;

        if (pid != record->pid && (found == record->pid || found < pid)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return record && low < record->threads.count && record->threads.items[low].pid == pid
               ? &record->threads.items[low]
               : NULL;
}

static const struct nml_thread *next_sibling(const struct nml_process *record,
                                             const struct nml_thread *thread)
{
    return thread + 1 < record->threads.items + record->threads.count &&
                   thread[1].pid == thread->pid
               ? thread + 1
               : NULL;
}

static double share_of(int64_t part_ns, int64_t whole_ns)
{
    return round(1000 * fmin(fmax((double)part_ns / (double)whole_ns, 0), 1)) / 1000;
}

static void measure(const struct nml_thread *earlier, struct nml_thread *thread)
{
    const int64_t window_ns = thread->sample.at_ns - earlier->sample.at_ns;
    const int64_t ran_ns = thread->sample.ran_ns - earlier->sample.ran_ns;

    thread->busy = share_of(ran_ns, window_ns);
    if (thread->sample.waited_ns >= 0) {
        /* The kernel adds a wait only when it ends. */
        const bool starved = ran_ns == 0 && thread->sample.runnable && earlier->sample.runnable;

        thread->waiting =
            starved ? 1
                    : share_of(NML_MIN(thread->sample.waited_ns - earlier->sample.waited_ns,
                                       window_ns - ran_ns),
                               window_ns);
    }
}

/* `seen` has the ids, the name, the CPU and the sample. A thread that has ended is left out. */
static int add_thread(const struct reading *reading, const struct nml_thread *seen,
                      const struct nml_thread *earlier)
{
    struct nml_idset cpus = {0};
    struct nml_thread *thread;

    if (!reading->root->live) {
        nml_read_status_set(reading->root, seen->id, "Cpus_allowed_list", &cpus);
    } else if (nml_affinity_of(seen->id, &cpus) < 0) {
        return 0;
    }
    thread = nml_record_add(&nml_thread_schema, &reading->record->threads);
    if (!thread) {
        return -ENOMEM;
    }
    reading->record->allowed_cpus = nml_idset_or(&reading->record->allowed_cpus, &cpus);
    thread->id = seen->id;
    thread->pid = seen->pid;
    /* A thread that was moved in its sleep still names its old CPU. */
    thread->cpu = nml_idset_is_empty(&cpus) || nml_idset_has(&cpus, seen->cpu)
                      ? seen->cpu
                      : nml_idset_first(&cpus);
    thread->allowed_cpus = cpus;
    thread->sample = seen->sample;
    thread->sample.at_ns = nml_now_ns();
    thread->cpu_seconds = round((double)seen->sample.ran_ns / (double)NML_MS) / 1000;
    if (earlier) {
        measure(earlier, thread);
    }
    return nml_string_set(&thread->name, seen->name);
}

static int read_thread(const struct reading *reading, int pid, int id,
                       const struct nml_thread *earlier)
{
    struct nml_thread seen = {.id = id, .pid = pid};
    struct nml_schedule schedule;
    struct nml_task task;

    if (nml_read_task(reading->root, pid, id, &task) < 0) {
        return 0;
    }
    seen.name = task.name;
    seen.cpu = task.cpu;
    schedule = (struct nml_schedule){.ran_ns = task.cpu_ns, .waited_ns = NML_UNKNOWN};
    nml_read_schedule(reading->root, pid, id, &schedule);
    seen.sample = (struct nml_thread_sample){
        .ran_ns = schedule.ran_ns, .waited_ns = schedule.waited_ns, .runnable = task.runnable};
    return add_thread(reading, &seen, earlier);
}

static int read_member(const struct reading *reading, const struct nml_service_member *member)
{
    const struct nml_thread *earlier = first_thread_of(reading->before, member->pid);
    struct nml_ids ids = {0};
    int rc = 0;

    if (earlier && member->idle_since_ns > 0 && earlier->sample.at_ns > member->idle_since_ns) {
        for (; rc == 0 && earlier; earlier = next_sibling(reading->before, earlier)) {
            rc = add_thread(reading, earlier, earlier);
        }
        return rc;
    }
    if (member->task.thread_count == 1) {
        return read_thread(reading, member->pid, member->pid,
                           earlier && earlier->id == member->pid ? earlier : NULL);
    }
    rc = nml_list_tasks(reading->root, member->pid, &ids);
    NML_FOR_EACH (id, ids) {
        while (earlier && earlier->id < *id) {
            earlier = next_sibling(reading->before, earlier);
        }
        rc = rc < 0 ? rc
                    : read_thread(reading, member->pid, *id,
                                  earlier && earlier->id == *id ? earlier : NULL);
    }
    free(ids.items);
    return rc == -ENOMEM ? rc : 0;
}

static struct nml_idset read_own_set(const struct nml_root *root, const char *directory,
                                     const char *name)
{
    struct nml_text path = {0};
    struct nml_idset set = {0};

    nml_text_printf(&path, "%s/%s", directory + 1, name);
    nml_root_read_list(root, nml_text_string(&path), &set);
    set.unknown = nml_idset_is_empty(&set);
    nml_text_release(&path);
    return set;
}

static int read_limits(const struct nml_root *root, int pid, struct nml_cgroup *cgroup)
{
    struct nml_strings directories = {0};
    int rc = nml_cgroup_list_cpusets(root, pid, &directories);

    NML_FOR_EACH (directory, directories) {
        const struct nml_idset cpus = read_own_set(root, *directory, "cpuset.cpus");
        const struct nml_idset nodes = read_own_set(root, *directory, "cpuset.mems");

        if (rc == 0 && !(cpus.unknown && nodes.unknown)) {
            struct nml_cpuset_limit *limit =
                nml_record_add(&nml_cpuset_limit_schema, &cgroup->limits);

            if (limit) {
                limit->cpus = cpus;
                limit->memory_nodes = nodes;
            }
            rc = limit ? nml_string_set(&limit->directory, *directory) : -ENOMEM;
        }
    }
    nml_strings_release(&directories);
    return rc;
}

/* Members in several cgroups have a name in common only if the target gave one. */
static int read_cgroup(const struct nml_root *root, const struct nml_service *service,
                       struct nml_cgroup *cgroup)
{
    const int leader = service->members.items->pid;
    struct nml_text membership = {0};
    uint64_t seen[MOST_CGROUPS];
    size_t count = 0;
    int rc;

    NML_FOR_EACH (member, service->members) {
        struct nml_idset cpus = {.unknown = true};
        struct nml_idset nodes = {.unknown = true};

        if (memmem(seen, count * sizeof(*seen), &member->cgroup_hash, sizeof(*seen))) {
            continue;
        }
        if (count == MOST_CGROUPS) {
            nml_record_release(&nml_cgroup_schema, cgroup);
            return 0;
        }
        nml_cgroup_read_cpuset(root, member->pid, &cpus, &nodes);
        cgroup->cpus = count ? nml_idset_or(&cgroup->cpus, &cpus) : cpus;
        cgroup->memory_nodes = count ? nml_idset_or(&cgroup->memory_nodes, &nodes) : nodes;
        seen[count++] = member->cgroup_hash;
    }
    if (count > 1 && service->selector.kind < NML_SELECT_UNIT) {
        return 0;
    }
    if (count == 1) {
        const struct nml_cpu_quota quota = nml_cgroup_read_quota(root, leader);

        cgroup->quota_cpus = quota.cpus;
        cgroup->periods = quota.periods;
        cgroup->throttled_periods = quota.throttled_periods;
    }
    cgroup->version = nml_cgroup_cpuset_version(root, leader);
    nml_root_read(root, nml_process_file(leader, "cgroup").text, &membership);
    rc = nml_name_cgroup(nml_text_string(&membership), cgroup);
    nml_text_release(&membership);
    return rc < 0 ? rc : read_limits(root, leader, cgroup);
}

static int read_threads(const struct reading *reading, const struct nml_service *service)
{
    struct nml_process *record = reading->record;
    int rc;

    nml_record_init(&nml_process_schema, record);
    record->pid = service->members.items->pid;
    record->allowed_cpus = (struct nml_idset){0};
    rc = nml_string_set(&record->name, service->members.items->task.name);
    NML_FOR_EACH (member, service->members) {
        rc = rc < 0 ? rc : read_member(reading, member);
    }
    record->thread_count = (int)record->threads.count;
    return rc == 0 && record->thread_count == 0 ? -ESRCH : rc;
}

int nml_read_service(const struct nml_root *root, const struct nml_service *service,
                     const struct nml_process *before, struct nml_process *record)
{
    int rc = read_threads(&(struct reading){root, before, record}, service);

    if (before) {
        record->busy_cpus = 0;
        NML_FOR_EACH (thread, record->threads) {
            record->busy_cpus += fmax(thread->busy, 0);
        }
        record->busy_cpus = round(100 * record->busy_cpus) / 100;
    }
    record->process_count = (int)service->members.count;
    record->whole = service->whole ? NML_YES : NML_MAYBE;
    record->target_kind = service->selector.kind;
    rc = rc < 0 ? rc : nml_string_set(&record->target, service->selector.name);
    return rc < 0 ? rc : read_cgroup(root, service, &record->cgroup);
}

int nml_read_process(const struct nml_root *root, int pid, struct nml_process *process,
                     struct nml_error *error)
{
    struct nml_service_member member = {.pid = pid};
    int rc = nml_read_task(root, pid, 0, &member.task);

    nml_record_init(&nml_process_schema, process);
    if (rc == 0 && member.task.inert) {
        return NML_FAIL(error, -ESRCH, "process %d is a kernel thread or has exited", pid);
    }
    rc = rc < 0 ? rc
                : read_threads(&(struct reading){root, NULL, process},
                               &(struct nml_service){.members = {&member, 1, false}});
    if (rc == -ESRCH) {
        return NML_FAIL(error, rc, "there is no process %d, or it is hidden from this user", pid);
    }
    return rc < 0 ? NML_FAIL(error, rc, "cannot read process %d: %s", pid, strerror(-rc)) : 0;
}
