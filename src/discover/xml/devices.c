#include "discover/xml/xml.h"

#include <hwloc.h>
#include <math.h>
#include <string.h>

#include "discover/pci.h"
#include "model/host/topology.h"

/* A GPU has a name for each programming interface. The most familiar comes first. */
static const char *const gpu_name_prefixes[] = {"nvml", "cuda", "rsmi", "card"};

static struct nml_idset find_nodes(hwloc_topology_t topology, struct hwloc_obj *device,
                                   const struct nml_machine *machine)
{
    const struct hwloc_obj *anchor = hwloc_get_non_io_ancestor_obj(topology, device);
    const struct nml_idset cpus = nml_idset_of_bitmap(anchor ? anchor->cpuset : NULL);
    const struct nml_idset nodes = nml_nodes_of_cpus(machine, &cpus);
    const struct nml_idset all = nml_nodes_with_cpus(machine);

    /* hwloc attaches a device to the whole machine if its node is unknown. */
    if (nml_idset_is_empty(&nodes) ||
        (nml_idset_count(&all) > 1 && nml_idset_equals(&nodes, &all))) {
        return (struct nml_idset){.unknown = true};
    }
    return nodes;
}

static struct nml_phrase address_of(const struct hwloc_obj *function)
{
    const struct hwloc_pcidev_attr_s *pci = &function->attr->pcidev;

    return nml_phrase_of("%04x:%02x:%02x.%x", (unsigned)pci->domain, pci->bus, pci->dev, pci->func);
}

static const char *find_child_name(const struct hwloc_obj *function, const char *prefix)
{
    for (const struct hwloc_obj *child = function->io_first_child; child;
         child = child->next_sibling) {
        if (child->name && nml_string_starts_with(child->name, prefix)) {
            return child->name;
        }
    }
    return NULL;
}

static struct nml_phrase name_function(const struct hwloc_obj *function, enum nml_device_kind kind)
{
    const char *disk = kind == NML_DEVICE_NVME ? find_child_name(function, "nvme") : NULL;

    if (disk) {
        /* nvme0n1 and nvme0c1n1 are namespaces; the controller is nvme0, and nvme1. */
        const char *number = strchr(disk, 'c') ? strchr(disk, 'c') + 1 : disk + strlen("nvme");

        return nml_phrase_of("nvme%.*s", (int)strspn(number, "0123456789"), number);
    }
    for (size_t i = 0; kind == NML_DEVICE_GPU && i < NML_COUNT(gpu_name_prefixes); i++) {
        const char *name = find_child_name(function, gpu_name_prefixes[i]);

        if (name) {
            return nml_phrase_of("%s", name);
        }
    }
    return address_of(function);
}

/* As sysfs spells the path, with the function's parent last. */
static struct nml_phrase bridges_above(const struct hwloc_obj *function)
{
    struct nml_phrase path = {{0}};

    for (const struct hwloc_obj *at = function->parent; at->type == HWLOC_OBJ_BRIDGE;
         at = at->parent) {
        const struct hwloc_bridge_attr_s *bridge = &at->attr->bridge;
        const struct nml_phrase name =
            bridge->upstream_type == HWLOC_OBJ_BRIDGE_PCI
                ? address_of(at)
                : nml_phrase_of("pci%04x:%02x", (unsigned)bridge->downstream.pci.domain,
                                bridge->downstream.pci.secondary_bus);

        path = nml_phrase_of("%s%s%s", name.text, path.text[0] ? "/" : "", path.text);
    }
    return path;
}

/* function is NULL for a device that is not on PCI. */
static int add_device(struct nml_machine *machine, enum nml_device_kind kind, const char *name,
                      const struct hwloc_obj *function, const struct nml_idset *nodes)
{
    int rc = nml_machine_add_device(machine, kind, name,
                                    function ? address_of(function).text : NULL, nodes);
    struct nml_device *device;
    struct nml_phrase bridges;

    if (rc < 0 || !function) {
        return rc;
    }
    device = &machine->devices.items[machine->devices.count - 1];
    bridges = bridges_above(function);
    if (kind == NML_DEVICE_GPU) {
        rc = nml_pci_set_id(device, function->attr->pcidev.vendor_id,
                            function->attr->pcidev.device_id);
    } else if (kind != NML_DEVICE_NVME && function->attr->pcidev.linkspeed > 0) {
        device->pcie_gbit = round((double)function->attr->pcidev.linkspeed * CHAR_BIT);
    }
    return rc < 0 || !bridges.text[0] ? rc : nml_string_set(&device->pci_bridges, bridges.text);
}

static int read_interface(hwloc_topology_t topology, struct hwloc_obj *device,
                          struct nml_machine *machine)
{
    const hwloc_obj_osdev_type_t type = device->attr->osdev.type;
    const bool on_pci = device->parent->type == HWLOC_OBJ_PCI_DEVICE;
    const struct nml_idset nodes = find_nodes(topology, device, machine);

    if (!device->name || (type != HWLOC_OBJ_OSDEV_OPENFABRICS && type != HWLOC_OBJ_OSDEV_NETWORK)) {
        return 0;
    }
    return add_device(machine,
                      type == HWLOC_OBJ_OSDEV_NETWORK ? NML_DEVICE_NETWORK : NML_DEVICE_RDMA,
                      device->name, on_pci ? device->parent : NULL, &nodes);
}

static int read_function(hwloc_topology_t topology, struct hwloc_obj *function,
                         struct nml_machine *machine)
{
    const enum nml_device_kind kind =
        nml_pci_device_kind(function->attr->pcidev.class_id, function->attr->pcidev.vendor_id);
    const struct nml_phrase address = address_of(function);
    const struct nml_idset nodes = find_nodes(topology, function, machine);

    machine->devices.unknown = false;
    if (kind == NML_DEVICE_UNKNOWN || nml_pci_is_listed(machine, address.text)) {
        return 0;
    }
    return add_device(machine, kind, name_function(function, kind).text, function, &nodes);
}

int nml_xml_read_devices(hwloc_topology_t topology, struct nml_machine *machine)
{
    int rc = 0;

    for (struct hwloc_obj *at = NULL; rc == 0 && (at = hwloc_get_next_osdev(topology, at));) {
        rc = read_interface(topology, at, machine);
    }
    for (struct hwloc_obj *at = NULL; rc == 0 && (at = hwloc_get_next_pcidev(topology, at));) {
        rc = read_function(topology, at, machine);
    }
    return rc;
}
