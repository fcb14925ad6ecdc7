#include "discover/pci.h"

#include <string.h>

#define VGA_CLASS 0x0300

/* Source: pci.ids. An adapter counts as RDMA only once a driver has made it a verbs device. */
static const struct {
    unsigned class_code;
    enum nml_device_kind kind;
} classes[] = {
    {0x0108, NML_DEVICE_NVME},    /* non-volatile memory controller */
    {0x0200, NML_DEVICE_NETWORK}, /* Ethernet */
    {0x0207, NML_DEVICE_NETWORK}, /* InfiniBand */
    {0x0208, NML_DEVICE_NETWORK}, /* fabric: Omni-Path */
    {0x0c06, NML_DEVICE_NETWORK}, /* InfiniBand, as a serial bus */
    {VGA_CLASS, NML_DEVICE_GPU},  /* VGA */
    {0x0302, NML_DEVICE_GPU},     /* 3D controller */
    {0x0380, NML_DEVICE_GPU},     /* other display controller */
    {0x1200, NML_DEVICE_GPU},     /* processing accelerator */
};

/* Vendors whose VGA function is the console of a BMC or a hypervisor. Source: pci.ids. */
static const unsigned console_vendors[] = {
    0x1013, /* Cirrus Logic */
    0x102b, /* Matrox */
    0x1234, /* QEMU */
    0x126f, /* Silicon Motion */
    0x1414, /* Microsoft */
    0x15ad, /* VMware */
    0x18ca, /* XGI */
    0x19e5, /* Huawei */
    0x1a03, /* ASPEED */
    0x1af4, /* virtio */
    0x1b36, /* Red Hat */
    0x1d0f, /* Amazon */
    0x80ee, /* VirtualBox */
};

enum nml_device_kind nml_pci_device_kind(unsigned class_code, unsigned vendor)
{
    for (size_t i = 0; class_code == VGA_CLASS && i < NML_COUNT(console_vendors); i++) {
        if (console_vendors[i] == vendor) {
            return NML_DEVICE_UNKNOWN;
        }
    }
    for (size_t i = 0; i < NML_COUNT(classes); i++) {
        if (classes[i].class_code == class_code) {
            return classes[i].kind;
        }
    }
    return NML_DEVICE_UNKNOWN;
}

int nml_pci_set_id(struct nml_device *device, unsigned vendor, unsigned model)
{
    return nml_string_set(&device->pci_id, nml_phrase_of("%04x:%04x", vendor, model).text);
}

bool nml_pci_is_address(const char *text)
{
    /* The domain has more than four digits behind Intel's VMD. */
    static const struct {
        size_t least_digits;
        const char *followers;
    } parts[] = {{4, ":"}, {2, ":"}, {2, "."}, {1, "/"}};

    for (size_t i = 0; i < NML_COUNT(parts); i++) {
        const size_t digits = strspn(text, "0123456789abcdef");
        const bool ends_well = text[digits] ? strchr(parts[i].followers, text[digits]) != NULL
                                            : i + 1 == NML_COUNT(parts);

        if (digits < parts[i].least_digits || !ends_well) {
            return false;
        }
        text += digits + 1;
    }
    return true;
}

bool nml_pci_is_listed(const struct nml_machine *machine, const char *address)
{
    NML_FOR_EACH (device, machine->devices) {
        if (device->pci && strcmp(device->pci, address) == 0) {
            return true;
        }
    }
    return false;
}
