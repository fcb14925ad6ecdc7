#include "model/host/device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DEVICES 65536
/* MSI-X has 2,048 vectors. */
#define MOST_IRQS 2048

/* InfiniBand up to QDR, and PCIe up to 5 GT/s, spend two bits in ten on their line code. */
#define OLD_CODE_SHARE 0.8
#define FASTEST_OLD_INFINIBAND_GBIT 40
#define FASTEST_OLD_PCIE_GTS 5

static const char *const device_kinds[] = {
    [NML_DEVICE_NETWORK] = "network", [NML_DEVICE_RDMA] = "rdma",   [NML_DEVICE_NVME] = "nvme",
    [NML_DEVICE_GPU] = "gpu",         [NML_DEVICE_OTHER] = "other",
};
const struct nml_names nml_device_kind_names = NML_NAMES(device_kinds);

static const struct nml_field link_fields[] = {
    NML_FIELD(nml_pcie_link, speed_gts, NML_NULLABLE),
    NML_FIELD(nml_pcie_link, width, NML_NULLABLE),
    NML_FIELD(nml_pcie_link, device_speed_gts, NML_NULLABLE),
    NML_FIELD(nml_pcie_link, device_width, NML_NULLABLE),
    NML_FIELD(nml_pcie_link, slot_speed_gts, NML_NULLABLE),
    NML_FIELD(nml_pcie_link, slot_width, NML_NULLABLE),
    NML_FIELD(nml_pcie_link, speed_downgraded, NML_OPTIONAL),
    NML_FIELD(nml_pcie_link, width_downgraded, NML_OPTIONAL),
};
static const struct nml_schema link_schema = NML_SCHEMA(nml_pcie_link, link_fields, 0);

static const struct nml_field irq_fields[] = {
    NML_FIELD(nml_irq, id, NML_REQUIRED),
    NML_FIELD(nml_irq, allowed_cpus, NML_NULLABLE),
    NML_FIELD(nml_irq, effective_cpus, NML_NULLABLE),
    NML_FIELD(nml_irq, managed, NML_NULLABLE),
};
const struct nml_schema nml_irq_schema = NML_SCHEMA(nml_irq, irq_fields, MOST_IRQS);

static const struct nml_field device_fields[] = {
    NML_FIELD(nml_device, name, NML_REQUIRED),
    NML_ENUM_FIELD(nml_device, kind, NML_REQUIRED, nml_device_kind_names),
    NML_FIELD(nml_device, pci, NML_NULLABLE),
    NML_FIELD(nml_device, pci_id, NML_OPTIONAL),
    NML_FIELD(nml_device, pci_bridges, NML_OPTIONAL),
    NML_FIELD(nml_device, nodes, NML_NULLABLE),
    NML_FIELD(nml_device, nodeless, NML_OPTIONAL),
    NML_FIELD(nml_device, cpus, NML_OPTIONAL),
    NML_FIELD(nml_device, rdma_on_node, NML_OPTIONAL),
    NML_FIELD(nml_device, rdma_on_switch, NML_OPTIONAL),
    NML_RECORD_FIELD(nml_device, pcie, NML_OPTIONAL, link_schema),
    NML_FIELD(nml_device, pcie_gbit, NML_OPTIONAL),
    NML_FIELD(nml_device, active, NML_OPTIONAL),
    NML_FIELD(nml_device, rate_gbit, NML_OPTIONAL),
    NML_FIELD(nml_device, link_layer, NML_OPTIONAL),
    NML_RECORDS_FIELD(nml_device, irqs, NML_OPTIONAL, nml_irq_schema),
};
const struct nml_schema nml_device_schema = NML_SCHEMA(nml_device, device_fields, MOST_DEVICES);

static const struct nml_field alias_fields[] = {
    NML_FIELD(nml_alias, name, NML_REQUIRED),
    NML_FIELD(nml_alias, via, NML_NULLABLE),
    NML_FIELD(nml_alias, nodes, NML_NULLABLE),
    NML_FIELD(nml_alias, cpus, NML_OPTIONAL),
};
const struct nml_schema nml_alias_schema = NML_SCHEMA(nml_alias, alias_fields, MOST_DEVICES);

bool nml_device_is_nameless(const struct nml_device *device)
{
    return device->pci && strcmp(device->name, device->pci) == 0;
}

int nml_device_add_port(struct nml_device *device, bool active, double rate_gbit,
                        const char *link_layer)
{
    device->active = nml_tristate_of(active || device->active == NML_YES);
    /* A port that is down reports a rate too, which means nothing. */
    if (active && rate_gbit > 0) {
        device->rate_gbit = fmin(device->rate_gbit, rate_gbit);
    }
    return link_layer && (active || !device->link_layer)
               ? nml_string_set(&device->link_layer, link_layer)
               : 0;
}

struct nml_phrase nml_pci_spelling(const char *text)
{
    const bool has_domain = strchr(text, ':') != strrchr(text, ':');
    const char *followers = has_domain ? "::." : ":.";
    unsigned long parts[4] = {0};

    for (size_t i = !has_domain; i < NML_COUNT(parts); i++) {
        const size_t digits = strspn(text, "0123456789abcdefABCDEF");

        if (digits == 0 || digits > 8 || text[digits] != *followers++) {
            return (struct nml_phrase){{0}};
        }
        parts[i] = strtoul(text, NULL, 16);
        text += digits + 1;
    }
    return nml_phrase_of("%04lx:%02lx:%02lx.%lx", parts[0], parts[1], parts[2], parts[3]);
}

double nml_port_data_gbit(const struct nml_device *device)
{
    const bool ethernet = device->link_layer ? strcmp(device->link_layer, "Ethernet") == 0
                                             : device->kind == NML_DEVICE_NETWORK;

    return device->rate_gbit *
           (!ethernet && device->rate_gbit <= FASTEST_OLD_INFINIBAND_GBIT ? OLD_CODE_SHARE : 1);
}

double nml_pcie_data_gbit(double speed_gts, int width)
{
    return width > 0 ? speed_gts * width *
                           (speed_gts <= FASTEST_OLD_PCIE_GTS ? OLD_CODE_SHARE : 128. / 130)
                     : (double)NAN;
}
