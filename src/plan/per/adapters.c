/* The adapter through which each GPU should reach other hosts. */
#include "plan/per/per.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/host/topology.h"

/* Two devices below one root port have the host bridge and that port in common. */
#define BRIDGES_OF_A_SWITCH 2
/* An adapter this far below the fastest is for management. */
#define LEAST_SHARE_OF_FASTEST 0.2

static int shared_bridges(const struct nml_device *gpu, const struct nml_device *adapter)
{
    const char *a = gpu->pci_bridges ? gpu->pci_bridges : "";
    const char *b = adapter->pci_bridges ? adapter->pci_bridges : "";
    int count = 0;

    for (size_t length;
         *a && (length = strcspn(a, "/")) == strcspn(b, "/") && strncmp(a, b, length) == 0;
         count++) {
        a += length + (a[length] == '/');
        b += length + (b[length] == '/');
    }
    return count == 0 && nml_strings_contain(&gpu->rdma_on_switch, adapter->name)
               ? BRIDGES_OF_A_SWITCH
               : count;
}

enum nml_nearness nml_nearness_of(const struct nml_machine *machine, const struct nml_device *gpu,
                                  const struct nml_device *adapter)
{
    const struct nml_idset own = nml_cpus_of_nodes(machine, &gpu->nodes);
    const struct nml_idset socket = nml_cpus_of_sockets(machine, &own);
    const struct nml_idset theirs = nml_cpus_of_nodes(machine, &adapter->nodes);

    if (shared_bridges(gpu, adapter) >= BRIDGES_OF_A_SWITCH) {
        return NML_ON_SAME_SWITCH;
    }
    if (nml_idset_meets(&gpu->nodes, &adapter->nodes) || machine->counts.nodes == 1) {
        return NML_ON_SAME_NODE;
    }
    return nml_idset_meets(&socket, &theirs) ? NML_ON_SAME_SOCKET : NML_ON_OTHER_SOCKET;
}

static bool has_any(const struct nml_machine *machine, enum nml_device_kind kind, bool only_up)
{
    NML_FOR_EACH (device, machine->devices) {
        if (device->kind == kind && !(only_up && device->active == NML_NO)) {
            return true;
        }
    }
    return false;
}

bool nml_is_in_service(const struct nml_machine *machine, const struct nml_device *device,
                       enum nml_device_kind kind)
{
    return device->kind == kind && (device->active != NML_NO || !has_any(machine, kind, true));
}

/* NaN if it is unknown. */
static double gbit_of(const struct nml_device *adapter)
{
    return fmin(adapter->rate_gbit, adapter->pcie_gbit);
}

static bool is_usable(const struct nml_device *adapter, enum nml_device_kind kind)
{
    return adapter->kind == kind && adapter->active != NML_NO && !nml_device_is_nameless(adapter);
}

/* uses counts the GPUs of each of the machine's devices. NULL if there is no adapter. */
static const struct nml_device *nearest(const struct nml_machine *machine,
                                        const struct nml_device *gpu, const int *uses)
{
    const enum nml_device_kind kind =
        has_any(machine, NML_DEVICE_RDMA, true) ? NML_DEVICE_RDMA : NML_DEVICE_NETWORK;
    const struct nml_device *best = NULL;
    double best_keys[4] = {0};
    double fastest_gbit = 1;

    NML_FOR_EACH (adapter, machine->devices) {
        fastest_gbit =
            is_usable(adapter, kind) ? fmax(fastest_gbit, gbit_of(adapter)) : fastest_gbit;
    }
    NML_FOR_EACH (adapter, machine->devices) {
        const double gbit = fmin(gbit_of(adapter), fastest_gbit);

        if (is_usable(adapter, kind) && gbit >= LEAST_SHARE_OF_FASTEST * fastest_gbit) {
            const enum nml_nearness nearness = nml_nearness_of(machine, gpu, adapter);
            const int bridges = shared_bridges(gpu, adapter);
            /* The higher the better. */
            const double keys[] = {nearness, nearness == NML_ON_SAME_SWITCH ? bridges : 0,
                                   gbit / (uses[adapter - machine->devices.items] + 1), bridges};
            size_t key = 0;

            while (key + 1 < NML_COUNT(keys) && keys[key] == best_keys[key]) {
                key++;
            }
            if (!best || keys[key] > best_keys[key]) {
                best = adapter;
                memcpy(best_keys, keys, sizeof(keys));
            }
        }
    }
    return best;
}

static int closeness(const struct nml_machine *machine, const struct nml_device *gpu,
                     const struct nml_device *adapter)
{
    const int nearness = (int)nml_nearness_of(machine, gpu, adapter);

    return nearness + (nearness == NML_ON_SAME_SWITCH ? shared_bridges(gpu, adapter) : 0);
}

int nml_pair_adapters(const struct nml_machine *machine, struct nml_plan *plan)
{
    int *uses = calloc(machine->devices.count + 1, sizeof(*uses));
    int rc = uses ? 0 : -ENOMEM;

    /* The GPUs with the closest adapters choose first, so that the others take what is left. */
    for (int least = INT_MAX, next; rc == 0 && least >= 0; least = next) {
        next = NML_UNKNOWN;
        NML_FOR_EACH (instance, plan->instances) {
            const struct nml_device *gpu = nml_device_by_name(machine, instance->device);
            const struct nml_device *adapter =
                rc < 0 || instance->adapter ? NULL : nearest(machine, gpu, uses);
            const int own = adapter ? closeness(machine, gpu, adapter) : NML_UNKNOWN;

            if (adapter && own >= least) {
                uses[adapter - machine->devices.items]++;
                rc = nml_string_set(&instance->adapter, adapter->name);
            } else {
                next = NML_MAX(next, own);
            }
        }
    }
    free(uses);
    return rc;
}
