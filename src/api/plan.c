#include "api/objects.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "place/bind.h"
#include "place/host.h"

int numalens_plan_new(struct numalens_snapshot *snapshot, const struct numalens_request *request,
                      struct numalens_plan **plan)
{
    struct numalens_plan *fresh = calloc(1, sizeof(*fresh));
    struct nml_error error = {{0}};
    int rc = fresh ? 0 : -ENOMEM;

    if (rc == 0 && snapshot->live) {
        rc = nml_prepare_host(snapshot->document, &request->request, &(struct nml_host_options){0},
                              &error);
    }
    rc = rc < 0 ? rc : nml_make_plan(snapshot->document, &request->request, &fresh->plan, &error);
    if (rc < 0) {
        numalens_plan_free(fresh);
    } else {
        *plan = fresh;
    }
    return nml_api_result(rc, &error);
}

void numalens_plan_free(struct numalens_plan *plan)
{
    if (plan) {
        nml_record_release(&nml_plan_schema, &plan->plan);
        free(plan);
    }
}

static const struct nml_instance *instance_at(const struct numalens_plan *plan, unsigned instance)
{
    return instance < plan->plan.instances.count ? &plan->plan.instances.items[instance] : NULL;
}

static int member_at(const struct nml_idset *set, unsigned index)
{
    NML_FOR_EACH_ID (id, set) {
        if (index-- == 0) {
            return id;
        }
    }
    return NML_UNKNOWN;
}

unsigned numalens_plan_instances(const struct numalens_plan *plan)
{
    return (unsigned)plan->plan.instances.count;
}

unsigned numalens_plan_threads(const struct numalens_plan *plan, unsigned instance)
{
    return instance_at(plan, instance)
               ? (unsigned)nml_idset_count(&instance_at(plan, instance)->cpus)
               : 0;
}

int numalens_plan_cpu(const struct numalens_plan *plan, unsigned instance, unsigned thread)
{
    return instance_at(plan, instance) ? member_at(&instance_at(plan, instance)->cpus, thread)
                                       : NML_UNKNOWN;
}

int numalens_plan_memory_node(const struct numalens_plan *plan, unsigned instance, unsigned index)
{
    return instance_at(plan, instance)
               ? member_at(&instance_at(plan, instance)->memory_nodes, index)
               : NML_UNKNOWN;
}

const char *numalens_plan_reason(const struct numalens_plan *plan, unsigned instance)
{
    return instance_at(plan, instance) ? instance_at(plan, instance)->reason : NULL;
}

int numalens_bind_thread(const struct numalens_plan *plan, unsigned instance, unsigned thread)
{
    const struct nml_instance *chosen = instance_at(plan, instance);
    const struct nml_idset one = nml_idset_of(numalens_plan_cpu(plan, instance, thread));
    struct nml_error error = {{0}};
    int rc;

    if (!chosen || (thread != NUMALENS_ALL_THREADS && nml_idset_is_empty(&one))) {
        return nml_api_result(NML_FAIL(&error, -EINVAL,
                                       "the plan has no thread %u in an instance %u", thread,
                                       instance),
                              &error);
    }
    rc = nml_bind_cpus(0, thread == NUMALENS_ALL_THREADS ? &chosen->cpus : &one, &error);
    return nml_api_result(rc < 0 ? rc : nml_bind_memory(chosen, &error), &error);
}

int numalens_memory_new(const struct numalens_plan *plan, unsigned instance, size_t bytes,
                        void **memory)
{
    struct nml_error error = {{0}};
    void *start;
    int rc;

    if (!instance_at(plan, instance) || bytes == 0) {
        return nml_api_result(NML_FAIL(&error, -EINVAL,
                                       "cannot give %zu bytes to instance %u of %u", bytes,
                                       instance, numalens_plan_instances(plan)),
                              &error);
    }
    start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        return nml_api_result(-ENOMEM, NULL);
    }
    rc = nml_bind_range(instance_at(plan, instance), start, bytes, &error);
    if (rc < 0) {
        munmap(start, bytes);
    } else {
        *memory = start;
    }
    return nml_api_result(rc, &error);
}

void numalens_memory_free(void *memory, size_t bytes)
{
    if (memory) {
        munmap(memory, bytes);
    }
}
