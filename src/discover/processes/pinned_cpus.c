/* The CPUs that processes are pinned to or have reserved, which a new placement should avoid. */
#include "discover/processes/processes.h"

#include <stdlib.h>

#include "os/binding.h"
#include "os/tasks.h"

/* The CPUs of a process's threads that cannot run on all of our CPUs. */
static struct nml_idset pinned_cpus(const struct nml_root *root, int pid,
                                    const struct nml_idset *ours, struct nml_ids *threads)
{
    struct nml_idset pinned = {0};

    nml_list_tasks(root, pid, threads);
    NML_FOR_EACH (thread, *threads) {
        struct nml_idset cpus;

        if (nml_affinity_of(*thread, &cpus) == 0 && !nml_idset_includes(&cpus, ours)) {
            pinned = nml_idset_or(&pinned, &cpus);
        }
    }
    return pinned;
}

static int add_pinned(struct nml_load *load, const struct nml_idset *cpus)
{
    struct nml_pinned_cpus *pinned;

    NML_FOR_EACH (known, load->pinned_cpus) {
        if (nml_idset_equals(&known->cpus, cpus)) {
            known->processes++;
            return 0;
        }
    }
    if (load->pinned_cpus.count == nml_pinned_cpus_schema.most_in_list) {
        return 0;
    }
    pinned = nml_record_add(&nml_pinned_cpus_schema, &load->pinned_cpus);
    if (!pinned) {
        return -ENOMEM;
    }
    pinned->cpus = *cpus;
    pinned->processes = 1;
    return 0;
}

static int add_reserved(struct nml_snapshot *snapshot)
{
    struct nml_idset layers[NML_RESERVATION_LAYERS];
    int rc = 0;

    nml_read_reservations(&snapshot->machine.cpus, layers);
    for (size_t i = 0; rc == 0 && i < NML_COUNT(layers); i++) {
        rc = nml_idset_is_empty(&layers[i]) ? 0 : add_pinned(&snapshot->load, &layers[i]);
    }
    return rc;
}

int nml_read_pinned_cpus(const struct nml_root *root, int except, struct nml_snapshot *snapshot)
{
    const struct nml_idset ours =
        nml_idset_minus(&snapshot->machine.allowed.cpus, &snapshot->settings.isolated_cpus);
    struct nml_ids processes = {0};
    struct nml_ids threads = {0};
    struct nml_ids kernel = {0};
    int rc;

    nml_records_clear(&nml_pinned_cpus_schema, &snapshot->load.pinned_cpus);
    /* Reservations first: a process that binds and then ends its reservation must not be missed. */
    rc = add_reserved(snapshot);
    rc = rc < 0 ? rc : nml_list_tasks(root, NML_UNKNOWN, &processes);
    rc = rc == -ENOMEM ? rc : nml_list_kernel_threads(root, &kernel);
    NML_FOR_EACH (pid, processes) {
        struct nml_idset cpus;
        struct nml_task task;

        if (rc < 0 || *pid == except || nml_has_task(&kernel, *pid)) {
            continue;
        }
        cpus = pinned_cpus(root, *pid, &ours, &threads);
        if (!nml_idset_is_empty(&cpus) && nml_read_task(root, *pid, 0, &task) == 0 && !task.inert) {
            rc = add_pinned(&snapshot->load, &cpus);
        }
    }
    free(kernel.items);
    free(threads.items);
    free(processes.items);
    return rc;
}
