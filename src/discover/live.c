#include "discover/live.h"

#include <string.h>

#include "discover/sysfs/sysfs.h"

int nml_discover_live(enum nml_depth depth, struct nml_snapshot *snapshot, struct nml_error *error)
{
    struct nml_root root;
    int rc = nml_root_open_live(&root);

    if (rc < 0) {
        return NML_FAIL(error, rc, "cannot open /: %s", strerror(-rc));
    }
    if (nml_root_has(&root, NML_CPU_DIRECTORY)) {
        rc = nml_sysfs_discover(&root, depth, snapshot, error);
    } else {
        rc = NML_FAIL(
            error, -ENOENT,
            "cannot read this host's topology: there is no /%s; check that /sys is mounted",
            NML_CPU_DIRECTORY);
    }
    nml_root_close(&root);
    return rc;
}
