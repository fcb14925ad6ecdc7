#include "place/former_cpus.h"

#include <stdatomic.h>

#include "os/binding.h"
#include "os/cgroup.h"

/* Atomic words, since a mutex could be left locked in the child of a fork. Bits are only added. */
static atomic_ulong former[NML_MAX_CPUS / NML_IDSET_WORD_BITS];

void nml_remember_former_cpus(int thread)
{
    struct nml_idset cpus;

    if (nml_is_own_thread(thread) && nml_affinity_of(thread, &cpus) == 0) {
        for (size_t i = 0; i < NML_COUNT(former); i++) {
            atomic_fetch_or(&former[i], cpus.words[i]);
        }
    }
}

int nml_allow_former_cpus(struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;
    struct nml_idset cpuset = machine->cpus;
    struct nml_idset cpuset_nodes = {0};
    struct nml_idset cpus = {0};
    struct nml_root root;
    const int rc = nml_root_open_live(&root);

    if (rc < 0) {
        return rc;
    }
    nml_cgroup_read_cpuset(&root, 0, &cpuset, &cpuset_nodes);
    nml_root_close(&root);
    for (size_t i = 0; i < NML_COUNT(former); i++) {
        cpus.words[i] = atomic_load(&former[i]) & cpuset.words[i] & machine->cpus.words[i];
    }
    machine->allowed.cpus = nml_idset_or(&machine->allowed.cpus, &cpus);
    return 0;
}
