#include "place/running.h"
#include "place/members.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "discover/sysfs/node_memory.h"
#include "model/host/topology.h"
#include "os/binding.h"
#include "os/cgroup.h"
#include "os/cpu.h"

#define BUSY_SAMPLE_NS (200 * NML_MS)
/* A process that is given no more CPUs than this has none to spare for children. */
#define FEW_CPUS 2

struct job {
    struct nml_root root;
    struct nml_snapshot *snapshot;
    struct nml_place_request request;
    const struct nml_move_request *move;
    struct nml_service service;
    struct nml_move_result *result;
    struct nml_error *error;
};

static int read_record(const struct nml_root *root, const struct nml_service *service,
                       bool with_pages, struct nml_process *record, struct nml_error *error)
{
    int64_t budget_bytes = INT64_MAX;
    const int rc = nml_read_service(root, service, NULL, record);

    if (rc == -ESRCH) {
        return NML_FAIL(error, rc, "process %d has ended", service->members.items->pid);
    }
    return rc == 0 && with_pages ? nml_read_service_pages(root, service, &budget_bytes, record)
                                 : rc;
}

int nml_read_target(const struct nml_root *root, const struct nml_selector *target,
                    struct nml_service *service, struct nml_process *record,
                    struct nml_error *error)
{
    const int rc = nml_find_members(root, target, service, error);

    nml_record_init(&nml_process_schema, record);
    return rc < 0 ? rc : read_record(root, service, true, record, error);
}

/* Their affinity is about to be replaced, so only their cpusets limit them. */
int nml_allow_as_for(const struct nml_root *root, const struct nml_service *service,
                     struct nml_machine *machine, struct nml_error *error)
{
    const struct nml_idset all_nodes = nml_node_ids(machine);
    struct nml_allowed *allowed = &machine->allowed;

    allowed->cpus = machine->cpus;
    allowed->memory_nodes = all_nodes;
    NML_FOR_EACH (member, service->members) {
        struct nml_idset cpus = machine->cpus;
        struct nml_idset nodes = all_nodes;

        if (member == service->members.items || member->cgroup_hash != member[-1].cgroup_hash) {
            nml_cgroup_read_cpuset(root, member->pid, &cpus, &nodes);
            nml_read_status_set(root, member->pid, "Mems_allowed_list", &nodes);
        }
        allowed->cpus = nml_idset_and(&allowed->cpus, &cpus);
        allowed->memory_nodes = nml_idset_and(&allowed->memory_nodes, &nodes);
        if (nml_idset_is_empty(&allowed->cpus) || nml_idset_is_empty(&allowed->memory_nodes)) {
            return NML_FAIL(error, -EACCES,
                            "the cpuset of process %d has nothing in common with those of the "
                            "others; move each cgroup by itself, with --cgroup",
                            member->pid);
        }
    }
    return 0;
}

static int count_threads(const struct nml_process *process, const struct nml_pin_request *pin,
                         int *count, struct nml_error *error)
{
    struct nml_strings seen = {0};
    struct nml_phrase names = {{0}};

    *count = 0;
    NML_FOR_EACH (thread, process->threads) {
        *count += nml_thread_matches(pin, thread->name);
    }
    if (*count > 0) {
        return 0;
    }
    if (!pin->match) {
        return NML_FAIL(error, -ESRCH, "process %d has ended", process->pid);
    }
    NML_FOR_EACH (thread, process->threads) {
        if (!nml_strings_contain(&seen, thread->name)) {
            nml_strings_add(&seen, thread->name);
            nml_phrase_append(&names, ", ", thread->name);
        }
    }
    nml_strings_release(&seen);
    return NML_FAIL(error, -EINVAL,
                    "no thread of process %d matches %s; the thread names, which the kernel cuts "
                    "to 15 bytes, are: %s",
                    process->pid, nml_string_shell_word(pin->match).text, names.text);
}

static bool gives_a_size(const struct nml_plan_request *request)
{
    return request->threads >= 0 || request->near.count > 0 || !request->cpus.unknown ||
           !request->nodes.unknown || request->instances > 1;
}

