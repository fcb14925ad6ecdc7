/* One instance for each device, node or L3 group. */
#pragma once

#include "plan/cpu_pool.h"

/* Adds the instances, with their CPUs and devices. */
int nml_draw_per(struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                 struct nml_plan *plan, struct nml_error *error);

/* Divides a node's cores, with their siblings, into `count` sets. It has at least that many. */
void nml_share_out(struct nml_cpu_pool *pool, int node, struct nml_idset *const *shares, int count);

/* How near an adapter is to a GPU, the nearest last. */
enum nml_nearness {
    NML_ON_OTHER_SOCKET,
    NML_ON_SAME_SOCKET,
    NML_ON_SAME_NODE,
    NML_ON_SAME_SWITCH,
};

enum nml_nearness nml_nearness_of(const struct nml_machine *machine, const struct nml_device *gpu,
                                  const struct nml_device *adapter);

/* Unknown for what is no device. */
enum nml_device_kind nml_kind_of_per(enum nml_per per);

static inline bool nml_has_known_node(const struct nml_machine *machine,
                                      const struct nml_device *device)
{
    return machine->counts.nodes == 1 || !nml_idset_is_empty(&device->nodes);
}

/* Whether it is of that kind and its link is not down, or all of that kind are. */
bool nml_is_in_service(const struct nml_machine *machine, const struct nml_device *device,
                       enum nml_device_kind kind);

/* Gives each instance of a GPU its nearest adapter. Equally near ones are shared evenly. */
int nml_pair_adapters(const struct nml_machine *machine, struct nml_plan *plan);
