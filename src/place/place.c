#include "place/place.h"

#include <stdlib.h>

#include "base/units.h"
#include "discover/aliases.h"
#include "discover/processes/processes.h"
#include "discover/sysfs/interrupts.h"
#include "discover/sysfs/sysfs.h"
#include "load/load.h"
#include "model/merge.h"
#include "os/binding.h"
#include "os/cgroup.h"
#include "os/cpu.h"
#include "place/bind.h"
#include "place/ranks/settle.h"
#include "plan/per/per.h"

/* Any user can take the lock, so it must not be able to block a launch for long. */
#define LONGEST_WAIT_NS (5 * NML_SECOND)
#define LOAD_SAMPLE_NS (200 * NML_MS)

struct nml_place_request nml_place_request_default(void)
{
    return (struct nml_place_request){.plan = nml_plan_request_default(), .instance = NML_UNKNOWN};
}

void nml_place_warn(const struct nml_place_request *request, const char *warning)
{
    if (request->warnings && *warning && !nml_strings_contain(request->warnings, warning)) {
        nml_strings_add(request->warnings, warning);
    }
}

int nml_place_lock(const struct nml_place_request *request)
{
    const int descriptor = request->instance >= 0 ? NML_UNKNOWN : nml_launch_lock(LONGEST_WAIT_NS);

    if (descriptor == -ETIMEDOUT) {
        nml_place_warn(request,
                       "another launch has kept the launch lock for 5 seconds; going ahead without "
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

/* A service need not avoid the CPUs that its own processes are pinned to. */
static void overlook_members(const struct nml_process *service, struct nml_load *load)
{
    size_t kept = 0;

    NML_FOR_EACH (pinned, load->pinned_cpus) {
        NML_FOR_EACH (thread, service->threads) {
            pinned->processes -= thread->id == thread->pid && thread->pid != service->pid &&
                                 nml_idset_equals(&thread->allowed_cpus, &pinned->cpus);
        }
        if (pinned->processes > 0) {
            load->pinned_cpus.items[kept++] = *pinned;
        }
    }
    load->pinned_cpus.count = kept;
}

static int sample_load(const struct nml_root *root, struct nml_load *load)
{
    struct nml_irq_counts before;
    struct nml_activity activity;
    int rc = nml_read_irq_counts(root, &before);

    if (rc == 0 && nml_activity_watch(root, LOAD_SAMPLE_NS, &activity) == 0) {
        load->occupied_cpus = activity.occupied;
        rc = nml_read_busy_adapters(root, &before, load);
    }
    free(before.counts.items);
    return rc;
}

static int read_host(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                     struct nml_error *error)
{
    const struct nml_plan_request *plan = &request->plan;
    struct nml_root root;
    int rc = nml_root_open_live(&root);

    if (rc < 0) {
        return rc;
    }
    for (int i = 0; rc == 0 && i < plan->near.count; i++) {
        rc = nml_add_alias(&root, plan->near.names[i], &snapshot->machine, error);
    }
    if (rc == -EINVAL) {
        nml_error_set(error, "%s: %s", plan->names->near, error->message);
    }
    if (rc == 0 && nml_kind_of_per(plan->per)) {
        rc = nml_sysfs_read_ports(&root, snapshot);
    }
    rc = rc < 0 || !request->sample_load ? rc : sample_load(&root, &snapshot->load);
    if (rc == 0 && request->instance < 0 && !plan->per) {
        rc = nml_read_pinned_cpus(&root, request->moving ? request->moving->pid : 0, snapshot);
    }
    if (request->moving) {
        overlook_members(request->moving, &snapshot->load);
    }
    nml_root_close(&root);
    return rc;
}

int nml_place_prepare(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      struct nml_error *error)
{
    const int rc = request->measurements_path
                       ? add_measurements(snapshot, request->measurements_path, error)
                       : 0;

    return rc < 0 || request->offline ? rc : read_host(snapshot, request, error);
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

static int refuse_instance(const struct nml_settled *settled, size_t count, struct nml_error *error)
{
    const char *variable = settled->rank_variable;

    nml_error_set(error, "there is no instance %d%s; the last one is %zu", settled->instance,
                  variable ? nml_phrase_of(" (from %s)", variable).text : "", count - 1);
    if (settled->plan.per) {
        nml_error_set(error, "%s, with one for each %s%s", error->message,
                      nml_names_get(&nml_per_names, settled->plan.per),
                      settled->gpu_variable
                          ? nml_phrase_of(" that %s leaves", settled->gpu_variable).text
                          : "");
    }
    if (variable) {
        nml_error_set(error, "%s; start fewer ranks on this host, or leave out %s", error->message,
                      settled->plan.per ? "--per" : "--instances");
    }
    return -EINVAL;
}

static int make_plan(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                     bool binds, struct nml_plan *plan, struct nml_error *error)
{
    struct nml_settled settled = {0};
    int rc = nml_place_prepare(snapshot, request, error);

    nml_records_clear(&nml_instance_schema, &plan->instances);
    rc = rc < 0 ? rc : nml_settle_request(snapshot, request, binds, &settled, error);
    rc = rc < 0 ? rc : nml_make_plan(snapshot, &settled.plan, plan, error);
    if (rc == -ENOSPC && settled.plan.spared == NML_SPARE_LOCAL) {
        settled.plan.spared = NML_SPARE_NONE;
        nml_records_clear(&nml_instance_schema, &plan->instances);
        rc = nml_make_plan(snapshot, &settled.plan, plan, error);
        nml_place_warn(request, rc < 0 ? ""
                                       : "the threads need cores of the GPUs that are not visible, "
                                         "so a job on those may get the same cores");
    }
    free(settled.gpus.items);
    if (rc < 0) {
        return rc;
    }
    if (binds && settled.instance < 0 && plan->instances.count > 1) {
        return NML_FAIL(error, -EINVAL,
                        "there are %zu instances; say which this is with --instance, or under a "
                        "launcher with --instance auto",
                        plan->instances.count);
    }
    if (settled.instance >= (int)plan->instances.count) {
        return refuse_instance(&settled, plan->instances.count, error);
    }
    if (settled.instance >= 0) {
        keep_only(plan, (size_t)settled.instance);
    }
    nml_place_warn(request, nml_guess_warning(&snapshot->machine, &request->plan).text);
    NML_FOR_EACH (instance, plan->instances) {
        nml_place_warn(request, nml_distance_warning(&snapshot->machine, instance).text);
        if (request->plan.memory_policy == NML_POLICY_PREFERRED &&
            instance->memory_policy == NML_POLICY_INTERLEAVE) {
            nml_place_warn(request, "only one node can be preferred, so the memory is interleaved");
        }
    }
    return 0;
}

int nml_place_plan(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                   struct nml_error *error)
{
    return make_plan(snapshot, request, false, &snapshot->plan, error);
}

int nml_place_reserve(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      struct nml_plan *plan, int *reservation, struct nml_error *error)
{
    const int descriptor = request->offline ? NML_UNKNOWN : nml_place_lock(request);
    const int rc = make_plan(snapshot, request, false, plan, error);
    struct nml_idset cpus = {0};

    NML_FOR_EACH (instance, plan->instances) {
        cpus = nml_idset_or(&cpus, &instance->cpus);
    }
    /* Like the lock, a reservation only improves the choice, so a plan is valid without one. */
    *reservation = rc < 0 || request->offline ? NML_UNKNOWN : nml_reserve_cpus(&cpus);
    nml_unlock(descriptor);
    return rc;
}

static int check_cgroup(int64_t bytes, struct nml_error *error)
{
    int64_t room_bytes = INT64_MAX;
    struct nml_root root;

    if (nml_root_open_live(&root) == 0) {
        room_bytes = nml_cgroup_room_bytes(&root);
        nml_root_close(&root);
    }
    return bytes <= room_bytes
               ? 0
               : NML_FAIL(error, -ENOSPC,
                          "%s of memory cannot be placed: the cgroup's limit leaves %s; ask for "
                          "less, or raise the limit",
                          nml_size_phrase(bytes).text, nml_size_phrase(room_bytes).text);
}

int nml_place_self(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                   struct nml_error *error)
{
    const int descriptor = nml_place_lock(request);
    int rc = make_plan(snapshot, request, true, &snapshot->plan, error);
    const struct nml_instance *instance = snapshot->plan.instances.items;

    rc = rc < 0 || request->plan.memory_bytes == 0
             ? rc
             : check_cgroup(request->plan.memory_bytes, error);
    rc = rc < 0 ? rc : nml_bind_cpus(0, &instance->cpus, error);
    nml_unlock(descriptor);
    if (rc == 0) {
        nml_place_warn(request,
                       nml_room_warning(&snapshot->machine, &request->plan, instance).text);
    }
    rc = rc < 0 ? rc : nml_bind_memory(instance, error);
    if (rc > 0 && snapshot->machine.counts.nodes > 1) {
        nml_error_set(error, "%s; pages will come from the node that runs each thread",
                      error->message);
        nml_place_warn(request, error->message);
    }
    return NML_MIN(rc, 0);
}
