#include "place/place.h"

#include "base/units.h"
#include "discover/aliases.h"
#include "discover/processes/processes.h"
#include "load/load.h"
#include "model/merge.h"
#include "os/binding.h"
#include "os/cpu.h"
#include "place/bind.h"

/* Any user can take the lock, so it must not be able to block a launch for long. */
#define LONGEST_WAIT_NS (5 * NML_SECOND)
#define LOAD_SAMPLE_NS (200 * NML_MS)

struct nml_place_request nml_place_request_default(void)
{
    return (struct nml_place_request){.plan = nml_plan_request_default(), .instance = NML_UNKNOWN};
}

void nml_place_warn(const struct nml_place_request *request, const char *warning)
{
    if (request->warnings) {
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

static int read_host(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                     struct nml_error *error)
{
    struct nml_activity activity;
    struct nml_root root;
    int rc = nml_root_open_live(&root);

    if (rc < 0) {
        return rc;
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

static int make_plan(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                     struct nml_plan *plan, struct nml_error *error)
{
    struct nml_plan_request wishes = request->plan;
    int rc = nml_place_prepare(snapshot, request, error);

    /* A numbered instance must not depend on what runs, and a running one may fill its own node. */
    wishes.prefers_room = request->instance < 0 && !request->moving;
    nml_records_clear(&nml_instance_schema, &plan->instances);
    rc = rc < 0 ? rc : nml_make_plan(snapshot, &wishes, plan, error);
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
    return make_plan(snapshot, request, &snapshot->plan, error);
}

int nml_place_reserve(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      struct nml_plan *plan, int *reservation, struct nml_error *error)
{
    const int descriptor = request->offline ? NML_UNKNOWN : nml_place_lock(request);
    const int rc = make_plan(snapshot, request, plan, error);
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
    const int descriptor = nml_place_lock(request);
    int rc = make_plan(snapshot, request, &snapshot->plan, error);
    const struct nml_instance *instance = snapshot->plan.instances.items;

    rc = rc < 0 ? rc : nml_bind_cpus(0, &instance->cpus, error);
    nml_launch_unlock(descriptor);
    if (rc == 0) {
        const struct nml_phrase full =
            nml_room_warning(&snapshot->machine, &request->plan, instance);

        if (full.text[0]) {
            nml_place_warn(request, full.text);
        }
    }
    rc = rc < 0 ? rc : nml_bind_memory(instance, error);
    if (rc > 0 && snapshot->machine.counts.nodes > 1) {
        nml_error_set(error, "%s; pages will come from the node that runs each thread",
                      error->message);
        nml_place_warn(request, error->message);
    }
    return NML_MIN(rc, 0);
}
