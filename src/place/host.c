#include "place/host.h"

#include <unistd.h>

#include "analyze/analyze.h"
#include "base/units.h"
#include "discover/aliases.h"
#include "discover/processes.h"
#include "load/source.h"
#include "model/merge.h"
#include "os/cgroup.h"
#include "os/cpu.h"
#include "os/tasks.h"

#define SAMPLE_NS (200 * NML_MS)

/* A process's own affinity is what is to be replaced, so only its cpuset limits it. */
static void read_allowed(const struct nml_root *root, int pid, struct nml_machine *machine)
{
    struct nml_allowed *allowed = &machine->allowed;

    allowed->cpus = machine->cpus;
    nml_cgroup_read_cpuset(root, pid, &allowed->cpus, &allowed->memory_nodes);
    nml_read_status_set(root, pid, "Mems_allowed_list", &allowed->memory_nodes);
    allowed->cpus = nml_idset_and(&allowed->cpus, &machine->cpus);
}

int nml_prepare_host(struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                     const struct nml_host_options *options, struct nml_error *error)
{
    struct nml_activity activity;
    struct nml_root root;
    int rc = nml_root_open_live(&root);

    if (rc < 0) {
        return rc;
    }
    if (options->pid > 0) {
        read_allowed(&root, options->pid, &snapshot->machine);
    }
    if (request->near) {
        rc = nml_add_alias(&root, request->near, &snapshot->machine, error);
    }
    if (rc == 0 && options->sample_load && nml_activity_watch(&root, SAMPLE_NS, &activity) == 0) {
        snapshot->load.occupied_cpus = activity.occupied;
    }
    if (rc == 0 && !options->ignore_pinned_cpus) {
        rc = nml_read_pinned_cpus(&root, options->pid > 0 ? options->pid : getpid(), snapshot);
    }
    nml_root_close(&root);
    return rc;
}

static int check_origin(struct nml_snapshot *snapshot, struct nml_snapshot *saved,
                        struct nml_error *error)
{
    if (!saved->host.name) {
        return NML_FAIL(error, -EINVAL, "it names no host");
    }
    if (saved->measurements.count == 0) {
        return NML_FAIL(error, -EINVAL, "it has no measurements");
    }
    /* Most options change nothing that was measured, and those that do change the nodes. */
    return nml_string_set(&saved->settings.kernel_command_line, NULL) < 0
               ? -ENOMEM
               : nml_snapshot_compare(snapshot, saved, error);
}

int nml_adopt_measurements(struct nml_snapshot *snapshot, const char *path, struct nml_error *error)
{
    struct nml_snapshot *saved = nml_snapshot_new();
    struct nml_strings notes = {0};
    int rc = saved ? nml_discover_path(path, saved, &notes, error) : -ENOMEM;

    if (rc == 0) {
        rc = check_origin(snapshot, saved, error);
        if (rc == -EINVAL) {
            nml_error_set(
                error,
                "%s is no saved run of this host: %s; make one with: numalens --json -o FILE",
                nml_string_shell_word(path).text, error->message);
        }
    }
    for (size_t i = 0; rc == 0 && i < saved->measurements.count; i++) {
        rc = nml_analyze(&snapshot->machine, &saved->measurements.items[i]);
        rc = rc < 0 ? rc : nml_snapshot_add_measurement(snapshot, &saved->measurements.items[i]);
    }
    nml_strings_release(&notes);
    nml_snapshot_free(saved);
    return rc;
}
