#include "plan/candidates.h"

#include "model/host/topology.h"
#include "plan/target.h"

int nml_plan_one(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                 struct nml_instance *place, struct nml_error *error)
{
    struct nml_plan plan = {0};
    const int rc = nml_make_plan(snapshot, request, &plan, error);

    if (rc == 0) {
        *place = plan.instances.items[0];
        place->reason = NULL;
    }
    nml_record_release(&nml_plan_schema, &plan);
    return rc;
}

struct nml_phrase nml_arrangement_phrase(enum nml_arrangement arrangement, int node)
{
    return arrangement == NML_ON_NODE && node >= 0
               ? nml_phrase_of("node %d", node)
               : nml_phrase_of("%s", nml_names_get(&nml_arrangement_names, arrangement));
}

static int add(struct nml_candidates *candidates, const struct nml_candidate *fresh)
{
    struct nml_candidate *slot;

    NML_FOR_EACH (known, *candidates) {
        if (nml_idset_equals(&known->place.cpus, &fresh->place.cpus) &&
            known->place.memory_policy == fresh->place.memory_policy) {
            return 0;
        }
    }
    slot = NML_LIST_ADD(candidates);
    if (!slot) {
        return -ENOMEM;
    }
    *slot = *fresh;
    return 0;
}

/* A placement that the request does not fit is left out without an error. */
static int offer(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                 enum nml_arrangement arrangement, struct nml_candidates *candidates)
{
    struct nml_candidate candidate = {.arrangement = arrangement, .node = NML_UNKNOWN};
    struct nml_error ignored;
    const int rc = nml_plan_one(snapshot, request, &candidate.place, &ignored);

    if (rc < 0 ||
        (arrangement == NML_INTERLEAVED && nml_idset_count(&candidate.place.memory_nodes) < 2)) {
        return rc == -ENOMEM ? rc : 0;
    }
    if (arrangement == NML_ON_NODE) {
        candidate.node = nml_idset_first(&request->nodes);
    }
    return add(candidates, &candidate);
}

/* The node farthest from the target, in another socket if possible; empty if there is no other. */
static struct nml_idset farthest_node(const struct nml_machine *machine,
                                      const struct nml_idset *nodes, const struct nml_idset *target)
{
    const struct nml_idset target_cpus = nml_cpus_of_nodes(machine, target);
    const struct nml_idset socket = nml_cpus_of_sockets(machine, &target_cpus);
    const struct nml_idset others = nml_idset_minus(nodes, target);
    struct nml_idset farthest = {0};
    int64_t most = INT64_MIN;

    NML_FOR_EACH (node, machine->nodes) {
        const int64_t distance = nml_node_distance(node, nml_idset_first(target)) +
                                 (nml_idset_meets(&node->cpus, &socket) ? 0 : INT32_MAX);

        if (nml_idset_has(&others, node->id) && distance > most) {
            most = distance;
            farthest = nml_idset_of(node->id);
        }
    }
    return farthest;
}

static int add_near_and_far(const struct nml_snapshot *snapshot,
                            const struct nml_plan_request *request, const struct nml_idset *nodes,
                            struct nml_candidates *candidates, struct nml_error *error)
{
    struct nml_plan_request far = *request;
    struct nml_target target;
    int rc = nml_find_request_target(&snapshot->machine, request, &target, error);

    rc = rc < 0 ? rc : offer(snapshot, request, NML_NEAR_DEVICE, candidates);
    if (rc < 0 || nml_idset_is_empty(&target.nodes)) {
        return rc;
    }
    far.near.count = 0;
    far.nodes = farthest_node(&snapshot->machine, nodes, &target.nodes);
    return offer(snapshot, &far, NML_FAR_FROM_DEVICE, candidates);
}

int nml_list_candidates(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                        struct nml_candidates *candidates, struct nml_error *error)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset nodes =
        request->nodes.unknown ? nml_nodes_with_cpus(machine) : request->nodes;
    struct nml_candidate packed = {.arrangement = NML_IN_ONE_L3, .node = NML_UNKNOWN};
    struct nml_plan_request plain = *request;
    struct nml_plan_request other;
    int rc =
        add(candidates, &(struct nml_candidate){.arrangement = NML_UNPINNED, .node = NML_UNKNOWN});

    plain.near.count = 0;
    other = plain;
    other.one_group = true;
    rc = rc < 0 ? rc : nml_plan_one(snapshot, &other, &packed.place, error);
    if (rc == 0 && request->near.count > 0) {
        rc = add_near_and_far(snapshot, request, &nodes, candidates, error);
    }
    if (rc < 0) {
        return rc;
    }
    if (nml_count_l3_groups(machine, &packed.place.cpus) != 1) {
        packed.arrangement = NML_IN_FEWEST_L3;
    }
    rc = add(candidates, &packed);
    other = plain;
    other.goal = NML_GOAL_BANDWIDTH;
    other.memory_policy = NML_POLICY_INTERLEAVE;
    rc = rc < 0 ? rc : offer(snapshot, &other, NML_INTERLEAVED, candidates);
    other.memory_policy = NML_POLICY_PREFERRED;
    other.threads =
        request->threads > 0 ? request->threads : nml_count_cores(machine, &packed.place.cpus);
    if (rc == 0 && other.threads > 1 &&
        NML_MAX(machine->counts.l3_groups, machine->counts.nodes) > 1) {
        rc = offer(snapshot, &other, NML_SPREAD, candidates);
    }
    NML_FOR_EACH_ID (node, &nodes) {
        plain.nodes = nml_idset_of(node);
        rc = rc < 0 || machine->counts.nodes == 1
                 ? rc
                 : offer(snapshot, &plain, NML_ON_NODE, candidates);
    }
    return rc;
}
