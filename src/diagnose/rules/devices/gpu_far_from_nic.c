/* GPUs that have no RDMA adapter on their socket, on a host that has some. */
#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "model/host/topology.h"

struct adapters {
    struct nml_idset nodes;
    /* Those nodes, and the others of their sockets. */
    struct nml_idset reach;
    bool any_up;
    bool all_placed;
};

/* How much is known of which nodes make up a socket. */
enum sockets {
    SOCKETS_UNKNOWN,
    SOCKETS_INFERRED,
    SOCKETS_LISTED,
};

static enum sockets find_reach(const struct nml_machine *machine, struct adapters *adapters)
{
    const struct nml_idset own = nml_cpus_of_nodes(machine, &adapters->nodes);
    const struct nml_idset cpus = nml_cpus_of_sockets(machine, &own);
    const struct nml_idset mates = nml_nodes_of_cpus(machine, &cpus);
    const struct nml_idset with_cpus = nml_nodes_with_cpus(machine);
    const int count = nml_idset_count(&with_cpus);
    const int packages = machine->counts.packages;
    int ids[NML_MAX_NODES] = {0};
    int listed = 0;

    adapters->reach = nml_idset_or(&adapters->nodes, &mates);
    if (machine->packages.count > 0 && !machine->packages.items->cpus.unknown) {
        return SOCKETS_LISTED;
    }
    if (packages <= 0 || count == 0 || count > NML_MAX_NODES || count % packages != 0 ||
        machine->nodes_partial == NML_YES) {
        return SOCKETS_UNKNOWN;
    }
    /* Firmware nearly always numbers the nodes of a socket one after another. */
    NML_FOR_EACH_ID (node, &with_cpus) {
        ids[listed++] = node;
    }
    for (int i = 0; i < listed; i++) {
        const int each = count / packages;

        for (int mate = 0; nml_idset_has(&adapters->nodes, ids[i]) && mate < each; mate++) {
            nml_idset_add(&adapters->reach, ids[i - i % each + mate]);
        }
    }
    return count == packages ? SOCKETS_LISTED : SOCKETS_INFERRED;
}

static struct adapters find_adapters(const struct nml_machine *machine)
{
    struct adapters adapters = {.all_placed = true};

    NML_FOR_EACH (device, machine->devices) {
        if (device->kind == NML_DEVICE_RDMA) {
            adapters.nodes = nml_idset_or(&adapters.nodes, &device->nodes);
            adapters.any_up |= device->active != NML_NO;
            adapters.all_placed &= !nml_idset_is_empty(&device->nodes) || device->active == NML_NO;
        }
    }
    return adapters;
}

static enum nml_tristate is_far(const struct nml_machine *machine, const struct nml_device *gpu,
                                const struct adapters *adapters)
{
    if (gpu->rdma_on_node == NML_YES || nml_idset_meets(&gpu->nodes, &adapters->reach)) {
        return NML_NO;
    }
    /* A fragment that lacks nodes may lack their adapters too. */
    return gpu->rdma_on_node == NML_NO ||
                   (!nml_idset_is_empty(&gpu->nodes) && adapters->all_placed &&
                    machine->nodes_partial != NML_YES)
               ? NML_YES
               : NML_MAYBE;
}

/* With more than two nodes, another node is often part of the same socket. */
static bool may_split_sockets(const struct nml_machine *machine)
{
    const struct nml_idset ids = nml_node_ids(machine);

    return machine->counts.packages > 0 ? machine->counts.nodes > machine->counts.packages
                                        : nml_idset_next(&ids, 1) >= 0;
}

static void report(struct nml_check *check, const struct adapters *adapters, enum sockets sockets)
{
    const struct nml_machine *machine = check->machine;
    const bool other_socket =
        sockets != SOCKETS_UNKNOWN && (adapters->all_placed || !may_split_sockets(machine));
    struct nml_idset nodes = {0};
    struct nml_text names = {0};
    int count = 0;

    NML_FOR_EACH (gpu, machine->devices) {
        if (gpu->kind == NML_DEVICE_GPU && is_far(machine, gpu, adapters) == NML_YES) {
            nml_add_item(&names, ", ", gpu->name);
            nodes = nml_idset_or(&nodes, &gpu->nodes);
            count++;
        }
    }
    nml_check_report(check, other_socket || !may_split_sockets(machine) ? NML_ADVICE : NML_NOTE,
                     other_socket && sockets == SOCKETS_LISTED ? NML_CERTAIN : NML_LIKELY,
                     nml_idset_is_empty(&nodes) ? NULL : &nodes);
    nml_check_say(check, NML_SUMMARY,
                  other_socket ? TRN("%d GPU has no RDMA adapter on its socket",
                                     "%d GPUs have no RDMA adapter on their socket", count)
                               : TRN("%d GPU has no RDMA adapter on its node",
                                     "%d GPUs have no RDMA adapter on their node", count),
                  count);
    nml_check_say(check, NML_EVIDENCE,
                  TRN("This GPU is far from every adapter: %s.",
                      "These GPUs are far from every adapter: %s.", count),
                  nml_check_keep(check, &names));
    if (adapters->all_placed && !nml_idset_is_empty(&nodes)) {
        nml_check_say(check, NML_EVIDENCE,
                      TRN("It is on %s; the adapters are on %s.",
                          "They are on %s; the adapters are on %s.", count),
                      nml_idset_told("node", &nodes).text,
                      nml_idset_told("node", &adapters->nodes).text);
    }
    nml_check_say(check, NML_COST,
                  other_socket
                      ? TR("Traffic between such a GPU and other hosts crosses the link between "
                           "the sockets, where GPUDirect RDMA is slow or is not used.")
                      : TR("If the nodes are on different sockets, traffic between such a GPU and "
                           "other hosts crosses the link between them, where GPUDirect RDMA is "
                           "slow or is not used. The output of lstopo would show the sockets."));
    nml_check_say(
        check, NML_REMEDY,
        TR("If these GPUs exchange data with other hosts, move or add an adapter to a "
           "slot of their socket, best on their PCIe switch. Until then, prefer GPUs that "
           "have an adapter nearby for such jobs. Jobs within this host lose nothing."));
}

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    struct adapters adapters = find_adapters(machine);
    const enum sockets sockets = find_reach(machine, &adapters);
    int verdicts[3] = {0};

    if (machine->counts.packages == 1 || machine->counts.nodes == 1) {
        return;
    }
    NML_FOR_EACH (gpu, machine->devices) {
        verdicts[is_far(machine, gpu, &adapters)] += gpu->kind == NML_DEVICE_GPU;
    }
    if (!adapters.any_up || verdicts[NML_YES] + verdicts[NML_NO] + verdicts[NML_MAYBE] == 0) {
        /* Only a live host or a dump has aliases, and is sure to list every device. */
        if (machine->aliases.unknown) {
            nml_check_skip(check, TR("the input does not show both GPUs and RDMA adapters"));
        }
    } else if (machine->virtual_machine == NML_YES) {
        nml_check_skip(check, TR("a virtual machine does not show where its devices really are"));
    } else if (verdicts[NML_YES] > 0) {
        report(check, &adapters, sockets);
    } else if (verdicts[NML_MAYBE] > 0) {
        nml_check_skip(check, TR("it is unknown which node each device is on"));
    }
}

const struct nml_rule nml_gpu_far_from_nic_rule = {
    .id = "gpu-far-from-nic",
    .category = NML_CATEGORY_DEVICES,
    .run = run,
};
