#include "discover/sysfs/sysfs.h"

#include <string.h>

#include "discover/pci.h"
#include "discover/trace.h"

static const struct {
    const char *directory;
    enum nml_device_kind kind;
} named_classes[] = {
    {"sys/class/net", NML_DEVICE_NETWORK},
    {"sys/class/infiniband", NML_DEVICE_RDMA},
    {"sys/class/nvme", NML_DEVICE_NVME},
};

/* Where a PCI function keeps a better name than its address. */
static const struct {
    const char *directory;
    const char *prefix;
} name_sources[] = {
    {"net", ""},
    {"nvme", "nvme"},
    {"block", "nvme"},
    {"drm", "card"},
};

/* -1 is the kernel's "unknown", and so is a missing file. */
static struct nml_idset read_node(const struct nml_root *root, const char *directory)
{
    const int64_t node = nml_root_number(root, nml_phrase_of("%s/numa_node", directory).text);

    return node >= 0 && node < NML_MAX_NODES ? nml_idset_of((int)node)
                                             : (struct nml_idset){.unknown = true};
}

static int read_class(const struct nml_root *root, const char *directory, enum nml_device_kind kind,
                      struct nml_machine *machine)
{
    struct nml_strings names = {0};
    int rc = nml_root_list(root, directory, &names);

    if (rc == 0) {
        machine->devices.unknown = false;
    }
    NML_FOR_EACH (name, names) {
        const struct nml_phrase path = nml_phrase_of("%s/%s", directory, *name);
        /* Soft-RoCE is listed even over an interface that leads to no hardware. */
        const bool soft = kind == NML_DEVICE_RDMA &&
                          nml_root_has(root, nml_phrase_of("%s/parent", path.text).text);
        struct nml_trace trace = {0};

        if (soft) {
            nml_trace_rdma(root, *name, &trace);
        } else {
            nml_trace_hardware(root, path.text, &trace);
        }
        if (rc == 0 && (soft || trace.ends > 0)) {
            const struct nml_idset nodes = nml_trace_nodes(&trace);

            rc = nml_machine_add_device(
                machine, kind, *name, trace.ends == 1 && trace.pci.text[0] ? trace.pci.text : NULL,
                &nodes);
        }
    }
    nml_strings_release(&names);
    return rc == -ENOMEM ? rc : 0;
}

static struct nml_phrase name_function(const struct nml_root *root, const char *address)
{
    struct nml_phrase name = {{0}};

    for (size_t i = 0; !name.text[0] && i < NML_COUNT(name_sources); i++) {
        struct nml_strings entries = {0};

        nml_root_list(
            root,
            nml_phrase_of("%s/%s/%s", NML_PCI_DIRECTORY, address, name_sources[i].directory).text,
            &entries);
        NML_FOR_EACH (entry, entries) {
            if (!name.text[0] && nml_string_starts_with(*entry, name_sources[i].prefix)) {
                name = nml_phrase_of("%s", *entry);
            }
        }
        nml_strings_release(&entries);
    }
    return name.text[0] ? name : nml_phrase_of("%s", address);
}

/* Finds GPUs, and the adapters and disks that no kernel driver has named, as under DPDK. */
static int read_function(const struct nml_root *root, const char *address,
                         struct nml_machine *machine)
{
    const struct nml_phrase directory = nml_phrase_of("%s/%s", NML_PCI_DIRECTORY, address);
    const int64_t class_code =
        nml_root_number(root, nml_phrase_of("%s/class", directory.text).text);
    const int64_t vendor = nml_root_number(root, nml_phrase_of("%s/vendor", directory.text).text);
    /* The lowest byte is the programming interface. */
    const enum nml_device_kind kind =
        class_code < 0 ? NML_DEVICE_UNKNOWN
                       : nml_pci_device_kind((unsigned)(class_code >> 8), (unsigned)vendor);
    struct nml_idset nodes;

    if (kind == NML_DEVICE_UNKNOWN || nml_pci_is_listed(machine, address)) {
        return 0;
    }
    nodes = read_node(root, directory.text);
    return nml_machine_add_device(machine, kind, name_function(root, address).text, address,
                                  &nodes);
}

/* The link reads ../../../devices/pci0000:c0/0000:c0:01.1/0000:c1:00.0. */
static int read_position(const struct nml_root *root, struct nml_device *device)
{
    const struct nml_phrase directory = nml_phrase_of("%s/%s", NML_PCI_DIRECTORY, device->pci);
    struct nml_phrase link = {{0}};
    const char *top;
    int rc = 0;

    nml_root_read_link(root, directory.text, &link);
    top = strstr(link.text, "/pci");
    if (top && strrchr(top, '/') > top) {
        *strrchr(top, '/') = '\0';
        rc = nml_string_set(&device->pci_bridges, top + 1);
    }
    if (rc == 0 && device->kind == NML_DEVICE_GPU) {
        const int64_t vendor =
            nml_root_number(root, nml_phrase_of("%s/vendor", directory.text).text);
        const int64_t model =
            nml_root_number(root, nml_phrase_of("%s/device", directory.text).text);

        rc = vendor < 0 ? 0 : nml_pci_set_id(device, (unsigned)vendor, (unsigned)NML_MAX(model, 0));
    }
    return rc;
}

int nml_sysfs_read_devices(const struct nml_root *root, struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;
    struct nml_strings addresses = {0};
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < NML_COUNT(named_classes); i++) {
        rc = read_class(root, named_classes[i].directory, named_classes[i].kind, machine);
    }
    if (nml_root_list(root, NML_PCI_DIRECTORY, &addresses) == 0) {
        machine->devices.unknown = false;
    }
    NML_FOR_EACH (address, addresses) {
        rc = rc < 0 ? rc : read_function(root, *address, machine);
    }
    NML_FOR_EACH (device, machine->devices) {
        rc = rc < 0 || !device->pci ? rc : read_position(root, device);
    }
    nml_strings_release(&addresses);
    return rc;
}
