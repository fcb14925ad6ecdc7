#include "place/bind.h"

#include <linux/mempolicy.h>
#include <string.h>

#include "os/binding.h"

static const int modes[] = {
    [NML_POLICY_UNKNOWN] = MPOL_DEFAULT, [NML_POLICY_PREFERRED] = MPOL_PREFERRED,
    [NML_POLICY_BIND] = MPOL_BIND,       [NML_POLICY_INTERLEAVE] = MPOL_INTERLEAVE,
    [NML_POLICY_LOCAL] = MPOL_DEFAULT,
};

int nml_bind_cpus(int thread, const struct nml_idset *cpus, struct nml_error *error)
{
    struct nml_idset before;
    struct nml_idset after;
    int rc = nml_affinity_of(thread, &before);

    rc = rc < 0 ? rc : nml_affinity_set(thread, cpus);
    rc = rc < 0 ? rc : nml_affinity_of(thread, &after);
    if (rc == 0 && nml_idset_equals(&after, cpus)) {
        return 0;
    }
    if (rc == 0) {
        nml_affinity_set(thread, &before);
    }
    if (rc == 0 || rc == -EINVAL) {
        return NML_FAIL(error, -EACCES,
                        NML_PLURAL("cannot bind to %s: it is offline or outside the cpuset",
                                   "cannot bind to %s: some are offline or outside the cpuset",
                                   nml_idset_count(cpus)),
                        nml_idset_named("CPU", cpus).text);
    }
    if (rc == -EPERM) {
        return NML_FAIL(
            error, rc,
            "cannot bind to %s: permission denied; moving another user's threads needs root",
            nml_idset_named("CPU", cpus).text);
    }
    return NML_FAIL(error, rc, "cannot bind to %s: %s", nml_idset_named("CPU", cpus).text,
                    strerror(-rc));
}

static struct nml_idset nodes_for(const struct nml_instance *instance)
{
    return modes[instance->memory_policy] == MPOL_DEFAULT ? (struct nml_idset){0}
                                                          : instance->memory_nodes;
}

static int explain(const struct nml_instance *instance, int rc, struct nml_error *error)
{
    const bool refused = rc == -EPERM || rc == -ENOSYS;
    const int mode = modes[instance->memory_policy];

    if (rc == 0 || (refused && mode == MPOL_DEFAULT)) {
        return 0;
    }
    nml_error_set(error, "cannot set the memory policy %s for %s: %s",
                  nml_names_get(&nml_policy_names, instance->memory_policy),
                  nml_idset_named("node", &instance->memory_nodes).text,
                  refused ? "the call is refused, as in a container without CAP_SYS_NICE"
                          : "a node has no memory or is outside the cpuset");
    if (refused && mode == MPOL_PREFERRED) {
        return 1;
    }
    return rc == -EINVAL ? -EACCES : rc;
}

int nml_bind_memory(const struct nml_instance *instance, struct nml_error *error)
{
    const struct nml_idset nodes = nodes_for(instance);
    struct nml_idset taken;
    int mode;
    int rc = nml_mempolicy_set(modes[instance->memory_policy], &nodes);

    /* The kernel silently drops the nodes that a cpuset does not allow. */
    if (rc == 0 && nml_mempolicy_get(&mode, &taken) == 0 && !nml_idset_equals(&taken, &nodes)) {
        rc = -EINVAL;
    }
    return explain(instance, rc, error);
}

int nml_bind_launch(const void *instance, struct nml_error *error)
{
    const struct nml_instance *place = instance;
    const int rc = place ? nml_bind_cpus(0, &place->cpus, error) : 0;

    return rc < 0 || !place ? rc : nml_bind_memory(place, error);
}

int nml_bind_range(const struct nml_instance *instance, void *start, size_t bytes,
                   struct nml_error *error)
{
    const struct nml_idset nodes = nodes_for(instance);

    return explain(instance,
                   nml_mempolicy_bind_range(start, bytes, modes[instance->memory_policy], &nodes),
                   error);
}
