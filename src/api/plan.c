#include "api/objects.h"

#include <stdlib.h>
#include <unistd.h>

#include "os/binding.h"
#include "place/place.h"

int numalens_plan_new(struct numalens_snapshot *snapshot, const struct numalens_request *request,
                      struct numalens_plan **plan)
{
    struct numalens_plan *fresh = calloc(1, sizeof(*fresh));
    struct nml_place_request place = nml_place_request_default();
    struct nml_error error = {{0}};
    int rc;

    if (!fresh) {
        return nml_api_result(-ENOMEM, NULL);
    }
    fresh->owner_pid = getpid();
    place.plan = request->request;
    place.offline = !snapshot->live;
    rc = nml_place_reserve(snapshot->document, &place, &fresh->plan, &fresh->reservation, &error);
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
        if (plan->reservation >= 0) {
            if (plan->owner_pid == getpid()) {
                nml_end_reservation(plan->reservation);
            }
            close(plan->reservation);
        }
        nml_record_release(&nml_plan_schema, &plan->plan);
        free(plan);
    }
}

static const struct nml_instance *instance_at(const struct numalens_plan *plan, unsigned instance)
{
    return instance < plan->plan.instances.count ? &plan->plan.instances.items[instance] : NULL;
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
    return instance_at(plan, instance) ? nml_api_id_at(&instance_at(plan, instance)->cpus, thread)
                                       : NML_UNKNOWN;
}

int numalens_plan_memory_node(const struct numalens_plan *plan, unsigned instance, unsigned index)
{
    return instance_at(plan, instance)
               ? nml_api_id_at(&instance_at(plan, instance)->memory_nodes, index)
               : NML_UNKNOWN;
}

const char *numalens_plan_reason(const struct numalens_plan *plan, unsigned instance)
{
    return instance_at(plan, instance) ? instance_at(plan, instance)->reason : NULL;
}
