#include "discover/sysfs/sysfs.h"

#include "discover/finish.h"
#include "discover/kubelet/kubelet.h"
#include "discover/sysfs/interrupts.h"
#include "discover/sysfs/node_memory.h"
#include "os/binding.h"
#include "os/cgroup.h"
#include "os/tasks.h"

/* From the least exact source to the most, each overruling the one before. */
static void read_allowed(const struct nml_root *root, struct nml_allowed *allowed)
{
    if (!root->live) {
        nml_cgroup_read_cpuset(root, 0, &allowed->cpus, &allowed->memory_nodes);
    }
    nml_read_status_set(root, 0, "Mems_allowed_list", &allowed->memory_nodes);
    if (!root->live || nml_affinity_of(0, &allowed->cpus) < 0) {
        nml_read_status_set(root, 0, "Cpus_allowed_list", &allowed->cpus);
    }
}

int nml_sysfs_discover(const struct nml_root *root, enum nml_depth depth,
                       struct nml_snapshot *snapshot, struct nml_error *error)
{
    static int (*const details[])(const struct nml_root *, struct nml_snapshot *) = {
        nml_sysfs_read_aliases,   nml_sysfs_read_links,     nml_sysfs_read_settings,
        nml_sysfs_read_frequency, nml_sysfs_read_oom_kills, nml_sysfs_read_dimms,
        nml_read_kubelet,
    };
    int rc = nml_sysfs_read_identity(root, snapshot);

    if (rc == 0) {
        rc = nml_sysfs_read_cpus(root, snapshot, error);
    }
    if (rc == 0) {
        rc = nml_sysfs_read_nodes(root, snapshot, error);
    }
    if (rc == 0) {
        nml_read_node_usage(root, &snapshot->machine);
        rc = nml_read_huge_pools(root, &snapshot->machine);
    }
    if (rc == 0) {
        rc = nml_read_busy_adapters(root, &(struct nml_irq_counts){0}, &snapshot->load);
    }
    if (rc == 0 && depth >= NML_DEPTH_DEVICES) {
        rc = nml_sysfs_read_devices(root, snapshot);
    }
    for (size_t i = 0; rc == 0 && depth == NML_DEPTH_ALL && i < NML_COUNT(details); i++) {
        rc = details[i](root, snapshot);
    }
    if (rc < 0) {
        return rc;
    }
    nml_root_read_list(root, NML_CPU_DIRECTORY "/isolated", &snapshot->settings.isolated_cpus);
    read_allowed(root, &snapshot->machine.allowed);
    return nml_discovery_finish(snapshot);
}
