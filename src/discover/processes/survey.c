/* Chooses the processes and services of this host that are worth a closer look. */
#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "discover/processes/watch.h"
#include "model/host/topology.h"
#include "os/binding.h"
#include "os/cpu.h"

#define SAMPLE_NS (100 * NML_MS)
#define MOST_BUSIEST 10
#define MOST_BUSIEST_SERVICES 20
/* Of the services, and again of the processes. */
#define MOST_CHOSEN 64
#define LEAST_CROWDED_SHARE 0.04
#define SURVEYED_BYTES (32 * NML_GIB)

struct choice {
    const struct nml_root *root;
    const struct nml_machine *machine;
    struct nml_census census;
    /* A copy of every candidate process, busiest first. */
    NML_LIST(struct nml_service_member) ranked;
    struct nml_watched watched[2 * MOST_CHOSEN];
    size_t count;
};

static void choose_service(struct choice *choice, const struct nml_service *service,
                           enum nml_role role)
{
    NML_FOR_EACH (member, service->members) {
        member->idle_since_ns = 0;
    }
    choice->watched[choice->count++] = (struct nml_watched){*service, role, NML_UNKNOWN};
}

static void choose_process(struct choice *choice, struct nml_service_member *member,
                           const struct nml_service *service, enum nml_role role)
{
    choose_service(choice,
                   &(struct nml_service){.selector = {NML_SELECT_PID, member->pid, NULL},
                                         .members = {member, 1, false}},
                   role);
    choice->watched[choice->count - 1].service_pid =
        service ? service->members.items->pid : NML_UNKNOWN;
}

/* On a crowded CPU, a busy process gets little time. */
static bool is_busy(const struct nml_service_member *member)
{
    return member->busy_cpus >= (member->task.runnable ? LEAST_CROWDED_SHARE : NML_BUSY_SHARE);
}

static int compare_busiest_first(const void *left, const void *right)
{
    const struct nml_service_member *a = left;
    const struct nml_service_member *b = right;

    if (a->busy_cpus != b->busy_cpus) {
        return a->busy_cpus < b->busy_cpus ? 1 : -1;
    }
    return a->task.runnable != b->task.runnable
               ? b->task.runnable - a->task.runnable
               : (a->task.cpu_ns < b->task.cpu_ns) - (a->task.cpu_ns > b->task.cpu_ns);
}

static int rank_members(struct choice *choice, const struct nml_service *services, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        NML_FOR_EACH (member, services[i].members) {
            if (!NML_LIST_ADD(&choice->ranked)) {
                return -ENOMEM;
            }
            choice->ranked.items[choice->ranked.count - 1] = *member;
        }
    }
    NML_LIST_SORT(&choice->ranked, compare_busiest_first);
    return 0;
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

/* An RDMA server is idle until its client comes, and by then it is too late to move its pages. */
static bool is_pinned_device_user(const struct choice *choice, int pid)
{
    struct nml_process process;
    bool waits;

    if (!has_direct_devices(choice->machine)) {
        return false;
    }
    nml_record_init(&nml_process_schema, &process);
    waits = nml_affinity_of(pid, &process.allowed_cpus) == 0 &&
            nml_is_confined(choice->machine, &process) &&
            nml_read_uses(choice->root, &pid, 1, true, &process) == 0 && process.devices.count > 0;
    nml_record_release(&nml_process_schema, &process);
    return waits;
}

/* Such a cpuset is wrong whether the service is busy or not. */
static bool lacks_own_memory(const struct choice *choice, int pid)
{
    struct nml_idset cpus = {0};
    struct nml_idset allowed = nml_node_ids(choice->machine);
    struct nml_idset near;

    nml_affinity_of(pid, &cpus);
    if (nml_idset_includes(&cpus, &choice->machine->cpus)) {
        return false;
    }
    near = nml_nodes_of_cpus(choice->machine, &cpus);
    near = nml_near_memory(choice->machine, &near);
    nml_read_status_set(choice->root, pid, "Mems_allowed_list", &allowed);
    return !nml_idset_meets(&allowed, &near);
}

