#include "place/place.h"

#include "base/units.h"
#include "discover/aliases.h"
#include "discover/processes/processes.h"
#include "load/load.h"
#include "model/merge.h"
#include "os/binding.h"
#include "os/cgroup.h"
#include "os/cpu.h"
#include "os/tasks.h"
#include "place/bind.h"

/* Any user can take the lock, so it must not be able to block a launch for long. */
#define LONGEST_WAIT_NS (5 * NML_SECOND)
#define LOAD_SAMPLE_NS (200 * NML_MS)

struct nml_place_request nml_place_request_default(void)
{
    return (struct nml_place_request){.plan = nml_plan_request_default(), .instance = NML_UNKNOWN};
}

static void warn(const struct nml_place_request *request, const char *warning)
{
    if (request->warnings) {
        nml_strings_add(request->warnings, warning);
    }
}

/* Returns what to give to nml_launch_unlock. A numbered instance does not depend on other launches.
 */
static int lock(const struct nml_place_request *request)
{
    const int descriptor = request->instance >= 0 ? NML_UNKNOWN : nml_launch_lock(LONGEST_WAIT_NS);

    if (descriptor == -ETIMEDOUT) {
        warn(request, "another launch has kept the launch lock for 5 seconds; going ahead without "
                      "it, so both may choose the same CPUs");
    }
    return descriptor;
}

static int check_same_host(struct nml_snapshot *snapshot, struct nml_snapshot *saved,
                           struct nml_error *error)
{
    if (!saved->host.name) {
        return NML_FAIL(error, -EINVAL, "it has no host name");
    }
    if (saved->measurements.count == 0) {
        return NML_FAIL(error, -EINVAL, "it has no measurements");
    }
    /* Most kernel options do not affect measurements, and those that do also change the nodes. */
    return nml_string_set(&saved->settings.kernel_command_line, NULL) < 0
               ? -ENOMEM
               : nml_snapshot_compare(snapshot, saved, error);
}

static int add_measurements(struct nml_snapshot *snapshot, const char *path,
                            struct nml_error *error)
{
    struct nml_snapshot *saved;
    int rc = nml_load_paths(&path, 1, &(struct nml_load_options){0}, &saved, error);

    if (rc < 0) {
        return rc;
    }
    rc = check_same_host(snapshot, saved, error);
    if (rc == -EINVAL) {
        nml_error_set(
            error, "%s is not a saved run of this host: %s; make one with: numalens --json -o FILE",
            nml_input_name(path).text, error->message);
    }
    if (rc == 0 && nml_later_release_warning(saved)) {
        rc = nml_snapshot_warn(snapshot, "%s", nml_later_release_warning(saved));
    }
    NML_FOR_EACH (measurement, saved->measurements) {
        rc = rc < 0 ? rc : nml_snapshot_add_measurement(snapshot, measurement);
    }
    nml_snapshot_free(saved);
    return rc;
}

/* The affinity of the process is about to be replaced, so only its cpuset limits it. */
static void read_allowed(const struct nml_root *root, int pid, struct nml_machine *machine)
{
    struct nml_allowed *allowed = &machine->allowed;

    allowed->cpus = machine->cpus;
    nml_cgroup_read_cpuset(root, pid, &allowed->cpus, &allowed->memory_nodes);
    nml_read_status_set(root, pid, "Mems_allowed_list", &allowed->memory_nodes);
    allowed->cpus = nml_idset_and(&allowed->cpus, &machine->cpus);
}

static int read_host(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                     int pid, struct nml_error *error)
{
    struct nml_activity activity;
    struct nml_root root;
    int rc = nml_root_open_live(&root);

    if (rc < 0) {
        return rc;
    }
    if (pid > 0) {
        read_allowed(&root, pid, &snapshot->machine);
    }
    if (request->plan.near) {
        rc = nml_add_alias(&root, request->plan.near, &snapshot->machine, error);
        if (rc == -EINVAL) {
            nml_error_set(error, "%s: %s", request->plan.names->near, error->message);
        }
    }
    if (rc == 0 && request->sample_load &&
        nml_activity_watch(&root, LOAD_SAMPLE_NS, &activity) == 0) {
        snapshot->load.occupied_cpus = activity.occupied;
    }
    if (rc == 0 && request->instance < 0) {
        rc = nml_read_pinned_cpus(&root, pid, snapshot);
    }
    nml_root_close(&root);
    return rc;
}

/* pid is a running process that is to be moved, or 0. */
static int prepare(struct nml_snapshot *snapshot, const struct nml_place_request *request, int pid,
                   struct nml_error *error)
{
    const int rc = request->measurements_path
                       ? add_measurements(snapshot, request->measurements_path, error)
                       : 0;

    return rc < 0 || request->offline ? rc : read_host(snapshot, request, pid, error);
}

int nml_place_prepare(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      struct nml_error *error)
{
    return prepare(snapshot, request, 0, error);
}

static void keep_only(struct nml_plan *plan, size_t index)
{
    const struct nml_instance kept = plan->instances.items[index];

    plan->instances.items[index] = plan->instances.items[0];
    plan->instances.items[0] = kept;
    while (plan->instances.count > 1) {
        nml_record_release(&nml_instance_schema, &plan->instances.items[--plan->instances.count]);
    }
}