static int count_busy_cpus(const struct nml_service *service)
{
    int64_t *before_ns = calloc(service->members.count, sizeof(*before_ns));
    const int64_t start_ns = nml_now_ns();
    int64_t sum_ns = 0;

    for (size_t i = 0; before_ns && i < service->members.count; i++) {
        before_ns[i] = nml_task_clock_ns(service->members.items[i].pid);
    }
    nml_sleep_ns(BUSY_SAMPLE_NS);
    for (size_t i = 0; before_ns && i < service->members.count; i++) {
        const int64_t after_ns = nml_task_clock_ns(service->members.items[i].pid);

        sum_ns += NML_MAX(after_ns - before_ns[i], 0);
    }
    free(before_ns);
    return (int)fmax(ceil((double)sum_ns / (double)(nml_now_ns() - start_ns)), 1);
}

/* The threads that a service has now say nothing of its next peak, so it gets whole nodes. */
static int widen_to_nodes(struct job *job)
{
    struct nml_place_request seed = job->request;
    int rc;

    seed.plan.threads = count_busy_cpus(&job->service);
    seed.plan.smt = seed.plan.at_most = true;
    rc = nml_place_plan(job->snapshot, &seed, job->error);
    if (rc == 0) {
        job->request.plan.nodes =
            nml_nodes_of_cpus(&job->snapshot->machine, &job->snapshot->plan.instances.items->cpus);
    }
    return rc;
}

static int plan_move(struct job *job)
{
    const struct nml_pin_request *pin = &job->move->pin;
    const struct nml_node_pages *home = nml_fullest_node(&job->result->before, NULL);
    struct nml_plan_request *plan = &job->request.plan;
    int count;
    int rc = count_threads(&job->result->before, pin, &count, job->error);

    /* Near its memory, so that few pages are left behind or have to move. */
    if (home && plan->near.count == 0 && job->request.instance < 0) {
        plan->home_node = home->node;
    }
    if (pin->each || (!gives_a_size(plan) && job->move->target.kind == NML_SELECT_PID)) {
        plan->threads = count;
        plan->at_most = !pin->each;
    } else if (rc == 0 && !gives_a_size(plan) && plan->goal == NML_GOAL_SHARE) {
        rc = widen_to_nodes(job);
    }
    return rc < 0 ? rc : nml_place_plan(job->snapshot, &job->request, job->error);
}

void nml_warn_of_children(const struct nml_root *root, int parent,
                          const struct nml_place_request *request)
{
    struct nml_ids family = {0};
    int children = 0;

    nml_list_family(root, parent, &family);
    NML_FOR_EACH (pid, family) {
        struct nml_task task;

        children += *pid != parent && *pid != getpid() &&
                    nml_read_task(root, *pid, 0, &task) == 0 && !task.inert;
    }
    free(family.items);
    if (children > 0) {
        nml_place_warn(request,
                       nml_phrase_of(NML_PLURAL("process %d has %d child, which is not moved; add "
                                                "--tree to move the whole service",
                                                "process %d has %d children, which are not moved; "
                                                "add --tree to move the whole service",
                                                children),
                                     parent, children)
                           .text);
    }
}

static void warn_of_heirs(const struct job *job, const struct nml_idset *cpus)
{
    const int count = nml_idset_count(cpus);

    if (!job->move->pin.match && !job->move->pin.each && count <= FEW_CPUS &&
        (count == 1 || job->request.plan.at_most) &&
        count < nml_idset_count(&job->snapshot->machine.allowed.cpus)) {
        nml_place_warn(&job->request,
                       nml_phrase_of("every thread or child that process %d starts later will also "
                                     "be confined to %s; for a server, use --tree or --nodes",
                                     job->move->target.pid, nml_idset_named("CPU", cpus).text)
                           .text);
    }
}

static int check_pages(struct job *job, const struct nml_instance *instance)
{
    struct nml_machine *machine = &job->snapshot->machine;
    struct nml_move_result *result = job->result;
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    struct nml_idset local = nml_nodes_of_cpus(machine, &instance->cpus);
    const int home = nml_home_node(&result->before);
    int rc;

    local = nml_idset_and(&local, &with_memory);
    result->forbidden_nodes = nml_idset_minus(&local, &machine->allowed.memory_nodes);
    if (!job->move->migrate) {
        return 0;
    }
    if (result->before.pages.unknown && job->move->pin.dry_run) {
        nml_place_warn(&job->request, "its pages cannot be read, so the room for them was not "
                                      "checked; another user's process needs root");
    }
    if (home >= 0 && !nml_idset_has(&instance->memory_nodes, home)) {
        result->moves.home_node = home;
        result->moves.page_nodes = instance->memory_nodes;
    }
    rc = nml_check_migration(&job->root, machine, &job->service, &result->before,
                             &instance->memory_nodes, &result->obstacles, job->error);
    if (rc < 0 && rc != -ENOMEM) {
        nml_error_set(job->error, "the pages cannot be moved: %s; nothing was changed%s",
                      job->error->message,
                      rc == -ENOSPC ? "; make room there, or choose other nodes with --nodes" : "");
    }
    return rc;
}