static void choose_services(struct choice *choice, enum nml_survey survey)
{
    int listed = 0;

    NML_FOR_EACH (service, choice->census.services) {
        bool busy = service->busy_cpus >= NML_BUSY_SHARE;
        bool needed = false;

        if (service->selector.kind == NML_SELECT_PID || choice->count == MOST_CHOSEN) {
            continue;
        }
        NML_FOR_EACH (member, service->members) {
            busy |= is_busy(member);
            needed = needed || is_pinned_device_user(choice, member->pid);
        }
        if ((listed < MOST_BUSIEST_SERVICES &&
             (busy || (survey == NML_SURVEY_FULL &&
                       nml_service_is_worth_listing(&choice->census, service)))) ||
            needed || lacks_own_memory(choice, service->members.items->pid)) {
            choose_service(choice, service, NML_ROLE_SERVICE);
            listed++;
        }
    }
}

/* The processes that have no service are counted apart, so that workers do not crowd them out. */
static void choose_processes(struct choice *choice, enum nml_survey survey)
{
    int listed[2] = {0};

    NML_FOR_EACH (member, choice->ranked) {
        const struct nml_census_entry *entry = nml_census_find(&choice->census, member->pid);
        const bool lone = entry->is_alone;
        const bool wanted = survey != NML_SURVEY_INSTANT &&
                            (is_busy(member) || (survey == NML_SURVEY_FULL && !entry->is_launcher));

        if (choice->count < NML_COUNT(choice->watched) &&
            ((wanted && listed[lone] < MOST_BUSIEST) ||
             is_pinned_device_user(choice, member->pid) ||
             (survey != NML_SURVEY_INSTANT && lone && !entry->is_launcher &&
              lacks_own_memory(choice, member->pid)))) {
            choose_process(choice, member,
                           lone ? NULL : nml_service_of(&choice->census, member->pid),
                           NML_ROLE_PROCESS);
            listed[lone]++;
        }
    }
}

