#include "api/objects.h"

#include "model/host/topology.h"

/* A core, L3 group, node or socket. */
struct part {
    int id;
    const struct nml_idset *cpus;
};

int nml_api_id_at(const struct nml_idset *set, unsigned index)
{
    NML_FOR_EACH_ID (id, set) {
        if (index-- == 0) {
            return id;
        }
    }
    return NML_UNKNOWN;
}

unsigned numalens_topology_count(const struct numalens_snapshot *snapshot,
                                 enum numalens_level level)
{
    const struct nml_machine *machine = &snapshot->document->machine;

    switch (level) {
    case NUMALENS_LEVEL_CPU:
        return (unsigned)nml_idset_count(&machine->cpus);
    case NUMALENS_LEVEL_CORE:
        return (unsigned)machine->cores.count;
    case NUMALENS_LEVEL_L3_GROUP:
        return (unsigned)machine->l3_groups.count;
    case NUMALENS_LEVEL_NODE:
        return (unsigned)machine->nodes.count;
    case NUMALENS_LEVEL_SOCKET:
        return (unsigned)machine->packages.count;
    }
    return 0;
}

/* For a level above the CPUs. Its cpus are NULL past the end. */
static struct part part_at(const struct numalens_snapshot *snapshot, enum numalens_level level,
                           unsigned index)
{
    const struct nml_machine *machine = &snapshot->document->machine;
    const struct nml_package *package;

    if (index >= numalens_topology_count(snapshot, level)) {
        return (struct part){NML_UNKNOWN, NULL};
    }
    switch (level) {
    case NUMALENS_LEVEL_CORE:
        return (struct part){(int)index, &machine->cores.items[index].cpus};
    case NUMALENS_LEVEL_L3_GROUP:
        return (struct part){(int)index, &machine->l3_groups.items[index].cpus};
    case NUMALENS_LEVEL_NODE:
        return (struct part){machine->nodes.items[index].id, &machine->nodes.items[index].cpus};
    default:
        /* Some firmware gives its sockets no ids. */
        package = &machine->packages.items[index];
        return (struct part){package->id >= 0 ? package->id : (int)index, &package->cpus};
    }
}

int numalens_topology_id(const struct numalens_snapshot *snapshot, enum numalens_level level,
                         unsigned index)
{
    return level == NUMALENS_LEVEL_CPU ? nml_api_id_at(&snapshot->document->machine.cpus, index)
                                       : part_at(snapshot, level, index).id;
}

int numalens_topology_cpu(const struct numalens_snapshot *snapshot, enum numalens_level level,
                          int id, unsigned index)
{
    struct part part;

    if (level == NUMALENS_LEVEL_CPU) {
        return index == 0 ? numalens_topology_locate(snapshot, level, id) : NML_UNKNOWN;
    }
    for (unsigned i = 0; (part = part_at(snapshot, level, i)).cpus; i++) {
        if (part.id == id) {
            return nml_api_id_at(part.cpus, index);
        }
    }
    return NML_UNKNOWN;
}

int numalens_topology_locate(const struct numalens_snapshot *snapshot, enum numalens_level level,
                             int cpu)
{
    struct part part;

    if (level == NUMALENS_LEVEL_CPU) {
        return nml_idset_has(&snapshot->document->machine.cpus, cpu) ? cpu : NML_UNKNOWN;
    }
    for (unsigned i = 0; (part = part_at(snapshot, level, i)).cpus; i++) {
        if (nml_idset_has(part.cpus, cpu)) {
            return part.id;
        }
    }
    return NML_UNKNOWN;
}

bool numalens_cpu_is_allowed(const struct numalens_snapshot *snapshot, int cpu)
{
    const struct nml_machine *machine = &snapshot->document->machine;

    return nml_idset_has(machine->allowed.cpus.unknown ? &machine->cpus : &machine->allowed.cpus,
                         cpu);
}

int64_t numalens_l3_group_bytes(const struct numalens_snapshot *snapshot, int group)
{
    const struct nml_machine *machine = &snapshot->document->machine;

    return group >= 0 && (size_t)group < machine->l3_groups.count
               ? machine->l3_groups.items[group].size_bytes
               : NML_UNKNOWN;
}

int64_t numalens_node_memory_bytes(const struct numalens_snapshot *snapshot, int node)
{
    const struct nml_node *found = nml_node_by_id(&snapshot->document->machine, node);

    return found ? found->memory_bytes : NML_UNKNOWN;
}

int numalens_node_distance(const struct numalens_snapshot *snapshot, int from, int to)
{
    const struct nml_node *node = nml_node_by_id(&snapshot->document->machine, from);
    const int64_t distance = node ? nml_node_distance(node, to) : NML_UNKNOWN;

    return (int)NML_MIN(distance, INT_MAX);
}

unsigned numalens_device_count(const struct numalens_snapshot *snapshot)
{
    return (unsigned)snapshot->document->machine.devices.count;
}

static const struct nml_device *device_at(const struct numalens_snapshot *snapshot, unsigned device)
{
    return device < numalens_device_count(snapshot)
               ? &snapshot->document->machine.devices.items[device]
               : NULL;
}

const char *numalens_device(const struct numalens_snapshot *snapshot, unsigned device,
                            enum numalens_device_part part)
{
    const struct nml_device *found = device_at(snapshot, device);

    if (!found || (unsigned)part > NUMALENS_DEVICE_PCI_ADDRESS) {
        return NULL;
    }
    return (const char *[]){
        [NUMALENS_DEVICE_NAME] = found->name,
        [NUMALENS_DEVICE_KIND] = nml_names_get(&nml_device_kind_names, found->kind),
        [NUMALENS_DEVICE_PCI_ADDRESS] = found->pci,
    }[part];
}

int numalens_device_node(const struct numalens_snapshot *snapshot, unsigned device, unsigned index)
{
    const struct nml_device *found = device_at(snapshot, device);

    return found ? nml_api_id_at(&found->nodes, index) : NML_UNKNOWN;
}
