/* How each device is attached: its PCIe link, its ports and the IOMMU. */
#include "discover/sysfs/sysfs.h"

#include <math.h>
#include <string.h>

#include "discover/sysfs/interrupts.h"
#include "import/scan.h"
#include "model/host/topology.h"

/* A sleeping device's registers read as a wider link than this. */
#define WIDEST_LINK 32

static struct nml_phrase pci_file(const struct nml_device *device, const char *name)
{
    return nml_phrase_of("%s/%s/%s", NML_PCI_DIRECTORY, device->pci, name);
}

/* "16.0 GT/s PCIe", "200 Gb/sec (4X HDR)"; NaN for "Unknown". */
static double read_figure(const struct nml_root *root, const char *path)
{
    struct nml_phrase word;
    double figure;

    return nml_root_read_word(root, path, &word) == 0 && nml_scan(word.text, "%f", &figure) &&
                   figure > 0
               ? figure
               : (double)NAN;
}

static int read_width(const struct nml_root *root, const char *path)
{
    const int64_t width = nml_root_number(root, path);

    return width > 0 && width <= WIDEST_LINK ? (int)width : NML_UNKNOWN;
}

static void settle_node(const struct nml_root *root, const struct nml_machine *machine,
                        struct nml_device *device)
{
    struct nml_idset cpus;

    if (!device->nodes.unknown) {
        return;
    }
    if (nml_root_has(root, pci_file(device, "numa_node").text)) {
        device->nodeless = NML_YES;
    } else if (nml_root_read_mask(root, pci_file(device, "local_cpus").text, &cpus) == 0 &&
               nml_idset_meets(&cpus, &machine->cpus) &&
               !nml_idset_includes(&cpus, &machine->cpus) && machine->nodes.count > 0) {
        /* Older dumps keep only this. All CPUs would be the kernel's "unknown". */
        device->nodes = nml_nodes_of_cpus(machine, &cpus);
    }
}

static void read_pcie(const struct nml_root *root, struct nml_device *device)
{
    struct nml_pcie_link *link = &device->pcie;

    /* A virtual function has no link of its own. */
    if (nml_root_has(root, pci_file(device, "physfn").text)) {
        return;
    }
    link->speed_gts = read_figure(root, pci_file(device, "current_link_speed").text);
    link->width = read_width(root, pci_file(device, "current_link_width").text);
    link->device_speed_gts = read_figure(root, pci_file(device, "max_link_speed").text);
    link->device_width = read_width(root, pci_file(device, "max_link_width").text);
    link->slot_speed_gts = read_figure(root, pci_file(device, "../max_link_speed").text);
    link->slot_width = read_width(root, pci_file(device, "../max_link_width").text);
}

static int read_rdma_ports(const struct nml_root *root, struct nml_device *device)
{
    const struct nml_phrase directory =
        nml_phrase_of("sys/class/infiniband/%s/ports", device->name);
    struct nml_strings ports = {0};
    int rc = 0;

    nml_root_list(root, directory.text, &ports);
    NML_FOR_EACH (port, ports) {
        const struct nml_phrase path = nml_phrase_of("%s/%s", directory.text, *port);
        struct nml_phrase state;
        struct nml_phrase layer = {{0}};

        nml_root_read_word(root, nml_phrase_of("%s/link_layer", path.text).text, &layer);
        if (rc == 0 &&
            nml_root_read_word(root, nml_phrase_of("%s/state", path.text).text, &state) == 0) {
            rc = nml_device_add_port(device, strstr(state.text, "ACTIVE") != NULL,
                                     read_figure(root, nml_phrase_of("%s/rate", path.text).text),
                                     layer.text[0] ? layer.text : NULL);
        }
    }
    nml_strings_release(&ports);
    return rc;
}

static void read_interface(const struct nml_root *root, struct nml_device *device)
{
    struct nml_phrase state;

    if (nml_root_read_word(root, nml_phrase_of("sys/class/net/%s/operstate", device->name).text,
                           &state) < 0) {
        return;
    }
    /* Some drivers never say more than "unknown". */
    device->active = nml_tristate_of(!strstr(state.text, "down"));
    if (device->active == NML_YES) {
        device->rate_gbit =
            read_figure(root, nml_phrase_of("sys/class/net/%s/speed", device->name).text) / 1000;
        /* Old kernels print an unknown speed as 2^32 - 1. */
        device->rate_gbit = device->rate_gbit < 1e4 ? device->rate_gbit : (double)NAN;
    }
}

static enum nml_iommu read_iommu(const struct nml_root *root, const struct nml_device *device)
{
    struct nml_phrase type;

    if (nml_root_read_word(root, pci_file(device, "iommu_group/type").text, &type) < 0) {
        return root->live && !nml_root_has(root, pci_file(device, "iommu_group").text)
                   ? NML_IOMMU_OFF
                   : NML_IOMMU_UNKNOWN;
    }
    if (nml_string_starts_with(type.text, "DMA")) {
        return NML_IOMMU_TRANSLATING;
    }
    return strcmp(type.text, "identity") == 0 ? NML_IOMMU_PASSTHROUGH : NML_IOMMU_UNKNOWN;
}

int nml_sysfs_read_ports(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    int rc = 0;

    NML_FOR_EACH (device, snapshot->machine.devices) {
        if (rc == 0 && device->kind == NML_DEVICE_RDMA) {
            rc = read_rdma_ports(root, device);
        } else if (device->kind == NML_DEVICE_NETWORK) {
            read_interface(root, device);
        }
    }
    return rc;
}

int nml_sysfs_read_links(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    int rc = nml_sysfs_read_ports(root, snapshot);

    NML_FOR_EACH (device, snapshot->machine.devices) {
        if (rc == 0 && device->pci) {
            const enum nml_iommu iommu = read_iommu(root, device);

            settle_node(root, &snapshot->machine, device);
            read_pcie(root, device);
            rc = nml_read_irqs(root, device);
            snapshot->settings.iommu = NML_MAX(snapshot->settings.iommu, iommu);
        }
    }
    return rc;
}