static void drop_idle_threads(struct nml_process *process)
{
    size_t kept = 0;
    int busy;

    nml_process_cpus(process, true, &busy);
    NML_FOR_EACH (thread, process->threads) {
        if (thread->busy + fmax(thread->waiting, 0) >= NML_ACTIVE_SHARE ||
            (busy == 0 && kept == 0) ||
            !nml_idset_equals(&thread->allowed_cpus, &process->allowed_cpus)) {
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
        return nml_read_uses(root, &pid, 1, true, process);
    }
    if (process) {
        nml_record_release(&nml_process_schema, process);
        snapshot->processes.count--;
    }
    return rc == -ENOMEM ? rc : 0;
}

/* Under hidepid, init is as invisible as any process of another user. */
enum nml_hidden_processes nml_find_hidden_processes(const struct nml_root *root)
{
    struct nml_task task;

    if (nml_read_task(root, 1, 0, &task) == 0) {
        return NML_NONE_HIDDEN;
    }
    return nml_read_task(root, 0, 0, &task) == 0 ? NML_OTHER_USERS_HIDDEN : NML_ALL_HIDDEN;
}

static void release_choice(struct choice *choice)
{
    nml_census_release(&choice->census);
    free(choice->ranked.items);
}

int nml_survey_processes(const struct nml_root *root, enum nml_survey survey,
                         struct nml_snapshot *snapshot)
{
    const bool waits = survey != NML_SURVEY_INSTANT;
    struct choice choice = {.root = root, .machine = &snapshot->machine};
    int rc =
        waits || has_direct_devices(choice.machine) ? nml_census_update(root, &choice.census) : 0;

    if (rc == 0 && waits) {
        nml_sleep_ns(SAMPLE_NS);
        rc = nml_census_update(root, &choice.census);
    }
    rc = rc < 0 ? rc
                : rank_members(&choice, choice.census.services.items, choice.census.services.count);
    if (rc == 0 && waits) {
        choose_services(&choice, survey);
    }
    choose_processes(&choice, survey);
    for (size_t i = 0; rc == 0 && !waits && i < choice.count; i++) {
        rc = add_unwatched(root, choice.watched[i].service.selector.pid, snapshot);
    }
    if (rc == 0 && waits) {
        rc = nml_watch(root, choice.watched, choice.count, SURVEYED_BYTES, snapshot);
    }
    NML_FOR_EACH (process, snapshot->processes) {
        drop_idle_threads(process);
    }
    NML_FOR_EACH (service, snapshot->services) {
        drop_idle_threads(service);
    }
    snapshot->hidden_processes = nml_find_hidden_processes(root);
    release_choice(&choice);
    return rc == -ENOMEM ? rc : 0;
}

/* The CPUs that its busy processes are pinned to, judged by their main threads. */
static struct nml_idset pinned_cpus(const struct choice *choice, const struct nml_service *service,
                                    bool only_running)
{
    struct nml_idset pinned = {0};

    NML_FOR_EACH (member, service->members) {
        struct nml_idset cpus;

        /* The main thread's state says nothing of the others. */
        if ((!only_running || member->task.runnable || member->task.thread_count > 1) &&
            nml_affinity_of(member->pid, &cpus) == 0 &&
            !nml_idset_includes(&cpus, &choice->machine->allowed.cpus)) {
            pinned = nml_idset_or(&pinned, &cpus);
        }
    }
    return pinned;
}

static bool overlap(const struct nml_service *target, const struct nml_service *other)
{
    NML_FOR_EACH (member, target->members) {
        NML_FOR_EACH (theirs, other->members) {
            if (member->pid == theirs->pid) {
                return true;
            }
        }
    }
    return false;
}

/* Whoever else is pinned to the target's CPUs may be why it waits for them. */
static void choose_neighbours(struct choice *choice, const struct nml_service *target)
{
    const struct nml_idset own = pinned_cpus(choice, target, false);

    NML_FOR_EACH (service, choice->census.services) {
        const struct nml_idset theirs =
            nml_idset_is_empty(&own) ? own : pinned_cpus(choice, service, true);

        if (choice->count < MOST_BUSIEST && nml_idset_meets(&own, &theirs) &&
            !overlap(target, service)) {
            choose_service(choice, service, NML_ROLE_NEIGHBOUR);
        }
    }
}

static int choose_parts(struct choice *choice, const struct nml_service *service)
{
    const int rc = service->members.count > 1 ? rank_members(choice, service, 1) : 0;

    NML_FOR_EACH (member, choice->ranked) {
        if (choice->count < NML_COUNT(choice->watched) &&
            (member - choice->ranked.items < MOST_BUSIEST ||
             is_pinned_device_user(choice, member->pid))) {
            choose_process(choice, member, service, NML_ROLE_PART);
        }
    }
    return rc;
}

int nml_inspect_target(const struct nml_root *root, const struct nml_selector *target,
                       struct nml_snapshot *snapshot, struct nml_error *error)
{
    const bool is_pid = target->kind == NML_SELECT_PID;
    struct choice choice = {.root = root, .machine = &snapshot->machine};
    struct nml_service found = {0};
    const struct nml_service *service = &found;
    int rc = nml_census_update(root, &choice.census);

    rc = rc == -ENOMEM ? rc : nml_census_select(root, &choice.census, target, &found, error);
    if (rc == 0 && is_pid && nml_service_of(&choice.census, target->pid)) {
        service = nml_service_of(&choice.census, target->pid);
    }
    if (rc == 0 && service->selector.kind != NML_SELECT_PID) {
        choose_service(&choice, service, NML_ROLE_SERVICE);
    }
    if (rc == 0) {
        choose_neighbours(&choice, service);
        rc = is_pid ? 0 : choose_parts(&choice, service);
    }
    if (rc == 0 && is_pid) {
        choose_process(&choice, found.members.items, service, NML_ROLE_PROCESS);
    }
    rc = rc < 0 ? rc : nml_watch(root, choice.watched, choice.count, INT64_MAX, snapshot);
    if (rc == 0 && (is_pid ? snapshot->processes.count == 0
                           : !nml_service_by_pid(snapshot, found.members.items->pid))) {
        rc = NML_FAIL(error, -ESRCH, "process %d ended while it was being inspected",
                      found.members.items->pid);
    }
    free(found.members.items);
    release_choice(&choice);
    return rc;
}
