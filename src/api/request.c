#include "api/objects.h"

#include <stdlib.h>
#include <string.h>

static const struct nml_request_names function_names = {
    .smt = "numalens_request_set_smt()",
    .near = "numalens_request_set_near()",
    .cpus = "numalens_request_set_cpus()",
    .nodes = "numalens_request_set_nodes()",
    .memory_nodes = "numalens_request_set_memory_nodes()",
};

static int check_range(const char *function, const char *argument, unsigned value, unsigned least,
                       unsigned most)
{
    struct nml_error error;

    if (value >= least && value <= most) {
        return 0;
    }
    return nml_api_result(NML_FAIL(&error, -EINVAL, "%s(): %s must be from %u to %u, not %u",
                                   function, argument, least, most, value),
                          &error);
}

int numalens_request_new(unsigned threads, struct numalens_request **request)
{
    struct numalens_request *fresh;

    if (check_range(__func__, "threads", threads, 0, NML_MAX_CPUS) < 0) {
        return -EINVAL;
    }
    fresh = calloc(1, sizeof(*fresh));
    if (!fresh) {
        return nml_api_result(-ENOMEM, NULL);
    }
    fresh->request = nml_plan_request_default();
    fresh->request.threads = threads > 0 ? (int)threads : NML_UNKNOWN;
    fresh->request.names = &function_names;
    *request = fresh;
    return 0;
}

void numalens_request_free(struct numalens_request *request)
{
    if (request) {
        free(request->near);
        free(request);
    }
}

int numalens_request_set_instances(struct numalens_request *request, unsigned instances)
{
    const int rc = check_range(__func__, "instances", instances, 1, NML_MAX_CPUS);

    if (rc == 0) {
        request->request.instances = (int)instances;
    }
    return rc;
}

int numalens_request_set_goal(struct numalens_request *request, enum numalens_goal goal)
{
    const int rc = check_range(__func__, "goal", goal, 0, NUMALENS_GOAL_BANDWIDTH);

    if (rc == 0) {
        request->request.goal =
            goal == NUMALENS_GOAL_BANDWIDTH ? NML_GOAL_BANDWIDTH : NML_GOAL_SHARE;
    }
    return rc;
}

int numalens_request_set_smt(struct numalens_request *request, bool smt)
{
    request->request.smt = smt;
    return 0;
}

int numalens_request_set_memory(struct numalens_request *request, enum numalens_memory memory)
{
    static const enum nml_policy policies[] = {
        [NUMALENS_MEMORY_DEFAULT] = NML_POLICY_UNKNOWN,
        [NUMALENS_MEMORY_PREFERRED] = NML_POLICY_PREFERRED,
        [NUMALENS_MEMORY_BIND] = NML_POLICY_BIND,
        [NUMALENS_MEMORY_INTERLEAVE] = NML_POLICY_INTERLEAVE,
        [NUMALENS_MEMORY_LOCAL] = NML_POLICY_LOCAL,
    };
    const int rc = check_range(__func__, "memory", memory, 0, NML_COUNT(policies) - 1);

    if (rc == 0) {
        request->request.memory_policy = policies[memory];
    }
    return rc;
}

static int set_list(const char *function, struct nml_idset *set, const char *list)
{
    struct nml_idset parsed = {0};
    struct nml_error error;

    if (!list || nml_idset_parse_list(list, &parsed) < 0 || nml_idset_is_empty(&parsed)) {
        return nml_api_result(
            NML_FAIL(&error, -EINVAL, "%s(): '%s' is not a list of numbers below %d, such as 0-3,8",
                     function, list ? list : "", NML_MAX_CPUS),
            &error);
    }
    *set = parsed;
    return 0;
}

int numalens_request_set_cpus(struct numalens_request *request, const char *list)
{
    return set_list(__func__, &request->request.cpus, list);
}

int numalens_request_set_nodes(struct numalens_request *request, const char *list)
{
    return set_list(__func__, &request->request.nodes, list);
}

int numalens_request_set_avoid(struct numalens_request *request, const char *list)
{
    return set_list(__func__, &request->request.avoid, list);
}

int numalens_request_set_memory_nodes(struct numalens_request *request, const char *list)
{
    return set_list(__func__, &request->request.memory_nodes, list);
}

int numalens_request_set_near(struct numalens_request *request, const char *name)
{
    char *copy = name ? strdup(name) : NULL;

    if (name && !copy) {
        return nml_api_result(-ENOMEM, NULL);
    }
    free(request->near);
    request->near = copy;
    request->request.near = nml_near_one(copy);
    return 0;
}
