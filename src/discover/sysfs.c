#include "discover/sysfs.h"

#include <stdlib.h>
#include <string.h>

#include "discover/finish.h"
#include "os/cgroup.h"
#include "os/cpu.h"

static void read_status_set(const char *status, const char *key, struct nml_idset *set)
{
    const char *value = nml_find_field(status, key);
    char *list = value ? strndup(value, strcspn(value, "\n")) : NULL;

    if (list) {
        nml_idset_parse_list(list, set);
    }
    free(list);
}

/* From the least exact source to the most, each overruling the one before. */
static void read_allowed(const struct nml_root *root, struct nml_allowed *allowed)
{
    struct nml_text status = {0};

    if (!root->live) {
        nml_cgroup_read_cpuset(root, &allowed->cpus, &allowed->memory_nodes);
    }
    nml_root_read(root, "proc/self/status", &status);
    read_status_set(nml_text_string(&status), "Cpus_allowed_list", &allowed->cpus);
    read_status_set(nml_text_string(&status), "Mems_allowed_list", &allowed->memory_nodes);
    nml_text_release(&status);
    if (root->live) {
        nml_affinity_get(&allowed->cpus);
    }
}

int nml_sysfs_discover(const struct nml_root *root, struct nml_snapshot *snapshot,
                       struct nml_error *error)
{
    static int (*const details[])(const struct nml_root *, struct nml_snapshot *) = {
        nml_sysfs_read_devices,   nml_sysfs_read_links, nml_sysfs_read_settings,
        nml_sysfs_read_frequency, nml_sysfs_read_dimms,
    };
    int rc = nml_sysfs_read_identity(root, snapshot);

    if (rc == 0) {
        rc = nml_sysfs_read_cpus(root, snapshot, error);
    }
    if (rc == 0) {
        rc = nml_sysfs_read_nodes(root, snapshot, error);
    }
    for (size_t i = 0; rc == 0 && i < NML_COUNT(details); i++) {
        rc = details[i](root, snapshot);
    }
    if (rc < 0) {
        return rc;
    }
    read_allowed(root, &snapshot->machine.allowed);
    return nml_discovery_finish(snapshot);
}
