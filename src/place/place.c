#include "place/place.h"

#include <unistd.h>

#include "base/units.h"
#include "discover/processes.h"
#include "os/binding.h"
#include "place/bind.h"
#include "place/host.h"

/* Any user can take the lock, so it must not be able to block a launch for long. */
#define LONGEST_WAIT_NS (5 * NML_SECOND)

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

/* Returns what to give to unlock(). A numbered instance does not depend on other launches. */
static int lock(const struct nml_place_request *request)
{
    const int descriptor = request->instance >= 0 ? NML_UNKNOWN : nml_launch_lock(LONGEST_WAIT_NS);

    if (descriptor == -ETIMEDOUT) {
        warn(request, "another launch is taking too long, so the two may choose the same CPUs");
    }
    return descriptor;
}

static void unlock(int descriptor)
{
    if (descriptor >= 0) {
        close(descriptor);
    }
}

/* pid is the process to move, or 0 for this one. */
static int prepare(struct nml_snapshot *snapshot, const struct nml_place_request *request, int pid,
                   struct nml_error *error)
{
    const struct nml_host_options options = {pid, request->sample_load, request->instance >= 0};
    const int rc = request->measurements_path
                       ? nml_adopt_measurements(snapshot, request->measurements_path, error)
                       : 0;

    return rc < 0 || request->offline ? rc
                                      : nml_prepare_host(snapshot, &request->plan, &options, error);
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
                     int pid, struct nml_error *error)
{
    int rc = prepare(snapshot, request, pid, error);

    nml_records_clear(&nml_instance_schema, &snapshot->plan.instances);
    rc = rc < 0 ? rc : nml_make_plan(snapshot, &request->plan, &snapshot->plan, error);
    if (rc < 0 || request->instance < 0) {
        return rc;
    }
    if (request->instance >= request->plan.instances) {
        return NML_FAIL(error, -EINVAL, "there is no instance %d; the last one is %d",
                        request->instance, request->plan.instances - 1);
    }
    keep_only(&snapshot->plan, (size_t)request->instance);
    return 0;
}

int nml_place_plan(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                   struct nml_error *error)
{
    return make_plan(snapshot, request, 0, error);
}

int nml_place_self(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                   struct nml_error *error)
{
    const int descriptor = lock(request);
    int rc = make_plan(snapshot, request, 0, error);
    const struct nml_instance *instance = snapshot->plan.instances.items;

    rc = rc < 0 ? rc : nml_bind_cpus(0, &instance->cpus, error);
    unlock(descriptor);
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
    struct nml_phrase names = {{0}};

    *count = 0;
    NML_FOR_EACH (thread, process->threads) {
        *count += nml_thread_matches(pin, thread->name);
        if (!nml_string_has_word(names.text, " ", thread->name)) {
            nml_phrase_append(&names, " ", thread->name);
        }
    }
    if (*count > 0) {
        return 0;
    }
    return NML_FAIL(error, -EINVAL,
                    "no thread of process %d matches %s; their names, cut to 15 bytes, are: %s",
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
    return rc < 0 ? rc : make_plan(snapshot, &request, pin->pid, error);
}

static int move_threads(const struct nml_root *root, const struct nml_pin_request *pin,
                        const struct nml_idset *cpus, struct nml_moves *moves,
                        struct nml_error *error)
{
    int rc;

    if (pin->before_moving) {
        pin->before_moving();
    }
    rc = nml_pin(root, pin, cpus, moves, error);
    if (rc < 0 && pin->dry_run) {
        nml_moves_release(moves);
    }
    if (rc < 0 && moves->threads.count == 0) {
        nml_error_set(error, "%s; every thread is where it was", error->message);
    }
    return rc;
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
        rc = rc < 0 ? rc
                    : move_threads(&root, pin, &plan->instances.items->cpus, &result->moves, error);
        unlock(descriptor);
    }
    if (rc == 0 && pin->migrate && !pin->dry_run &&
        nml_migrate(&result->before, &plan->instances.items->memory_nodes, error) < 0) {
        nml_error_set(error, "the threads have moved, but %s", error->message);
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