static int move_threads(struct job *job)
{
    const struct nml_pin_request *pin = &job->move->pin;
    const int descriptor = pin->dry_run ? NML_UNKNOWN : nml_place_lock(&job->request);
    int rc = plan_move(job);
    const struct nml_instance *instance = job->snapshot->plan.instances.items;

    rc = rc < 0 ? rc : check_pages(job, instance);
    rc = rc < 0 ? rc
                : nml_pin(&job->root, pin, &job->service, &instance->cpus, &job->result->moves,
                          job->error);
    nml_unlock(descriptor);
    if (rc == 0 && job->move->target.kind == NML_SELECT_PID) {
        nml_warn_of_children(&job->root, job->move->target.pid, &job->request);
        warn_of_heirs(job, &instance->cpus);
    }
    if (job->result->moves.threads.count == 0) {
        nml_moves_forget(&job->result->moves);
    }
    return rc;
}

static int64_t pool_bytes(const struct job *job)
{
    const struct nml_idset *nodes = &job->snapshot->plan.instances.items->memory_nodes;
    int64_t bytes = 0;

    nml_read_huge_pools(&job->root, &job->snapshot->machine);
    NML_FOR_EACH (node, job->snapshot->machine.nodes) {
        NML_FOR_EACH (pool, node->huge_pools) {
            bytes += nml_idset_has(nodes, node->id) ? pool->total_bytes : 0;
        }
    }
    return bytes;
}

static void move_pages(struct job *job)
{
    const struct nml_idset *nodes = &job->snapshot->plan.instances.items->memory_nodes;
    const int64_t before_bytes = pool_bytes(job);
    int64_t grown_bytes;

    if (nml_migrate(&job->root, &job->snapshot->machine, &job->service, NULL, nodes, job->error) <
        0) {
        nml_error_set(job->error, "the threads were moved, but %s", job->error->message);
        nml_place_warn(&job->request, job->error->message);
        job->result->migration_failed = true;
    }
    /* alloc_hugetlb_folio_nodemask() leaves the pools alone only if a free page is unreserved. */
    grown_bytes = pool_bytes(job) - before_bytes;
    if (job->result->obstacles.huge_pages && grown_bytes > 0) {
        nml_place_warn(&job->request,
                       nml_phrase_of("every free huge page was reserved, so the kernel moved %s "
                                     "from the pools of the old nodes to that of %s",
                                     nml_size_phrase(grown_bytes).text,
                                     nml_idset_named("node", nodes).text)
                           .text);
    }
}

static int finish(struct job *job)
{
    struct nml_snapshot *snapshot = job->snapshot;
    const bool migrates = job->move->migrate && !job->move->pin.dry_run;
    struct nml_process *after = job->move->target.kind == NML_SELECT_PID
                                    ? nml_record_add(&nml_process_schema, &snapshot->processes)
                                    : nml_record_add(&nml_process_schema, &snapshot->services);

    if (migrates) {
        move_pages(job);
    }
    job->result->after = after;
    return after ? read_record(&job->root, &job->service, migrates || job->move->count_pages, after,
                               job->error)
                 : -ENOMEM;
}

int nml_place_running(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      const struct nml_move_request *move, struct nml_move_result *result,
                      struct nml_error *error)
{
    struct job job = {
        .snapshot = snapshot, .request = *request, .move = move, .result = result, .error = error};
    int rc = nml_root_open_live(&job.root);

    if (rc < 0) {
        return rc;
    }
    job.request.moving = &result->before;
    rc = nml_read_target(&job.root, &move->target, &job.service, &result->before, error);
    rc = rc < 0 ? rc : nml_allow_as_for(&job.root, &job.service, &snapshot->machine, error);
    rc = rc < 0 ? rc : move_threads(&job);
    rc = rc < 0 ? rc : finish(&job);
    free(job.service.members.items);
    nml_root_close(&job.root);
    return rc;
}

void nml_move_result_release(struct nml_move_result *result)
{
    nml_moves_release(&result->moves);
    nml_record_release(&nml_process_schema, &result->before);
}