static int make_plan(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                     int pid, struct nml_plan *plan, struct nml_error *error)
{
    int rc = prepare(snapshot, request, pid, error);

    nml_records_clear(&nml_instance_schema, &plan->instances);
    rc = rc < 0 ? rc : nml_make_plan(snapshot, &request->plan, plan, error);
    if (rc < 0 || request->instance < 0) {
        return rc;
    }
    if (request->instance >= request->plan.instances) {
        return NML_FAIL(error, -EINVAL, "there is no instance %d; the last one is %d",
                        request->instance, request->plan.instances - 1);
    }
    keep_only(plan, (size_t)request->instance);
    return 0;
}

int nml_place_plan(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                   struct nml_error *error)
{
    return make_plan(snapshot, request, 0, &snapshot->plan, error);
}

int nml_place_reserve(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      struct nml_plan *plan, int *reservation, struct nml_error *error)
{
    const int descriptor = request->offline ? NML_UNKNOWN : lock(request);
    const int rc = make_plan(snapshot, request, 0, plan, error);
    struct nml_idset cpus = {0};

    NML_FOR_EACH (instance, plan->instances) {
        cpus = nml_idset_or(&cpus, &instance->cpus);
    }
    /* Like the lock, a reservation only improves the choice, so a plan is valid without one. */
    *reservation = rc < 0 || request->offline ? NML_UNKNOWN : nml_reserve_cpus(&cpus);
    nml_launch_unlock(descriptor);
    return rc;
}

int nml_place_self(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                   struct nml_error *error)
{
    const int descriptor = lock(request);
    int rc = make_plan(snapshot, request, 0, &snapshot->plan, error);
    const struct nml_instance *instance = snapshot->plan.instances.items;

    rc = rc < 0 ? rc : nml_bind_cpus(0, &instance->cpus, error);
    nml_launch_unlock(descriptor);
    rc = rc < 0 ? rc : nml_bind_memory(instance, error);
    if (rc > 0 && snapshot->machine.counts.nodes > 1) {
        nml_error_set(error, "%s; pages will come from the node that runs each thread",
                      error->message);
        warn(request, error->message);
    }
    return NML_MIN(rc, 0);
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
        return NML_FAIL(error, -ESRCH, "process %d has ended", pin->pid);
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
                    pin->pid, nml_string_shell_word(pin->match).text, names.text);
}

static bool gives_a_size(const struct nml_plan_request *request)
{
    return request->threads >= 0 || request->near || !request->cpus.unknown ||
           !request->nodes.unknown || request->instances > 1;
}

static int plan_move(struct nml_snapshot *snapshot, struct nml_place_request request,
                     const struct nml_pin_request *pin, const struct nml_process *process,
                     struct nml_error *error)
{
    const struct nml_node_pages *home = nml_fullest_node(process, NULL);
    int count;
    const int rc = count_threads(process, pin, &count, error);

    if (pin->each || !gives_a_size(&request.plan)) {
        request.plan.threads = count;
        request.plan.at_most = !pin->each;
    }
    /* Near its memory, so that few pages are left behind or have to move. */
    if (home && !request.plan.near && request.instance < 0) {
        request.plan.home_node = home->node;
    }
    return rc < 0 ? rc : make_plan(snapshot, &request, pin->pid, &snapshot->plan, error);
}

static int record_after(const struct nml_root *root, const struct nml_pin_request *pin,
                        struct nml_snapshot *snapshot, struct nml_error *error)
{
    struct nml_process *after = NML_LIST_ADD(&snapshot->processes);
    const int rc = after ? nml_read_process(root, pin->pid, after, error) : -ENOMEM;

    return rc == 0 && (pin->count_pages || (pin->migrate && !pin->dry_run))
               ? nml_read_pages(root, after)
               : rc;
}

int nml_place_process(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      const struct nml_pin_request *pin, struct nml_pin_result *result,
                      struct nml_error *error)
{
    const struct nml_plan *plan = &snapshot->plan;
    struct nml_root root;
    int rc = nml_root_open_live(&root);

    if (rc < 0) {
        return rc;
    }
    rc = nml_read_process(&root, pin->pid, &result->before, error);
    rc = rc < 0 ? rc : nml_read_pages(&root, &result->before);
    if (rc == 0) {
        const int descriptor = pin->dry_run ? NML_UNKNOWN : lock(request);

        rc = plan_move(snapshot, *request, pin, &result->before, error);
        rc = rc < 0 ? rc : nml_pin(&root, pin, &plan->instances.items->cpus, &result->moves, error);
        nml_launch_unlock(descriptor);
    }
    if (rc == 0 && pin->migrate && !pin->dry_run &&
        nml_migrate(&result->before, &plan->instances.items->memory_nodes, error) < 0) {
        nml_error_set(error, "the threads were moved, but %s", error->message);
        warn(request, error->message);
        result->migration_failed = true;
    }
    if (rc == 0) {
        rc = record_after(&root, pin, snapshot, error);
    }
    nml_root_close(&root);
    return rc;
}

void nml_pin_result_release(struct nml_pin_result *result)
{
    nml_moves_release(&result->moves);
    nml_record_release(&nml_process_schema, &result->before);
}
